"""`explore` on three real workloads: its time, and whether its choice holds on other seeds."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from tabulate import tabulate

from common import data_parser
from coopmc.api import verify
from coopmc.backend_choice import BackendChoice
from coopmc.studies.runner import Runner
from coopmc.studies.trials import calibrated, judged_runs, run_seeds
from coopmc.workloads import workload_class

CASES = {
    "stereo": ["stereo/tsukuba-imL.png", "stereo/tsukuba-imR.png"],
    "bn": ["bn/alarm.bif"],
    "lda": ["corpus/docword.kos.txt.gz"],
}
MAX_LOSS = 0.01
OTHER_SEEDS = 6


def timed(command: list[str]) -> tuple[dict, float, float]:
    started, before = time.perf_counter(), os.times()
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    used = sum(os.times()[2:4]) - sum(before[2:4])
    return json.loads(output), time.perf_counter() - started, used


def worst_loss(workload: str, files: list[Path], core: dict) -> float:
    owner = workload_class(workload)
    with Runner() as runner:
        judge = calibrated(owner(**owner.study_defaults).judge(files), runner, seed=99)
        seeds = run_seeds(99, OTHER_SEEDS)
        floats, fixed = (
            [run.quality for run in judged_runs(judge, backend, runner, [0.0], seeds)[0.0]]
            for backend in (BackendChoice(), BackendChoice("fixed", tuple(core.items())))
        )
    return max(judge.loss(quality, sum(floats) / len(floats)) for quality in fixed)


def row(workload: str, files: list[Path], folder: Path) -> dict[str, str]:
    command = [sys.executable, "-m", "coopmc", "explore", workload, *map(str, files), "--json"]
    command += ["--max-loss", str(MAX_LOSS), "--name", "chosen", "-o", str(folder)]
    found, seconds, used = timed(command)
    chosen = found["chosen"]
    return {
        "workload": workload,
        "seconds": f"{seconds:.0f}",
        "CPU seconds": f"{used:.0f}",
        "repeat, seconds": f"{timed(command)[1]:.1f}",
        "core": "{lanes} lane, {input_bits} bits, TV {worst_tv:.2%}".format(**chosen),
        "µm²": f"{chosen['area']:,.0f}",
        "verify": "fails" if verify(folder / "chosen.json").failed else "passes",
        "worst loss on other seeds": f"{worst_loss(workload, files, chosen['options']):.2%}",
    }


if __name__ == "__main__":
    parser = data_parser(__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path("out"), help="for the reports")
    parser.add_argument("workloads", nargs="*", default=list(CASES))
    given = parser.parse_args()
    rows = [
        row(name, [given.data / file for file in CASES[name]], given.output / name)
        for name in given.workloads
    ]
    print(tabulate(rows, "keys", "github"))
