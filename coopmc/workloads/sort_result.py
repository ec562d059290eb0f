"""What `sort` returns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.formats.numbers import encode_numbers, number_words
from coopmc.golden.formats import Ints
from coopmc.plots import Curves
from coopmc.workloads.workload import Result


@dataclass(frozen=True, kw_only=True)
class SortResult(Result):
    """Its `updates` are swaps."""

    values: NDArray[Any]
    order: Ints  # where each value was in the input
    beta: float
    trace: Sequence[tuple[int, int]] = field(repr=False)  # swaps, and the inversions then left

    def figures(self) -> dict[str, Any]:
        return {"values": [*map(_for_json, self.values.tolist())], "beta": self.beta}

    def lines(self) -> list[str]:
        return number_words(self.values)

    def files(self, output: Path) -> dict[Path, bytes]:
        return {output: encode_numbers(self.values, output)}

    def convergence(self) -> Curves:
        swaps, inversions = np.transpose(self.trace)
        return Curves("sort", "swaps", "inversions left", swaps, {"inversions": inversions})


def _for_json(number: Any) -> int | float | str:
    """What JSON cannot hold exactly, such as infinity, goes as text."""
    plain = isinstance(number, int) or (isinstance(number, float) and math.isfinite(number))
    return number if plain else str(number)
