"""CoopMC's Fig. 13: the exp table that LDA needs."""

from collections.abc import Mapping
from functools import partial

from coopmc.golden.formats import Floats
from coopmc.golden.workloads.lda.chains import Chains
from coopmc.golden.workloads.lda.model import LdaModel
from coopmc.prose import listed
from coopmc.studies.pages import Paragraph
from coopmc.studies.reproduce.claims import Claim, Finding
from coopmc.studies.reproduce.inputs import TOPICS
from coopmc.studies.reproduce.lab import Lab
from coopmc.studies.reproduce.parity import CORE_METHOD, Measure, Runs, compare, matching
from coopmc.studies.reproduce.table_sweep import ExpTable, Sweep, control_table
from coopmc.workloads.judging import Quality
from coopmc.workloads.lda import DEFAULTS
from coopmc.workloads.workload import Setting

_MEASURE = Measure(Quality("log-likelihood (nats a token)", higher_is_better=True), 0.05)
_CLAIMED, _NARROW = ExpTable(128, 16), ExpTable(128, 8)


def run(lab: Lab) -> Finding:
    sweep, sweeps, corpora = Sweep.of(lab), lab.sized(quick=30, full=60), lab.inputs.corpora
    seeds = lab.seeds(quick=1, full=2)
    chains = {name: partial(_likelihoods, model, sweeps) for name, model in corpora.items()}
    runs = compare(lab, _MEASURE, chains, sweep.cores(_CLAIMED), seeds)
    sizes = listed(f"{m.corpus.token_count:,} tokens of {name}" for name, m in corpora.items())
    method = (
        f"{sweep.method} Products go through LogFusion, with TableLog. Collapsed Gibbs sampling "
        f"makes {sweeps} sweeps over {sizes}, with {TOPICS} topics as in the paper; seeds: "
        f"{len(seeds)}. The paper gives no priors, so α is {DEFAULTS['alpha']} and β is "
        f"{DEFAULTS['beta']}. The chains may still be climbing when they are compared. "
        f"{CORE_METHOD}"
    )
    claims = [sweep.claim("Fig. 13", "LDA", runs, _CLAIMED), width_claim(runs)]
    figure = sweep.figure(runs, "Fig. 13: higher is better.")
    parts = Paragraph(method), figure, control_table(runs, _CLAIMED)
    return Finding("CoopMC Fig. 13: TableExp on LDA", claims, parts)


def width_claim(runs: Mapping[str, Runs]) -> Claim:
    unharmed = {name: each for name, each in runs.items() if each.matches(_NARROW)}
    figures = (
        f"{name} ends at {each.beside_float(_NARROW)}, and at {each.final(_CLAIMED):.3g} with "
        f"{_CLAIMED.bits} bits."
        for name, each in unharmed.items()
    )
    sharper = all(each.final(_NARROW) > each.final(_CLAIMED) for each in unharmed.values())
    why = "Narrow entries drop unlikely topics, so the chain is greedier; this score rewards that."
    return Claim(
        source="CoopMC Fig. 13",
        statement=f"On LDA, entries of {_NARROW.bits} bits fall short of float",
        paper="none matches float",
        ours=matching(runs, _NARROW),
        rule=f"With {_NARROW.size} entries, no corpus matches float by the rule above.",
        holds=not unharmed,
        cause=" ".join([*figures, *[why] * sharper]),
    )


def _likelihoods(model: LdaModel, sweeps: int, setting: Setting) -> Floats:
    chains = Chains(model, setting.backend, setting.seed)
    *_, last = chains.advance(chains.start(1), sweeps, threads=1)
    return last.curves[0]
