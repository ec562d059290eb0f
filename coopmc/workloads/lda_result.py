"""What `lda` returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from coopmc.formats.topic_models import TopicModel, encode_result
from coopmc.golden.workloads.diagnostics import Diagnosis
from coopmc.plots import Curves
from coopmc.workloads.workload import AGREEING_R_HAT, Result


@dataclass(frozen=True, kw_only=True)
class LdaResult(Result):
    model: TopicModel
    log_likelihood_per_token: float
    top_words: list[list[str | int]]
    diagnosis: Diagnosis | None  # of the second half of the curves
    corpus_format: str
    tokens: int
    unknown_tokens: int | None  # left out of new documents, since the model lacks their words
    resumed_after: int  # sweeps that a checkpoint had done

    def figures(self) -> dict[str, Any]:
        model = self.model
        figures = {
            "log_likelihood_per_token": self.log_likelihood_per_token,
            "format": self.corpus_format,
            "documents": len(model.document_counts),
            "words": len(model.word_counts),
            "tokens": self.tokens,
            "topics": model.topics,
            "alpha": model.alpha,
            "beta": model.beta,
            "chains": len(model.curves),
            "sweeps": model.curves.shape[1] - 1,
            "resumed_after": self.resumed_after,
            **(self.diagnosis._asdict() if self.diagnosis else {}),
            "top_words": self.top_words,
        }
        if self.unknown_tokens is not None:
            figures["unknown_tokens"] = self.unknown_tokens
            figures["document_topics"] = model.document_topics.tolist()
        return figures

    def lines(self) -> list[str]:
        documents, words = len(self.model.document_counts), len(self.model.word_counts)
        lines = [
            f"{documents:,} documents, {words:,} words, {self.tokens:,} tokens "
            f"(read as {self.corpus_format})"
        ]
        if self.resumed_after:
            lines.append(f"resumed after sweep {self.resumed_after:,}")
        lines += [
            f"topic {topic}: " + " ".join(map(_printable, words))
            for topic, words in enumerate(self.top_words)
        ]
        if self.unknown_tokens is not None:
            lines.append(f"{self.unknown_tokens:,} tokens left out, of words that the model lacks")
            for number, mixture in enumerate(self.model.document_topics, 1):
                largest = np.argsort(-mixture, kind="stable")[:3]
                parts = (f"topic {topic} {mixture[topic]:.0%}" for topic in largest)
                lines.append(f"document {number}: {', '.join(parts)}")
        lines.append(f"log-likelihood per token: {self.log_likelihood_per_token:.4f}")
        if self.diagnosis:
            r_hat, samples = self.diagnosis
            doubt = "; the chains disagree: they need more sweeps, or have found different topics"
            lines.append(
                f"R-hat {r_hat:.3f}, effective sample size {samples:,.0f}"
                + doubt * (r_hat > AGREEING_R_HAT)
            )
        return lines

    def convergence(self) -> Curves:
        curves = self.model.curves
        lines: dict[str, Any] = {f"chain {chain}": curve for chain, curve in enumerate(curves)}
        return Curves("lda", "sweep", "log-likelihood per token", range(curves.shape[1]), lines)

    def files(self, output: Path) -> dict[Path, bytes]:
        summary = self.summary()
        summary.pop("document_topics", None)
        return encode_result(self.model, summary, max(map(len, self.top_words)), output)


def _printable(word: str | int) -> str:
    return str(word) if str(word).isprintable() else repr(word)
