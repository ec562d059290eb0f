"""How good the benches are: mutants, coverage, and the same benches on a netlist."""

import json
import re

import pytest

from coopmc.api import generate, verify
from coopmc.manifest import resolve_core
from coopmc.synth.equivalence import Equivalence
from coopmc.synth.mutants import Mutant, Mutated, mutate

GIBBS = {
    "sequential": {"labels": 8, "sampler": "sequential"},
    "tree": {"labels": 8, "sampler": "tree"},
    "pipe-tree": {"labels": 8, "sampler": "pipe-tree"},
    "gumbel": {"labels": 8},
    "gumbel-in-beats": {"labels": 14, "lanes": 4},
    "logistic": {"labels": 2},
}

# A norm-tree's ports, around a register with a fault for each number: no reset, wrong data while it
# is not valid, wrong data after 63 cycles, and a trace of the power-up state. Number 5 has none.
FAULTS = """
module top(input clk, rst, i_valid, input [3:0] i_values, input [2:0] mutant_number,
           output reg o_valid, output reg [1:0] o_largest);
  reg [5:0] age;
  reg stray;
  always @(posedge clk) begin
    age <= rst ? 0 : age + 1;
    stray <= stray;
    o_valid <= i_valid && (!rst || mutant_number == 1);
    o_largest <= i_values ^ (mutant_number == 2 && !i_valid) ^ (mutant_number == 3 && &age)
                      ^ (mutant_number == 4 && stray);
  end
endmodule
"""


def test_a_proof_sees_resets_late_faults_and_power_up_but_not_invalid_data(tmp_path):
    spec = resolve_core("norm-tree", labels=2, input_bits=2).spec
    mutants = [Mutant(number, 0, "", "", on_clock=number == 5) for number in range(1, 6)]
    equivalence = Equivalence(Mutated(FAULTS, "top", mutants), spec, tmp_path)
    for thorough in (False, True):
        proved = [each for each in mutants if equivalence.is_proved(each, 60, thorough=thorough)]
        assert proved == [mutants[1]]


def test_too_few_vectors_miss_mutants_and_their_lines_are_named(tmp_path, cli):
    options = ("table-exp", "--labels", 1, "--table-size", 64)
    status, report, _ = cli("verify", *options, "--sim", "icarus", "--vectors", 1, "--mutants", 16)
    counts = re.search(r"(\d+) mutants caught, (\d+) missed, (\d+) equivalent", report).groups()
    caught, missed, equivalent = map(int, counts)
    assert status == 1 and caught and missed and caught + missed + equivalent == 16
    cli("generate", *options, "-o", tmp_path)
    named = re.findall(r"  (\S+\.v):(\d+): .*\n +(.{10})", report)
    assert len(named) == missed
    for file, line, source in named:
        assert source in (tmp_path / file).read_text().split("\n")[int(line) - 1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--formal --mutants 5 --seed 2", "drop --seed and --mutants"),
        ("--netlist --coverage", "drop --coverage"),
        ("--coverage --sim icarus", "drop --sim icarus"),
        ("--proof-seconds 5", "needs --formal or --mutants"),
        ("--mutants 0", "from 1 to"),
        ("sat-engine --netlist", "without memories"),
    ],
)
def test_options_that_do_not_go_together_are_refused(cli, arguments, cause):
    status, _, message = cli("verify", *arguments.split())
    assert status == 2 and cause in message


@pytest.mark.signoff
@pytest.mark.parametrize("core", GIBBS)
def test_the_benches_catch_95_percent_of_200_mutants(core):
    result = verify(sim="verilator", coverage=True, mutants=200, **GIBBS[core])
    score = result.mutation
    assert not result.failed
    assert result.coverage.line.percent == 100 and result.coverage.toggle.percent > 90
    assert score.caught + len(score.equivalent) + len(score.missed) == 200
    assert score.caught >= 0.95 * (200 - len(score.equivalent)), score.missed


@pytest.mark.signoff
def test_no_mutant_that_is_caught_can_be_proved_equivalent(tmp_path):
    """It would mean a false proof, or that one mutant had failed the next."""
    core = generate(labels=2, output=tmp_path)
    score = verify(core.manifest, sim="verilator", mutants=100, vectors=40).mutation
    mutated = mutate(core.verilog.read_text(), core.name, 100, 1)
    equivalence = Equivalence(mutated, core.spec, tmp_path)
    proved = {each for each in mutated.mutants if equivalence.is_proved(each, 60, thorough=False)}
    assert proved and proved <= set(score.equivalent)


@pytest.mark.signoff
def test_coverage_finds_logic_that_nothing_reaches(tmp_path, cli):
    core = generate(labels=8, output=tmp_path)
    dead = "reg dead; always @(posedge clk) if (m_axis_tdata[7]) dead <= 1;\nendmodule"
    core.verilog.write_text(core.verilog.read_text().replace("endmodule", dead, 1))
    status, out, _ = cli("verify", core.manifest, "--sim", "verilator", "--coverage", "--json")
    line, toggle = json.loads(out)["coverage"].values()
    assert status == 0
    assert any("reg dead" in gap["source"] for gap in line["gaps"])
    assert any(point == "m_axis_tdata[7]:0->1" for gap in toggle["gaps"] for point in gap["points"])
    assert 95 < line["percent"] < 100 and 90 < toggle["percent"] < 100


@pytest.mark.signoff
def test_the_netlist_passes_the_same_bench():
    result = verify(labels=4, netlist=True, vectors=50)
    assert not result.failures, result.failures[0].failure
    assert {outcome.simulator for outcome in result.outcomes} == {"verilator", "icarus"}


@pytest.mark.signoff
def test_the_netlist_of_wrong_verilog_fails(tmp_path):
    core = generate("norm-tree", labels=2, output=tmp_path)
    core.verilog.write_text(core.verilog.read_text().replace(") > $signed(", ") < $signed(", 1))
    result = verify(core.manifest, netlist=True, sim="icarus", vectors=10)
    assert result.failed and "--netlist" in result.repeat["icarus"]
