"""`generate`: a core's Verilog, and the files that go with it."""

import json
import re
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coopmc.errors import InputError
from coopmc.files import PathLike, check_writable, write_whole
from coopmc.golden.cores.exp import options_without_effect
from coopmc.golden.cores.options import chosen_options, flag, flags_for, options_of
from coopmc.golden.cores.sampling import SamplingSpec
from coopmc.golden.cores.spec import CoreSpec, PipelineSpec
from coopmc.golden.designs.generator import WARM_UP_STEPS
from coopmc.golden.engines.image import Program
from coopmc.golden.engines.spec import EngineSpec
from coopmc.golden.ports import ports_of
from coopmc.golden.stopping import ToolPool
from coopmc.manifest import Core, CoreLike, resolve_core
from coopmc.rendering import templates
from coopmc.sim.plan import port_vectors

_PROGRAM_FORMAT = 1
_IMAGE, _LEGEND, _DATA = ".image.hex", ".model.json", ".data.hex"
_TESTBENCH_VECTORS = 64
_TEMPLATES = {
    ".v": "core.v.j2",
    ".md": "datasheet.md.j2",
    "_tb.v": "testbench.v.j2",
    ".core": "fusesoc.core.j2",
    ".sdc": "timing.sdc.j2",
}
_ENGINE_TEMPLATES = _TEMPLATES | {
    ".md": "engine_datasheet.md.j2",
    "_tb.v": "engine_testbench.v.j2",
    ".h": "registers.h.j2",
}


@dataclass(frozen=True)
class Generated:
    name: str
    spec: CoreSpec
    verilog: Path
    manifest: Path
    files: list[Path]


def generate(
    core: CoreLike = "gibbs", *, output: PathLike, name: str | None = None, **options: Any
) -> Generated:
    """Write a core's Verilog, manifest, datasheet, testbench, FuseSoC file and constraints.

    An engine also gets a C header and, given a `model`, that model's image.
    """
    folder = Path(output)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is not a folder; -o takes one, and --name names its files")
    check_writable(folder / "any")
    named = resolve_core(core, name, **options)
    contents = core_files(named, folder)
    write_whole(contents)
    if isinstance(named.spec, EngineSpec):
        _drop_stale_program(named.spec, folder / named.name, contents.keys())
    verilog, manifest = (folder / f"{named.name}{end}" for end in (".v", ".json"))
    return Generated(named.name, named.spec, verilog, manifest, list(contents))


def _drop_stale_program(spec: EngineSpec, stem: Path, written: Container[Path]) -> None:
    """An earlier model's files stay only if they still suit the engine beside them."""
    image, *others = (stem.with_suffix(end) for end in (_IMAGE, _LEGEND, _DATA))
    if image.is_file() and (
        image in written or not image.read_bytes().startswith(b"%08x" % spec.layout)
    ):
        for path in (image, *others):
            if path not in written:
                path.unlink(missing_ok=True)


def core_files(core: Core, folder: Path) -> dict[Path, bytes]:
    return {folder / f"{core.name}{end}": text.encode() for end, text in _render(core).items()}


def option_flags(spec: CoreSpec) -> list[str]:
    """The command-line options that make `spec`."""
    return flags_for(chosen_options(spec))


def _render(core: Core) -> dict[str, str]:
    spec = core.spec
    spec.latency  # noqa: B018 - sizes the core once, before two threads need it
    with ToolPool(1) as pool:  # the model loads while yosys writes the Verilog
        modules = pool.submit(core.emit)
        vectors = port_vectors(spec, _TESTBENCH_VECTORS, core.program)
    context: dict[str, Any] = {
        "name": core.name,
        "spec": spec,
        "ports": ports_of(spec),
        "command": " ".join(["coopmc generate", spec.kind, *option_flags(spec)]),
        "settings": _settings(spec),
        "modules": modules.result(),
        "vectors": vectors,
        "streams": isinstance(spec, SamplingSpec),
        "gibbs": core.gibbs,
        "warm_up": WARM_UP_STEPS + 2,
    }
    files = _ENGINE_TEMPLATES if isinstance(spec, EngineSpec) else _TEMPLATES
    texts = {end: templates().get_template(file).render(context) for end, file in files.items()}
    texts[".json"] = _manifest_text(core)
    return texts | (_program_texts(core.program) if core.program else {})


def _settings(spec: CoreSpec) -> dict[str, tuple[Any, str]]:
    """The value and meaning of each option that shapes a block's numbers, defaults included."""
    unused = {*options_of(PipelineSpec), *options_without_effect(getattr(spec, "exp", None))}
    return {
        flag(name): (getattr(spec, name), described.meaning)
        for name, (described, _) in options_of(spec).items()
        if name not in unused and getattr(spec, name) is not None
    }


def _program_texts(program: Program) -> dict[str, str]:
    """The two streams as `$readmemh` reads them, and what else a host needs to know."""
    described = {"format": _PROGRAM_FORMAT, "settings": program.settings, **program.legend}
    texts = {
        _IMAGE: "".join(f"{word:08x}\n" for word in program.image.tolist()),
        _LEGEND: json.dumps(described, indent=2) + "\n",
    }
    if program.data is not None:
        beats = program.data[:, ::-1].tobytes()
        texts[_DATA] = beats.hex("\n", program.data.shape[1]) + "\n"
    return texts


def _manifest_text(core: Core) -> str:
    indented = json.dumps(core.manifest(), indent=2)
    # A table reads better on one line than on hundreds.
    return re.sub(r"\[[^][{}]*\]", lambda table: json.dumps(json.loads(table[0])), indented) + "\n"
