import gzip
import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from coopmc.api import make_spec, reproduce
from coopmc.studies.reproduce import stand_ins
from coopmc.studies.reproduce.command import EXPERIMENTS
from coopmc.studies.reproduce.inputs import Inputs

HARDWARE = ("kernel-area", "samplers", "end-to-end")

pytestmark = pytest.mark.usefixtures("journals")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_report_is_one_page_that_shows_names_as_text(cli):
    Path("<b>x</b>/sat").mkdir(parents=True)
    Path("<b>x</b>/sat/uf20-01.cnf").write_text("p cnf 3 3\n1 0\n2 0\n-3 0\n")
    command = "reproduce", "--only", "Sat-Peaks, exp-error", "--data", "<b>x</b>", "-o", "out"
    status, out, err = cli(*command, "--json")
    assert (status, err) == (0, "")
    summary = json.loads(out)
    assert json.loads(Path("out/claims.json").read_text()) == {"format": 1, **summary}
    assert [each["generated"] for each in summary["substitutions"]] == [False]
    exp, peaks = summary["claims"]
    assert (exp["experiment"], exp["holds"]) == ("exp-error", True)
    assert peaks["ours"].startswith("1 of 1 solutions")

    page = Path("out/report.html").read_text()
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert "<b>" not in page
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}
    assert exp["ours"] in page
    assert exp["ours"] in Path("out/claims.md").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--data nowhere -o out", "nowhere: --data must be a folder that exists"),
        ("--data data/ldpc/273.82.3.353.alist -o out", "must be a folder"),
        ("--only mcsta -o out", "did you mean 'mcsat'"),
        ("--only= -o out", "unknown experiment"),
        ("--workers 0 -o out", "--workers must be"),
        ("-o data/ldpc/273.82.3.353.alist", "is not a folder"),
        ("--quick", "required: -o"),
        ("--data data --only kernel-area,mcwbf -o out", "273.82.3.353.alist"),
    ],
)
def test_bad_input_is_refused_before_any_work(cli, journals, arguments, message):
    Path("data/ldpc").mkdir(parents=True)
    Path("data/ldpc/273.82.3.353.alist").write_text("not a code")
    status, out, err = cli("reproduce", *arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert not Path("out").exists()
    assert not journals.exists()


def test_a_missing_set_gets_a_named_stand_in():
    Path("data/corpus").mkdir(parents=True)
    Path("data/corpus/ap.dat.gz").write_bytes(gzip.compress(b"2 0:3 4:1\n1 2:2\n"))
    inputs = Inputs(Path("data"), 5)
    assert list(inputs.corpora) == ["generated corpus 1", "AP"]
    assert inputs.corpora["AP"].corpus.token_count == 6
    kos, ap = inputs.substitutions
    assert (kos.generated, ap.generated) == (True, False)
    assert "docword.kos.txt.gz" in kos.ours


def test_the_stand_ins_are_what_they_say():
    checks = stand_ins.parity_checks(82, 273).astype(int)
    assert set(checks.sum(axis=0)) == {3}
    assert np.triu(checks.T @ checks, 1).max() == 1

    def encoded(series):
        return np.r_[np.eye(4)[series].ravel(), np.eye(3)[abs(np.diff(series)) - 1].ravel()]

    formula = stand_ins.all_interval_series(4)
    assert formula.is_satisfied_by(encoded([0, 3, 1, 2]))
    assert not formula.is_satisfied_by(encoded([0, 1, 3, 2]))
    assert stand_ins.colouring(50, 115).is_satisfied_by(np.eye(3)[np.arange(50) % 3].ravel())


def equal_areas(design):
    spec = make_spec(**design)
    facts = {"latency": spec.latency, "cycles_per_sample": spec.cycles_per_sample}
    rates = {"fmax_mhz": 1, "samples_per_second": 1}
    return SimpleNamespace(area_um2=100, register_area_um2=10, **facts, **rates)


def test_hardware_claims_follow_the_synthesis_and_need_no_opensta(monkeypatch):
    monkeypatch.setattr("coopmc.studies.reproduce.lab._synthesize", equal_areas)
    monkeypatch.setenv("PATH", "")
    found = reproduce(quick=True, only=HARDWARE).findings
    area, samplers, engine = ([c.ours for c in found[name].claims] for name in HARDWARE)
    assert area == [f"{100 / (100 + 0 + 100 / 8 + 100):.3g}×"] * 2
    assert samplers[0] == samplers[1]
    assert engine[1:] == ["0% less", "not measured"]


@pytest.mark.signoff
def test_every_other_experiment_runs_on_stand_ins():
    names = [name for name in EXPERIMENTS if name not in HARDWARE]
    reproduction = reproduce("out", quick=True, only=names)
    assert [each.generated for each in reproduction.substitutions] == [True] * 11
    assert all(claim.holds or claim.cause for claim in reproduction.claims)
    holds = {name: [c.holds for c in each.claims] for name, each in reproduction.findings.items()}
    # Too clear for the seeds to matter: DyNorm suffices, and a fault must slow McSort.
    assert holds["dynorm"][1]
    assert holds["mcsort"] == [False, True]
    assert holds["mcsat"][2]


@pytest.mark.signoff
def test_a_cluster_finds_the_same(cluster, journals):
    names = "mcsort", "clustering"
    here = reproduce(quick=True, only=names)
    shutil.rmtree(journals)
    assert reproduce(quick=True, only=names, scheduler=cluster).claims == here.claims
