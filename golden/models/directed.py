"""Inputs on the very edge of drawing another label, where the smallest fault shows."""

from coopmc.golden.formats import Ints
from coopmc.golden.jit import hot
from coopmc.golden.models.constants import CoreModel
from coopmc.golden.models.core import draw_label


@hot
def push_to_the_edge(core: CoreModel, codes: Ints, labels: Ints, highest: int, saved: Ints) -> None:
    """Raise each of `labels` in turn as far as it goes without changing the core's next draw."""
    for bank in range(len(saved)):
        saved[bank] = core.state[bank]
    outcome = _peek(core, codes, saved)
    for label in labels:
        if label == outcome or codes[label] == core.impossible:
            continue
        keeps, changes = codes[label], highest + 1
        while changes - keeps > 1:
            codes[label] = (keeps + changes) >> 1
            if _peek(core, codes, saved) == outcome:
                keeps = codes[label]
            else:
                changes = codes[label]
        codes[label] = keeps


@hot
def _peek(core: CoreModel, codes: Ints, saved: Ints) -> int:
    label = draw_label(core, codes, len(codes))
    for bank in range(len(saved)):
        core.state[bank] = saved[bank]
    return label
