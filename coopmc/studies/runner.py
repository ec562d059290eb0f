"""Many jobs, side by side, each done only once."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from coopmc.errors import ToolError
from coopmc.golden.cores.options import option, validate
from coopmc.golden.formats import ceil_div
from coopmc.progress import progress_bar
from coopmc.studies.journal import Journal, fingerprint
from coopmc.studies.pools import Pool, Threads, Work

Job = TypeVar("Job")
Answer = TypeVar("Answer")

_LARGEST_BATCH = 512
_WAKE_SECONDS = 0.2  # Python misses a Ctrl-C that comes just as it begins an endless wait


@dataclass(frozen=True, kw_only=True)
class RunnerOptions:
    workers: int | None = option(
        None, "jobs to run at once; no result depends on it (default: all cores)", (1, 4096)
    )
    scheduler: str | None = option(None, "a Dask cluster to run them on", metavar="ADDRESS")

    def __post_init__(self) -> None:
        validate(self)


class Runner:
    """Use it in a `with` block."""

    def __init__(self, *, workers: int | None = None, scheduler: str | None = None) -> None:
        workers = RunnerOptions(workers=workers).workers
        if scheduler is None:
            self._pool: Pool = Threads(workers)
        else:
            from coopmc.studies.dask_cluster import Cluster

            self._pool = Cluster(scheduler, workers)
        self.computed = self.reused = 0  # jobs so far

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()

    def map(self, work: Callable[[Job], Answer], jobs: Iterable[Job], title: str) -> list[Answer]:
        """`[work(job) for job in jobs]`, taking from the cache what was done before.

        `work` holds what the jobs share, such as the parsed inputs: a `partial`, or a method of a
        dataclass. Its pickle and the job's are the cache's key, so it must read no file of the
        user's. Several threads call it at once. If it raises, so does this, and keeps the rest.
        """
        keyed = [(fingerprint(job), job) for job in jobs]
        journal, distinct = Journal(work), dict(keyed)
        results = journal.read(distinct)
        self.reused += len(results)

        def keep(finished: Mapping[str, Answer]) -> None:
            journal.add(finished)
            results.update(finished)
            self.computed += len(finished)
            progress(len(results), len(distinct))

        if missing := {key: job for key, job in distinct.items() if key not in results}:
            with progress_bar(title, "job") as progress:
                progress(len(results), len(distinct))
                self._compute(work, missing, keep)
        return [results[key] for key, _ in keyed]

    def _compute(
        self, work: Work, jobs: Mapping[str, Any], keep: Callable[[Mapping[str, Any]], None]
    ) -> None:
        submit, slots, waiting = self._pool.start(work), self._pool.slots, deque(jobs)
        running: dict[Future[list[Any]], list[str]] = {}
        try:
            while waiting or running:
                while waiting and len(running) < slots:
                    size = min(ceil_div(len(waiting), 2 * slots), _LARGEST_BATCH)
                    batch = [waiting.popleft() for _ in range(size)]
                    running[submit([jobs[key] for key in batch])] = batch
                for future in wait(running, _WAKE_SECONDS, FIRST_COMPLETED).done:
                    answers, batch = future.result(), running[future]
                    keep(dict(zip(batch, answers, strict=False)))
                    waiting.extendleft(reversed(running.pop(future)[len(answers) :]))
        except self._pool.failures as error:
            lost = f"the workers were lost ({type(error).__name__})"
            raise ToolError(f"{lost}; finished jobs are kept, so run this again") from None
        finally:
            self._pool.abandon(list(running))
            for future, batch in running.items():
                if future.done() and not future.cancelled() and not future.exception():
                    keep(dict(zip(batch, future.result(), strict=False)))
