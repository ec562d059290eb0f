"""From a component to one self-contained Verilog-2005 file."""

import importlib.metadata
import inspect
import re
from operator import attrgetter
from pathlib import Path

from amaranth import ClockDomain, Fragment, Module, Signal, Value
from amaranth.back import rtlil
from amaranth.lib import wiring

from coopmc.errors import ToolError
from coopmc.golden.cache import cached_folder, digest, source_digest
from coopmc.golden.cores.sampling import SamplingSpec
from coopmc.golden.cores.spec import CoreSpec
from coopmc.golden.engines.spec import EngineSpec
from coopmc.golden.ports import ports_of
from coopmc.golden.stored import store
from coopmc.golden.tools import scratch_folder
from coopmc.rtl.hardening import KEEP_COPIES, with_keep_attributes
from coopmc.rtl.yosys import run_yosys

_TIDY = (
    "read_rtlil core.il",
    "proc -norom",
    KEEP_COPIES,
    # An ASIC's registers have no initial value, so neither do ours in simulation.
    "setattr -unset init",
    "delete t:$meminit_v2",
    # A table is never read out of range, and this form is a plain bit select.
    "chtype -map $shift $shiftx",
    "opt_expr -keepdc",
    "opt_merge",
    # Without -purge, registers keep their stages' names and payloads their fields', for waveforms.
    "opt_clean",
    # Resets and enables are written as such, so that tools can use them and gate clocks.
    "opt_dff",
    "opt_clean",
    "write_verilog -noattr core.v",
)

# Verilator's -Wall objects to these, and each is by design.
_WAIVERS = {
    "DECLFILENAME": "the sub-blocks share the top module's file",
    "UNOPTFLAT": "a bit of a vector may feed another bit of it, but there is no loop",
    "UNUSEDSIGNAL": "padding bits, and the parts of a sum or product that are dropped",
    "VARHIDDEN": "a signal of a sub-block may be named like the top module",
    "WIDTHEXPAND": "operands are extended by the language's own rules",
}

_AXI_PORTS = {
    "s_axis_tdata": "i.p.values",
    "s_axis_tvalid": "i.valid",
    "s_axis_tready": "i.ready",
    "s_axis_tlast": "i.p.last",
    "s_axis_tid": "i.p.id",
    "m_axis_tdata": "o.p.label",
    "m_axis_tvalid": "o.valid",
    "m_axis_tready": "o.ready",
    "m_axis_tuser": "o.p.none",
    "m_axis_tid": "o.p.id",
}
_ENGINE_PORTS = _AXI_PORTS | {
    "s_axis_tdata": "i.p.data",
    "m_axis_tdata": "o.p.data",
    "m_axis_tlast": "o.p.last",
}


def to_verilog(component: type[wiring.Component], spec: CoreSpec, name: str) -> str:
    """The modules of `component(spec)`; the name of each starts with `name`."""

    def build(folder: Path) -> None:
        (folder / "core.v").write_text(_emit(component(spec), name))

    rtl, golden = Path(__file__).parent, Path(inspect.getfile(ports_of)).parent
    homes = (Path(inspect.getfile(each)).parent for each in (component, type(spec)))
    folders = [rtl, golden, golden / "cores", golden / "designs", *homes]
    if isinstance(spec, EngineSpec):
        folders += [rtl / "engines", golden / "engines"]
    sources = source_digest(*dict.fromkeys(folders))
    tools = [importlib.metadata.version(tool) for tool in ("amaranth", "pyosys")]
    key = digest(store(spec), name, sources, tools)
    return (cached_folder("verilog", key, build) / "core.v").read_text()


def _emit(core: wiring.Component, name: str) -> str:
    with scratch_folder() as folder:
        (folder / "core.il").write_text(_to_rtlil(core, name))
        run_yosys(_TIDY, folder)
        modules = (folder / "core.v").read_text().partition("\n")[2].lstrip()
    if not modules.endswith("endmodule\n"):  # yosys ignores a failed write
        raise ToolError("yosys wrote only part of the Verilog; is the disk full?")
    modules = re.sub(r"\\(\S+) ", _plain_identifier, modules)
    # Yosys writes `x == 0` as `! x`, which linters take for a mistake when x is wide.
    modules = modules.replace(" = ! ", " = ~| ")
    order = ", ".join(port.name for port in ports_of(core.spec))
    modules = re.sub(r"^module \w+\(.*\);", f"module {name}({order});", modules, count=1)
    off = "".join(f"/* verilator lint_off {rule} */  // {why}\n" for rule, why in _WAIVERS.items())
    on = "".join(f"/* verilator lint_on {rule} */\n" for rule in _WAIVERS)
    return f"{off}\n{with_keep_attributes(modules)}\n{on}"


def _plain_identifier(escaped: re.Match[str]) -> str:
    """Amaranth's names hold dots, brackets and dollars, which scripts and some tools trip over."""
    if escaped[1].isidentifier():  # so it was escaped for being a keyword
        return f"{escaped[1]}_"
    return escaped[1].translate({ord("."): "__", ord("$"): "__n", ord("["): "__", ord("]"): ""})


def _to_rtlil(core: wiring.Component, name: str) -> str:
    spec, m = core.spec, Module()
    m.domains.sync = domain = ClockDomain(async_reset=spec.reset == "async")
    m.submodules.core = core
    ports = {}
    for port in ports_of(spec):
        outer = Signal(port.width, name=port.name)
        if port.name == "clk":
            outer = domain.clk
        elif port.name == "rst":
            outer = domain.rst
        elif port.name == "rst_n":
            m.d.comb += domain.rst.eq(~outer)
        else:
            inner = _member(core, port.name)
            m.d.comb += inner.eq(outer) if port.direction == "input" else outer.eq(inner)
        ports[port.name] = (outer, None)
    fragment = Fragment.get(m, None)
    _name_streams(fragment)
    return str(rtlil.convert(fragment, name, ports=ports, emit_src=False))


def _name_streams(parent: Fragment) -> None:
    """Name each stream for its block, or Amaranth tells the many `i__valid` apart by numbers."""
    for fragment, block, _ in parent.subfragments:
        _name_streams(fragment)
        component = next(iter(fragment.origins or ()), None)
        if isinstance(component, wiring.Component):
            for path, _, port in component.signature.flatten(component):
                if len(path) > 1 and isinstance(signal := Value.cast(port), Signal):
                    signal.name = "_".join([block, *map(str, path)]).removesuffix("_payload")


def _member(core: wiring.Component, port: str) -> Value:
    if isinstance(core.spec, SamplingSpec):
        path = _AXI_PORTS.get(port, port)
    elif isinstance(core.spec, EngineSpec):
        path = _ENGINE_PORTS.get(port, port.replace("s_axil_", "control."))
    else:
        path = port.replace("_", "." if port.endswith("_valid") else ".p.", 1)
    return Value.cast(attrgetter(path)(core))
