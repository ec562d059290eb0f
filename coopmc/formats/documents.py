"""A corpus as it was read, whatever its format, and the limits on it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self
from unicodedata import normalize

import numpy as np
from numpy.typing import ArrayLike

from coopmc.errors import InputError

MOST_BYTES = 1 << 30
LIMITS = {"documents": 10_000_000, "words": 10_000_000, "tokens": 250_000_000}

_LISTED = re.compile(r'[^\s,;"\[\]]+')


def check_sizes(where: object, **sizes: float) -> None:
    for kind, size in sizes.items():
        if size > LIMITS[kind]:
            raise InputError(f"{where}: {size:,.0f} {kind}, and the limit is {LIMITS[kind]:,}")


def folded(text: str) -> str:
    """The spelling by which words are matched."""
    return normalize("NFC", text.lower().replace("’", "'"))


@dataclass(frozen=True)
class Documents:
    name: str  # for messages
    format: str
    counts: Any  # a SciPy CSR array, documents × words, in canonical form
    vocabulary: list[str] | None = None

    @classmethod
    def from_entries(
        cls, name: str, format: str, shape: tuple[int, int], rows: Any, columns: Any, counts: Any
    ) -> Self:
        """Entries may come in any order, and repeated ones add up."""
        from scipy.sparse import csr_array

        check_sizes(name, documents=shape[0], words=shape[1], tokens=counts.sum(dtype=float))
        places = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
        matrix = csr_array((counts.astype(np.int32), places), shape)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return cls(name, format, matrix)

    @property
    def word_count(self) -> int:
        return int(self.counts.shape[1])

    @property
    def token_count(self) -> int:
        return int(self.counts.sum())

    @property
    def first_id(self) -> int:
        """What the file calls the first word."""
        return int(self.format == "uci")

    def over(self, vocabulary: list[str]) -> Self:
        """The same documents over other words, matched by spelling. The rest are dropped."""
        assert self.vocabulary is not None
        exact = {word: column for column, word in enumerate(vocabulary)}
        loose = {folded(word): column for word, column in exact.items()}
        columns = (exact.get(word, loose.get(folded(word), -1)) for word in self.vocabulary)
        return replace(self._moved(columns, len(vocabulary)), vocabulary=vocabulary)

    def only(self, wanted: ArrayLike) -> Self:
        """The other words lose their tokens and keep their columns, so ids stay as they are."""
        columns = np.where(wanted, np.arange(self.word_count), -1)
        return replace(self._moved(columns, self.word_count), vocabulary=self.vocabulary)

    def without(self, words: Iterable[str]) -> Self:
        """A line that is none of the words may hold several, before a comment after | or #."""
        assert self.vocabulary is not None
        unwanted = set(map(folded, words))
        for line in unwanted.difference(map(folded, self.vocabulary)):
            unwanted.update(word.strip("'") for word in _LISTED.findall(re.split("[|#]", line)[0]))
        return self.only([folded(word) not in unwanted for word in self.vocabulary])

    def widened(self, word_count: int, owner: str) -> Self:
        """With all of `owner`'s words. LDA-C does not say how many there are; the others do."""
        if word_count < self.word_count or (
            word_count > self.word_count and self.format != "lda-c"
        ):
            raise InputError(
                f"{owner} has {word_count:,} words, but {self.name} has {self.word_count:,}"
            )
        return self._moved(range(self.word_count), word_count)

    def _moved(self, columns: Iterable[int], word_count: int) -> Self:
        entries = self.counts.tocoo()
        moved = np.fromiter(columns, np.int32)[entries.col]
        kept, shape = moved >= 0, (entries.shape[0], word_count)
        return self.from_entries(
            self.name, self.format, shape, entries.row[kept], moved[kept], entries.data[kept]
        )
