import gzip

import numpy as np
import pytest

from coopmc.errors import InputError
from coopmc.formats.networks import read_network
from coopmc.formats.networks.uai import read_evidence

BIF = """network test { }
variable a { type discrete [ 2 ] { Asy/Patch, >=7.5 }; }
variable b { type discrete [ 3 ] { 12+, <5, 5-12 }; }
variable c { type discrete [ 2 ] { yes, no }; }
probability ( a ) { table 0.25, 0.75; }
probability ( b ) { table 0.2, 0.3, 0.5; }
probability ( c | a, b ) {
  (>=7.5, 5-12) 0.6, 0.4;
  (Asy/Patch, 12+) 0.1, 0.9;
  (>=7.5, 12+) 0.4, 0.6;
  (Asy/Patch, 5-12) 0.3, 0.7;
  (Asy/Patch, <5) 0.2, 0.8;
  (>=7.5, <5) 0.5, 0.5;
}
"""
ROWS = BIF[BIF.index("  (>=7.5, 5-12)") : -2]
XML = """<?xml version="1.0" encoding="US-ASCII"?>
<!DOCTYPE BIF [ <!ELEMENT BIF ( NETWORK )*> <!ATTLIST VARIABLE TYPE CDATA "nature"> ]>
<BIF VERSION="0.3"><NETWORK><NAME>test</NAME>
<VARIABLE><NAME>a</NAME><OUTCOME>Asy/Patch</OUTCOME><OUTCOME>&gt;=7.5</OUTCOME></VARIABLE>
<VARIABLE><NAME> b </NAME><PROPERTY>position = (1, 2)</PROPERTY>
  <OUTCOME>12+</OUTCOME><OUTCOME>&lt;5</OUTCOME><OUTCOME>5-12</OUTCOME></VARIABLE>
<DEFINITION><FOR>c</FOR><GIVEN>a</GIVEN><GIVEN>b</GIVEN>
  <TABLE>.1 .9 .2 .8 .3 .7 <!-- the second a --> .4 .6 .5 .5 .6 .4</TABLE></DEFINITION>
<VARIABLE TYPE="nature"><NAME>c</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
<DEFINITION><FOR>a</FOR><TABLE>0.25 0.75</TABLE></DEFINITION>
<DEFINITION><FOR>b</FOR><TABLE>0.2 0.3 0.5</TABLE></DEFINITION>
</NETWORK></BIF>
"""
UAI = """BAYES
3
2 3 2
3
1 0
1 1 # a comment
3 0 1 2

2 0.25 0.75
3 0.2 0.3 0.5
12 .1 .9 .2 .8 .3 .7
   .4 .6 .5 .5 .6 .4
"""
SAMPLES = {"n.bif": BIF, "n.xml": XML, "n.uai": UAI}
YES = np.arange(1, 7).reshape(2, 3) / 10
TABLES = {(0,): [0.25, 0.75], (1,): [0.2, 0.3, 0.5], (0, 1, 2): np.stack([YES, 1 - YES], axis=-1)}


@pytest.fixture
def read(tmp_path):
    def write_and_read(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_network(tmp_path / name)

    return write_and_read


def check_tables(network):
    assert sorted(factor.scope for factor in network.factors) == sorted(TABLES)
    for scope, table in network.factors:
        np.testing.assert_allclose(table, TABLES[scope])


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_every_format_gives_the_same_network(read, name, line_end, mark):
    network = read(name, mark + SAMPLES[name].replace("\n", line_end))
    check_tables(network)
    if name != "n.uai":
        assert network.variables == ("a", "b", "c")
        assert network.states[:2] == (("Asy/Patch", ">=7.5"), ("12+", "<5", "5-12"))


def test_accents_are_composed(read):
    assert read("n.bif", BIF.replace("yes", "se\u0301ché")).states[2][0] == "s\xe9ch\xe9"


def test_packed_files_and_wekas_suffix(read):
    check_tables(read("N.BIF.gz", gzip.compress(BIF.encode())))
    check_tables(read("weka.bif", XML))


@pytest.mark.parametrize(
    "text",
    [
        BIF.replace(ROWS, "table .1 .2 .3 .4 .5 .6 .9 .8 .7 .6 .5 .4;"),
        BIF.replace("(>=7.5, 5-12)", "default"),
        BIF.replace(";", "; // not } this;\n").replace("0.1,", "0.1, /* nor {\n this; */"),
        BIF.replace("}; }", '}; property url = http://a/{b}; property "x; y" ; }'),
        BIF.replace("test {", "test { property it's 5\" tall;\n"),
        BIF.replace(",", " ").replace("|", " ").replace(" a ", ' "a" ').replace("<5", '"<5"'),
        BIF.replace("Asy/Patch", "very low").replace("[ 2 ] ", "[2]"),
        BIF.upper(),
        BIF[BIF.index("probability") :] + BIF[: BIF.index("probability")],
        BIF.replace("0.25, 0.75", "0.2475, 7.425e-1"),
    ],
    ids=[
        "flat",
        "default",
        "comments",
        "properties",
        "quote",
        "javabayes",
        "spaces",
        "upper",
        "order",
        "rounding",
    ],
)
def test_dialects_of_bif(read, text):
    check_tables(read("n.bif", text))


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("n.bif", "(>=7.5, 12+)", "(>=7.5, 12)", r":10: b: unknown state '12' \(did you mean '12"),
        ("n.bif", "| a, b", "| a, bb", r":7: unknown variable 'bb' \(did you mean 'b'"),
        ("n.bif", "(>=7.5, 12+) 0.4, 0.6;", "", r":7: there is no row for c given a=>=7.5, b=12\+"),
        ("n.bif", "(>=7.5, 12+)", "(>=7.5, 5-12)", ":10: .* is given twice"),
        ("n.bif", "0.4, 0.6", "0.4, 0.5", "add up to 0.9, not 1"),
        ("n.bif", "0.4, 0.6", "-0.4, 1.4", ":10: .*'-0.4', not a number from 0 up"),
        ("n.bif", "0.4, 0.6", "0,4, 0,6", ":10: .*needs 2 numbers, and has 4"),
        ("n.bif", ROWS, "table .1 .9 .2 .8 .3 .7 .4 .6 .5 .5 .6 .4;", "changes slowest"),
        ("n.bif", "[ 3 ]", "[ 99999999999 ]", ":3: b declares 99,999,999,999 states"),
        ("n.bif", "yes", "y" * 1001, ":4: 1,001 characters in a name"),
        ("n.bif", "yes, no", "yes, yes", ":4: c has the state yes twice"),
        ("n.bif", "( a ) { table 0.25, 0.75", "( a | c ) { default 0.5, 0.5", "cycle: a -> c -> a"),
        ("n.bif", "0.75; }", "0.75;", ":6: the block before this one has no closing brace"),
        ("n.xml", "0.25 0.75", "0.25 nan", ":10: .*'nan'"),
        ("n.xml", "<FOR>a</FOR>", "", ":10: a <DEFINITION> needs one <FOR>"),
        ("n.xml", 'TYPE="nature"', 'TYPE="decision"', ":9: a decision variable"),
        ("n.xml", "US-ASCII", "Klingon", "not XML"),
        ("n.xml", "[ ", '[ <!ENTITY a "ha"> <!ENTITY b "&a;&a;&a;">', ":2: the XML entity a is"),
        ("n.xml", "<NAME>test", "<i>" * 99, "the limit is 32"),
        ("n.uai", "BAYES\n3", "BAYES\n4000000000", ":2: 4,000,000,000 variables; the limit"),
        ("n.uai", "2 3 2", "2 3000000 2", ":3: 3,000,000 states of variable 1; the limit"),
        ("n.uai", "2 3 2", "1000 1000 1000", ":7: .* table entries; the limit"),
        ("n.uai", "3 0 1 2", "3 0 1 3", ":7: unknown variable '3'"),
        ("n.uai", "12 .1", "11 .1", ":11: factor 2 needs 12 entries, not 11"),
        ("n.uai", ".6 .4\n", ".6 .4 7", ":12: '7' follows the last table"),
    ],
)
def test_a_fault_is_named_with_its_line(read, name, old, new, message):
    assert old in SAMPLES[name]
    with pytest.raises(InputError, match=message):
        read(name, SAMPLES[name].replace(old, new))


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_cut_anywhere_is_refused(read, name):
    text = SAMPLES[name].rstrip()
    for length in range(len(text) - 1, -1, -3):
        with pytest.raises(InputError, match=name):
            read(name, text[:length])
    with pytest.raises(InputError, match="cut short"):
        read(name, text[:-20])


def test_a_default_row_cannot_promise_a_huge_table(read):
    names = [f"v{n}" for n in range(32)]
    text = "".join(f"variable {name} {{ type discrete [2] {{ a, b }}; }}" for name in names)
    with pytest.raises(InputError, match="4,294,967,296 table entries"):
        read("n.bif", f"{text} probability ( {' '.join(names)} ) {{ default 0.5 0.5; }}")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0", {}),
        ("1\n0\n", {}),
        ("2 1 2 0 1", {1: 2, 0: 1}),
        ("1\r\n2 1 2 0 1\r\n", {1: 2, 0: 1}),
        ("1 1 2", {1: 2}),
        ("", "expected one case"),
        ("2 1 2 0", "expected one case"),
        ("1 0 2", "no variable 0 with a state 2"),
        ("1 a 2", "whole number"),
    ],
)
def test_evidence_files(read, tmp_path, text, expected):
    network, path = read("n.uai", UAI), tmp_path / "n.evid"
    path.write_text(text)
    if isinstance(expected, dict):
        assert read_evidence(path, network).evidence == expected
    else:
        with pytest.raises(InputError, match=expected):
            read_evidence(path, network)
