"""The search for the smallest design that meets an error and a reach."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from coopmc.golden.cache import cached_folder, digest, source_digest
from coopmc.golden.designs.design import SoftmaxDesign
from coopmc.golden.error.candidates import GibbsDesign, Request, candidates
from coopmc.golden.error.measure import Accuracy, measure, summarise, total_variation
from coopmc.golden.error.suite import standard_suite, structured_suite
from coopmc.golden.formats import Ints
from coopmc.golden.stored import Stored, restore, store

# The search keeps this much of the error in hand, for vectors that it has not seen.
MARGIN = 0.1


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
    examiner = _Examiner(finest, request.max_error * (1 - MARGIN))
    reach = min(request.reach, finest.reach)
    seen = set()
    for candidate in ordered:
        design = candidate.build()
        if design not in seen and design.reach >= reach and (errors := examiner.passes(design)):
            return Sized(design=design, accuracy=summarise(design, errors))
        seen.add(design)
    return Sized(design=finest, accuracy=measure(finest))


class _Examiner:
    """Rejects most designs with one short vector, by first trying those that rejected others."""

    def __init__(self, like: SoftmaxDesign, limit: float) -> None:
        self._limit = limit
        self._standard = standard_suite(like.labels, like.log, like.ceiling)
        structured = structured_suite(like.labels, like.log, like.ceiling)
        self._structured = [codes for vectors in structured for codes in vectors]
        self._rejecters: list[Ints] = []

    def passes(self, design: SoftmaxDesign) -> list[float] | None:
        """The errors on the standard suite, if no vector's is over the limit."""
        errors = []
        for codes in [*self._rejecters, *self._structured, *self._standard]:
            errors.append(total_variation(design, codes))
            if errors[-1] > self._limit:
                others = [other for other in self._rejecters if other is not codes]
                self._rejecters = sorted([codes, *others], key=len)
                return None
        return errors[-len(self._standard) :]
