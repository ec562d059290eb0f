"""Sorting by McSort (Deka et al., section 4c)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from coopmc.errors import InputError, NoAnswerError
from coopmc.formats.numbers import encode_numbers, number_words, read_numbers
from coopmc.golden.cores.options import option
from coopmc.golden.formats import Ints
from coopmc.golden.workloads.search import default_beta
from coopmc.plots import Curves
from coopmc.progress import progress_bar
from coopmc.workloads.judging import Judge, Outcome, Quality, Verdict, affordable_runs
from coopmc.workloads.workload import Result, Setting, Workload

if TYPE_CHECKING:
    from coopmc.golden.workloads.sort.chain import Sorting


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


@dataclass(frozen=True, kw_only=True)
class Sort(Workload):
    """Numbers in rising order, by McSort's swaps of neighbours.

    NUMBERS is a list or a table in a text file, or a .npy file. The output has a number a line, or
    is .npy.
    """

    inputs = ("NUMBERS",)

    column: str | int | None = option(
        None, "the column of a table to sort, by name or counting from 1", metavar="NAME|N"
    )
    beta: float | None = option(
        None, "temperature of the pair's draw (default: 1 / (5 + ln pairs))", (0.001, 1e6)
    )
    max_swaps: int | None = option(
        None, "swaps before giving up (default: 20 for each inversion, and 10,000)", (0, 10**15)
    )

    def check_output(self, output: Path) -> None:
        if output.suffix.lower() in (".json", ".gz", ".xz", ".xlsx"):
            raise InputError(f"{output}: sorted numbers are saved as plain text or .npy")

    def run(self, inputs: Sequence[Any], setting: Setting) -> SortResult:
        numbers = read_numbers(inputs[0], self.column)
        sorting = self.sort(numbers, setting)
        if sorting.order is None:
            raise NoAnswerError(
                f"not sorted in {sorting.swaps:,} swaps, with {sorting.inversions:,} inversions "
                "left; raise --max-swaps, or lower --beta or --fault-rate"
            )
        return SortResult(
            **setting.provenance(),
            updates=sorting.swaps,
            seconds=sorting.seconds,
            values=numbers[sorting.order],
            order=sorting.order,
            beta=self._beta(numbers),
            trace=sorting.trace,
        )

    def judge(self, inputs: Sequence[Any]) -> "SortJudge":
        return SortJudge(workload=self, numbers=read_numbers(inputs[0], self.column))

    def _beta(self, numbers: NDArray[Any]) -> float:
        return self.beta or default_beta(len(numbers) - 1)

    def sort(self, numbers: NDArray[Any], setting: Setting) -> "Sorting":
        from coopmc.golden.workloads.sort.chain import mcsort

        with progress_bar("sort", "inversion") as progress:
            return mcsort(
                numbers,
                setting.backend,
                beta=self._beta(numbers),
                seed=setting.seed,
                max_swaps=self.max_swaps,
                progress=progress,
            )


@dataclass(frozen=True, kw_only=True)
class SortJudge(Judge):
    step_unit = "swaps"
    quality = Quality("inversions left")
    baseline = "QuickSort"
    criterion = "it puts the numbers in order within --max-swaps"

    workload: Sort
    numbers: NDArray[Any]

    @property
    def default_runs(self) -> int:
        return affordable_runs(len(self.numbers) ** 2)

    def _run(self, setting: Setting) -> Outcome:
        sorting = self.workload.sort(self.numbers, setting)
        if sorting.order is None:
            return Outcome(Verdict.UNFINISHED, quality=sorting.inversions)
        values = self.numbers[sorting.order]
        verdict = Verdict.RIGHT if (values[:-1] <= values[1:]).all() else Verdict.WRONG
        return Outcome(verdict, sorting.swaps, sorting.inversions)

    def run_baseline(self, setting: Setting) -> Outcome:
        from coopmc.golden.workloads.sort.quicksort import quicksort

        return quicksort(self.numbers, setting.backend, setting.seed)
