"""The search. Each step is dearer than the one before, and sees fewer designs."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from coopmc.errors import InputError
from coopmc.golden.cores.gibbs import SMALLEST_ERROR
from coopmc.studies.explore import jobs, space
from coopmc.studies.explore.estimate import estimate
from coopmc.studies.explore.goal import Goal
from coopmc.studies.explore.point import Point
from coopmc.studies.explore.quality import Assessor
from coopmc.studies.explore.space import Options
from coopmc.studies.runner import Runner
from coopmc.workloads.judging import Judge

Shape = Mapping[str, Any]

_SLACK = 1.6  # how far an estimate must miss, or lose to another, for its design to be dropped


class Search:
    def __init__(
        self,
        subject: int | Judge,
        goal: Goal,
        pinned: Mapping[str, Any],
        runner: Runner,
        assessor: Assessor | None,
        download: bool,
    ) -> None:
        self._subject, self._goal, self._pinned = subject, goal, pinned
        self._runner, self._assessor, self._download = runner, assessor, download
        self._ladder = space.ladder(goal.max_error, assessor is not None)
        if assessor is None and "input_bits" in pinned:  # only a workload can judge their split
            self._ladder = [{"max_error": rung["max_error"]} for rung in self._ladder]
        self._refusals: dict[Options, str] = {}
        self.points: dict[Options, Point] = {}

    def run(self, labels: int) -> list[Point]:
        """The front, smallest first: designs that are synthesized, verified and beaten by none."""
        shapes = self._promising(labels)
        finalists = self._at_least_precision(shapes)
        self._synthesize(finalists)
        if "pipeline_depth" not in self._pinned:
            self._synthesize(self._at_other_depths(finalists))
        while True:
            front = self._front()
            best = nearest(front, self._goal)
            checks = [(point, "icarus") for point in front] + [(best, "verilator")]
            if self._verify(checks):
                return front

    def _promising(self, labels: int) -> list[Shape]:
        """The shapes that estimates cannot rule out, the likeliest choice first."""
        goal, pinned = self._goal, self._pinned
        shapes = space.shapes(labels, pinned, goal.min_throughput, goal.target)
        able = [s for s in shapes if SMALLEST_ERROR[s["sampler"]] <= 0.6 * (goal.max_error or 1)]
        shapes = able or [s for s in shapes if s["sampler"] != "gumbel"] or shapes
        middle = len(self._ladder) // 2 if self._assessor else 1
        for rung in (middle, 0):
            sized = zip(shapes, self._size((shape, rung) for shape in shapes), strict=True)
            if known := [(shape, point) for shape, point in sized if point]:
                break
        else:
            raise InputError(self._refusals[self._options(shapes[0], 0)])
        known.sort(key=lambda pair: _distance(pair[1], goal))
        costs = [point.estimate for _, point in known]
        return [known[0][0]] + [
            shape
            for shape, point in known[1:]
            if all(miss.factor < _SLACK for miss in point.cost_misses(goal))
            and not any(
                _SLACK * area < point.estimate.area and rate >= point.estimate.samples_per_second
                for area, rate in costs
            )
        ]

    def _at_least_precision(self, shapes: list[Shape]) -> list[Point]:
        """The first shape finds its rung by halving; the others start there, and climb if need be.

        If no rung will do, it is the finest design that there is of the first shape.
        """
        rungs = range(len(self._ladder))

        def fine_enough(rung: int) -> bool:
            """A rung that the fixed options cannot reach says nothing against those below it."""
            passed = self._precise(shapes[:1], rung)[0]
            return passed or self._options(shapes[0], rung) in self._refusals

        # The coarsest often will, and a rung that passes costs more to judge than one that fails.
        start = 0 if fine_enough(0) else bisect_left(rungs, True, lo=1, key=fine_enough)
        finalists = []
        for rung in rungs[start:]:
            passed = self._precise(shapes, rung)
            finalists += self._size((s, rung) for s, ok in zip(shapes, passed, strict=True) if ok)
            shapes = [shape for shape, ok in zip(shapes, passed, strict=True) if not ok]
        if finalists:
            return [point for point in finalists if point]
        # It has been tried and has failed, so it cannot be taken for one that meets the goal.
        return [next(p for rung in reversed(rungs) for p in self._size([(shapes[0], rung)]) if p)]

    def _precise(self, shapes: Sequence[Shape], rung: int) -> list[bool]:
        points = self._size((shape, rung) for shape in shapes)
        if self._assessor:
            unjudged = [
                p for p in points if p and not (p.quality or p.precision_misses(self._goal))
            ]
            assessments = self._assessor.assess([point.options for point in unjudged])
            for point, assessment in zip(unjudged, assessments, strict=True):
                point.quality = assessment
        return [point is not None and not point.precision_misses(self._goal) for point in points]

    def _options(self, shape: Shape, rung: int) -> Options:
        return space.core_options(shape, self._ladder[rung], self._pinned)

    def _size(self, wanted: Iterable[tuple[Shape, int]]) -> list[Point | None]:
        """A table that the user has fixed, and that cannot reach a rung, has its own error."""
        keys = [self._options(shape, rung) for shape, rung in wanted]
        self._add_points(keys)
        if space.fixes_table(self._pinned):
            keys = [key if key in self.points else space.without("max_error", key) for key in keys]
            self._add_points(keys)
        return [self.points.get(key) for key in keys]

    def _add_points(self, keys: list[Options]) -> None:
        new = [key for key in dict.fromkeys(keys) if key not in self.points]
        sizings = self._runner.map(partial(jobs.size, self._subject), new, "sizing")
        format_given = self._pinned.keys() & {"input_bits", "fraction_bits"}
        for key, sizing in zip(new, sizings, strict=True):
            if isinstance(sizing, str):
                self._refusals[key] = sizing
            else:
                spec = sizing.spec
                error = spec.accuracy.worst_tv if format_given else sizing.rounded_error
                self.points[key] = Point(key, spec, error, estimate(spec, self._goal.target))

    def _at_other_depths(self, finalists: list[Point]) -> list[Point]:
        """Fewer registers may shrink the choice, and more may let a smaller one be quick enough.

        The depth changes no label, so the quality carries over.
        """
        built = sorted((p for p in finalists if p.measured), key=lambda point: point.cost.area)
        if not built:
            smallest = min(finalists, key=lambda point: point.cost.area)
            raise InputError(f"--device binds: even the smallest {smallest.unbuilt}")
        best = built.index(nearest(built, self._goal))
        variants = []
        for point in built[max(0, best - 1) : best + 1]:
            for depth in space.other_depths(point.spec):
                if point is built[best] or depth > sum(point.spec.cuts):
                    spec = jobs.settled(replace(point.spec, pipeline_depth=depth))
                    key = space.ordered([*point.options, ("pipeline_depth", depth)])
                    cost = estimate(spec, self._goal.target)
                    self.points[key] = Point(key, spec, point.error, cost, point.quality)
                    variants.append(self.points[key])
        return variants

    def _synthesize(self, points: list[Point]) -> None:
        work = partial(jobs.synthesize, self._goal.target, self._goal.device)
        costs = self._runner.map(work, [point.spec for point in points], "synthesis")
        for point, cost in zip(points, costs, strict=True):
            if isinstance(cost, str):
                point.unbuilt = cost
            else:
                point.measured = cost

    def _front(self) -> list[Point]:
        built = [point for point in self.points.values() if point.measured and not point.unbuilt]
        if not built:
            raise InputError(next(p.unbuilt for p in self.points.values() if p.unbuilt))
        front: list[Point] = []
        for point in sorted(built, key=lambda p: (p.cost.area, -p.cost.samples_per_second)):
            if not front or point.cost.samples_per_second > front[-1].cost.samples_per_second:
                front.append(point)
        return front

    def _verify(self, checks: list[tuple[Point, str]]) -> bool:
        work = partial(jobs.failures, self._download)
        checks = checks[::-1]  # the slowest first
        failures = self._runner.map(work, [(p.spec, sim) for p, sim in checks], "verification")
        for (point, _), failed in zip(checks, failures, strict=True):
            if failed:
                point.unbuilt = f"it failed verification: {', '.join(failed)}"
            point.verified = not point.unbuilt
        return not any(failures)


def nearest(points: Sequence[Point], goal: Goal) -> Point:
    """The smallest that meets the goal or, if none does, the one that misses it by least."""
    return min(points, key=lambda point: _distance(point, goal))


def _distance(point: Point, goal: Goal) -> tuple[float, float]:
    return math.prod(miss.factor for miss in point.cost_misses(goal)), point.cost.area
