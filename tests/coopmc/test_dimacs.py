import bz2
import gzip
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coopmc.errors import InputError
from coopmc.formats.dimacs import encode_dimacs, read_dimacs
from coopmc.golden.workloads.sat.formula import Formula

CLEAN = b"p cnf 5 3\n1 -2 0\n3 3 -3 4 0\n-1 0\n"
CLAUSES = [[1, -2], [3, 3, -3, 4], [-1]]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def read(content, name="f.cnf"):
        path = tmp_path_factory.getbasetemp() / name
        path.write_bytes(content)
        return read_dimacs(path)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN + b"%\n0\n\n",
        CLEAN + b"%\nc the end\n",
        CLEAN.replace(b"\n", b"\r\n"),
        b"c old Mac\r" + CLEAN.replace(b"\n", b"\rc\r"),
        CLEAN.replace(b" ", b" \t "),
        CLEAN.upper(),
        CLEAN.removesuffix(b" 0\n"),
        b"\xef\xbb\xbf" + CLEAN,
        b"p cnf 5 3\n1\n-2\n0 3 3\n\n-3 4 0 -1 0",
        b"c p cnf 9 9\ncnf by St\xfctzle\n\n p cnf 5 3 c 7 0\n"
        b"1 -2 0 c 50% 2 0\n3 3\nc\n-3 4 0\n-1 0\nc",
    ],
)
def test_files_as_they_are_saved(read, content):
    formula = read(content)
    assert (formula.variables, formula.clauses()) == (5, CLAUSES)


@pytest.mark.parametrize(
    ("pack", "name"),
    [(gzip.compress, "f.gz"), (bz2.compress, "f.bz2"), (lzma.compress, "F.CNF.XZ")],
)
def test_packed_files(read, pack, name):
    assert read(pack(CLEAN), name).clauses() == CLAUSES
    with pytest.raises(InputError, match=name):
        read(pack(CLEAN)[:-9], name)


@given(st.lists(st.lists(st.integers(-99, 99).filter(bool), max_size=4), max_size=6))
def test_any_formula_reads_back_with_its_empty_clauses(read, clauses):
    assert read(encode_dimacs(Formula.of(clauses)) + b"%\n0\n").clauses() == clauses


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", ":1: expected the header .* the end of the file"),
        (b"c\n1 2 0\n", ":2: expected the header .* '1 2 0'"),
        (b"p wcnf 2 1 9\n9 1 0\n", "expected the header .* 'p wcnf"),
        (CLEAN.decode().encode("utf-16"), "not UTF-8"),
        (b"p cnf 2 3\n1 0\n2 0\n", ":1: the header promises 3 clauses, but the file holds 2; is"),
        (b"p cnf 2 1\n1 0\n0\n", "promises 1 clauses, but the file holds 2$"),
        (b"c\np cnf 2 2\n1 0\nc\n-3 0\n", ":5: the header promises 2 variables, but here is '-3'"),
        (b"p cnf 2 1\n-99999999999999999999999 0", "promises 2 variables"),
        (b"p cnf 2 1\n18446744073709551617 0", "promises 2 variables"),
        (b"p cnf 1000000000000 1\n1 0", "1,000,000,000,000 variables, and the limit"),
        (b"p cnf 1 1000000000000\n1 0", "1,000,000,000,000 clauses, and the limit"),
        (b"p cnf 2 1\n1 0\n%\n2 0\n", ":3: `%` ends the clauses"),
        (CLEAN * 2, ":5: expected a literal or 0, not a second header"),
        *(
            (b"p cnf 2 1\n\n1 %s 0" % word, f":3: expected a literal or 0, not '{word.decode()}'")
            for word in (b"x2", b"1.0", b"1-2", b"-", b"--2", b"-0", b"2c", b"1,2")
        ),
    ],
)
def test_bad_files_get_one_clear_message(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)
