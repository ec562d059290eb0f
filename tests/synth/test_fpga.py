import importlib.metadata
import json

import pytest

from coopmc.api import generate, synth
from coopmc.errors import InputError
from coopmc.synth import fpga
from coopmc.synth.devices import find_device

ECP5, ICE40, XILINX = (find_device(family, None) for family in ("ecp5", "ice40", "xilinx"))

# Its 300 port bits are more than an iCE40 has pins, and it has no register of its own.
ADDER = """module t(input clk, input [99:0] a, b, output [99:0] y);
    assign y = a + b;
endmodule"""

EVERY_RESOURCE = """module t(input clk, we, input [8:0] at, input [15:0] d, output reg [31:0] y);
    reg [15:0] block [0:511];
    reg [3:0] distributed [0:15];
    reg [15:0] q;
    always @(posedge clk) begin
        if (we) block[at] <= d; else q <= block[at];
        if (we) distributed[at[3:0]] <= d[3:0];
        y <= q * {d[15:4], distributed[at[7:4]]};
    end
endmodule"""


@pytest.mark.parametrize(
    ("device", "carry_ns"), [(ECP5, 0.035), (ICE40, 0.126)], ids=["ecp5", "ice40"]
)
def test_paths_between_ports_are_timed_and_their_registers_not_counted(device, carry_ns):
    result = fpga.implement(ADDER, "t", device)
    assert result.resources == (100, 0, 0, 0)
    assert 1e3 / result.timing.fmax_mhz > 100 * carry_ns
    assert result.timing.critical_path[-1] in ("y[98]", "y[99]")


def test_memories_and_products_get_their_own_resources():
    result = fpga.implement(EVERY_RESOURCE, "t", ECP5)
    assert (result.resources.rams, result.resources.dsps) == (1, 1)
    assert result.cells["TRELLIS_DPR16X4"] == 1
    assert result.resources.luts == result.cells.get("LUT4", 0) + 6


def test_a_design_too_large_is_refused_before_placing(monkeypatch):
    monkeypatch.delattr(fpga, "place_and_route")
    large = EVERY_RESOURCE.replace("[8:0] at", "[12:0] at").replace("0:511", "0:8191")
    with pytest.raises(InputError, match=r"iCE40HX1K: it needs 32 block RAMs of 16$"):
        fpga.implement(large, "t", find_device("ice40", "hx1k"))


def test_a_design_that_overflows_only_with_its_port_registers_says_so():
    wide = "module t(input clk, input [699:0] a, output [699:0] y); assign y = a; endmodule"
    with pytest.raises(InputError, match=r"each port, it needs 1,40\d logic cells of 1,280"):
        fpga.implement(wide, "t", find_device("ice40", "hx1k"))


def test_the_report_adds_up_and_is_cached(cli, tmp_path, monkeypatch):
    generate(output=tmp_path, labels=2, sampler="gumbel", lanes=1)
    manifest = tmp_path / "gibbs_2.json"
    report = synth(manifest, target="ecp5")
    assert (report.device, report.speed_grade) == ("LFE5U-85F-6", "6")
    assert report.capacity == {"luts": 83_640, "flip_flops": 83_640, "rams": 208, "dsps": 156}
    assert report.samples_per_second == pytest.approx(report.fmax_mhz * 1e6 / 2)
    assert report.samples_per_second_per_lut == pytest.approx(
        report.samples_per_second / report.luts
    )

    monkeypatch.delattr(fpga, "run_yosys")
    command = ("synth", manifest, "--target", "ecp5")
    printed = json.loads(cli(*command, "--json")[1])
    assert "area_um2" not in printed
    for key in ("luts", "flip_flops", "rams", "dsps", "fmax_mhz", "samples_per_second"):
        assert printed[key] == getattr(report, key)
    status, text, _ = cli(*command)
    assert status == 0
    assert f"{report.luts:,}" in text
    assert report.critical_path[-1] in text


def test_several_values_give_one_table(cli):
    status, table, _ = cli("synth", "norm-tree", "--labels", "2,4", "--target", "ice40")
    small, large = (line.split() for line in table.splitlines()[2:])
    assert (status, small[0], large[0]) == (0, "2", "4")
    assert int(large[1]) == pytest.approx(3 * int(small[1]), rel=0.3)


def test_xilinx_has_resources_and_no_clock(cli):
    command = ("synth", "norm-tree", "--labels", 2, "--target", "xilinx")
    printed = json.loads(cli(*command, "--json")[1])
    assert (printed["flip_flops"], printed["fmax_mhz"], printed["capacity"]) == (11, None, None)
    assert 10 <= printed["luts"] <= 30
    assert "MHz" not in cli(*command)[1]
    assert XILINX.resources({"RAMB36E1": 1, "RAM64M": 1, "CARRY4": 1, "DSP48E1": 1}) == (4, 0, 2, 1)


@pytest.mark.parametrize(
    ("family", "name", "found"),
    [
        ("ecp5", "25f", "LFE5U-25F-6"),
        ("ecp5", "ECP5-85F", "LFE5U-85F-6"),
        ("ecp5", "lfe5u-45f-8", "LFE5U-45F-8"),
        ("ice40", "UP5K", "iCE40UP5K"),
    ],
)
def test_a_part_is_found_by_its_usual_names(family, name, found):
    assert find_device(family, name).name == found


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--target ecp5 --liberty cells.lib", "--liberty is for standard cells"),
        ("--target ecp5 --device hx8k", "must be one of LFE5U-85F-6,"),
        ("--device 85f", "needs --target ecp5 or ice40"),
    ],
)
def test_options_that_disagree_get_one_message(cli, arguments, cause):
    status, out, message = cli("synth", "--labels", 2, *arguments.split())
    assert (status, out, message.count("\n")) == (2, "", 1)
    assert cause in message


def test_without_nextpnr_the_message_says_how_to_get_it(cli, monkeypatch):
    version = importlib.metadata.version
    monkeypatch.setattr(
        importlib.metadata, "version", lambda name: version(name.replace("yowasp", "absent"))
    )
    status, _, message = cli("synth", "norm-tree", "--labels", 2, "--target", "ecp5")
    assert status == 2
    assert "pip install 'yowasp-nextpnr-" in message


@pytest.mark.signoff
@pytest.mark.parametrize("part", ["lp8k", "up5k", "25f-8", "45f-7"])
def test_other_parts_are_routed(part):
    device = find_device("ecp5" if "f" in part else "ice40", part)
    result = fpga.implement(EVERY_RESOURCE, "t", device)
    assert result.resources.dsps == min(1, device.capacity.dsps)
    assert result.timing.fmax_mhz > 10


def test_verilog_whose_clock_was_renamed_gets_one_message(tmp_path):
    core = generate("norm-tree", labels=2, output=tmp_path)
    core.verilog.write_text(core.verilog.read_text().replace("clk", "clock /* was clk */"))
    with pytest.raises(InputError, match="has no port named clk"):
        synth(core.manifest, target="ice40")
