import pytest

from coopmc.errors import ToolError
from coopmc.synth.liberty import nangate45
from coopmc.synth.power import estimate_power, has_opensta

needs_opensta = pytest.mark.skipif(not has_opensta(), reason="OpenSTA is not installed")

# Cells drive two nets: from an inverter to a flip-flop, and from that to the port.
BEHIND_A_MEMORY = """module t(input clk, we, d, input [3:0] at, output reg y);
    reg words [0:15];
    reg q;
    always @(posedge clk) begin words[at] <= d; q <= words[at]; y <= ~q; end
endmodule"""
FARADS, VOLTS = (1.14 + 2 * 0.31) * 1e-15, 1.1  # from the library: a D pin, and two wires


@needs_opensta
def test_switching_power_is_half_c_v_squared_even_behind_a_memory():
    assert nangate45().map(BEHIND_A_MEMORY, "t").memory_bits == 16
    slow, fast = (estimate_power(BEHIND_A_MEMORY, "t", nangate45(), mhz) for mhz in (100, 500))
    milliwatts = 1e3 * FARADS * VOLTS**2 / 2 * 0.1 * 500e6
    assert fast.switching == pytest.approx(milliwatts, rel=0.01)
    assert fast.internal == pytest.approx(5 * slow.internal, rel=0.01)
    assert fast.leakage == slow.leakage > 0
    assert fast.total == pytest.approx(fast.internal + fast.switching + fast.leakage, rel=1e-4)


@pytest.mark.parametrize(
    ("program", "message"),
    [(None, "needs OpenSTA"), ("echo 'Error: no cell'; echo 'Total 0 0 0 0'", "Error: no cell")],
)
def test_a_missing_or_failing_tool_is_an_error(tmp_path, monkeypatch, program, message):
    nangate45().map(BEHIND_A_MEMORY, "t")
    if program:
        (tmp_path / "sta").write_text(f"#!/bin/sh\n{program}\n")
        (tmp_path / "sta").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ToolError, match=message):
        estimate_power(BEHIND_A_MEMORY, "t", nangate45(), 500)
