from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from coopmc.plots import Curves, Scatter, encode_plot

RATES = Curves(
    r"$\broken{$",
    "x",
    "y",
    [1, 2],
    {"_a": [0.1, 0], "b": [0.2, 0.01]},
    {"_a": ([0.05, 0], [0.2, 0.003])},
    log_y=True,
)


def test_a_zero_on_a_log_axis_leaves_its_band_but_no_point():
    axes = Figure().subplots()
    np.testing.assert_equal(RATES.draw(axes)["_a"].get_ydata(), [0.1, np.nan])
    assert axes.get_yscale() == "log"
    assert 0 < axes.get_ylim()[0] <= 0.003


def test_panels_show_users_names_as_text():
    points = Scatter("points", "$x$", "y", {"one": [[0, 1]], "$two^$": [[1, 2], [2, 3]]})
    picture = encode_plot([RATES, points], Path("both.svg")).decode()
    assert all(f"<!-- {name} -->" in picture for name in (RATES.title, "_a", "$x$", "$two^$"))
    assert "10^{-2}" in picture
