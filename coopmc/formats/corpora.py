"""Reading a corpus, and the list of its words."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any
from unicodedata import category

import numpy as np

from coopmc.errors import InputError
from coopmc.formats.archives import opened_archive
from coopmc.formats.arrays import is_path, name_of
from coopmc.formats.bags_of_words import check_whole, counts_format, parse_lda_c, parse_uci
from coopmc.formats.document_tables import SUFFIXES, texts_in_table
from coopmc.formats.documents import LIMITS, MOST_BYTES, Documents, check_sizes, folded
from coopmc.formats.text import content_suffix, excerpt, read_text

FORMATS = ("uci", "lda-c", "text")

MOST_WORD_LIST_BYTES = 256 << 20

_QUOTED = re.compile(r'(?m)^"([^"\n]*)"$')  # as R and spreadsheets may write words
_BESIDE_A_NUMBER = re.compile(r'^"?\d+"?[\s,;]|[\s,;]\d+$')
_HEADERS = ("word", "words", "term", "terms", "token", "vocab", "vocabulary", "x", "0")


def read_corpus(source: Any, vocabulary: Any = None, format: str | None = None) -> Documents:
    """From a file, a matrix of documents × words, or a list of texts or of lists of words."""
    if is_path(source):
        documents = _read_file(source, format)
    elif isinstance(source, np.ndarray) or hasattr(source, "tocoo"):
        documents = _from_matrix("the matrix", source)
    else:
        documents = _from_list(source)
    return documents if vocabulary is None else _named(documents, vocabulary)


def read_word_list(source: Any) -> list[str]:
    """From a file with a word on each line, or from a list. A blank line is an empty word."""
    if not is_path(source):
        return [str(word) for word in source]
    text = read_text(source, MOST_WORD_LIST_BYTES).rstrip()
    check_sizes(source, words=text.count("\n") + 1)
    return [line.strip() for line in _QUOTED.sub(r"\1", text).split("\n")] if text else []


def _read_file(path: Any, format: str | None) -> Documents:
    name = str(path)
    if content_suffix(path) == ".npz":
        return _read_sparse(name)
    text = read_text(path, MOST_BYTES)
    match format or counts_format(text):
        case "uci":
            return parse_uci(name, text)
        case "lda-c":
            return parse_lda_c(name, text)
    check_sizes(name, documents=text.count("\n"))
    if format is None and content_suffix(path) in SUFFIXES:
        return _from_texts(name, texts_in_table(name, text))
    return _from_texts(name, text.removesuffix("\n").split("\n"))


def _read_sparse(path: str) -> Documents:
    from scipy.sparse import load_npz

    with opened_archive(path, "a SciPy sparse matrix") as file:
        matrix = load_npz(file)
        if hasattr(matrix, "indptr"):
            # SciPy's check misses some of these, and its C++ then writes out of bounds.
            if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
                raise ValueError("its index pointers fall")
            matrix.check_format(full_check=True)
        return _from_matrix(path, matrix)


def _from_matrix(name: str, matrix: Any) -> Documents:
    from scipy.sparse import coo_array

    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"{name} must hold counts, documents × words; "
            f"got {matrix.dtype} of shape {matrix.shape}"
        )
    check_sizes(name, documents=matrix.shape[0], words=matrix.shape[1])
    entries = coo_array(matrix, dtype=float)
    rows, columns, counts = entries.row, entries.col, entries.data
    check_whole(
        counts, "a count", 0, LIMITS["tokens"], lambda at: f"{name}[{rows[at]}, {columns[at]}]"
    )
    return Documents.from_entries(name, "matrix", entries.shape, rows, columns, counts)


def _from_list(source: Any) -> Documents:
    if isinstance(source, Iterable):
        documents = list(source)
        if all(isinstance(document, str) for document in documents):
            return _from_texts("the list", documents)
        if all(_is_word_list(document) for document in documents):
            return _from_tokens("the list", documents)
    raise InputError(
        "a corpus must be a file, a matrix of counts, a list of texts or a list of lists of words"
    )


def _is_word_list(document: Any) -> bool:
    return isinstance(document, list | tuple) and all(isinstance(word, str) for word in document)


def _from_texts(name: str, texts: list[str]) -> Documents:
    """A word is a run of letters and digits, with any apostrophes inside it, in lower case."""
    # `\w` leaves out combining marks, such as the vowels of Indic scripts.
    marks = "".join(sorted(c for c in set().union(*texts) if category(c).startswith("M")))
    word = re.compile(rf"[\w{marks}]+(?:'[\w{marks}]+)*")
    return _from_tokens(name, (word.findall(folded(text)) for text in texts))


def _from_tokens(name: str, documents: Iterable[Iterable[str]]) -> Documents:
    ids: defaultdict[str, int] = defaultdict(lambda: len(ids))
    tokens, starts = array("i"), [0]
    for document in documents:
        tokens.extend(map(ids.__getitem__, document))
        starts.append(len(tokens))
    shape = len(starts) - 1, len(ids)
    rows = np.repeat(np.arange(shape[0], dtype=np.int32), np.diff(starts))
    counted = Documents.from_entries(name, "text", shape, rows, tokens, np.ones_like(rows))
    return replace(counted, vocabulary=list(ids)).over(sorted(ids))


def _named(documents: Documents, source: Any) -> Documents:
    """A vocabulary names the columns of counts, and chooses among the words of a text."""
    name = name_of(source, "the vocabulary")
    lines = read_word_list(source)
    words = [word for word in lines if word]
    if is_path(source):
        _check_words_alone(name, words, documents)
    if documents.vocabulary is not None:
        return documents.over(list(dict.fromkeys(words)))
    if len(words) not in (len(lines), documents.word_count):
        raise InputError(
            f"{name}:{lines.index('') + 1}: a blank line, so the ids of the words after it are in "
            "doubt; remove it, or put a word there"
        )
    return replace(documents.widened(len(words), name), vocabulary=words)


def _check_words_alone(name: str, words: list[str], documents: Documents) -> None:
    """Numbers beside the words would match nothing, and a header would shift every id."""
    if len(words) > 2 and all(map(_BESIDE_A_NUMBER.search, words[1:])):
        raise InputError(
            f"{name}: has ids or counts beside its words, as in {excerpt(words[1])}; "
            "each line must hold a word alone, in the order of the ids"
        )
    one_over = documents.vocabulary is None and len(words) == documents.word_count + 1
    if one_over and words[0].lower() in _HEADERS:
        raise InputError(
            f"{name}:1: there is one word too many; delete {words[0]!r} if it is a header, or else "
            "the last word, which no document has"
        )
