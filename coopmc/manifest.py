"""A named core, and its manifest."""

import json
import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from coopmc.engine_models import model_options, read_model
from coopmc.errors import InputError
from coopmc.files import PathLike
from coopmc.formats.text import read_bytes
from coopmc.golden.cores.gibbs import GibbsSpec
from coopmc.golden.cores.options import flag, flags_for
from coopmc.golden.cores.sampling import SamplingSpec
from coopmc.golden.cores.spec import BlockSpec, CoreSpec
from coopmc.golden.engines.image import Program
from coopmc.golden.engines.spec import EngineSpec
from coopmc.golden.ports import ports_of
from coopmc.golden.stored import restore, store
from coopmc.manifest_rules import check_restored
from coopmc.registry import component_class, make_spec, spec_class

FORMAT = 1
_MOST_VERILOG_BYTES = 256 << 20
_MOST_BYTES = 4 << 20


@dataclass(frozen=True)
class Core:
    spec: CoreSpec
    name: str
    manifest_path: Path | None = None
    program: Program | None = field(default=None, compare=False)  # of an engine's `--model`
    model_flags: tuple[str, ...] = ()  # the options that gave it

    def __post_init__(self) -> None:
        keywords = Path(__file__).with_name("verilog_keywords.txt").read_text().split()
        if not isinstance(self.name, str) or not re.fullmatch(
            r"[A-Za-z_]\w{0,63}", self.name, re.ASCII
        ):
            raise InputError(
                "--name must be a Verilog identifier of up to 64 letters, digits and underscores "
                f"that does not start with a digit, not {self.name!r}"
            )
        if self.name in keywords:
            raise InputError(
                "--name must not be a keyword of Verilog, SystemVerilog or a simulator; "
                f"try {self.name}_core for {self.name!r}"
            )
        if "__" in self.name or self.name.lower().endswith("_tb"):
            raise InputError(
                "--name must neither end in _tb nor hold two underscores in a row, as the benches "
                f"and sub-modules of other cores do, not {self.name!r}"
            )
        if any(port.name == self.name for port in ports_of(self.spec)):
            raise InputError(
                f"--name must differ from the names of the core's ports, not {self.name!r}"
            )

    @property
    def gibbs(self) -> GibbsSpec | None:
        """The `gibbs` core that it is, or is built around."""
        spec = self.spec.gibbs if isinstance(self.spec, EngineSpec) else self.spec
        return spec if isinstance(spec, GibbsSpec) else None

    def emit(self) -> str:
        from coopmc.rtl.verilog import to_verilog

        return to_verilog(component_class(self.spec), self.spec, self.name)

    def verilog(self) -> str:
        """For a core that came from a manifest, the file beside it as it is on disk."""
        if self.manifest_path is None:
            return self.emit()
        path = self.manifest_path.with_suffix(".v")
        try:
            verilog = read_bytes(path, _MOST_VERILOG_BYTES).decode("utf-8-sig", "replace")
        except InputError as error:
            raise InputError(f"cannot read the manifest's Verilog: {error}") from None
        if not re.search(rf"\bmodule\s+{self.name}\b", verilog):
            raise InputError(f"{path}: has no module named {self.name}")
        return verilog

    def manifest(self) -> dict[str, Any]:
        spec, gibbs = self.spec, self.gibbs
        inner = gibbs or spec
        if isinstance(inner, SamplingSpec):
            values = inner.design.values
        else:
            assert isinstance(inner, BlockSpec)
            values = inner.inputs[0]
        numbers = gibbs.log if gibbs else spec
        facts = {
            "format": FORMAT,
            "top": self.name,
            "core": spec.kind,
            "labels": vars(inner)["labels"],
            "lanes": values.count,
            "cycles_per_sample": spec.cycles_per_sample,
            "latency": spec.latency,
            "input": {
                "bits": values.bits,
                "fraction_bits": getattr(numbers, "fraction_bits", 0),
                "stride": values.bits,
                "unit": getattr(numbers, "unit", "nat"),
            },
        }
        if gibbs:
            facts |= {"sampler": gibbs.method, "error": msgspec.to_builtins(gibbs.accuracy)}
        if isinstance(spec, EngineSpec):
            facts["registers"] = {r.name: spec.registers.address(r.name) for r in spec.registers}
        return {**facts, "spec": store(spec)}


# A core by name, a spec, the path of a manifest, or a manifest that has been read.
CoreLike = str | CoreSpec | PathLike | Core


def resolve_core(core: CoreLike, name: str | None = None, **options: Any) -> Core:
    """The core that a command's arguments mean."""
    settled = _settled(core)
    owner = type(settled.spec) if settled else spec_class(str(core))
    wanted = {key: options.pop(key) for key in model_options(owner) if key in options}
    if settled and options:
        raise InputError(
            f"a manifest or a spec settles every option; drop {flag(next(iter(options)))}"
        )
    model = read_model(owner, **wanted)
    if settled is None:
        if model is not None and issubclass(owner, EngineSpec):
            spec: CoreSpec = owner.sized_for(model, **options)
        else:
            spec = make_spec(owner.kind, **options)
        settled = Core(spec, _default_name(spec))
    elif model is not None and isinstance(settled.spec, EngineSpec):
        settled.spec.check_fit(model)
    if model is not None and isinstance(engine := settled.spec, EngineSpec):
        settled = replace(
            settled, program=engine.compile(model), model_flags=tuple(flags_for(wanted))
        )
    return settled if name is None else replace(settled, name=name)


def _settled(core: CoreLike) -> Core | None:
    """None for a core's name, which leaves its options open."""
    if isinstance(core, Core):
        return core
    if isinstance(core, CoreSpec):
        return Core(core, _default_name(core))
    if not isinstance(core, str | os.PathLike):
        raise InputError(
            f"expected a core's name, a spec or a manifest's path, not {type(core).__name__}"
        )
    if isinstance(core, str) and not core.lower().endswith((".json", ".v")):
        return None
    return read_manifest(core)


def _default_name(spec: CoreSpec) -> str:
    size = "" if isinstance(spec, EngineSpec) else f"_{vars(spec)['labels']}"
    return spec.kind.replace("-", "_") + size


def read_manifest(path: PathLike) -> Core:
    path = Path(path)
    if path.suffix.lower() == ".v":
        raise InputError(f"{path}: give the manifest beside it, {path.with_suffix('.json')}")
    content = read_bytes(path, _MOST_BYTES)
    try:
        return _restored(content, path)
    except KeyError as error:
        raise InputError(f"{path}: not a coopmc manifest: {error} is missing") from None
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: not a usable coopmc manifest: {error!s:.400}") from None


def _restored(content: bytes, path: Path) -> Core:
    manifest = json.loads(content)
    if not isinstance(manifest, dict):
        raise ValueError("it is not a JSON object")
    if manifest["format"] != FORMAT:
        raise ValueError(f"it has format {manifest['format']!r}; this coopmc reads format {FORMAT}")
    spec = restore(manifest["spec"], spec_class(str(manifest["core"])))
    check_restored(spec)
    core = Core(spec, manifest["top"], path)
    summary = core.manifest()
    for key in ("labels", "lanes", "input", "sampler"):
        if key in manifest and manifest[key] != summary.get(key):
            raise ValueError(
                f"{key} only reports what spec holds, and no longer agrees with it; "
                "to change a core, generate it again with other options"
            )
    return core
