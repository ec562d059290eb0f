"""The core that a network asks for."""

from contextlib import suppress
from dataclasses import replace

from coopmc.errors import InputError
from coopmc.golden.backends import Backend, Demand, Factors, FixedBackend
from coopmc.golden.cores.gibbs import GibbsSpec
from coopmc.golden.formats import LogFormat

# No diagnostic can see a core's bias, which adds up along a block's draws.
FRACTION_BITS, MAX_ERROR = 8, 0.001
_SPAN = 30.0  # the same for every network, so that they share their cores


def demand_for(backend: Backend, labels: int, factors: int) -> Demand:
    """A finer core than usual, as far as the user's own options leave room for one."""
    demand = Demand(labels, float("inf"), Factors(largest=1.0, most=factors))
    if not isinstance(backend, FixedBackend):
        return demand

    given, fraction_bits, span = backend.core_options, FRACTION_BITS, _SPAN
    if given.get("input_bits"):
        log = GibbsSpec(**given, labels=labels).log
        if given.get("fraction_bits") is None:
            fraction_bits = max(log.fraction_bits, min(FRACTION_BITS, log.bits - 5))
            log = LogFormat(log.bits, fraction_bits, log.unit)
        # The backend keeps two codes in hand for each factor.
        span = min(span, max(log.highest - 2 * factors - 0.5, 1) * log.nats_per_code)

    plain = replace(demand, span=span, core_defaults={"fraction_bits": fraction_bits})
    fine = replace(plain, core_defaults={**plain.core_defaults, "max_error": MAX_ERROR})
    with suppress(InputError):  # if the user's options are at fault, `plain` will say so
        _ = backend.core_for(fine).sized
        return fine
    return plain
