import csv
import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image

from coopmc.api import run
from coopmc.errors import InputError
from coopmc.formats.corpora import read_corpus
from coopmc.formats.topic_models import read_topic_model
from coopmc.golden.workloads.lda.chains import Chains

FRUIT, TOOLS = ["apple", "fig", "pear", "plum"], ["awl", "drill", "file", "saw"]
BACKENDS = ["float", "fixed", pytest.param("rtl", marks=pytest.mark.signoff)]


@pytest.fixture
def corpus(tmp_path):
    """Fruit in the odd lines and tools in the even ones, and then an empty document."""
    rng = np.random.default_rng(0)
    lines = [" ".join(rng.choice(words, 12)) for words in [FRUIT, TOOLS] * 15]
    (tmp_path / "corpus.txt").write_text("\n".join(lines) + "\n\n")
    return tmp_path / "corpus.txt"


def assert_identical(one, other):
    for name in ("document_counts", "word_counts", "curves"):
        np.testing.assert_array_equal(getattr(one.model, name), getattr(other.model, name))


def rewrite(path, **changes):
    with np.load(path) as archive:
        arrays = dict(archive)
    np.savez(path, **arrays | changes)


@pytest.mark.parametrize("backend", ["float", "fixed"])
def test_planted_topics_are_found(corpus, backend):
    result = run("lda", corpus, topics=2, sweeps=40, top_words=4, backend=backend)
    assert sorted(map(sorted, result.top_words)) == [FRUIT, TOOLS]
    fruit = int(result.top_words[1][0] in FRUIT)
    shares = result.model.document_topics[:, fruit]
    assert shares[:30:2].min() > 0.9 and shares[1:30:2].max() < 0.1 and shares[30] == 0.5
    assert result.model.topic_words.sum(axis=1) == pytest.approx([1, 1])


def test_command_line(cli, corpus, tmp_path):
    saved, plot = tmp_path / "model.npz", tmp_path / "curve.png"
    arguments = "run", "lda", corpus, "--topics", 2, "--sweeps", 200, "--chains", 3, "--beta", 1
    status, out, err = cli(*arguments, "--json", "-o", saved, "--plot", plot)
    summary, model = json.loads(out), read_topic_model(saved)
    assert (status, err, summary["updates"]) == (0, "", 360 * 200 * 3)
    assert summary["log_likelihood_per_token"] == model.curves[:, -1].max()
    assert summary["r_hat"] < 1.05 and summary["effective_samples"] > 50
    assert model.top_words(10) == summary["top_words"]
    assert model.document_counts.sum(axis=1).tolist() == [12] * 30 + [0]
    assert Image.open(plot).format == "PNG"
    assert "31 documents, 8 words, 360 tokens (read as text)\ntopic 0: " in cli(*arguments)[1]


def test_chains_that_disagree_say_so():
    counts = np.random.default_rng(0).poisson(1, (100, 100))
    assert "chains disagree" in run("lda", counts, topics=8, sweeps=20, chains=3).text()


def test_csv_tables_keep_words_as_text(tmp_path):
    words = ["=1+1", "@SUM(A1)", "-x", "+x", "007", "TRUE", 'a,"b"', "café"]
    result = run("lda", [words, []], topics=2, sweeps=2, output=tmp_path / "out.csv")

    def rows(part):
        with (tmp_path / f"out{part}.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))[1:]

    cells = sorted(["'" + word for word in words[:6]] + words[6:])
    assert sorted(row[2] for row in rows("")) == sorted(row[0] for row in rows("-words")) == cells
    for part, table in [
        ("-words", result.model.topic_words.T),
        ("-documents", result.model.document_topics),
        ("-curve", result.model.curves.T),
    ]:
        np.testing.assert_allclose(np.array(rows(part))[:, 1:].astype(float), table, rtol=1e-5)


def test_words_go_by_the_ids_in_their_file(tmp_path):
    for text, ids in [("1\n3\n1\n1 3 5\n", {3}), ("1 3:5\n", {3})]:
        (tmp_path / "corpus").write_text(text)
        assert set().union(*run("lda", tmp_path / "corpus", sweeps=1).top_words) == ids


def test_blank_lines_add_rows_and_change_no_topic():
    plain = run("lda", ["a b c", "c d"], sweeps=5).model
    spaced = run("lda", ["", "a b c", " ", "c d", ""], sweeps=5).model
    assert (spaced.document_counts[1::2] == plain.document_counts).all()
    assert spaced.curves == pytest.approx(plain.curves)


def test_stop_words(corpus):
    result = run("lda", corpus, topics=2, sweeps=1, stop_words=[word.upper() for word in TOOLS])
    assert result.tokens == 180 and set().union(*result.top_words) == set(FRUIT)


@pytest.mark.parametrize("backend", ["float", "fixed"])
def test_topics_of_new_documents(corpus, tmp_path, backend):
    trained = run("lda", corpus, topics=2, sweeps=40, output=tmp_path / "model.npz")
    fruit = int(trained.top_words[1][0] in FRUIT)
    texts = ["Fig plum pear zebra", "", "saw awl drill apple"]
    new = run("lda", texts, model=tmp_path / "model.npz", sweeps=40, chains=2, backend=backend)
    expected = [3.1 / 3.2, 0.5, 1.1 / 4.2]
    assert new.model.document_topics[:, fruit] == pytest.approx(expected, abs=0.01)
    assert (new.unknown_tokens, new.top_words) == (1, trained.top_words)
    assert new.summary()["document_topics"][1] == [0.5, 0.5]
    assert f"document 1: topic {fruit} 97%" in new.text()
    assert_identical(new, run("lda", texts, model=trained, sweeps=40, chains=2, backend=backend))


def test_new_documents_must_suit_the_model():
    unnamed = run("lda", np.array([[1, 2, 0]]), topics=2, sweeps=1)
    for source, options, message in [
        (np.ones((1, 4)), {}, "the model has 3 words"),
        (np.array([[0, 0, 1]]), {}, "no words that the model knows"),
        (["some text"], {}, "without a VOCABULARY"),
        (np.ones((1, 3)), {"topics": 3}, "the model has --topics 2, not 3"),
    ]:
        with pytest.raises(InputError, match=message):
            run("lda", source, model=unnamed, **options)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_checkpoint_resumes_to_the_identical_result(corpus, tmp_path, monkeypatch, backend):
    options = {"topics": 2, "beta": 5.0, "chains": 2, "threads": 2, "backend": backend}
    whole = run("lda", corpus, sweeps=12, **options)
    options["checkpoint"] = tmp_path / "run.npz"
    # The model of a core and its Verilog share checkpoints.
    run("lda", corpus, sweeps=3, **options | {"backend": backend.replace("rtl", "fixed")})

    sweep, calls = Chains._sweep, iter(range(99))

    def interrupted_within_a_sweep(*arguments):
        sweep(*arguments)
        if next(calls) == 9:  # one call compiles, and a sweep has one for each chain
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Chains, "_sweep", interrupted_within_a_sweep)
        run("lda", corpus, sweeps=12, **options)
    for done in (7, 12):
        resumed = run("lda", corpus, sweeps=12, **options)
        assert (resumed.resumed_after, resumed.updates) == (done, 2 * 360 * (12 - done))
        assert_identical(resumed, whole)


def test_ctrl_c_leaves_a_checkpoint(corpus, tmp_path):
    checkpoint = tmp_path / "run.npz"
    command = [sys.executable, "-m", "coopmc", "run", "lda", corpus, "--sweeps", "1000000"]
    command += ["--checkpoint", checkpoint, "--checkpoint-every", "0.05"]

    def heed_interrupts():  # a job in the background inherits the order to ignore them
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, preexec_fn=heed_interrupts) as process:
        while not checkpoint.exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    with np.load(checkpoint) as saved:
        sweeps = saved["curves"].shape[1] + 5
    resumed = run("lda", corpus, sweeps=sweeps, checkpoint=checkpoint)
    assert resumed.resumed_after > 0
    assert_identical(resumed, run("lda", corpus, sweeps=sweeps))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 2}, "--seed at 1, not 2"),
        ({"alpha": 0.5}, "--alpha at 0.1, not 0.5"),
        ({"chains": 2}, "--chains at 1, not 2"),
        ({"backend": "float"}, "--backend at fixed or rtl, not float"),
        ({"sampler": "tree"}, "--sampler at gumbel, not tree"),
        ({"stop_words": ["fig"]}, "another corpus"),
        ({"sweeps": 2}, "has done 3 sweeps"),
    ],
)
def test_another_runs_checkpoint_is_refused_and_kept(corpus, tmp_path, change, message):
    options = {"topics": 2, "sweeps": 3, "backend": "fixed", "checkpoint": tmp_path / "run.npz"}
    run("lda", corpus, **options)
    before = options["checkpoint"].read_bytes()
    with pytest.raises(InputError, match=message):
        run("lda", corpus, **options | change)
    assert options["checkpoint"].read_bytes() == before


@pytest.mark.parametrize(
    ("option", "damage", "message"),
    [
        ("checkpoint", {"format": 2}, "from a later coopmc"),
        ("checkpoint", {"assigned": np.full((1, 360), 20, np.uint16)}, "damaged"),
        ("checkpoint", {"assigned": np.zeros((1, 359), np.uint16)}, "damaged"),
        ("checkpoint", {"curves": np.array([{}])}, "damaged.*allow_pickle"),
        ("checkpoint", {"kind": "lda result"}, "not an lda checkpoint"),
        ("model", {"format": 2}, "from a later coopmc"),
        ("model", {"word_counts": np.full((8, 2), -1, np.int32)}, "damaged"),
        ("model", {"header": b"{}"}, "damaged"),
    ],
)
def test_damaged_archives_are_refused(corpus, tmp_path, option, damage, message):
    paths = {name: tmp_path / f"{name}.npz" for name in ("checkpoint", "model")}
    run("lda", corpus, sweeps=1, checkpoint=paths["checkpoint"], output=paths["model"])
    rewrite(paths[option], **damage)
    with pytest.raises(InputError, match=message):
        run("lda", corpus, sweeps=2, **{option: paths[option]})


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("", [], "has no words"),
        ("9000000\n9000000\n1\n1 1 1\n", ["--topics", 100], "use fewer topics"),
        ("1 0:1\n", ["--stop-words", "corpus"], "needs the VOCABULARY"),
        ("a b", ["-o", "out.png"], "-o must end in .npz"),
        ("a b", ["-o", "a.npz", "--checkpoint", "a.npz"], "would overwrite --checkpoint"),
        ("a b", ["--checkpoint", "corpus"], "not an lda checkpoint"),
    ],
)
def test_bad_input_is_one_message(cli, tmp_path, monkeypatch, text, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus").write_text(text)
    status, out, err = cli("run", "lda", "corpus", *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1) and message in err
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


def test_kos_reaches_the_known_likelihood(data):
    result = run("lda", data("corpus/docword.kos.txt.gz"), topics=128, sweeps=60)
    assert result.log_likelihood_per_token == pytest.approx(-8.39, abs=0.02)


@pytest.mark.signoff
def test_fixed_matches_float_on_kos(data):
    """By the mean of four chains, since two single chains differ by about 0.01 from chance."""
    path, options = data("corpus/docword.kos.txt.gz"), {"topics": 128, "sweeps": 60, "chains": 4}
    floating, fixed = (
        run("lda", path, backend=backend, **options).model.curves[:, -1].mean()
        for backend in ("float", "fixed")
    )
    assert fixed == pytest.approx(floating, abs=0.02)


@pytest.mark.signoff
@pytest.mark.parametrize("sampler", ["gumbel", "pipe-tree"])
def test_fixed_and_rtl_are_identical_on_kos(data, sampler):
    counts = read_corpus(data("corpus/docword.kos.txt.gz")).counts
    options = {"topics": 20, "sweeps": 2, "sampler": sampler}
    assert_identical(*(run("lda", counts, backend=name, **options) for name in ("fixed", "rtl")))
