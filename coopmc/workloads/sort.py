"""Sorting by McSort (Deka et al., section 4c)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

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


@dataclass(frozen=True, kw_only=True)
class SortResult(Result):
    """Its `updates` are swaps. If the budget ended first, it has no values and no order."""

    values: NDArray[Any] | None
    order: Ints | None  # where each value was in the input
    beta: float
    trace: Sequence[tuple[int, int]] = field(repr=False)  # swaps, and the inversions then left

    @property
    def succeeded(self) -> bool:
        return self.values is not None

    @property
    def inversions(self) -> int:
        """Pairs left in the wrong order, whether neighbours or not."""
        return self.trace[-1][1]

    @property
    def exit_status(self) -> int:
        return 0 if self.succeeded else NoAnswerError.exit_status

    def figures(self) -> dict[str, Any]:
        return {
            "sorted": self.succeeded,
            "values": None if self.values is None else [*map(_for_json, self.values.tolist())],
            "inversions": self.inversions,
            "beta": self.beta,
        }

    def lines(self) -> list[str]:
        if self.values is None:
            return [f"not sorted within --max-swaps: {self.inversions:,} inversions are left"]
        return number_words(self.values)

    def files(self, output: Path) -> dict[Path, bytes]:
        return {} if self.values is None else {output: encode_numbers(self.values, output)}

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
        return self.sort(read_numbers(inputs[0], self.column), setting)

    def judge(self, inputs: Sequence[Any]) -> "SortJudge":
        return SortJudge(workload=self, numbers=read_numbers(inputs[0], self.column))

    def sort(self, numbers: NDArray[Any], setting: Setting) -> SortResult:
        beta = self.beta or default_beta(len(numbers) - 1)

        from coopmc.golden.workloads.sort.chain import mcsort

        with progress_bar("sort", "inversion") as progress:
            sorting = mcsort(
                numbers,
                setting.backend,
                beta=beta,
                seed=setting.seed,
                max_swaps=self.max_swaps,
                progress=progress,
            )
        order = sorting.order
        return SortResult(
            **setting.provenance(),
            updates=sorting.swaps,
            seconds=sorting.seconds,
            values=None if order is None else numbers[order],
            order=order,
            beta=beta,
            trace=sorting.trace,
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
        result = self.workload.sort(self.numbers, setting)
        if result.values is None:
            return Outcome(Verdict.UNFINISHED, quality=result.inversions)
        ordered = (result.values[:-1] <= result.values[1:]).all()
        return Outcome(
            Verdict.RIGHT if ordered else Verdict.WRONG, result.updates, result.inversions
        )

    def run_baseline(self, setting: Setting) -> Outcome:
        from coopmc.golden.workloads.sort.quicksort import quicksort

        ending = quicksort(self.numbers, setting.backend, setting.seed)
        return Outcome(Verdict(ending.verdict), ending.steps)
