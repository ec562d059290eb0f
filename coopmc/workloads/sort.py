"""Sorting by McSort (Deka et al., section 4c)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from coopmc.errors import InputError, NoAnswerError
from coopmc.formats.numbers import read_numbers
from coopmc.formats.text import UNPACKERS
from coopmc.golden.cores.options import option
from coopmc.golden.workloads.search import default_beta
from coopmc.progress import progress_bar
from coopmc.workloads.sort_judge import SortJudge
from coopmc.workloads.sort_result import SortResult
from coopmc.workloads.workload import Setting, Workload

if TYPE_CHECKING:
    from coopmc.golden.workloads.sort.chain import Sorting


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

    def output_paths(self, output: Path) -> list[Path]:
        if output.suffix.lower() in (".json", ".xlsx", *UNPACKERS):
            raise InputError(f"{output}: sorted numbers are saved as plain text or .npy")
        return [output]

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

    def judge(self, inputs: Sequence[Any]) -> SortJudge:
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
