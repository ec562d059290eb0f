"""CoopMC's Fig. 2 and 10: the exp kernel's precision, with and without DyNorm."""

import math
from collections.abc import Mapping

import numpy as np

from coopmc.golden.workloads.grid.model import Labels
from coopmc.plots import Curves
from coopmc.prose import listed
from coopmc.studies.pages import Figure, Paragraph, Table
from coopmc.studies.reproduce.claims import Claim, Finding
from coopmc.studies.reproduce.inputs import Grid
from coopmc.studies.reproduce.lab import Lab
from coopmc.studies.reproduce.mrf_chains import MEASURE, MrfChains
from coopmc.studies.reproduce.parity import Runs, matching
from coopmc.studies.reproduce.textbook import GridTextbook

BITS = (1, 4, 8, 16, 24)
_CLAIMED, _PARTIAL = 8, 0.5


def run(lab: Lab) -> Finding:
    chains = MrfChains(lab)
    runs = chains.compare(
        {
            (bits, dynorm): {"exp": "approx", "table_bits": bits, "dynorm": dynorm}
            for dynorm in (False, True)
            for bits in BITS
        }
    )
    lost = {name: _underflow(grid, chains.golden[name]) for name, grid in lab.inputs.grids.items()}
    method = (
        f"The approximation-based exp gives {listed(BITS, 'or')} fraction bits; its widest is 24, "
        "where the paper's is 31. When every weight rounds to zero the label is uniformly random, "
        f"as in the paper. {chains.method}"
    )
    header = [_name(*core) for core in runs["stereo"].on_cores]
    rows = [
        (name, f"{each.standard:.3f}", *(f"{each.final(core):.3f}" for core in each.on_cores))
        for name, each in runs.items()
    ]
    stereo = [
        _curves(title, runs["stereo"], {_name(bits): (bits, dynorm) for bits in BITS})
        for dynorm, title in enumerate(("stereo, without DyNorm", "stereo, with DyNorm"))
    ]
    shown = {_name(bits, on): (bits, on) for on in (False, True) for bits in (4, 8)}
    parts = (
        Paragraph(method),
        Figure.of_plot([*stereo], "Fig. 2: stereo matching at each precision."),
        Figure.of_plot(
            [_curves(name, each, shown) for name, each in runs.items()], "Fig. 10: all four MRFs."
        ),
        Table(("final normalised MSE", "float", *header), rows),
    )
    return Finding("CoopMC Fig. 2 and 10: DyNorm", claims(runs, lost), parts)


def claims(runs: Mapping[str, Runs], lost: Mapping[str, float]) -> list[Claim]:
    bare, normalised, stereo = (_CLAIMED, False), (_CLAIMED, True), runs["stereo"]
    unharmed = [name for name, each in runs.items() if each.matches(bare)]
    harmed = [name for name, each in runs.items() if not each.matches(normalised)]

    def remedy(name: str) -> str:
        enough = [bits for bits in BITS if bits > _CLAIMED and runs[name].matches((bits, True))]
        cure = f"{enough[0]} bits match" if enough else "no width matches, so the cause is unknown"
        return f"{name} ends at {runs[name].beside_float(normalised)}; {cure}."

    return [
        Claim(
            source="CoopMC Fig. 2, 10",
            statement=f"Without DyNorm, {_CLAIMED} bits fall short of float",
            paper="0 of 4 match float",
            ours=matching(runs, bare),
            rule=f"No workload matches float. One matches if {MEASURE.rule}.",
            holds=not unharmed,
            cause="DyNorm rescues the pixels whose weights all round to zero. At the golden result "
            "they are "
            + listed(f"{share:.2%} in {name}" for name, share in lost.items())
            + f". These match without it: {' and '.join(unharmed)}.",
        ),
        Claim(
            source="CoopMC Fig. 2, 10",
            statement=f"With DyNorm, {_CLAIMED} bits match float",
            paper="4 of 4 match float",
            ours=matching(runs, normalised),
            rule="Every workload matches float.",
            holds=not harmed,
            cause=" ".join(map(remedy, harmed)),
        ),
        Claim(
            source="CoopMC Fig. 2",
            statement="With DyNorm, even 1 bit infers something on stereo",
            paper="“partial inference”",
            ours=f"normalised MSE {stereo.beside_float((1, True))}",
            rule=f"It ends at least {_PARTIAL:.0%} of the way from random labels' score, 1, to "
            "float's.",
            holds=1 - stereo.final((1, True)) >= _PARTIAL * (1 - stereo.standard),
            cause="One bit drops every label more than 1.4 nats below the best. With 4 bits it "
            f"ends at {stereo.final((4, True)):.3g}.",
        ),
    ]


def _name(bits: int, dynorm: bool = False) -> str:
    return f"{bits} bit{'s' * (bits > 1)}{', DyNorm' * dynorm}"


def _underflow(grid: Grid, labels: Labels) -> float:
    """The share of pixels whose weights all round to zero without DyNorm."""
    sampler = GridTextbook(grid.problem.model, grid.workload.temperature, np.random.default_rng(0))
    sampler.padded[1:-1, 1:-1] = labels
    pixels = np.concatenate(sampler.batches)
    weights = np.empty((len(pixels), sampler.labels))
    sampler.generate(pixels, weights)
    return float((weights.max(axis=1) < math.ldexp(0.5, -_CLAIMED)).mean())


def _curves(title: str, runs: Runs, shown: Mapping[str, tuple[int, int]]) -> Curves:
    curves = {**{name: runs.on_cores[core] for name, core in shown.items()}, "float": runs.on_float}
    sweeps = 1 + np.arange(runs.on_float.shape[1])
    means = {name: each.mean(axis=0) for name, each in curves.items()}
    return Curves(title, "sweep", "normalised MSE (random labels: 1)", sweeps, means)
