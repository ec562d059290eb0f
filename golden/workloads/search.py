"""What McSAT and McSort share: chains that run until nothing is left to put right."""

import math
import time
from collections.abc import Callable

_LEAD = 5.0  # nats by which one wrong item outweighs all the right ones together, by default
_LONGEST_CALL = 0.05  # seconds; an interrupt waits for the end of a call
_FIRST_MARK = 32


def default_beta(items: int) -> float:
    """A fixed temperature would fail on large problems, whose many right items swamp the wrong."""
    return 1 / (math.log(max(items, 1)) + _LEAD)


class Search:
    """Drives a kernel in short calls, and notes how far it is from the goal as it goes."""

    def __init__(self, distance: int, budget: int) -> None:
        self.budget = budget
        self.steps, self.distance, self.seconds = 0, distance, 0.0
        self.trace = [(0, distance)]  # at steps that grow by a quarter, and at the end

    def run(
        self,
        advance: Callable[[int], tuple[int, int]],
        report: Callable[[], None],
        *,
        terminate: bool = True,
    ) -> None:
        """`advance(most)` returns the steps that it took and the distance that it left."""
        advance(0)  # compiles it
        stride = 1024
        while self.steps < self.budget and (self.distance or not terminate):
            marked = self.trace[-1][0]
            mark = min(marked + max(marked // 4, _FIRST_MARK), self.budget)
            started = time.perf_counter()
            taken, self.distance = advance(min(stride, mark - self.steps))
            seconds = time.perf_counter() - started
            if taken == stride and seconds < _LONGEST_CALL:
                stride *= 2
            self.steps += taken
            self.seconds += seconds
            if self.steps == mark or (terminate and not self.distance):
                self.trace.append((self.steps, self.distance))
            report()
