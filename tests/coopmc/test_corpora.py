import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from coopmc.errors import InputError
from coopmc.formats.corpora import read_corpus

COUNTS = [[2, 0, 0, 1], [0, 0, 0, 0], [0, 3, 0, 1], [0, 0, 0, 0]]
WORDS = ["apple", "café", "never", "pear"]
FILES = {
    # Each has empty documents, and a term that is repeated within a document.
    "uci": "4\n4\n5\n3 2 2\n1 1 2\n1 4 1\n3 4 1\n3 2 1\n",
    "lda-c": "2 3:1 0:2\n0\n3 1:2 3:1 1:1\n0\n",
    "text": "Apple, pear; APPLE!\n\ncafé pear Café cafe\u0301\n\n",
}
RESAVED = {
    "as it is": lambda text: text,
    "crlf and a mark": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "semicolons": lambda text: text.replace(" ", ";"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="corpus.txt"):
        content = content if isinstance(content, bytes) else content.encode()
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
        return tmp_path / name

    return save


def table(documents):
    return documents.counts.toarray().tolist()


@pytest.mark.parametrize("name", ["corpus.txt", "corpus.gz"])
@pytest.mark.parametrize("change", RESAVED)
@pytest.mark.parametrize("format", FILES)
def test_every_format_gives_the_same_counts(saved, format, change, name):
    vocabulary = saved(RESAVED[change]("\n".join(WORDS) + "\n\n"), "words.txt")
    documents = read_corpus(saved(RESAVED[change](FILES[format]), name), vocabulary)
    assert (documents.format, table(documents), documents.vocabulary) == (format, COUNTS, WORDS)


@pytest.mark.parametrize("format", ["uci", "lda-c"])
def test_titles_comments_and_blank_rows_are_passed_over(saved, format):
    text = "2024 export, at 10:30\n\n" + FILES[format].replace("\n", "\n\n") + "# the end"
    assert table(read_corpus(saved(text))) == COUNTS


def test_matrix_market_is_a_uci_file_with_its_header_on_one_line(saved):
    text = "%%MatrixMarket matrix coordinate real general\n2 3 2\n1 3 2.0\n2 1 1e1\n"
    assert table(read_corpus(saved(text))) == [[0, 0, 2], [10, 0, 0]]


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_sparse_matrices_and_their_files(tmp_path, saved, kind):
    matrix = kind(np.array(COUNTS, float))
    sparse.save_npz(tmp_path / "corpus.npz", matrix)
    assert table(read_corpus(matrix)) == table(read_corpus(tmp_path / "corpus.npz")) == COUNTS
    assert table(read_corpus(saved((tmp_path / "corpus.npz").read_bytes(), "a.npz.gz"))) == COUNTS


def test_arrays_and_lists():
    assert table(read_corpus(np.array(COUNTS))) == COUNTS
    assert table(read_corpus(FILES["text"].split("\n")[:4], WORDS)) == COUNTS
    assert read_corpus([["New York", "a"], []]).vocabulary == ["New York", "a"]


def test_words_of_a_text(saved):
    documents = read_corpus(saved("Don’t 'quote' हिन्दी\x0cb52\u2028don't"))
    assert documents.vocabulary == ["b52", "don't", "quote", "हिन्दी"]
    assert table(documents) == [[1, 2, 1, 1]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'id,date,Text\n1,2024-01-05,"Pear, ""pear""\nplum"\n\n2,2024-02-13,\n3,,fig\n'),
        (
            "a.csv.gz",
            "Export of May\nsep=;\nabstract;year\npear, pear, plum;2019\n;\n;2020\nfig;2021",
        ),
        ("a.tsv", 'label\ttext\nspam\t"pear pear plum\nham\t\nham\t"fig"?\n'),
        ("a.jsonl", '{"id": 7, "text": "pear pear\\nplum"}\n{"text": ""}\n\n{"text": "fig"}\n'),
        ("a.json", '[\n {"id": 7, "text": "pear pear plum"},\n {"text": null},\n "fig"\n]'),
        ("a.csv", "document,content\n1,pear pear plum\n2,\n3,fig\n"),
        ("a.csv", "text,by\npear pear plum,J S Bach\n,C P E Bach\nfig,P D Q Bach\n"),
    ],
)
def test_only_the_text_of_a_table_is_words(saved, name, content):
    documents = read_corpus(saved(content, name))
    assert documents.vocabulary == ["fig", "pear", "plum"]
    assert table(documents) == [[0, 2, 1], [0, 0, 0], [1, 0, 0]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,story\n1,pear\n", "name the column that holds the documents `text`"),
        ("a.csv", "id,text\n1,pear, plum\n", ":2: has 3 cells, and the header 2"),
        ("a.csv", 'id,text\n1,"pear\n2,plum\n', ":3: not a table"),
        ("a.csv", "document,story\na.txt,pear plum\n", "name the column"),
        ("a.csv", "document,term,count\n1,pear,2\n", "name the column"),
        ("a.csv", "id,kind,story\n1,text,pear plum\n2,text,fig fig\n", "name the column"),
        ("a.tsv", "review\tpear plum\nnews\tfig fig\n", "name the column"),
        ("a.jsonl", '["pear", "plum"]\n["fig"]', "must hold records"),
    ],
)
def test_a_doubtful_table_is_read_only_as_lines(saved, name, content, message):
    with pytest.raises(InputError, match=message):
        read_corpus(saved(content, name))
    assert "pear" in read_corpus(saved(content, name), format="text").vocabulary


def test_a_document_in_a_table_may_be_long(saved):
    assert table(read_corpus(saved("text\n" + "pear " * 30_000, "a.csv"))) == [[30_000]]


def test_words_in_quotes(saved):
    words = saved("".join(f'"{word}"\n' for word in WORDS), "words.txt")
    assert read_corpus(saved(FILES["uci"]), words).vocabulary == WORDS


@pytest.mark.parametrize(
    "lines", [["a", "The"], ["a, the"], ["['a', 'the']"], ["a | like pear", "the # not pear"]]
)
def test_stop_words_as_they_are_listed(lines):
    assert table(read_corpus(["a pear, the pear"]).without(lines)) == [[0, 2, 0]]


def test_a_phrase_that_is_a_word_stops_only_itself():
    assert table(read_corpus([["new", "new york"]]).without(["new york"])) == [[1, 0]]


def test_a_text_of_numbers_can_be_asked_for(saved):
    path = saved("10 20 10 7\n20\n")
    with pytest.raises(InputError, match="--format text"):
        read_corpus(path)
    assert table(read_corpus(path, format="text")) == [[2, 1, 1], [0, 1, 0]]


def test_lda_c_takes_its_last_words_from_the_vocabulary(saved):
    assert table(read_corpus(saved("1 0:2\n"), ["a", "b"])) == [[2, 0]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("2\n2\n3\n1 1 1\n2 2 1\n", "promises 3 entries, but 2 follow; is it cut short"),
        ("2\n2\n2\n1 1 1\n\n2 2", r":6: expected `document word count`, not '2 2'"),
        ("2\n2\n1\n1 1 1 1\n", ":4: expected `document word count`"),
        ("2\n2\n2\n1 1 1\n\n2 3 1\n", ":6: a word's id must be a whole number from 1 to 2, not 3"),
        ("2\n2\n1\n0 1 1\n", ":4: a document's id must be a whole number from 1 to 2, not 0"),
        ("2\n2\n1\n1 1 0.5\n", ":4: a count must be .* not 0.5"),
        ("2\n2\n1\n1 1 nan\n", ":4: a count must be .* not nan"),
        ("1 1 2\n1 2 1\n1 3 1\n2 1 1\n", "is the header missing"),
        ("1e0\n1e0\n1e0\n1e0 1e0 1e0\n", ":1: expected the numbers of documents"),
        ("2\n2\n1\n1 1 " + "9" * 30, ":4: expected `document word count`"),
        ("1 0:" + "9" * 30, ":1: expected a number of terms"),
        ("%%MatrixMarket matrix coordinate real symmetric\n2 2 1\n2 1 1\n", "`general`"),
        ("2\n2\n", "ends within its header"),
        ("999999999999\n2\n1\n1 1 1\n", "999,999,999,999 documents, and the limit is"),
        ("2\n999999999999\n1\n1 1 1\n", "999,999,999,999 words, and the limit is"),
        ("2\n2\n999999999999\n1 1 1\n", "promises 999,999,999,999 entries"),
        ("1\n2\n2\n1 1 200000000\n1 2 200000000\n", "400,000,000 tokens, and the limit is"),
        ("1 0:1\n3 0:1 1:1\n", ":2: the line promises 3 terms, but 2 follow"),
        ("1 0:1\n2 0:1 1:\n", ":2: expected a number of terms"),
        ("x2 0:1 1:1\n1 0:1\n1 0:1\n", ":1: expected a number of terms"),
        ("0\n1 0:-1\n", ":2: a count must be"),
        ("1 99999999999:1\n", ":1: a word's id must be"),
        ("a b".encode("utf-16"), "not UTF-8"),
        ("a b".encode("utf-16-le"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_corpus(saved(content))


def test_other_bad_corpora(saved):
    cut = saved(FILES["uci"], "cut.gz")
    cut.write_bytes(cut.read_bytes()[:-12])
    np.savez(cut.with_name("result.npz"), format=1)
    for source, message in [
        (cut.with_name("absent.npz"), "absent.npz: No such file"),
        (cut.with_name("result.npz"), "not a SciPy sparse matrix"),
        (cut, "ended before"),
        (saved("words", "corpus.npz"), "not a SciPy sparse matrix"),
        (sparse.csr_array([[0, 0.3]]), r"the matrix\[0, 1\]: a count must be"),
        (np.ones(3), "documents × words"),
        ([[1, 2]], "a corpus must be"),
    ]:
        with pytest.raises(InputError, match=message):
            read_corpus(source)


@pytest.mark.parametrize(
    ("format", "words", "message"),
    [
        ("uci", "a\nb\nc\nd\ne\n", "has 5 words, but .* has 4"),
        ("lda-c", "word\na\nb\nc\nd\n", ":1: there is one word too many; delete 'word'"),
        ("lda-c", "9\n1\ta\t2\n0\tb\t2\n3\tc\t1\n2\td\t5\n", "has ids or counts beside"),
        ("text", "apple,12\npear,7\ncafé,3\n", "has ids or counts beside"),
        ("lda-c", "", "has 0 words"),
        ("lda-c", "a\nb\nc\n", "has 3 words, but .* has 4"),
        ("lda-c", "a\n\nb\nc\nd\ne\n", ":2: a blank line"),
    ],
)
def test_a_vocabulary_that_does_not_fit(saved, format, words, message):
    with pytest.raises(InputError, match=message):
        read_corpus(saved(FILES[format]), saved(words, "words.txt"))


@given(
    st.sampled_from(["uci", "lda-c"]),
    st.lists(st.tuples(st.integers(0, 30), st.text("019 :.-e\n#x\x0c\x1c", max_size=2))),
)
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, format, edits):
    text, path = FILES[format], tmp_path_factory.mktemp("damaged") / "corpus"
    for at, replacement in edits:
        text = text[:at] + replacement + text[at + 1 :]
    path.write_text(text)
    try:
        assert (read_corpus(path, format=format).counts.data > 0).all()
    except InputError as error:
        assert str(path) in str(error)


@pytest.mark.parametrize(
    ("corpus", "words", "sizes"),
    [
        ("docword.kos.txt.gz", "vocab.kos.txt", (3430, 6906, 353_160, 467_714)),
        ("ap.dat.gz", "ap.vocab.txt", (2246, 10_473, 302_031, 435_838)),
    ],
)
def test_public_corpora_have_their_published_sizes(data, corpus, words, sizes):
    documents = read_corpus(data(f"corpus/{corpus}"), data(f"corpus/{words}"))
    assert (*documents.counts.shape, documents.counts.nnz, documents.token_count) == sizes
