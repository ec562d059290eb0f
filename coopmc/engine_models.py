"""`--model`: a workload's file, read for an engine to be sized by and loaded with."""

from typing import Any

from coopmc.errors import InputError
from coopmc.golden.cores.options import Option, flag, options_of
from coopmc.golden.cores.spec import CoreSpec
from coopmc.golden.engines.spec import EngineSpec
from coopmc.workloads import workload_class


def model_options(owner: type[CoreSpec]) -> dict[str, tuple[Option, Any]]:
    """`model`, and the workload's options that go with it. Only an engine has any."""
    if not issubclass(owner, EngineSpec):
        return {}
    workloads = options_of(workload_class(owner.workload))
    model = Option(f"a model, as `coopmc run {owner.workload}` takes it", metavar="FILE")
    return {"model": (model, None), **{name: workloads[name] for name in owner.model_options}}


def read_model(owner: Any, model: Any = None, **options: Any) -> Any:
    if model is None:
        if options:
            raise InputError(f"{flag(next(iter(options)))} describes a model, so it needs --model")
        return None
    return workload_class(owner.workload)(**options).engine_model(model)
