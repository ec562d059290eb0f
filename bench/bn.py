"""Time to an error of 0.01 on the ALARM network, beside pyAgrum. CPU seconds, on one thread."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import pyagrum

from common import cpu_timed, data_parser, show, worst_marginal_error
from coopmc.api import run

TARGET = 0.01
PEER_ITERATIONS = (25_000, 100_000, 400_000)  # it cannot tell when it is done


class Timing(NamedTuple):
    seconds: float
    error: float
    updates: int | None


def ours(path: Path, case: dict[str, Any], **options: Any) -> Timing:
    """The whole call: reading the file, planning, and sampling until the diagnostics pass."""
    options |= {"evidence": case["evidence"], "threads": 1}
    run("bn", path, **options | {"tolerance": 0.1, "schedule": "blocked"})  # loads the kernels
    result, seconds = cpu_timed(run, "bn", path, **options)
    return Timing(seconds, worst_marginal_error(case, result.marginals), result.updates)


def peer(engine: Any, case: dict[str, Any]) -> Timing:
    def posteriors() -> dict[str, Any]:
        engine.makeInference()
        return {variable: engine.posterior(variable) for variable in case["marginals"]}

    engine.setEvidence(case["evidence"])
    tables, seconds = cpu_timed(posteriors)
    marginals = {
        variable: dict(zip(table.variable(0).labels(), table.tolist(), strict=True))
        for variable, table in tables.items()
    }
    is_gibbs = isinstance(engine, pyagrum.GibbsSampling)
    updates = engine.nbrIterations() * engine.nbrDrawnVar() if is_gibbs else None
    return Timing(seconds, worst_marginal_error(case, marginals), updates)


def peer_gibbs(network: Any, case: dict[str, Any]) -> Timing:
    for iterations in PEER_ITERATIONS:
        pyagrum.initRandom(1)
        engine = pyagrum.GibbsSampling(network)
        # Its own stopping rules end a run long before the error is met.
        engine.setEpsilon(1e-300)
        engine.setMinEpsilonRate(1e-300)
        engine.setMaxIter(iterations)
        timing = peer(engine, case)
        if timing.error <= TARGET:
            break
    return timing


def main() -> None:
    data = data_parser(__doc__).parse_args().data / "bn"
    path = data / "alarm.bif"
    case = json.loads((data / "exact-marginals.json").read_text())[path.name]

    pyagrum.setNumberOfThreads(1)
    network = pyagrum.loadBN(str(path))
    baseline = peer_gibbs(network, case)
    timings = {
        f"pyAgrum {pyagrum.__version__}, Gibbs": baseline,
        "coopmc, `float`": ours(path, case),
        "coopmc, `fixed`": ours(path, case, backend="fixed"),
        "coopmc, `float`, single-site": ours(path, case, schedule="single-site"),
        "pyAgrum, junction tree (no sampling)": peer(pyagrum.LazyPropagation(network), case),
    }
    at_least = "over " * (baseline.error > TARGET)
    rows = [
        (
            name,
            f"{seconds:.3g}",
            f"{error:.4f}",
            f"{updates / seconds / 1e6:.3g}" if updates else "",
            f"{at_least}{baseline.seconds / seconds:,.0f}×" if error <= TARGET else "not reached",
        )
        for name, (seconds, error, updates) in timings.items()
    ]
    show(rows, "method", "seconds", "worst error", "M updates/s", f"less time to {TARGET}")


if __name__ == "__main__":
    main()
