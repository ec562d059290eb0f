"""How runs of McSort are judged, beside QuickSort."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from coopmc.workloads.judging import Judge, Outcome, Quality, Verdict, affordable_runs
from coopmc.workloads.workload import Setting

if TYPE_CHECKING:
    from coopmc.workloads.sort import Sort


@dataclass(frozen=True, kw_only=True)
class SortJudge(Judge):
    step_unit = "swaps"
    quality = Quality("inversions left")
    baseline = "QuickSort"
    criterion = "it puts the numbers in order within --max-swaps"

    workload: "Sort"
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
