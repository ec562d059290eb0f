import json
import os
import re

import pytest

from coopmc.api import synth
from coopmc.synth.asic import synthesize
from coopmc.synth.liberty import nangate45
from coopmc.synthesis import combinations

YARDSTICK = {"input_bits": 10, "fraction_bits": 5, "unit": "log2", "reach": 0, "blocks": False}
FLIP_FLOP_UM2 = 4.522


def test_a_known_design_has_its_known_area():
    inverters = """module t(input clk, input [3:0] a, output reg [3:0] y);
        always @(posedge clk) y <= ~a;
    endmodule"""
    mapping = nangate45().map(inverters, "t")
    assert mapping.register_area == pytest.approx(4 * FLIP_FLOP_UM2)
    assert sum(mapping.cell_counts.values()) == 8


MEMORY = """module t(input clk, we, input [{top}:0] at, input [7:0] d, output reg [7:0] y);
    reg [7:0] words [0:{last}];
    reg [7:0] q;
    always @(posedge clk) begin
        if (we) words[at] <= d + 8'd77; else q <= words[at];
        y <= q * d;
    end
endmodule"""


def test_a_memory_is_counted_in_bits_and_the_logic_around_it_stays():
    small, large = (
        synthesize(MEMORY.format(top=bits - 1, last=2**bits - 1), "t", nangate45())
        for bits in (4, 16)
    )
    assert (small.memory_bits, large.memory_bits) == (8 * 2**4, 8 * 2**16)
    assert large.area_um2 == pytest.approx(small.area_um2, rel=0.1)
    assert large.register_area_um2 == pytest.approx(8 * FLIP_FLOP_UM2)
    registered = """module t(input clk, input [7:0] q, d, output reg [7:0] y);
        always @(posedge clk) y <= q * d;
    endmodule"""
    product = synthesize(registered, "t", nangate45(), by_block=False)
    assert large.area_um2 > product.area_um2
    assert large.period_ns == pytest.approx(product.period_ns, rel=0.2)


def test_a_table_is_logic():
    entries = "".join(f"words[{i}] = {i * i * 37 % 256}; " for i in range(16))
    table = f"""module t(input [3:0] at, output [7:0] y);
        reg [7:0] words [0:15];
        initial begin {entries} end
        assign y = words[at];
    endmodule"""
    mapping = nangate45().map(table, "t")
    assert mapping.memory_bits == 0
    assert mapping.module_areas["t"] > 10


def test_the_report_adds_up():
    report = synth(labels=4, sampler="sequential")
    assert report.cycles_per_sample == 2 * 4 + 1
    assert sum(report.blocks.values()) == pytest.approx(report.area_um2, abs=0.1)
    assert {"generator", "norm_tree", "dynorm", "table_exp", "sequential_sampler"} <= set(
        report.blocks
    )
    assert report.samples_per_second == pytest.approx(report.fmax_mhz * 1e6 / 9)
    assert report.samples_per_second_per_mm2 == pytest.approx(
        report.samples_per_second / report.area_um2 * 1e6, rel=1e-4
    )


def test_a_deeper_pipeline_is_faster_and_has_more_registers():
    shallow, deep = synth("norm-tree", labels=16, pipeline_depth=[1, 4])
    assert deep.fmax_mhz > 2 * shallow.fmax_mhz
    assert shallow.register_area_um2 == pytest.approx((10 + 1) * FLIP_FLOP_UM2, abs=0.01)
    assert deep.register_area_um2 == pytest.approx((15 * 10 + 4) * FLIP_FLOP_UM2, abs=0.01)


def test_a_users_library_gives_its_own_area_and_clock(tmp_path):
    def tripled(number):
        return f"{3 * float(number[0]):.6g}"

    text = nangate45().path.read_text().replace("_X", "_DRIVE")
    text = re.sub(r"(?<=\barea)(\s*:\s*)([\d.]+)", lambda area: area[1] + tripled([area[2]]), text)
    text = re.sub(
        r"\bvalues \([^)]*\)", lambda table: re.sub(r"[\d.]+(e-?\d+)?", tripled, table[0]), text
    )
    library = tmp_path / 'slow cells; "x".lib'
    library.write_text(text)
    ours, theirs = (synth("norm-tree", labels=4, liberty=each) for each in (None, library))
    assert theirs.library == library.name
    assert theirs.area_um2 == pytest.approx(3 * ours.area_um2, rel=0.2)
    assert 2.3 < ours.fmax_mhz / theirs.fmax_mhz < 5


@pytest.mark.parametrize(
    "content", [None, b"", b"not a library {", b"library (x) { }", b"\xff\x00\x01"]
)
def test_an_unusable_library_gets_one_message(tmp_path, cli, content):
    library = tmp_path / "cells.lib"
    if content is not None:
        library.write_bytes(content)
    status, out, message = cli("synth", "--labels", 2, "--liberty", library)
    assert (status, out, message.count("\n")) == (2, "", 1)
    assert "cells.lib: --liberty needs a readable Liberty file" in message


def test_a_pipe_or_a_huge_library_is_refused_unread(tmp_path, cli):
    pipe, huge = tmp_path / "pipe.lib", tmp_path / "huge.lib"
    os.mkfifo(pipe)
    huge.touch()
    os.truncate(huge, 10 << 30)
    for library in (pipe, huge):
        status, _, message = cli("synth", "--labels", 2, "--liberty", library)
        assert status == 2
        assert "a plain file of at most 1 GB" in message


def test_several_values_give_one_table(cli):
    command = ("synth", "--labels", "2,3", "--sampler", "tree", "gumbel")
    status, table, _ = cli(*command)
    rows = [line.split()[:2] for line in table.splitlines()[2:]]
    assert (status, rows) == (0, [["2", "tree"], ["2", "gumbel"], ["3", "tree"], ["3", "gumbel"]])
    results = json.loads(cli(*command, "--json", "--no-blocks")[1])["results"]
    assert [[str(result["labels"]), result["sampler"]] for result in results] == rows


def test_a_models_repeated_option_is_not_a_comparison():
    evidence = ["xray=yes", "dysp=yes"]
    assert combinations({"evidence": evidence, "lanes": [1, 2]}) == [{"lanes": 1}, {"lanes": 2}]


def per_area(**options):
    return synth(**YARDSTICK | options).samples_per_second_per_mm2 / 1e9


# These are figures of a deterministic flow, not timings.
@pytest.mark.signoff
@pytest.mark.parametrize(
    ("options", "least"),
    [
        ({"sampler": "pipe-tree", "max_error": 0.024}, 19),
        ({"max_error": 0.024}, 4 * 23.7),
        ({"unit": "nat", "reach": None}, 80),
    ],
    ids=str,
)
def test_throughput_per_area_at_64_labels(options, least):
    assert per_area(labels=64, **options) >= least


@pytest.mark.signoff
@pytest.mark.parametrize(("labels", "lead"), [(2, 2.5), (16, 3), (128, 4)])
def test_gumbel_leads_the_pipelined_tree(labels, lead):
    ours, theirs = (
        per_area(labels=labels, sampler=name, max_error=0.024) for name in ("gumbel", "pipe-tree")
    )
    assert ours >= lead * theirs


@pytest.mark.signoff
def test_one_lane_is_small_and_grows_with_the_label_index_alone():
    small, large = (
        synth(labels=labels, lanes=1, blocks=False).area_um2 for labels in (64, 262_144)
    )
    assert small < 1300
    assert large < 18 / 6 * small
