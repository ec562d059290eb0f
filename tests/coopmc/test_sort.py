import json
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coopmc.api import run
from coopmc.errors import InputError, NoAnswerError
from coopmc.formats.numbers import number_words, read_numbers

SHUFFLED = np.random.default_rng(1).permutation(1000)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    def save(text):
        path = tmp_path_factory.getbasetemp() / "numbers.csv"
        path.write_bytes(text.encode())
        return path

    return save


def test_the_command_prints_saves_and_plots(cli, saved, tmp_path):
    path = saved("3\n-inf\n0.1\n3\n1e300\n")
    status, out, err = cli("run", "sort", path, "-o", tmp_path / "sorted.txt")
    assert (status, err) == (0, "")
    assert (tmp_path / "sorted.txt").read_text() == "-inf\n0.1\n3\n3\n1e+300\n"
    assert out.startswith("-inf\n0.1\n3\n3\n1e+300\n")

    array, plot = tmp_path / "sorted.npy", tmp_path / "sort.png"
    _, out, _ = cli("run", "sort", path, "--json", "-o", array, "--plot", plot)
    assert json.loads(out)["values"] == ["-inf", 0.1, 3, 3, 1e300]
    assert np.load(array).tolist() == [-np.inf, 0.1, 3, 3, 1e300]
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert run("sort", array).updates == 0


def test_an_ended_budget_gives_no_numbers(cli, saved, tmp_path):
    path, output = saved("5 4 3 2 1"), tmp_path / "sorted.txt"
    status, out, err = cli("run", "sort", path, "--max-swaps", 9, "-o", output)
    assert (status, out, output.exists()) == (3, "", False)
    assert "not sorted in 9 swaps" in err
    with pytest.raises(NoAnswerError, match="10 inversions"):
        run("sort", path, max_swaps=0)


@pytest.mark.parametrize("backend", ["float", "fixed"])
@pytest.mark.parametrize("fault_rate", [0.0, 0.2, 0.45])
def test_a_thousand_numbers(backend, fault_rate):
    result = run("sort", SHUFFLED, backend=backend, fault_rate=fault_rate)
    assert result.values.tolist() == SHUFFLED[result.order].tolist() == list(range(1000))
    assert result.updates < 1.05 * result.trace[0][1] / (1 - 2 * fault_rate)


@pytest.mark.signoff
def test_rtl_is_identical_to_fixed():
    fixed, rtl = (
        run("sort", SHUFFLED[:300] // 8, backend=name, fault_rate=0.1, beta=0.13)
        for name in ("fixed", "rtl")
    )
    assert fixed.updates > 10_000
    assert (rtl.order.tolist(), rtl.trace) == (fixed.order.tolist(), fixed.trace)


@given(
    st.lists(
        st.floats(allow_nan=False) | st.integers(-(2**70), 2**70) | st.integers(2**53, 2**53 + 3),
        min_size=1,
        max_size=12,
    )
)
def test_no_number_is_changed_or_misplaced(saved, numbers):
    assert run("sort", numbers).values.tolist() == sorted(numbers)
    words = number_words(run("sort", saved("\n".join(map(str, numbers)))).values)
    assert [*map(Decimal, words)] == sorted(Decimal(str(number)) for number in numbers)


@pytest.mark.parametrize(
    "numbers",
    [
        np.array([2**64 - 1, 2**64 - 2, 0], np.uint64),
        np.array([0.1, -np.inf, 0.1], np.float32),
        [np.float64(2**53), np.int64(2**53 + 1), np.int64(2**53 - 1)],
        [Fraction(1, 3), 0.3333333333333333, 10**400, Decimal("0.5")],
        [7],
    ],
)
def test_other_kinds_of_number(numbers):
    plain = [each.item() if isinstance(each, np.generic) else each for each in numbers]
    assert run("sort", numbers).values.tolist() == sorted(plain)


def test_long_decimals_are_kept(cli, saved, tmp_path):
    words = ["1E-400", "0.1", "0.10000000000000000001", "1E+400"]
    path = saved("\n".join(reversed(words)))
    assert json.loads(cli("run", "sort", path, "--json")[1])["values"] == words
    assert "save them as text" in cli("run", "sort", path, "-o", tmp_path / "sorted.npy")[2]


@pytest.mark.parametrize(
    "text",
    [
        "30\n-1.5\n2\n4",
        "\ufeff30\r\n\r\n-1.5\r\n 2 \r\n+4\r\n",
        "30,-1.5,2,4\n",
        "30, -1.5, 2,\n4\n",
        "30;-1.5;2;4",
        "30;-1,5;2;4",
        "30\t-1.5\n2\t4\n",
        "[30, -1.5, 2, 4]",
        '"30"\n"-1.5"\n"2"\n"4"\n',
        "my own values\n30\n−1.5\n2\n4\n",
        "Readings of 2024\n\nvalue\n30\n-1.5\n2\n4\n",
        "# a comment\n3.000000000000000000e+01\n-1.5\n2\n4\n",
        "name;value\na;30\nb;-1,5\nc;\nd;2\ne;4\n",
        ",value\n0,30\n1,-1.5\n2,2\n3,4\n",
        "name,value\na,30\nb,-1.5\nc,2\nd,4\nTotal,34.5\n",
        "values\n30,-1.5,2,4\n",
    ],
)
def test_files_as_they_are_saved(saved, text):
    assert read_numbers(saved(text)).tolist() == [30, -1.5, 2, 4]


def test_a_column_is_chosen_by_name_or_number(saved):
    path = saved("Age,Weight\n31,9007199254740993\n25,80\n")
    assert read_numbers(path, "weight").tolist() == [2**53 + 1, 80]
    assert read_numbers(path, "1").tolist() == read_numbers([[31, 0], [25, 0]], 1).tolist()
    for column, message in ((None, "--column, from Age, Weight"), ("wait", "unknown"), (3, "to 2")):
        with pytest.raises(InputError, match=message):
            read_numbers(path, column)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "no numbers"),
        ("1\nNaN\n2\n", "number 2 is NaN"),
        ("nan\n1\n2\n", "number 1 is NaN"),
        ("#DIV/0!\n1\n2\n", "above the numbers, is not a number"),
        ("about 1.5\n1\n2\n", "'about 1.5', above"),
        ("value\n1\nnan\n2\n", ":3: 'nan' is not a number"),
        ("1\n2\nthree\n4\n", ":3: 'three' .* is not a number"),
        ("1,two,3\n", "'two' is not a number"),
        ("1,5\n2,25\n", ":1: a comma in '1,5'"),
        ("1,234\n12\n5,678\n", "comma"),
        ("1" * 1001, "digits"),
        ("1e" + "9" * 30, "exponent"),
        pytest.param("1\n" * 1_000_001, "limit", id="many"),
        ([], "no numbers"),
        ([1.0, np.nan], "number 2 is NaN"),
        (np.array([1j]), "must hold numbers"),
        ([1, "2"], "not str"),
        ([[1, 2], [3]], "not list"),
    ],
)
def test_bad_input_gets_one_clear_message(saved, source, message):
    with pytest.raises(InputError, match=message):
        read_numbers(saved(source) if isinstance(source, str) else source)
