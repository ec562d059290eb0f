"""CoopMC's Fig. 4: the error of TableExp beside that of the approximation."""

import math

import numpy as np

from coopmc.golden.cores.exp import ApproxExpSpec, TableExpSpec
from coopmc.plots import Curves
from coopmc.studies.pages import Figure, Paragraph
from coopmc.studies.reproduce.claims import Claim, Finding
from coopmc.studies.reproduce.lab import Lab

_FRACTION_BITS, _RANGE, _SIZE, _BITS = 16, 16, 1024, 32


def run(lab: Lab) -> Finding:
    gaps = np.arange(_RANGE << _FRACTION_BITS)
    x = -gaps / 2**_FRACTION_BITS
    table = TableExpSpec(
        input_bits=32, fraction_bits=_FRACTION_BITS, table_size=_SIZE, table_bits=_BITS
    )
    results = {
        "TableExp": table.weights(gaps) / (2**_BITS - 1),
        "approximation": ApproxExpSpec().weights(-gaps) / 2**_FRACTION_BITS,
    }
    # The worst in each of the table's steps.
    errors = {
        name: np.abs(values - np.exp(x)).reshape(_SIZE, -1).max(axis=1)
        for name, values in results.items()
    }
    tabled, approximated = (float(each.max()) for each in errors.values())
    step = 1 - math.exp(-_RANGE / _SIZE)
    claim = Claim(
        source="CoopMC Fig. 4",
        statement="TableExp errs more than the approximation, but little",
        paper="a plot only",
        ours=f"at worst {tabled:.2g} against {approximated:.2g}",
        rule=f"TableExp's worst error is the larger, and within one step of eq. 10: {step:.3g}.",
        holds=approximated < tabled <= step,
        cause=f"One step of the table allows an error of {step:.3g}.",
    )
    method = (
        f"Every 16.16 input from −{_RANGE} to 0 goes through the bit-exact models of a TableExp of "
        f"{_SIZE:,} × {_BITS} bits with eq. 10's floored index, and of a 16.16 approximation. The "
        "paper does not describe its approximation; ours is a piecewise quadratic."
    )
    plot = Curves(
        "exp kernels",
        "x (nats)",
        "absolute error of exp(x)",
        x[:: len(x) // _SIZE],
        {**errors},
        log_y=True,
    )
    figure = Figure.of_plot(plot, "Fig. 4: the worst error within each step of the table.")
    return Finding("CoopMC Fig. 4: the exp kernels' error", [claim], [Paragraph(method), figure])
