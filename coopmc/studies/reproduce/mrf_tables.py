"""CoopMC's Fig. 7 and 11: the exp table that an MRF needs."""

from coopmc.studies.pages import Paragraph
from coopmc.studies.reproduce.claims import Finding
from coopmc.studies.reproduce.lab import Lab
from coopmc.studies.reproduce.mrf_chains import MrfChains
from coopmc.studies.reproduce.table_sweep import ExpTable, Sweep, control_table

_FOR_STEREO, _FOR_ALL = ExpTable(64, 8), ExpTable(32, 8)


def run(lab: Lab) -> Finding:
    sweep, chains = Sweep.of(lab), MrfChains(lab)
    runs = chains.compare(sweep.cores(_FOR_STEREO, _FOR_ALL))
    claims = [
        sweep.claim("Fig. 7", "stereo", {"stereo": runs["stereo"]}, _FOR_STEREO),
        sweep.claim("Fig. 11", "MRFs", runs, _FOR_ALL),
    ]
    method = Paragraph(f"{sweep.method} {chains.method}")
    figure = sweep.figure(runs, "Fig. 7 and 11: the final score; lower is better.")
    parts = method, figure, control_table(runs, _FOR_STEREO, _FOR_ALL)
    return Finding("CoopMC Fig. 7 and 11: TableExp on MRFs", claims, parts)
