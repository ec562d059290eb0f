"""`graph-engine`, bit for bit. It ends each draw before the next, so it has no use for slack."""

from typing import NamedTuple

import numpy as np

from coopmc.golden.engines.device import EngineModel
from coopmc.golden.engines.graph.words import BEAT, DRAW, LANES, NO_LABEL, OVERFLOWED, ROW, unpack
from coopmc.golden.engines.image import Data, Words
from coopmc.golden.engines.spec import EngineSpec
from coopmc.golden.formats import Ints
from coopmc.golden.jit import hot
from coopmc.golden.models.constants import CoreModel
from coopmc.golden.models.core import draw_label

_FORBIDDING = 1 << 40  # a cost that no sum of finite ones reaches


class _Memories(NamedTuple):
    sources: Ints
    ends: Ints
    first_offsets: Ints
    first_rows: Ints
    offsets: Ints
    costs: Ints
    labels: Ints
    first_counters: Ints
    counters: Ints


class GraphModel(EngineModel):
    def __init__(self, spec: EngineSpec) -> None:
        super().__init__(spec)
        self._sections = {each.name: np.zeros(each.depth, np.int64) for each in spec.sections}
        self._codes = np.zeros(self.spec.labels + LANES, np.int64)

    def fill(self, contents: dict[str, Ints]) -> None:
        spec, sections = self.spec, self._sections
        for name, words in contents.items():
            is_forbidden = words >> (spec.input_bits - 1) if name == "tables" else False
            sections[name][: len(words)] = np.where(is_forbidden, _FORBIDDING, words)
        last_link, _, counters = sections["extent"]
        links = unpack(spec.link_fields, sections["links"][: last_link + 1])
        addresses = unpack(spec.address_fields, sections["addresses"][: last_link + 1])
        self._lost = False
        self._memories = _Memories(
            sources=links["source"],
            ends=links["ends"],
            first_offsets=addresses["offsets"],
            first_rows=addresses["row"],
            offsets=sections["offsets"],
            costs=sections["tables"],
            labels=sections["labels"],
            first_counters=sections["first_counters"],
            counters=np.zeros(counters, np.int64),
        )

    def run(self, sweeps: int, data: Data | None = None) -> int:
        self._lost |= _sweep(self.samplers[0], self._memories, self._codes, sweeps)
        return sweeps

    def report(self) -> Words:
        carries, counters = np.divmod(self._memories.counters, 1 << self.spec.counter_bits)
        flags = OVERFLOWED * carries.any() | NO_LABEL * self._lost
        return np.append(counters, flags).astype(np.uint32)


@hot
def _sweep(core: CoreModel, memories: _Memories, codes: Ints, sweeps: int) -> bool:
    """Whether a draw found no label. Such a draw gives label 0."""
    lost, row, filled = False, 0, 0
    for _ in range(sweeps):
        variable = 0
        for link in range(len(memories.ends)):
            label, ends = memories.labels[np.uint64(memories.sources[link])], memories.ends[link]
            row += memories.offsets[np.uint64(memories.first_offsets[link] + label)]
            if ends >= ROW:
                entry, row = (memories.first_rows[link] + row) * LANES, 0
                for lane in range(LANES):
                    codes[np.uint64(filled + lane)] -= memories.costs[np.uint64(entry + lane)]
            filled += LANES * (ends >= BEAT)
            if ends == DRAW:
                for lane in range(filled):
                    codes[lane] = max(codes[lane], core.impossible)
                label = draw_label(core, codes, min(filled, len(codes) - LANES))
                lost |= label < 0
                memories.labels[variable] = label = max(label, 0)
                memories.counters[memories.first_counters[variable] + label] += 1
                for lane in range(filled):
                    codes[lane] = 0
                variable, filled = variable + 1, 0
    return lost
