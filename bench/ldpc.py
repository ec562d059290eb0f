"""McWBF beside the `ldpc` package's belief propagation, on the same frames and one thread each."""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse, special
from tabulate import tabulate

from common import cpu_timed, data_parser
from coopmc.api import run
from coopmc.formats.alist import read_code
from coopmc.golden.workloads.ldpc.channel import noise_deviation, transmit
from coopmc.golden.workloads.ldpc.code import Code
from coopmc.golden.workloads.ldpc.rates import frame_error_rate
from coopmc.plots import Curves, encode_plot

sys.path.remove(str(Path(__file__).resolve().parent))  # where this file hides the package
from ldpc import BpDecoder

PAPERS_CODE = "273.82.3.353"
OTHER_CODES = {"96.33.964": 5.0, "WIMAX_288_576": 4.0, "MACKAY_504_1008": 4.0}
CURVE = (3.0, 3.5, 4.0, 4.5, 5.0, 5.5)
ITERATIONS = 50
BATCH, ENOUGH_ERRORS = 50, 30

# From a code, received frames and the noise's deviation, to words and CPU seconds.
Decoder = Callable[[Code, Any, float], tuple[Any, float]]


def ours(code: Code, received: Any, deviation: float, **options: Any) -> tuple[Any, float]:
    """The whole call is timed. It is not told the noise."""
    result, seconds = cpu_timed(run, "ldpc", code, received, threads=1, **options)
    return result.words, seconds


def peer(code: Code, received: Any, deviation: float, **options: Any) -> tuple[Any, float]:
    """Only `decode` is timed, and not handing over each frame's probabilities."""
    starts, members = code.of_check
    matrix = sparse.csr_matrix((np.ones(len(members), np.uint8), members, starts))
    decoder = BpDecoder(
        matrix, error_rate=0.1, max_iter=ITERATIONS, input_vector_type="syndrome", **options
    )
    words = (received < 0).astype(np.uint8)
    doubts = special.expit(-2 * np.abs(received) / deviation**2)
    seconds = 0.0
    for word, syndrome, doubt in zip(words, words @ matrix.T % 2, doubts, strict=True):
        decoder.update_channel_probs(doubt)
        started = time.process_time()
        errors = decoder.decode(syndrome)
        seconds += time.process_time() - started
        word ^= errors
    return words, seconds


MIN_SUM = {"bp_method": "minimum_sum", "ms_scaling_factor": 0.8}
DECODERS: dict[str, Decoder] = {
    "BP, sum-product": partial(peer, bp_method="product_sum"),
    "BP, min-sum": partial(peer, **MIN_SUM),
    "BP, serial min-sum": partial(peer, **MIN_SUM, schedule="serial"),
    "McWBF": ours,
    "McWBF, fixed": partial(ours, backend="fixed"),
    "McWBF, paper's energy": partial(ours, energy="paper"),
}
PLOTTED = ("BP, sum-product", "McWBF", "McWBF, paper's energy")


def measure(decoder: Decoder, code: Code, ebn0: float, frames: int, seed: int) -> tuple[Any, float]:
    """Each frame's wrong bits, and the seconds."""
    sent, received = transmit(code, ebn0, frames, np.random.default_rng(seed))
    words, seconds = decoder(code, received, noise_deviation(code, ebn0))
    return (words != sent).sum(axis=1), seconds


def speeds(data: Path, frames: int) -> str:
    rows = []
    for name, ebn0 in {PAPERS_CODE: 5.0, **OTHER_CODES}.items():
        code, first = read_code(data / f"{name}.alist"), None
        for label, decoder in DECODERS.items():
            if name != PAPERS_CODE and label not in ("BP, sum-product", "BP, min-sum", "McWBF"):
                continue
            count = frames * 273 // max(code.bits, 273) // (10 if "paper" in label else 1)
            measure(decoder, code, ebn0, 1, 0)  # compiles
            errors, seconds = measure(decoder, code, ebn0, count, 1)
            first = first or count / seconds
            lost = f"{np.count_nonzero(errors)} of {count:,}"
            rows.append(
                (name, ebn0, label, lost, round(count / seconds, -2), count / seconds / first)
            )
    names = ["code", "dB", "decoder", "frames lost", "frames/s", "× sum-product"]
    return tabulate(rows, names, "github", floatfmt=("", "g", "", "", ",.0f", ".2f"))


def curves(code: Code, most_frames: int) -> Curves:
    rates = {}
    for label in PLOTTED:
        points = []
        for ebn0 in CURVE:
            errors = np.empty(0, int)
            while len(errors) < most_frames and np.count_nonzero(errors) < ENOUGH_ERRORS:
                count = min(max(BATCH, len(errors) // 2), most_frames - len(errors))
                errors = np.r_[errors, measure(DECODERS[label], code, ebn0, count, len(errors))[0]]
            points.append(frame_error_rate(errors))
        rates[label] = np.array(points).T
    return Curves(
        f"{PAPERS_CODE}, with 95 % intervals",
        "Eb/N0 (dB)",
        "frame error rate",
        CURVE,
        {label: rate for label, (rate, _, _) in rates.items()},
        {label: (low, high) for label, (_, low, high) in rates.items()},
        log_y=True,
    )


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--frames", type=int, default=20_000)
    parser.add_argument("--plot", type=Path, help="where to draw the error curves")
    arguments = parser.parse_args()
    folder = arguments.data / "ldpc"
    print(speeds(folder, arguments.frames), flush=True)
    if arguments.plot:
        code = read_code(folder / f"{PAPERS_CODE}.alist")
        arguments.plot.write_bytes(encode_plot(curves(code, arguments.frames), arguments.plot))


if __name__ == "__main__":
    main()
