"""Topic models (CoopMC section II-D)."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from coopmc.errors import InputError
from coopmc.files import PathLike, check_writable
from coopmc.formats.checkpoints import checkpointing, read_checkpoint
from coopmc.formats.corpora import FORMATS, read_corpus, read_word_list
from coopmc.formats.documents import Documents
from coopmc.formats.text import UNPACKERS
from coopmc.formats.topic_models import (
    PRIORS,
    TOPICS,
    TopicModel,
    read_topic_model,
    result_paths,
)
from coopmc.golden.cores.options import flag, option, options_of
from coopmc.golden.workloads.diagnostics import diagnose
from coopmc.golden.workloads.lda.model import Corpus, LdaModel, Snapshot
from coopmc.progress import progress_bar
from coopmc.workloads.lda_judge import LikelihoodJudge
from coopmc.workloads.lda_result import LdaResult
from coopmc.workloads.workload import Setting, Workload

if TYPE_CHECKING:
    from coopmc.golden.workloads.lda.chains import Chains

MOST_COUNTS = 1 << 30
DEFAULTS: dict[str, Any] = {"topics": 20, "alpha": 0.1, "beta": 0.01}


class LdaProblem(NamedTuple):
    model: LdaModel
    vocabulary: list[str] | None
    first_id: int
    format: str
    unknown_tokens: int | None


@dataclass(frozen=True, kw_only=True)
class Lda(Workload):
    """The topics of a corpus, by collapsed Gibbs sampling; with --model, those of new documents.

    CORPUS is a UCI bag of words, LDA-C, plain text with a document per line, a .csv, .tsv or
    .jsonl file with a `text` column, or a SciPy .npz matrix. VOCABULARY has a word on each line.
    -o saves the model as .npz, or its tables as .csv.
    """

    inputs = ("CORPUS", "[VOCABULARY]")
    study_defaults: ClassVar = {"sweeps": 100}

    topics: int | None = option(None, f"number of topics (default: {DEFAULTS['topics']})", TOPICS)
    sweeps: int = option(500, "times that every token is updated", (1, 10**6))
    alpha: float | None = option(
        None, f"prior count of each topic in a document (default: {DEFAULTS['alpha']})", PRIORS
    )
    beta: float | None = option(
        None, f"prior count of each word in a topic (default: {DEFAULTS['beta']})", PRIORS
    )
    chains: int = option(1, "independent chains; the likeliest one's topics are kept", (1, 64))
    top_words: int = option(10, "words to show for each topic", (1, 10_000))
    format: str | None = option(None, "of CORPUS (default: by its content)", choices=FORMATS)
    stop_words: Any = option(None, "words to leave out, one on each line", metavar="FILE")
    model: Any = option(None, "a saved result, whose topics stay as they are", metavar="FILE")
    checkpoint: PathLike | None = option(
        None, "where to save the chains as they go, and to resume them from", metavar="FILE"
    )
    checkpoint_every: float = option(60.0, "seconds between checkpoints", (0.0, 1e6))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.checkpoint is not None:
            if self.model is not None:
                raise InputError("--checkpoint is for fitting topics, so it cannot go with --model")
            if Path(self.checkpoint).suffix.lower() in UNPACKERS:
                raise InputError(f"{self.checkpoint}: a checkpoint is a .npz file; name it so")
            check_writable(Path(self.checkpoint))

    def output_paths(self, output: Path) -> list[Path]:
        paths = result_paths(output)
        if self.checkpoint and Path(self.checkpoint).resolve() in map(Path.resolve, paths):
            raise InputError(f"{self.checkpoint}: -o would overwrite --checkpoint")
        return paths

    def run(self, inputs: Sequence[Any], setting: Setting) -> LdaResult:
        return self.fit(self._problem(inputs), setting)

    def judge(self, inputs: Sequence[Any]) -> LikelihoodJudge:
        if self.checkpoint is not None:
            raise InputError("--checkpoint is for one run; a study resumes by itself")
        return LikelihoodJudge(workload=self, problem=self._problem(inputs))

    def _problem(self, inputs: Sequence[Any]) -> LdaProblem:
        trained = self._trained()
        values = {name: self._value(name, trained) for name in DEFAULTS}
        documents, unknown = self._documents(inputs, trained)
        self._check_size(documents, values["topics"])
        corpus = Corpus.from_counts(documents.counts)
        model = LdaModel(corpus, **values, trained=trained.word_counts if trained else None)
        names = trained or documents
        return LdaProblem(model, names.vocabulary, names.first_id, documents.format, unknown)

    def fit(self, problem: LdaProblem, setting: Setting) -> LdaResult:
        from coopmc.golden.workloads.lda.chains import Chains

        model, corpus = problem.model, problem.model.corpus
        chains = Chains(model, setting.backend, setting.seed)
        with ExitStack() as resources:
            start, keep = self._start(chains, model, setting, resources)
            progress = resources.enter_context(progress_bar("lda", "sweep"))
            curves = start.curves
            for snapshot in chains.advance(start, self.sweeps, setting.threads):
                keep(snapshot)
                progress(snapshot.sweeps, self.sweeps)
                curves = snapshot.curves

        best = int(curves[:, -1].argmax())
        document_counts, word_counts = chains.tables(best)
        fitted = TopicModel(
            document_counts=document_counts,
            word_counts=word_counts,
            alpha=model.alpha,
            beta=model.beta,
            vocabulary=problem.vocabulary,
            first_id=problem.first_id,
            curves=curves,
        )
        return LdaResult(
            **setting.provenance(),
            updates=corpus.token_count * self.chains * (self.sweeps - start.sweeps),
            seconds=chains.seconds,
            model=fitted,
            log_likelihood_per_token=float(curves[best, -1]),
            top_words=fitted.top_words(self.top_words),
            diagnosis=diagnose(curves[:, self.sweeps // 2 + 1 :]),
            corpus_format=problem.format,
            tokens=corpus.token_count,
            unknown_tokens=problem.unknown_tokens,
            resumed_after=start.sweeps,
        )

    def _trained(self) -> TopicModel | None:
        if self.model is None or isinstance(self.model, TopicModel):
            return self.model
        return (
            self.model.model if isinstance(self.model, LdaResult) else read_topic_model(self.model)
        )

    def _value(self, name: str, trained: TopicModel | None) -> Any:
        given = getattr(self, name)
        if trained is None:
            return DEFAULTS[name] if given is None else given
        if given not in (None, value := getattr(trained, name)):
            raise InputError(f"the model has {flag(name)} {value}, not {given}; leave it out")
        return value

    def _documents(
        self, inputs: Sequence[Any], trained: TopicModel | None
    ) -> tuple[Documents, int | None]:
        """The documents to sample, and how many of their tokens the model does not know."""
        source, vocabulary = (*inputs, None)[:2]
        documents, unknown = read_corpus(source, vocabulary, self.format), None
        if self.stop_words is not None:
            if documents.vocabulary is None:
                raise InputError(f"--stop-words needs the VOCABULARY of {documents.name}")
            documents = documents.without(read_word_list(self.stop_words))
        if trained:
            tokens = documents.token_count
            if trained.vocabulary and documents.vocabulary is not None:
                documents = documents.over(trained.vocabulary)
            elif documents.format == "text":
                raise InputError("the model was fitted without a VOCABULARY, so it knows no text")
            else:
                documents = documents.widened(len(trained.word_counts), "the model")
            documents = documents.only(trained.word_counts.any(axis=1))
            unknown = tokens - documents.token_count
        if not documents.token_count:
            cause = " that the model knows" if trained else " to sample"
            raise InputError(f"{documents.name}: has no words{cause}")
        return documents, unknown

    def _check_size(self, documents: Documents, topics: int) -> None:
        counts = self.chains * (sum(documents.counts.shape) * topics + documents.token_count)
        if counts > MOST_COUNTS:
            raise InputError(
                f"chains × ((documents + words) × topics + tokens) is {counts:,}, and the limit is "
                f"{MOST_COUNTS:,}; use fewer topics or chains"
            )

    def _start(
        self, chains: "Chains", model: LdaModel, setting: Setting, resources: ExitStack
    ) -> tuple[Snapshot, Callable[[Snapshot], None]]:
        """Where the chains begin, and what to do with each snapshot."""
        if self.checkpoint is None:
            return chains.start(self.chains), lambda snapshot: None
        path, core = Path(self.checkpoint), setting.backend.core
        run = {
            "corpus": model.corpus.digest(),
            "tokens": model.corpus.token_count,
            **{name: getattr(model, name) for name in DEFAULTS},
            "chains": self.chains,
            "backend": "fixed or rtl" if core else "float",  # those two give the same chain
        }
        if core:
            run |= {name: getattr(core, name) for name in options_of(core)}
            run["sampler"] = core.method
        run |= {"seed": setting.seed, "fault_rate": setting.backend.fault_rate}
        start = read_checkpoint(path, run) if path.exists() else chains.start(self.chains)
        if start.sweeps > self.sweeps:
            raise InputError(f"{path}: has done {start.sweeps} sweeps; --sweeps cannot be fewer")
        return start, resources.enter_context(checkpointing(path, run, self.checkpoint_every))
