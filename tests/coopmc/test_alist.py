import gzip

import numpy as np
import pytest
from scipy import sparse

from codes import HAMMING, alist, array_code
from coopmc.errors import InputError
from coopmc.formats.alist import read_code

TEXT = alist(HAMMING)


def dense(code):
    matrix = np.zeros((code.checks, code.bits), int)
    starts, members = code.of_check
    matrix[np.repeat(np.arange(code.checks), np.diff(starts)), members] = 1
    return matrix.tolist()


def with_line(number, line):
    lines = TEXT.splitlines()
    lines[number - 1] = line
    return "\n".join(lines)


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "h.alist").write_bytes(text.encode())
        return read_code(tmp_path / "h.alist")

    return read


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        alist(HAMMING, padded=True),
        TEXT.replace(" ", "\t"),
        "\ufeff" + TEXT.replace("\n", "  \r\n"),
        "# from a paper, 1950\n\n" + TEXT.replace("\n", " # note\n\n").rstrip(),
        TEXT.replace("\n", " "),
    ],
    ids=["plain", "padded", "tabs", "windows", "comments", "one line"],
)
def test_every_form_gives_the_same_matrix(read, text):
    assert dense(read(text)) == HAMMING.tolist()


def test_a_file_with_its_rows_first_is_turned_round(read):
    matrix = array_code(17)
    assert dense(read(alist(matrix.T))) == matrix.tolist()
    overcomplete = np.vstack([HAMMING, HAMMING])
    assert dense(read(alist(overcomplete))) == overcomplete.tolist()


def test_matrices_and_packed_files(tmp_path):
    np.save(tmp_path / "h.npy", HAMMING == 1)
    (tmp_path / "h.alist.gz").write_bytes(gzip.compress(TEXT.encode()))
    for source in (
        HAMMING,
        sparse.csc_matrix(HAMMING),
        tmp_path / "h.npy",
        tmp_path / "h.alist.gz",
    ):
        assert dense(read_code(source)) == HAMMING.tolist()
    with pytest.raises(InputError, match="only zeros and ones"):
        read_code(2 * HAMMING)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "ends before"),
        (with_line(1, "1000000000000 4"), ":1: has 1,000,000,000,000 bits"),
        (with_line(1, "8 4"), ":3: has 7 column weights, but the header has 8 columns"),
        (with_line(1, "7 3"), ":4: has 4 row weights, but the header has 3 rows"),
        (with_line(2, "2 4"), ":2: the header's largest column weight is 2, but one is 3"),
        (with_line(5, "1"), ":5: lists 1 ones, but its weight in the header is 2"),
        (with_line(5, "1 5"), ":5: lists row 5, but the header has 4 rows"),
        (with_line(5, "1 1"), ":5: lists row 1 twice"),
        (with_line(5, "1 3"), ":5: column 1 lists row 3, but that row does not list the column"),
        (with_line(5, "1 -2"), ":5: '-2' is not"),
        (with_line(5, "1 " + "9" * 30), ":5: '9999"),
        (with_line(15, ""), ":14: the header promises 11 lists, but the file has 10"),
        (TEXT + "1 2\n", "the header promises 11 lists, but the file has 12"),
    ],
    ids=lambda value: value[:12],
)
def test_a_header_that_disagrees_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
