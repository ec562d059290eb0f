"""The Verilog ports of a core, for the hardware, the benches and the datasheet alike."""

from typing import NamedTuple

from coopmc.golden.cores.sampling import SamplingSpec
from coopmc.golden.cores.spec import BlockSpec, CoreSpec
from coopmc.golden.designs.generator import SEED_BITS
from coopmc.golden.engines.registers import ADDRESS_BITS, WORD_BITS
from coopmc.golden.engines.spec import EngineSpec
from coopmc.golden.formats import Field, ceil_div


class Port(NamedTuple):
    name: str
    direction: str
    width: int
    meaning: str


def _channel(name: str, sender: str, meaning: str, **fields: int) -> list[Port]:
    """One of the five channels of AXI4-Lite."""
    receiver = "output" if sender == "input" else "input"
    return [
        *(Port(f"s_axil_{name}{field}", sender, bits, meaning) for field, bits in fields.items()),
        Port(f"s_axil_{name}valid", sender, 1, meaning),
        Port(f"s_axil_{name}ready", receiver, 1, meaning),
    ]


CONTROL_PORTS = [
    *_channel("aw", "input", "AXI4-Lite write address", addr=ADDRESS_BITS, prot=3),
    *_channel("w", "input", "AXI4-Lite write data", data=WORD_BITS, strb=WORD_BITS // 8),
    *_channel("b", "output", "AXI4-Lite write response", resp=2),
    *_channel("ar", "input", "AXI4-Lite read address", addr=ADDRESS_BITS, prot=3),
    *_channel("r", "output", "AXI4-Lite read data", data=WORD_BITS, resp=2),
]


def ports_of(spec: CoreSpec) -> list[Port]:
    kind = "synchronous" if spec.reset == "sync" else "asynchronous"
    clocking = [
        Port("clk", "input", 1, "clock, rising edge"),
        Port(spec.reset_port, "input", 1, f"{kind} reset, active {spec.reset_polarity}"),
    ]
    if isinstance(spec, SamplingSpec):
        return clocking + _stream_ports(spec)
    if isinstance(spec, EngineSpec):
        return [*clocking, *CONTROL_PORTS, *_engine_ports(spec)]
    assert isinstance(spec, BlockSpec)
    return [
        *clocking,
        Port("i_valid", "input", 1, "a beat goes in"),
        *(Port(f"i_{f.name}", "input", f.width, _described(f)) for f in spec.inputs),
        Port("o_valid", "output", 1, "a beat comes out"),
        *(Port(f"o_{f.name}", "output", f.width, _described(f)) for f in spec.outputs),
    ]


def _described(field: Field) -> str:
    if field.count == 1:
        return field.meaning
    return f"{field.count} x {field.bits} bits, lane 0 lowest: {field.meaning}"


def _whole_bytes(bits: int) -> int:
    return 8 * ceil_div(bits, 8)


def _stream_ports(spec: SamplingSpec) -> list[Port]:
    values = spec.design.values
    ports = [
        Port("seed", "input", SEED_BITS, "a new seed, read while seed_valid is high"),
        Port("seed_valid", "input", 1, "reseeds the generator; tie to 0 for the built-in seed"),
        Port("s_axis_tdata", "input", _whole_bytes(values.width), _described(values)),
        Port("s_axis_tvalid", "input", 1, "a beat is offered"),
        Port("s_axis_tready", "output", 1, "the beat is taken"),
        Port("s_axis_tlast", "input", 1, "ends a distribution early"),
        Port("s_axis_tid", "input", spec.id_bits, "read with a distribution's first beat"),
        Port("m_axis_tdata", "output", _whole_bytes(spec.label_bits), "the label"),
        Port("m_axis_tvalid", "output", 1, "a label is offered"),
        Port("m_axis_tready", "input", 1, "the label is taken"),
        Port("m_axis_tuser", "output", 1, "no label could be drawn; tdata is then 0"),
        Port("m_axis_tid", "output", spec.id_bits, "the distribution's tid"),
    ]
    return [port for port in ports if port.width]


def _engine_ports(spec: EngineSpec) -> list[Port]:
    incoming = "a word of an image" + ", in the low bits, or a beat of data" * bool(spec.data_bits)
    return [
        Port("s_axis_tdata", "input", 8 * spec.beat_bytes, incoming),
        Port("s_axis_tvalid", "input", 1, "a beat is offered"),
        Port("s_axis_tready", "output", 1, "the beat is taken"),
        Port("s_axis_tlast", "input", 1, "marks a frame's last beat"),
        Port("m_axis_tdata", "output", WORD_BITS, "a word of a report"),
        Port("m_axis_tvalid", "output", 1, "a word is offered"),
        Port("m_axis_tready", "input", 1, "the word is taken"),
        Port("m_axis_tlast", "output", 1, "marks a report's last word"),
        Port("irq", "output", 1, "high while an enabled interrupt is pending"),
    ]
