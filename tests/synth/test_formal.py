"""The proofs hold of the cores, and each fails for Verilog that is broken in its way."""

import re
from dataclasses import replace
from functools import partial

import pytest

import core_cases
from coopmc.api import generate, read_manifest
from coopmc.errors import InputError, NoAnswerError, ToolError
from coopmc.manifest import resolve_core
from coopmc.proving import prove
from coopmc.rtl.yosys import run_yosys
from coopmc.synth.formal import abc
from coopmc.synth.formal.obligations import obligations
from coopmc.synth.formal.prover import run_proofs

PATIENCE = 900
TINY = {"labels": 3, "input_bits": 2, "threshold_bits": 3}
AWKWARD = {"id_bits": 2, "reset": "async", "reset_polarity": "low", "harden": True}

GUMBEL = resolve_core("gibbs", labels=3, lanes=2, id_bits=1)
PAPER = resolve_core("gibbs", labels=3, sampler="pipe-tree", table_size=8, table_bits=4)
TREE = resolve_core("tree-sampler", **TINY)
SCAN = resolve_core("sequential-sampler", **TINY)
NORM_TREE = resolve_core("norm-tree", labels=3, input_bits=4)
DYNORM = resolve_core("dynorm", labels=4, lanes=2, input_bits=4)

case = partial(core_cases.case, slow=True)


def settle(core, name, verilog=None, seconds=PATIENCE, **changes):
    (obligation,) = (each for each in obligations(core.spec) if each.name == name)
    wanted = [replace(obligation, **changes)]
    return run_proofs(wanted, verilog or core.verilog(), core.name, core.spec, seconds)[0]


def edited(verilog, block, pattern, replacement):
    """With the first match in one module replaced."""
    module = re.search(rf"(?s)module \w+__{block}\(.*?endmodule", verilog)[0]
    changed = re.sub(pattern, replacement, module, count=1)
    assert changed != module
    return verilog.replace(module, changed)


@pytest.mark.parametrize(
    ("core", "options"),
    [
        case("gibbs", slow=False, labels=4),
        case("gibbs", labels=2),
        case("gibbs", labels=5, lanes=2, **AWKWARD),
        case("gibbs", labels=8, lanes=1),
        case("gibbs", labels=16),
        *(case("gibbs", labels=8, sampler=each) for each in ("sequential", "tree", "pipe-tree")),
        case("gibbs", labels=3, lanes=2, sampler="sequential", **AWKWARD),
        case("gibbs", labels=3, lanes=1, sampler="tree", exp="approx", dynorm=False),
        case("gibbs", labels=5, lanes=2, sampler="pipe-tree", id_bits=1),
        case("sequential-sampler", labels=5, lanes=2),
        case("tree-sampler", labels=5),
        case("pipe-tree-sampler", labels=8),
        case("norm-tree", labels=16),
        case("dynorm", labels=8),
        case("dynorm", labels=4, lanes=2, input_bits=5),
        case("log-fusion", labels=4, lanes=2),
        *(case(each) for each in ("table-exp", "table-log", "approx-exp", "approx-log", "divider")),
        case("sat-engine"),
        case("mrf-engine"),
        case("graph-engine"),
    ],
)
def test_every_property_is_proved(core, options):
    result = prove(resolve_core(core, **options), seconds=PATIENCE)
    assert result.passed == len(result.proofs) > 0, result.text()


def fault(name, core, proof, edit, assertion, slow=True):
    return pytest.param(core, proof, edit, assertion, id=name, marks=[pytest.mark.signoff] * slow)


@pytest.mark.parametrize(
    ("core", "proof", "edit", "assertion"),
    [
        fault(
            "back-pressure ignored",
            TREE,
            "stream",
            ("framer", "~ stalled", "1'h1"),
            "the queue never overflows",
        ),
        fault(
            "a register without its reset",
            TREE,
            "stream",
            ("tree_sum", r"if \(rst\) s1_valid", "if (1'h0) s1_valid"),
            "a label is offered exactly when one waits",
            slow=False,
        ),
        fault(
            "a queue that shifts too often",
            TREE,
            "stream",
            ("queue", r"if \(queue_i_valid\) entry_0", "entry_0"),
            "labels leave in order",
        ),
        fault(
            "a lost tid",
            GUMBEL,
            "ids",
            ("id_queue", "entry_1 <= entry_0", "entry_1 <= id_queue_i"),
            "a label has its tid",
        ),
        fault(
            "a warm-up that never ends",
            TREE,
            "ready",
            ("generator", r"warmed \+", "warmed |"),
            "the input becomes ready",
        ),
        fault(
            "a seed of zero loaded as it is",
            TREE,
            "generator",
            ("generator", r"loaded\[32:1\], load", "loaded[32:1], just_reset"),
            "no bank is ever zero",
        ),
        fault(
            "a lane past the last label",
            GUMBEL,
            "allowed",
            ("framer", r"padding \| full", "padding"),
            "the label is in range|none means",
        ),
        fault(
            "noise on a forbidden label",
            GUMBEL,
            "allowed",
            ("noisy_keys", r"(s1_key_1\[4:0\] <= 5'h0)0", r"\g<1>2"),
            "the label is (not forbidden|in range)|none means",
        ),
        fault(
            "a forbidden key that is not passed on",
            PAPER,
            "handover",
            ("dither", r" & ", " ^ "),
            "the weights follow the input",
        ),
        fault(
            "no rest between distributions",
            TREE,
            "handover",
            ("framer", r"\| remaining", "1'h0"),
            "stay",
        ),
        fault(
            "the smallest for the largest",
            PAPER,
            "normalised",
            ("norm_tree", " > ", " < "),
            "some weight is not zero",
        ),
        fault("a lost carry", TREE, "sum", ("tree_sum", r" \+ ", " ^ "), "the total is the sum"),
        fault(
            "a threshold rounded up",
            TREE,
            "threshold",
            ("threshold_gen", r"s1_product_0 \+", "s1_product_0 + 3'h7 +"),
            "the threshold is the top of the product",
        ),
        fault(
            "a tie that goes left",
            TREE,
            "sampler",
            ("traverse_tree", r"s1_level1_0 -", "s1_level1_0 - 1'h1 -"),
            "the label is the loops",
            slow=False,
        ),
        fault(
            "a scan that adds",
            SCAN,
            "sampler",
            ("sequential_sampler", "level - weight", "level + weight"),
            "the label is the loops",
        ),
        fault(
            "a result out of nowhere",
            NORM_TREE,
            "valid",
            ("core", r"<= \w+_valid", "<= 1'h1"),
            "results come exactly on time",
        ),
        fault(
            "a maximum of the last beat alone",
            DYNORM,
            "gaps",
            ("core", "top <= so_far", "top <= norm_tree_o"),
            "the gaps are the loops",
        ),
        fault(
            "a response that does not wait",
            resolve_core("sat-engine"),
            "handshakes",
            ("registers", r"~ \w+bready", "1'h0"),
            "a stalled write response stays",
        ),
    ],
)
def test_a_fault_is_found(core, proof, edit, assertion):
    result = settle(core, proof, edited(core.verilog(), *edit))
    assert result.verdict == "failed"
    assert re.search(f"false in the last cycle: .*({assertion})", result.details), result.details


def test_a_fault_on_disk_gets_a_counterexample_and_a_waveform(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = generate(NORM_TREE.spec, name="pick", output="out")
    made.verilog.write_text(edited(made.verilog.read_text(), "core", " > ", " < "))
    result = prove(read_manifest(made.manifest), waves=True)
    assert (result.passed, result.failed, result.undecided) == (1, 1, 0)
    assert result.waves == [tmp_path / "pick.largest.vcd"]
    assert "o_largest" in result.waves[0].read_text()

    _, header, first, *_, last = (line.split() for line in result.proofs[1].details.splitlines())
    assert header == ["cycle", "i_values", "o_largest", "expected"]
    assert int(last[2]) != int(last[3]) == max(map(int, first[1].split(",")))


def test_a_claim_that_nothing_tests_is_not_proved():
    result = settle(NORM_TREE, "valid", cycles=1)
    assert result.verdict == "undecided"
    assert "puts the claim to the test" in result.details


def test_running_out_of_time_is_no_verdict_and_is_not_kept(tmp_path, monkeypatch):
    verilog = f"{NORM_TREE.verilog()}// {tmp_path}\n"
    with monkeypatch.context() as patch:
        search = abc.find_trace_ever
        patch.setattr(abc, "find_trace_ever", lambda *given: search(*given[:-1], 0.01))
        patch.setattr(abc, "FOR_EVER", "sleep -N 60; pdr")
        patch.setattr(abc, "SHORTCUTS", ())
        result = settle(NORM_TREE, "valid", verilog)
    assert result.verdict == "undecided"
    assert "did not finish" in result.details
    assert settle(NORM_TREE, "valid", verilog).verdict == "proved"


@pytest.mark.parametrize(("top", "holds"), [(10, True), (14, False)])
def test_a_shortcut_proves_only_what_holds(top, holds, tmp_path):
    (tmp_path / "counter.v").write_text(
        f"""module counter(input clk, up, output too_far);
          reg [3:0] count = 0;
          always @(posedge clk) count <= count + (up && count != {top});
          assign too_far = count == 13;
        endmodule"""
    )
    run_yosys(["read_verilog counter.v; proc; techmap; aigmap; write_aiger -zinit c.aig"], tmp_path)
    proved = [abc.proves(tmp_path, "c.aig", script, PATIENCE) for script in abc.SHORTCUTS]
    assert proved == [holds] * len(abc.SHORTCUTS)


def test_a_register_on_the_other_edge_is_not_passed():
    result = settle(NORM_TREE, "largest", edited(NORM_TREE.verilog(), "core", "posedge", "negedge"))
    assert result.verdict == "undecided"
    assert "rising edge" in result.details


def test_a_renamed_wire_is_named():
    result = settle(TREE, "generator", TREE.verilog().replace("bank_0", "state"))
    assert result.verdict == "undecided"
    assert "core.generator.bank_0" in result.details


def test_a_renamed_port_is_named():
    core = resolve_core("norm-tree", labels=2)
    with pytest.raises(InputError, match="no 1-bit port o_valid"):
        settle(core, "valid", core.verilog().replace("o_valid", "done"))


def test_a_syntax_error_names_its_line_and_no_file_of_ours():
    with pytest.raises(ToolError, match="yosys failed: line 2 of the Verilog: ERROR: syntax"):
        settle(NORM_TREE, "valid", "\nnot Verilog;\n")


def test_a_core_far_too_big_is_not_tried():
    with pytest.raises(NoAnswerError, match="1000 labels are too many"):
        prove(resolve_core("gibbs", labels=1000))
