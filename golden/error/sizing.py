"""The search for the smallest design that meets an error and a reach."""

import json
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path

from coopmc.golden.cache import cached_folder, digest, source_digest
from coopmc.golden.designs.design import SoftmaxDesign
from coopmc.golden.error.candidates import GibbsDesign, Request, candidates
from coopmc.golden.error.measure import Accuracy, measure, summarise, total_variation
from coopmc.golden.error.suite import standard_suite, structured_suite
from coopmc.golden.formats import Floats, Ints
from coopmc.golden.stored import Stored, restore, store

# The search keeps this much of the error in hand, for vectors that it has not seen.
MARGIN = 0.1

# A family is dropped when its finest member errs by this many times the limit.
_HOPELESS = 1.5

Vector = tuple[Ints, Floats]  # codes, and their softmax


@dataclass(frozen=True, kw_only=True)
class Sized(Stored):
    kind = "sized"

    design: GibbsDesign
    accuracy: Accuracy


@cache
def size(request: Request) -> Sized:
    """The smallest design that meets the request or, if none does, the most accurate one."""

    def search(folder: Path) -> None:
        (folder / "sized.json").write_text(json.dumps(store(_search(request))))

    golden = Path(__file__).parents[1]
    sources = source_digest(golden, golden / "cores", golden / "designs", golden / "error")
    folder = cached_folder("sizing", digest(request, sources), search)
    sized: Sized = restore(json.loads((folder / "sized.json").read_text()), Sized)
    return sized


def _search(request: Request) -> Sized:
    ordered = candidates(request)
    finest = ordered[-1].build()
    limit, reach = request.max_error * (1 - MARGIN), min(request.reach, finest.reach)
    examiner = _Examiner(finest, limit)
    hopeful = {candidate.family: candidate for candidate in ordered}  # the finest of each
    seen, tried = set(), set()
    for candidate in ordered:
        if candidate.family not in hopeful or (design := candidate.build()) in seen:
            continue
        seen.add(design)
        if design.reach < reach:
            continue
        errors, rejecter = examiner.examine(design)
        if rejecter is None:
            return Sized(design=design, accuracy=summarise(design, errors))
        if candidate.family and (candidate.family, id(rejecter)) not in tried:
            tried.add((candidate.family, id(rejecter)))
            if total_variation(hopeful[candidate.family].build(), *rejecter) > _HOPELESS * limit:
                del hopeful[candidate.family]
    return Sized(design=finest, accuracy=measure(finest))


class _Examiner:
    """Rejects most designs with one short vector, by first trying those that rejected others."""

    def __init__(self, like: SoftmaxDesign, limit: float) -> None:
        self._limit = limit
        shape = (like.labels, like.log, like.ceiling)
        *structured, self._standard = (
            list(zip(rows, like.log.softmax(rows), strict=True))
            for rows in [*structured_suite(*shape), standard_suite(*shape)]
        )
        self._structured = list(chain(*structured))
        self._rejecters: list[Vector] = []

    def examine(self, design: SoftmaxDesign) -> tuple[list[float], Vector | None]:
        """The errors on the standard suite, or else a vector whose error is over the limit."""
        errors = []
        for vector in chain(self._rejecters, self._structured, self._standard):
            errors.append(total_variation(design, *vector))
            if errors[-1] > self._limit:
                others = [other for other in self._rejecters if other is not vector]
                self._rejecters = sorted([vector, *others], key=lambda each: len(each[0]))
                return [], vector
        return errors[-len(self._standard) :], None
