"""Tables of numbers, as people save them."""

import gzip

import numpy as np
import pytest

from coopmc.errors import InputError
from coopmc.formats import tables
from coopmc.formats.numbers import read_numbers
from coopmc.formats.points import read_truth
from coopmc.formats.tables import read_table, text_cell

NUMBERS = [[3.5, 79], [-1.25, 54], [0.5, 74]]
SAME = {
    "bare": "3.5,79\n-1.25,54\n0.5,74",
    "header": "x,y\n3.5,79\n-1.25,54\n.5,7.4e1\n",
    "windows": "\ufeffx,y\r\n3.5,79\r\n\r\n-1.25,54\r\n0.5,74\r\n,\r\n",
    "old mac": "x,y\r3.5,79\r-1.25,54\r0.5,74\r",
    "semicolons": "sep=;\nx;y\n3,5;79\n−1,25;54\n0,5;74\n",
    "quoted commas": 'x,y\n"3,5","79"\n"-1,25","54"\n"0,5","74"\n',
    "tabs": "x\ty\n3.5\t79\n-1.25\t54\n0.5\t74\n",
    "spaces": "# x y\n  3.5   79 \n -1.25  54\n# a remark\n  0.5   74\n",
    "spaces and commas": "3,5 79\n-1,25 54\n0,5 74\n",
    "long preamble": "# made in 1985, by us\n" * 300 + "# x,y\n3.5,79\n-1.25,54\n0.5,74\n",
    "numbered": "#,x,y\n#1,3.5,79\n#2,-1.25,54\n#3,0.5,74\n",
    "padded": "x , y\n3.5 , 79\n-1.25 , 54\n0.5 , 74\n",
    "title": "Eruptions, by night, of 1985\n\nx,y\n3.5,79\n-1.25,54\n0.5,74\n",
    "padded title": "Eruptions,\n,\nx,y\n3.5,79\n-1.25,54\n0.5,74\n",
    "title alone": "Eruptions\n3.5,79\n-1.25,54\n0.5,74\n",
    "text": 'name,x,y,note\n"a; b",3.5,79,\n"c, d",-1.25,54,odd\n1_0,0.5,74\n',
    "trailing commas": "x,y,\n3.5,79,\n-1.25,54,\n0.5,74,\n",
    "pandas": ",0,1\n0,3.5,79\n1,-1.25,54\n2,0.5,74\n",
    "pandas without index": "0,1\n3.5,79\n-1.25,54\n0.5,74\n",
    "r": '"x" "y"\n"1" 3.5 79\n"2" -1.25 54\n"3" 0.5 74\n',
    "total": "name,x,y\na,3.5,79\nb,-1.25,54\nc,0.5,74\n,,\nTotal,2.75,207\nMean:,0.9,69\n",
    "total among numbers": "x;y\n3,5;79\n-1,25;54\n0,5;74\nSUM:;207\n",
    "total as a category": "sex,x,y\ntotal,3.5,79\nmale,-1.25,54\ntotal,0.5,74\n",
    "row commented out": "name,x,y\na,3.5,79\n# b,9,9\nc,-1.25,54\nd,0.5,74\n",
    "years": "country,2019,2020\na,3.5,79\nb,-1.25,54\nc,0.5,74\n",
    "years under a title": "Output\n,2010,2020\na,3.5,79\nb,-1.25,54\nc,0.5,74\n",
    "id": "x,Sample ID,y\n3.5,907,79\n-1.25,13,54\n0.5,A4,74\n",
}


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "t.csv").write_bytes(text.encode())
        return read_table(tmp_path / "t.csv", "POINTS")

    return read


@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_same_numbers(read, form):
    table = read(SAME[form])
    assert table.values[:, table.number_columns].tolist() == NUMBERS


def test_empty_cells_keep_their_rows(read):
    table = read("Title\nx,y,kind\nNA,,a\n1.5,,b\n,,\n\n2,3,c\n4,5,d\n")
    nan = np.nan
    np.testing.assert_equal(
        table.values[:, :2], [[nan, nan], [1.5, nan], [nan, nan], [2, 3], [4, 5]]
    )
    assert (table.header, table.lines.tolist()) == (["x", "y", "kind"], [3, 4, 5, 7, 8])
    assert (table.texts, table.skipped_lines) == ({2: ["a", "b", "", "c", "d"]}, 1)


def test_a_first_column_that_counts_the_rows_is_an_index(read):
    assert read("".join(f"{n},{n * n}\n" for n in range(1, 9))).number_columns == [1]
    assert read("".join(f"{n * n},{n}\n" for n in range(1, 9))).number_columns == [0, 1]
    assert read("".join(f"{n}\n" for n in range(1, 9))).number_columns == [0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no numbers"),
        ("a,b\nc,d\n", "has no numbers"),
        ("x,y\n1,2\n3,4o\n5,6\n", r"t.csv:3: '4o' in y is not a number"),
        ("x,y\n1,2o\n3,4\n5,6\n", r"t.csv:2: '2o' in y is not a number"),
        ("1.5,2o\n3,4\n5,6\n", r"t.csv:1: '2o' in column 2 is not a number"),
        ("1,2\n3,4,5\n6,7\n", "t.csv:2: has 3 cells, and other rows 2"),
        ("1\n3 4\n6 7\n", "t.csv:1: has 1 cells"),
        ("x\ty\n1,234\t5\n999\t6\n", "t.csv:2: the comma in '1,234' may mark decimals or"),
        ("x;y\n1,5;5\n1.234;6\n", "beside '1.234'"),
        ("x;y\n1.234,5;5\n1,5;6\n", "t.csv:2: '1.234,5' in x has a thousands separator"),
        ("id,firm,x\n1,BP,5\n2,Eni,6\n3,Total,8\n", "t.csv:4: 'Total' is not the sum or the mean"),
        ("length\n3,6\n1,8\n", "t.csv:2: 3,6 may be two numbers, or one with a decimal comma"),
    ],
)
def test_a_doubtful_table_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_years_above_years_are_data(read):
    assert len(read("a,2001,2002\nb,1990,1997\nc,1985,1999\n").values) == 3


def test_a_name_that_two_columns_have_chooses_neither():
    assert tables.column_index("t", "X", ["x", "X", "y", "y"], 4) == 1
    with pytest.raises(InputError, match="2 columns are named 'Y'"):
        tables.column_index("t", "Y", ["x", "X", "y", "y"], 4)


def test_arrays_and_packed_files(tmp_path):
    np.save(tmp_path / "t.npy", np.float32(NUMBERS))
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(SAME["header"].encode()))
    for source in (NUMBERS, tmp_path / "t.npy", tmp_path / "t.csv.gz"):
        assert read_table(source, "POINTS").values.tolist() == NUMBERS
    assert read_table([1, 2], "POINTS").values.tolist() == [[1], [2]]
    with pytest.raises(InputError, match="POINTS: must have one or two dimensions"):
        read_table(np.ones((2, 2, 2)), "POINTS")


def test_limits(read, monkeypatch):
    with pytest.raises(InputError, match="the limit is 100,000,000"):
        read_table(np.broadcast_to(0.0, (10**6, 10**6)), "POINTS")
    with pytest.raises(InputError, match="limit of 2,000,000 rows"):
        read("1\n" * 2_100_000)
    with pytest.raises(InputError, match="a line of over 4 MB"):
        read("1 " * 2_100_000)
    monkeypatch.setattr(tables, "MOST_TEXT_CELLS", 5)
    with pytest.raises(InputError, match="over 5 cells"):
        read(SAME["bare"])


def test_long_runs_of_spaces(read):
    assert read(f"1{' ' * 10**6}2\n3 4\n").values.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    "text",
    [
        "red oak\nelm\nred oak\n",
        '"","x"\n"1","red oak"\n"2",elm\n"3",red oak\n',
        "Trees of 1985\n\nkind\nred oak\nelm\nred oak\n",
        "red oak;seen;\nelm;seen;\nred oak;seen;\n",
        "site\tClass\nb\tred oak\nb\telm\nc\tred oak\n",
    ],
)
def test_true_labels_among_other_columns(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    assert read_truth(tmp_path / "t.csv", 3).tolist() == ["red oak", "elm", "red oak"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,x\na,y\nb,y", "several labels"),
        ("1 a\n2 a\n3 b", "no two"),
        ("label\na\na", "has 2 labels, for 3 rows"),
        ("a,x\na,y\nb,y,z", "differ"),
        ("1,a\n2,b\n3,a\n4,b\n5,a", "has 5 labels, for 3 rows"),
    ],
)
def test_doubtful_labels_are_refused(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_truth(tmp_path / "t.csv", 3)


def test_true_labels_from_a_nameless_series_of_pandas(tmp_path):
    (tmp_path / "t.csv").write_text(",0\n0,1\n1,0\n2,1\n")
    assert read_truth(tmp_path / "t.csv", 3).tolist() == ["1", "0", "1"]


def test_a_spoiled_first_number_is_not_taken_for_the_header(tmp_path):
    (tmp_path / "t.csv").write_text("value\nabout 3\n1\n2\n")
    with pytest.raises(InputError, match="'about 3', above the numbers"):
        read_numbers(tmp_path / "t.csv")


def test_text_is_never_a_formula():
    assert [text_cell(text) for text in ("=1+1", 'a"b')] == ['"\'=1+1"', '"a""b"']
