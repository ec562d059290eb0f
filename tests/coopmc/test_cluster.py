"""`coopmc run cluster`."""

import csv
import json

import numpy as np
import pytest

from coopmc.api import run
from coopmc.errors import InputError
from coopmc.formats.points import read_points


def gaussians(seed, dimensions=2, count=200, gap=8):
    """Five, the closest two `gap` deviations apart."""
    generator = np.random.default_rng([seed, dimensions])
    centres = generator.normal(size=(5, dimensions))
    centres *= gap / np.sort(np.linalg.norm(centres[:, None] - centres, axis=2).ravel())[5]
    labels = generator.integers(5, size=count)
    return centres[labels] + generator.normal(size=(count, dimensions)), labels


POINTS, LABELS = gaussians(0)


@pytest.mark.parametrize(("dimensions", "gap"), [(1, 8), (2, 7), (3, 8), (10, 8), (300, 20)])
def test_five_gaussians(dimensions, gap):
    for seed in range(4):
        result = run("cluster", *gaussians(seed, dimensions, gap=gap), seed=seed)
        assert (result.clusters, result.components) == (5, 24 if dimensions > 24 else None)
        assert result.adjusted_rand_index >= 0.95


@pytest.mark.signoff
def test_five_gaussians_in_many_data_sets():
    for seed in range(100, 300):
        result = run("cluster", *gaussians(seed, 2 + seed % 3), seed=seed)
        assert result.adjusted_rand_index >= 0.95, seed


@pytest.mark.parametrize("backend", ["float", "fixed"])
def test_old_faithful(data, backend):
    points = read_points(data("points/geyser.csv")).table
    for seed in range(15):
        result = run("cluster", points, truth="kind", seed=seed, backend=backend)
        assert result.sizes.tolist() == pytest.approx([175, 97], abs=2)
        assert result.adjusted_rand_index > 0.9


@pytest.mark.parametrize(("columns", "groups"), [(10, 5), (20, 4), (50, 2), (100, 3)])
def test_groups_that_differ_in_one_column_among_noise(columns, groups):
    generator = np.random.default_rng(columns)
    points, labels = generator.normal(size=(500, columns)), generator.integers(groups, size=500)
    points[:, 3] += 8 * labels
    assert run("cluster", points, labels, sweeps=20).adjusted_rand_index >= 0.95


def test_units_change_nothing():
    points = gaussians(1, gap=3)[0]
    plain, scaled = (run("cluster", each) for each in (points, points * [1e-90, 1e6] + [0, 1e9]))
    assert plain.last_sample.tolist() == scaled.last_sample.tolist()


@pytest.mark.parametrize(
    "points",
    [
        POINTS.round(),
        np.c_[POINTS, np.ones(200), POINTS.sum(axis=1)],
        POINTS @ [[1, 1], [1, 1.001]],
        np.r_[POINTS[:-1], [[1e7, 0]]],
    ],
    ids=["rounded", "constant and dependent", "correlated", "outlier"],
)
def test_awkward_columns(points):
    assert run("cluster", points, LABELS).adjusted_rand_index >= 0.95


@pytest.mark.parametrize(
    "points", [[[3, 4]], np.ones((9, 3)), np.random.default_rng(1).normal(size=(300, 4))]
)
def test_one_cluster_stays_one(points, tmp_path):
    assert run("cluster", points, output=tmp_path / "one.svg").clusters == 1


def test_the_error_after_each_sweep():
    result = run("cluster", POINTS, start="single", sweeps=30)
    last = result.last_sample
    scatter = sum(POINTS[last == k].var(axis=0).sum() * (last == k).sum() for k in set(last))
    assert result.mean_squared_errors[::30] == pytest.approx([POINTS.var(0).sum(), scatter / 200])
    clean, faulty = (run("cluster", POINTS, fault_rate=rate) for rate in (0, 0.05))
    assert faulty.mean_squared_errors.mean() > 2 * clean.mean_squared_errors.mean()


def test_the_limit_on_clusters_is_kept_and_reported():
    result = run("cluster", POINTS, max_clusters=3, fault_rate=0.2)
    assert result.cluster_counts.max() == 3
    assert "reached --max-clusters" in result.text()


def test_a_spreadsheet_keeps_its_rows(cli, tmp_path):
    rows = [
        f"{100 + n};=kind{label};{x:.3f};{'' if n == 7 else f'{y:.3f}'};{label}".replace(".", ",")
        for n, ((x, y), label) in enumerate(zip(POINTS, LABELS, strict=True))
    ]
    source, saved = tmp_path / "points.csv", tmp_path / "out.csv"
    source.write_text("\r\n".join(["Survey", "ID;@kind;x;y;class", *rows]))
    status, out, _ = cli("run", "cluster", source, "--truth", "@KIND", "-o", saved, "--json")
    summary = json.loads(out)
    assert (status, summary["columns"], summary["adjusted_rand_index"]) == (0, ["x", "y"], 1)
    assert summary["left_out"] == [
        "'ID' (an id)",
        "'@kind' (the true labels)",
        "'class' (labels)",
        "1 of the lines above the table",
        f"1 of the rows, for empty cells (the first: {source}:10)",
    ]
    header, *table = csv.reader(saved.read_text().splitlines())
    assert (header, len(table)) == (["line", "ID", "'@kind", "cluster"], 200)
    assert table[7] == ["10", "107", f"'=kind{LABELS[7]}", ""]
    assert len({tuple(row[2:]) for row in table if row[3]}) == 5
    assert "200 points in 'x'\n" in cli("run", "cluster", source, "--columns", "3")[1]


def test_arrays_pictures_and_a_file_of_labels(cli, tmp_path):
    np.save(tmp_path / "points.npy", np.r_[POINTS, [[np.nan, 0]]])
    (tmp_path / "true.txt").write_text("\n".join(["kind", *(f"no. {n}" for n in LABELS), "other"]))
    inputs = ("run", "cluster", tmp_path / "points.npy", tmp_path / "true.txt")
    assert "adjusted Rand index: 1.0000" in cli(*inputs, "-o", tmp_path / "out.npy")[1]
    saved = np.load(tmp_path / "out.npy")
    assert (saved[-1], *np.bincount(saved[:-1])) == (-1, *np.sort(np.bincount(LABELS))[::-1])
    cli(*inputs, "-o", tmp_path / "out.svg", "--plot", tmp_path / "error.svg")
    assert f"cluster 0 ({np.bincount(LABELS).max()})" in (tmp_path / "out.svg").read_text()
    assert "mean squared error" in (tmp_path / "error.svg").read_text()
    (tmp_path / "true.txt").write_text("".join(f"{n},a\n" for n in range(201)))
    assert "each must hold a label alone" in cli(*inputs)[2]


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        ((POINTS, LABELS[1:]), {}, "has 199 labels, for 200 rows"),
        ((np.broadcast_to(0.0, (1, 10**7)),), {}, "the limits are 2,000,000 and 131,072"),
        ((POINTS,), {"columns": "x"}, "has no header, so its columns are 1 to 2"),
        ((POINTS,), {"output": "out.xlsx"}, "-o must end in"),
        (([[1, 2], [np.inf, 3]],), {}, "row 2: column 1 is inf"),
        (([[1, np.nan], [np.nan, 3]],), {}, "every row has an empty cell"),
    ],
)
def test_bad_input(inputs, options, message):
    with pytest.raises(InputError, match=message):
        run("cluster", *inputs, **options)


@pytest.mark.signoff
def test_fixed_and_rtl_agree():
    points = gaussians(1, gap=3)[0]
    fixed, rtl = (
        run("cluster", points, sweeps=30, fault_rate=0.01, backend=backend)
        for backend in ("fixed", "rtl")
    )
    assert len(set(fixed.mean_squared_errors)) > 25
    assert fixed.mean_squared_errors.tolist() == rtl.mean_squared_errors.tolist()
    assert fixed.assignments.tolist() == rtl.assignments.tolist()
