"""The core that a network asks for."""

from dataclasses import replace

from coopmc.golden.backends import Backend, Demand, Factors, FixedBackend
from coopmc.golden.cores.gibbs import GibbsSpec
from coopmc.golden.formats import LogFormat
from coopmc.golden.workloads.bn.precision import FRACTION_BITS, refined

_SPAN = 30.0  # the same for every network, so that they share their cores


def demand_for(backend: Backend, labels: int, factors: int) -> Demand:
    """A finer core than usual, as far as the user's own options leave room for one."""
    products = Factors(largest=1.0, most=factors)
    demand = Demand(labels, float("inf"), products, labels_name="a variable's number of states")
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
    max_error = refined(backend.core_for(plain)).max_error
    return replace(plain, core_defaults={**plain.core_defaults, "max_error": max_error})
