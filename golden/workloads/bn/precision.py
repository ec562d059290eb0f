"""No diagnostic can see a core's bias, which adds up along a block's draws, so `bn` wants less."""

from contextlib import suppress
from dataclasses import replace

from coopmc.errors import InputError
from coopmc.golden.cores.gibbs import GibbsSpec

FRACTION_BITS, _MAX_ERROR = 8, 0.001


def refined(core: GibbsSpec) -> GibbsSpec:
    """With a lower error than usual, if it has no target yet and its options can meet that."""
    with suppress(InputError):
        fine = replace(core, max_error=_MAX_ERROR if core.max_error is None else core.max_error)
        _ = fine.sized
        return fine
    return core
