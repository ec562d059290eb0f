"""A fitted topic model: its tables, and its files."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from coopmc.errors import InputError
from coopmc.files import PathLike
from coopmc.formats.archives import encode_archive, read_archive
from coopmc.formats.documents import LIMITS
from coopmc.formats.tables import encode_csv, text_cell
from coopmc.golden.formats import Floats, Ints
from coopmc.golden.workloads.lda.model import Counts, smoothed

KIND, FORMAT = "lda result", 1
TOPICS = (2, 10_000)
PRIORS = (1e-6, 100.0)

_ARRAYS = ("document_counts", "word_counts", "curves")
_Prior = Annotated[float, msgspec.Meta(ge=PRIORS[0], le=PRIORS[1])]


class _Header(msgspec.Struct):
    alpha: _Prior
    beta: _Prior
    vocabulary: list[str] | None
    first_id: int
    summary: dict[str, Any]  # of the run, as `--json` printed it


@dataclass(frozen=True, kw_only=True)
class TopicModel:
    document_counts: NDArray[Any]  # documents × topics: the paper's DT
    word_counts: Counts  # words × topics: the paper's VT
    alpha: float
    beta: float
    vocabulary: list[str] | None
    first_id: int  # without a vocabulary, words go by their ids in the corpus's file
    curves: Floats  # chains × (sweeps + 1): log-likelihood per token, from the start on

    @property
    def topics(self) -> int:
        return self.word_counts.shape[1]

    @property
    def document_topics(self) -> Floats:
        """P(topic | document), documents × topics."""
        return smoothed(self.document_counts, self.alpha)

    @property
    def topic_words(self) -> Floats:
        """P(word | topic), topics × words."""
        return smoothed(self.word_counts.T, self.beta)

    def word(self, index: int) -> str | int:
        return self.vocabulary[index] if self.vocabulary else int(index) + self.first_id

    def top_words(self, count: int) -> list[list[str | int]]:
        """Each topic's commonest words, among those that it has at all."""
        return [list(map(self.word, indices)) for indices in self.top_indices(count)]

    def top_indices(self, count: int) -> list[Ints]:
        tops = []
        for counts in self.word_counts.T:
            present = np.flatnonzero(counts)
            tops.append(present[np.argsort(-counts[present], kind="stable")[:count]])
        return tops


def result_paths(output: Path) -> list[Path]:
    if output.suffix.lower() == ".npz":
        return [output]
    if output.suffix.lower() != ".csv":
        raise InputError(f"{output}: -o must end in .npz, for the whole model, or .csv, for tables")
    parts = ("", "-documents", "-words", "-curve")
    return [output.with_stem(output.stem + part) for part in parts]


def encode_result(
    model: TopicModel, summary: dict[str, Any], top_words: int, output: Path
) -> dict[Path, bytes]:
    if output.suffix.lower() == ".csv":
        return dict(zip(result_paths(output), _tables(model, top_words), strict=True))
    header = _Header(model.alpha, model.beta, model.vocabulary, model.first_id, summary)
    arrays = {name: getattr(model, name) for name in _ARRAYS}
    return {output: encode_archive(KIND, FORMAT, header, **arrays)}


def read_topic_model(path: PathLike) -> TopicModel:
    """What `coopmc run lda -o FILE.npz` saved."""
    with read_archive(path, KIND, FORMAT, _Header, _ARRAYS) as (header, arrays):
        words = arrays["word_counts"]
        if not (
            (words.dtype, words.ndim) == (np.int32, 2)
            and TOPICS[0] <= words.shape[1] <= TOPICS[1]
            and 0 <= words.min() <= words.sum() <= LIMITS["tokens"]
            and (header.vocabulary is None or len(header.vocabulary) == len(words))
        ):
            raise ValueError("its table of words makes no sense")
        return TopicModel(
            document_counts=arrays["document_counts"],
            word_counts=words,
            alpha=header.alpha,
            beta=header.beta,
            vocabulary=header.vocabulary,
            first_id=header.first_id,
            curves=arrays["curves"],
        )


def _tables(model: TopicModel, top_words: int) -> list[bytes]:
    topics = [f"topic {topic}" for topic in range(model.topics)]
    chains = [f"chain {chain}" for chain in range(len(model.curves))]
    topic_words, document_topics = model.topic_words, model.document_topics
    words = [_cell(model.word(index)) for index in range(len(model.word_counts))]
    ranked = (
        f"{topic},{rank},{words[index]},{topic_words[topic, index]:.6g}"
        for topic, indices in enumerate(model.top_indices(top_words))
        for rank, index in enumerate(indices, 1)
    )
    return [
        encode_csv(["topic", "rank", "word", "probability"], ranked),
        encode_csv(
            ["document", *topics], _rows(range(1, len(document_topics) + 1), document_topics)
        ),
        encode_csv(["word", *topics], _rows(words, topic_words.T)),
        encode_csv(["sweep", *chains], _rows(range(model.curves.shape[1]), model.curves.T)),
    ]


def _cell(word: str | int) -> str:
    return str(word) if isinstance(word, int) else text_cell(word)


def _rows(names: Iterable[object], table: Floats) -> Iterable[str]:
    layout = "%s" + ",%.6g" * table.shape[1]  # several times faster than the csv module
    return (layout % (name, *row.tolist()) for name, row in zip(names, table, strict=True))
