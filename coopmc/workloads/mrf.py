"""A grid MRF from the user's own costs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coopmc.errors import InputError
from coopmc.formats.arrays import name_of, read_array
from coopmc.golden.cores.options import flag, option, options_of
from coopmc.golden.engines.mrf.costs import CostModel
from coopmc.golden.workloads.grid.model import Costs, GridModel
from coopmc.workloads.grid import MOST_LABELS, GridProblem, GridWorkload, check_size

_LARGEST_COST = 1e12  # leaves room in single precision for any edge and temperature


@dataclass(frozen=True, kw_only=True)
class Mrf(GridWorkload):
    """Labels for your own costs, given as arrays or .npy files.

    DATA is rows × columns × labels, and infinity in it forbids a label. PAIRS is a symmetric table
    of labels × labels, in place of --smoothness.
    """

    inputs = ("DATA", "[PAIRS]")

    pairs: Any = option(None, "PAIRS, as an option", metavar="FILE")
    edges: Any = option(
        None,
        "2 × rows × columns: factors on each pixel's edge to the right, and down",
        metavar="FILE",
    )

    def problem(self, inputs: Sequence[Any]) -> GridProblem:
        data = _data_costs(inputs[0])
        rows, columns, labels = data.shape
        pairs = self._pairs(labels, *inputs[1:])
        edges = None if self.edges is None else _finite(self.edges, "the edges", (2, rows, columns))
        return GridProblem(GridModel(data, pairs, edges))

    def engine_model(self, source: Any) -> CostModel:
        model = self.problem([source]).model
        temperatures = self._temperatures(model, guessed=False)
        return CostModel(model, model.cheapest_labels(), temperatures, self.samples)

    def _pairs(self, labels: int, source: Any = None) -> Costs:
        if source is not None and self.pairs is not None:
            raise InputError("give PAIRS or --pairs, not both")
        source = self.pairs if source is None else source
        if source is None:
            return self.pair_costs(labels)
        for name in ("smoothness", "weight", "smoothness_cap"):
            if getattr(self, name) != options_of(self)[name][1]:
                raise InputError(f"{flag(name)} has no effect on a table of pair costs")
        pairs = _finite(source, "the pair costs", (labels, labels))
        if not np.allclose(pairs, pairs.T, atol=0):
            raise InputError(f"{name_of(source, 'the pair costs')}: the table must be symmetric")
        return (pairs + pairs.T) / 2


def _data_costs(source: Any) -> Costs:
    data, name = read_array(source, "the data costs"), name_of(source, "the data costs")
    if data.ndim != 3 or not 2 <= data.shape[2] <= MOST_LABELS:
        raise InputError(
            f"{name}: must be rows × columns × labels, with 2 to {MOST_LABELS} labels, "
            f"not of shape {data.shape}"
        )
    check_size(data[..., 0].size, data.shape[2])
    for row, costs in enumerate(data):
        allowed = np.abs(costs.astype(np.float64)) <= _LARGEST_COST
        wrong = ~(allowed | (costs == np.inf)).all(axis=1) | ~allowed.any(axis=1)
        if wrong.any():
            raise InputError(
                f"{name}: row {row}, column {wrong.argmax()}: a cost must be within "
                f"±{_LARGEST_COST:g}, or +inf to forbid a label, and one label must be allowed"
            )
    return np.require(data, np.float32, ("C_CONTIGUOUS", "WRITEABLE"))


def _finite(source: Any, role: str, shape: tuple[int, ...]) -> Costs:
    array, name = read_array(source, role), name_of(source, role)
    if array.shape != shape:
        raise InputError(f"{name}: its shape must be {shape} to suit the data, not {array.shape}")
    if not (np.abs(array.astype(np.float64)) <= _LARGEST_COST).all():
        raise InputError(f"{name}: every value must be within ±{_LARGEST_COST:g}")
    return np.array(array, np.float32, order="C")
