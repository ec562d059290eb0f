"""Each rule, on made-up measurements from both sides of it."""

from types import SimpleNamespace

import numpy as np
import pytest

from coopmc.golden.workloads.ldpc.rates import Rate
from coopmc.golden.workloads.sat.formula import Formula
from coopmc.studies.reproduce import (
    clustering,
    dynorm,
    end_to_end,
    kernel_area,
    mcwbf,
    sat_peaks,
    time_split,
)
from coopmc.studies.reproduce.end_to_end import SMALL
from coopmc.studies.reproduce.parity import Measure, Runs
from coopmc.studies.reproduce.robustness import RATES, lost_moves, rightness_claim, run_time_claim
from coopmc.studies.reproduce.table_sweep import ExpTable, Sweep
from coopmc.studies.tally import Tally
from coopmc.workloads.judging import Outcome, Quality, Verdict


def verdicts(claims):
    assert all(bool(claim.cause) != bool(claim.holds) for claim in claims)
    return [claim.holds for claim in claims]


def runs(finals, higher_is_better=False):
    """Float's two seeds end at 0.1 and 0.2, and the margin is 0.05."""
    measure = Measure(Quality("score", higher_is_better), 0.05)
    curves = {core: np.array([[1, final]]) for core, final in finals.items()}
    return Runs(measure, np.array([[1, 0.1], [1, 0.2]]), curves)


def test_a_core_is_held_to_the_worst_of_floats_seeds():
    finals = {value: value for value in (0.04, 0.06, 0.24, 0.26)}
    assert [*map(runs(finals).matches, finals)] == [True, True, True, False]
    assert [*map(runs(finals, True).matches, finals)] == [False, True, True, True]


@pytest.mark.parametrize(
    ("good", "cause"),
    [
        ([ExpTable(32, 8)], ""),
        ([ExpTable(32, 8, "dither")], "needs dither for the floor."),
        ([ExpTable(64, 8), ExpTable(128, 8), ExpTable(32, 16)], "needs 64 entries or 16 bits."),
        ([ExpTable(128, 16)], "no single change."),
    ],
)
def test_a_table_that_fails_is_told_what_cures_it(good, cause):
    sweep, claimed = Sweep((32, 64, 128), (8, 16)), ExpTable(32, 8)
    finals = {table: 0.1 if table in good else 0.9 for table in sweep.cores(claimed)}
    claim = sweep.claim("Fig. 7", "stereo", {"stereo": runs(finals)}, claimed)
    assert verdicts([claim]) == [not cause]
    assert claim.cause.endswith(cause)


@pytest.mark.parametrize("needed", [True, False])
def test_dynorm_must_be_needed_and_enough(needed):
    finals = {(bits, on): 0.1 if on == needed else 1 for bits in dynorm.BITS for on in (0, 1)}
    assert verdicts(dynorm.claims({"stereo": runs(finals)}, {"stereo": 0.5})) == [needed] * 3


def test_the_papers_own_figures_hold_and_others_do_not():
    claims = kernel_area.claims(kernel_area.PAPER)
    assert [(c.paper, c.ours, c.holds) for c in claims] == [
        ("3.05×", "3.05×", True),
        ("7.56×", "7.56×", True),
    ]
    claims = kernel_area.claims(kernel_area.PAPER | {"TableExp": 400})
    assert verdicts(claims) == [True, False]
    assert "TableExp is 10.4% (the paper's: 2.1%)" in claims[1].cause

    times = {name: np.array(shares) for name, shares in time_split.PAPER.items()}
    assert verdicts(time_split.finding(times, 1).claims) == [True, True]
    for asia, expected in (([9, 1, 0], [True, False]), ([3, 3, 4], [False, False])):
        assert verdicts(time_split.finding(times | {"asia": np.array(asia)}, 1).claims) == expected


@pytest.mark.parametrize(
    ("area", "powers", "cycles", "shown", "expected"),
    [
        (67, {"baseline": 10, SMALL: 4}, 90, ["33% less", "60% less"], [True, True, True]),
        (120, {"baseline": 10, SMALL: 5}, 110, ["20% more", "50% less"], [False, False, False]),
        (80, {}, 90, ["20% less", "not measured"], [True, False, None]),
    ],
)
def test_table_iv(area, powers, cycles, shown, expected):
    reports = {
        version: SimpleNamespace(area_um2=size, register_area_um2=30)
        for version, size in (("baseline", 100), (SMALL, area))
    }
    speeds = {"baseline": 138, "pg": 140, "ts": 87, "pg+ts": cycles, SMALL: 140}
    claims = end_to_end.finding(reports, powers, speeds).claims
    assert verdicts(claims) == expected
    assert [claim.ours for claim in claims[1:]] == shown


def tallies(faulted):
    """Fault-free, the median is 20 steps and the 75th percentile 30. None is a failed run."""
    return {
        rate: Tally(
            [
                Outcome(Verdict.UNFINISHED if steps is None else Verdict.RIGHT, steps)
                for steps in ([faulted] * 4 if rate else [10, 20, 30, 40])
            ]
        )
        for rate in RATES
    }


@pytest.mark.parametrize(
    ("medians", "holds"),
    [([30], True), ([31], False), ([None], False), ([30, 30, 31], True), ([30, 31], False)],
)
def test_a_median_must_stay_inside_the_percentile_on_most_inputs(medians, holds):
    inputs = {str(n): tallies(median) for n, median in enumerate(medians)}
    assert verdicts([run_time_claim(9, "McSAT", inputs, "why")]) == [holds]


def test_faults_are_blamed_for_harm_only_if_they_cost_more_than_their_moves():
    assert ["undoing" in lost_moves({"a": tallies(n)}) for n in (24, 26)] == [False, True]


def test_the_chain_must_be_right_and_its_rival_not():
    right, wrong = tallies(30), tallies(None)
    cases = [(right, wrong), (right, right), (wrong, wrong)]
    claims = [rightness_claim(9, "McSAT", {"a": ours}, ("DPLL", rival)) for ours, rival in cases]
    assert verdicts(claims) == [True, False, False]


def test_a_solution_must_be_a_peak():
    formula = Formula.of([[1], [2, 3]])  # solved by 3, 5 and 7
    visits = np.array([1, 2, 1, 9, 1, 5, 1, 3])
    beaten = np.where(np.arange(8) == 4, 6, visits)
    claims = [sat_peaks.claim(formula, each) for each in (visits, beaten)]
    assert verdicts(claims) == [True, False]
    assert claims[1].ours.startswith("2 of 3")


def test_error_rates_under_faults():
    def errors(faulted):
        return {r: [faulted if r else Rate(2, 1, 3)] * len(mcwbf.DECIBELS) for r in RATES}

    claims = [mcwbf.error_claim(errors(rate)) for rate in (Rate(4, 2.5, 5), Rate(4, 3.5, 5))]
    assert verdicts(claims) == [True, False]
    for ratios, holds in (([1, 1.04, 2, 3, 4], True), ([1, 1.06, 2, 4, 3], False)):
        claims = clustering.error_claims(dict(zip(RATES, ratios, strict=True)))
        assert verdicts(claims) == [holds, holds]
