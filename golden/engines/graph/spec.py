"""The spec of `graph-engine`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from coopmc.errors import InputError
from coopmc.golden.cores.gibbs import MAX_FRACTION_BITS, GibbsSpec
from coopmc.golden.cores.options import option, options_of
from coopmc.golden.cores.spec import check_fraction
from coopmc.golden.engines.device import EngineModel
from coopmc.golden.engines.graph.compiler import MOST_CHAINS, MOST_ROWS, Assembly, Linker
from coopmc.golden.engines.graph.schedule import MOST_LABELS, USUAL_LABELS, Problem
from coopmc.golden.engines.graph.stimulus import random_problem
from coopmc.golden.engines.graph.words import DRAW, LANES, MOST_SLACK, Fields
from coopmc.golden.engines.image import Program, Section
from coopmc.golden.engines.registers import WORD_BITS
from coopmc.golden.engines.spec import EngineSpec
from coopmc.golden.formats import LogFormat, index_bits
from coopmc.golden.workloads.bn.precision import FRACTION_BITS, refined
from coopmc.golden.workloads.bn.starts import Starts

_STAGES = 11  # from a link to the sampler, and from the sampler to the label's memory
_OF_EACH_CHAIN = ("variables", "counters", "links")
_BENCH_LINKS, _FEWEST_BENCH_SWEEPS = 1000, 3


@dataclass(frozen=True, kw_only=True)
class GraphEngineSpec(EngineSpec):
    """Samples a Bayesian network or a factor graph from a memory image, and counts its states.

    For each variable it sums rows of log-domain tables, chosen by its neighbours' labels, draws a
    label, and adds one to that label's counter. Any model and evidence within its capacity run on
    the same Verilog. With `--model`, a capacity that you do not give grows as the model needs.
    """

    kind = "graph-engine"
    workload = "bn"
    model_options = ("evidence", "evid_beside", "schedule", "block_limit")
    sweep = "one draw of every variable of every chain"

    labels: int = option(
        USUAL_LABELS, "most states of a variable, or of a merged group", (LANES, MOST_LABELS)
    )
    variables: int = option(256, "most variables, of all chains", (4, 1 << 15))
    counters: int = option(512, "most states, of all variables and chains", (16, 1 << 17))
    links: int = option(1024, "most reads of a neighbour in one sweep", (16, 1 << 20))
    offsets: int = option(512, "most offsets from a label to a table's row", (16, 1 << 14))
    rows: int = option(1024, f"most table rows, of {LANES} entries each", (16, MOST_ROWS))
    counter_bits: int = option(WORD_BITS, "width of one counter", (4, WORD_BITS))
    input_bits: int = option(16, "width of a table entry, and of a sum of them", (4, WORD_BITS))
    fraction_bits: int = option(FRACTION_BITS, "their fraction bits", (0, MAX_FRACTION_BITS))

    def _check(self) -> None:
        check_fraction(self.input_bits, self.fraction_bits)

    @classmethod
    def needs(cls, model: Problem, options: Mapping[str, Any]) -> dict[str, int]:
        """What is not given is at least its default, so that small models share one engine.

        It also has room for enough chains to keep the pipeline full.
        """
        known = options_of(cls)
        labels, fraction_bits = (
            known[name][1] if options.get(name) is None else options[name]
            for name in ("labels", "fraction_bits")
        )
        assembly = Assembly.of(model, labels)
        needs = assembly.needs(fraction_bits)
        for name in needs.keys() - options.keys():
            described, default = known[name]
            assert described.limits
            ample = needs[name] * (assembly.ample_chains if name in _OF_EACH_CHAIN else 1)
            needs[name] = max(needs[name], default, min(ample, int(described.limits[1])))
        return needs

    def compile(self, model: Problem, most_chains: int = MOST_CHAINS) -> Program:
        if not model.graph.free:
            raise InputError("the evidence settles every variable, so there is nothing to sample")
        linker = Linker(self, model, most_chains)
        search = Starts(model.graph, linker.schedule.barren, self.seed)
        starts = linker.schedule.first_states(search, linker.chains)
        links = len(linker.assembly.links) * linker.chains
        sweeps = max(_FEWEST_BENCH_SWEEPS, _BENCH_LINKS // links)
        return Program(linker.whole(starts), sweeps, legend=linker.legend())

    def stimulus(self, rng: np.random.Generator) -> Program:
        """Mostly with few chains, since among many no link has to wait."""
        return self.compile(random_problem(self, rng), int(rng.choice([1, 1, 2, MOST_CHAINS])))

    def model(self) -> EngineModel:
        from coopmc.golden.engines.graph.model import GraphModel

        return GraphModel(self)

    @property
    def log(self) -> LogFormat:
        return LogFormat(self.input_bits, self.fraction_bits)

    @property
    def sampler_options(self) -> dict[str, Any]:
        own = ("labels", "input_bits", "fraction_bits")
        return {"lanes": LANES, **{name: getattr(self, name) for name in own}}

    def _sampler(self) -> GibbsSpec:
        return refined(super()._sampler())

    @property
    def link_fields(self) -> Fields:
        return {
            "ends": DRAW.bit_length(),
            "slack": MOST_SLACK.bit_length(),
            "source": index_bits(self.variables),
        }

    @property
    def address_fields(self) -> Fields:
        return {"offsets": index_bits(self.offsets), "row": index_bits(self.rows)}

    @property
    def sections(self) -> list[Section]:
        def packed(name: str, fields: Fields, meaning: str) -> Section:
            listed = ", ".join(f"`{field}` ({bits} bits)" for field, bits in fields.items())
            return Section(name, self.links, sum(fields.values()), f"{meaning}: {listed}")

        return [
            Section(
                "extent",
                3,
                max(self.links, self.variables, self.counters).bit_length(),
                "the last link, the last variable, and the number of counters",
            ),
            packed("links", self.link_fields, "what each link reads, from bit 0"),
            packed("addresses", self.address_fields, "where each link's offsets and table begin"),
            Section("offsets", self.offsets, index_bits(self.rows), "rows to add, by label"),
            Section(
                "tables",
                self.rows * LANES,
                self.input_bits,
                "minus the log of each entry; the top bit forbids the label",
            ),
            Section("labels", self.variables, index_bits(self.labels), "each variable's start"),
            Section(
                "first_counters",
                self.variables,
                index_bits(self.counters),
                "the counter of each variable's label 0",
            ),
        ]

    @property
    def image_format(self) -> tuple[int, ...]:
        return LANES, self.labels, self.fraction_bits, self.counters

    @property
    def report_words(self) -> int:
        return self.counters + 1

    @property
    def latency(self) -> int:
        """At worst, which is for a draw of one beat, since the sampler pads it."""
        gibbs = self.gibbs
        return _STAGES + gibbs.latency + gibbs.design.fewest_beats(gibbs.cuts) - 1

    @property
    def cycles_per_sample(self) -> int:
        """At best: a draw also takes a cycle for each of its links."""
        gibbs = self.gibbs
        return gibbs.design.fewest_beats(gibbs.cuts) + gibbs.design.rest(gibbs.cuts)

    @property
    def facts(self) -> dict[str, str]:
        return {
            "Capacity": f"{self.variables:,} variables of up to {self.labels:,} labels, "
            f"{self.counters:,} counters of {self.counter_bits} bits, {self.links:,} links, "
            f"{self.offsets:,} offsets, {self.rows:,} table rows of {LANES} entries",
            "Sums": f"down to {self.log.span / 2:.4g} nats; a model that could go lower is refused",
            "Speed": f"a cycle for each link, and at least {self.cycles_per_sample} for a draw; a "
            f"label can be read within {self.latency} cycles of its draw's last link",
        }

    @property
    def frames(self) -> str:
        return (
            "A report has the counters of each chain in turn, and then a word of flags. Discard\n"
            "it if either is set: bit 0 says that a counter overflowed, and bit 1 that a draw\n"
            "found no label. A model's `.model.json` lists which of a chain's counters add up to\n"
            "the visits of each named state.\n\n"
            "Every load clears the counters and the flags. An image that leaves a section out\n"
            "keeps what the last one put there, so one with `extent` alone ends a warm-up."
        )
