"""LDPC decoding by McWBF (Deka et al., section 4b)."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from coopmc.errors import InputError, NoAnswerError
from coopmc.formats.alist import read_code
from coopmc.formats.arrays import encode_array
from coopmc.formats.soft_values import encode_words, read_soft_values
from coopmc.formats.tables import encode_csv
from coopmc.golden.cores.options import Option, flag, option
from coopmc.golden.formats import Floats
from coopmc.golden.workloads.ldpc.code import Code
from coopmc.golden.workloads.ldpc.rates import Rate, bit_error_rate, frame_error_rate
from coopmc.plots import Curves
from coopmc.progress import progress_bar
from coopmc.workloads.ldpc_judges import ChannelJudge, FrameJudge, SoftValueJudge
from coopmc.workloads.workload import Result, Setting, Workload

if TYPE_CHECKING:
    from coopmc.golden.workloads.ldpc.frames import Decoder

BETAS = {"channel": 0.35, "paper": 0.05}
CHECK_WEIGHT = 0.6
FLIPS_PER_BIT = 50
FRAMES, MOST_FRAMES = 1000, 10**8
MOST_POINTS = 100
UNDECODED = -1

_EBN0 = Option("", (-20.0, 40.0))


@dataclass(frozen=True, kw_only=True)
class LdpcResult(Result):
    """The arrays have an entry for each frame, and a row for each Eb/N0 if there are several."""

    code: Code
    settings: dict[str, Any]
    flips: NDArray[np.int32]
    decoded: NDArray[np.bool_]  # whether the frame reached a codeword

    def figures(self) -> dict[str, Any]:
        sizes = {"bits": self.code.bits, "checks": self.code.checks, "frames": self.flips.shape[-1]}
        flips = {
            "undecoded_frames": (~self.decoded).sum(axis=-1).tolist(),
            "median_flips": np.median(self.flips, axis=-1).tolist(),
            "mean_flips": self.flips.mean(axis=-1).tolist(),
        }
        return sizes | self.settings | flips

    def _pace(self) -> str:
        return f"{self.flips.size / max(self.seconds, 1e-9):,.0f} frames/s"


@dataclass(frozen=True, kw_only=True)
class Decoding(LdpcResult):
    words: NDArray[np.int8]  # frames × bits; a frame that reached no codeword is all UNDECODED
    changed_bits: NDArray[np.int64]  # from the hard decisions; 0 where undecoded

    @property
    def exit_status(self) -> int:
        return 0 if self.decoded.all() else NoAnswerError.exit_status

    def figures(self) -> dict[str, Any]:
        lost = (np.flatnonzero(~self.decoded) + 1).tolist()
        return super().figures() | {"undecoded": lost, "changed_bits": int(self.changed_bits.sum())}

    def lines(self) -> list[str]:
        lines = [
            f"{self.decoded.sum():,} of {len(self.words):,} frames of {self.code.bits:,} bits "
            f"reached a codeword, with {self.changed_bits.sum():,} bits changed; {self._pace()}"
        ]
        if len(lost := np.flatnonzero(~self.decoded) + 1):
            lines.append(f"not decoded: frame {', '.join(map(str, lost[:20]))}")
            lines[-1] += ", ..." * (len(lost) > 20)
        elif len(self.words) == 1:
            lines.append("".join(map(str, self.words[0])))
        if not self.decoded.any():
            lines.append("check the code, and --positive-means; or raise --max-flips")
        return lines

    def files(self, output: Path) -> dict[Path, bytes]:
        if output.suffix.lower() == ".npy":
            return {output: encode_array(self.words)}
        return {output: encode_words(self.words, self.decoded, output.suffix.lower() == ".csv")}

    def convergence(self) -> Curves:
        flips = np.r_[0, np.sort(self.flips[self.decoded])]
        shares: dict[str, Any] = {"decoded": np.arange(len(flips)) / len(self.flips)}
        return Curves("ldpc", "flips", "share of frames decoded", flips, shares)


@dataclass(frozen=True, kw_only=True)
class Simulation(LdpcResult):
    ebn0: float | list[float]
    bit_errors: NDArray[np.int32]  # in the word at which the chain ended

    @property
    def frame_errors(self) -> NDArray[np.bool_]:
        """No codeword, or the wrong one."""
        return self.bit_errors > 0

    @property
    def frame_error_rate(self) -> Any:
        return self.frame_errors.mean(axis=-1).tolist()

    @property
    def bit_error_rate(self) -> Any:
        return (self.bit_errors.mean(axis=-1) / self.code.bits).tolist()

    @cached_property
    def rates(self) -> dict[str, list[Rate]]:
        """For `frame` and `bit`, the rate and its interval at each Eb/N0."""
        errors = np.atleast_2d(self.bit_errors)
        return {
            "frame": [frame_error_rate(row) for row in errors],
            "bit": [bit_error_rate(row, self.code.bits) for row in errors],
        }

    def figures(self) -> dict[str, Any]:
        shape = (*np.shape(self.ebn0), 2)
        return {
            "ebn0": self.ebn0,
            "frame_error_rate": self.frame_error_rate,
            "bit_error_rate": self.bit_error_rate,
            **{
                f"{kind}_error_interval": np.array(rates)[:, 1:].reshape(shape).tolist()
                for kind, rates in self.rates.items()
            },
            "wrong_codewords": self._wrong_codewords().tolist(),
            "message_bits": self.code.message_bits,
            "rate": self.code.rate,
            **super().figures(),
        }

    def _wrong_codewords(self) -> Any:
        return (self.frame_errors & self.decoded).sum(axis=-1)

    def _points(self) -> list[tuple[float, Rate, Rate, int, float]]:
        wrong, flips = map(np.atleast_1d, (self._wrong_codewords(), self.flips.mean(axis=-1)))
        frame, bit = self.rates.values()
        return list(zip(np.atleast_1d(self.ebn0), frame, bit, wrong, flips, strict=True))

    def lines(self) -> list[str]:
        from tabulate import tabulate

        code, interval = self.code, "{:.3g} ({:.2g} to {:.2g})".format
        rows = [
            (ebn0, interval(*frame), interval(*bit), *others)
            for ebn0, frame, bit, *others in self._points()
        ]
        names = ["Eb/N0 dB", "frame error rate", "bit error rate", "wrong codewords", "mean flips"]
        return [
            f"{code.bits:,} bits, {code.checks:,} checks, rate {code.rate:.4f}",
            tabulate(rows, names, floatfmt=("g", "", "", "", ".1f")),
            f"95 % intervals, from {self.flips.shape[-1]:,} frames each; {self._pace()}",
        ]

    def files(self, output: Path) -> dict[Path, bytes]:
        rates = [f"{kind}_error_{part}" for kind in self.rates for part in ("rate", "low", "high")]
        rows = (
            ",".join(f"{value:.8g}" for value in (ebn0, *frame, *bit, *others))
            for ebn0, frame, bit, *others in self._points()
        )
        return {output: encode_csv(["ebn0", *rates, "wrong_codewords", "mean_flips"], rows)}

    def convergence(self) -> Curves:
        ebn0 = np.atleast_1d(self.ebn0)
        order = ebn0.argsort()
        rates = {f"{kind} errors": np.array(each)[order].T for kind, each in self.rates.items()}
        return Curves(
            f"McWBF on {self.code.bits:,} bits at rate {self.code.rate:.3f}, with 95 % intervals",
            "Eb/N0 (dB)",
            "error rate",
            ebn0[order],
            {name: value for name, (value, _, _) in rates.items()},
            {name: (low, high) for name, (_, low, high) in rates.items()},
            log_y=True,
        )


@dataclass(frozen=True, kw_only=True)
class Ldpc(Workload):
    """Decodes an LDPC code by McWBF: your SOFT_VALUES, or with --ebn0 a simulated channel.

    CODE is an alist file or a .npy parity-check matrix. SOFT_VALUES is a table with a frame on each
    row: received values or log-likelihood ratios, on any scale. -o saves the decoded words (.npy,
    .csv, or else plain text), or the error rates (.csv), which --plot draws.
    """

    inputs = ("CODE", "[SOFT_VALUES]")

    ebn0: Any = option(
        None, "simulate at this Eb/N0; 3,4,5 or 3:5:0.5 makes a curve", metavar="DB", repeated=True
    )
    frames: int | None = option(
        None,
        f"frames to simulate at each Eb/N0 (default: {FRAMES}, or 1 in a study)",
        (1, MOST_FRAMES),
    )
    positive_means: int | None = option(
        None, "the bit that a positive soft value stands for (default: 0)", (0, 1)
    )
    energy: str = option(
        "channel", "channel keeps each bit's own evidence; paper is Fig. 5", choices=BETAS
    )
    beta: float | None = option(
        None,
        f"temperature (default: {BETAS['channel']}, or {BETAS['paper']} with --energy paper)",
        (0.01, 100.0),
    )
    check_weight: float | None = option(
        None, f"of a check in the channel energy (default: {CHECK_WEIGHT})", (0.0, 4.0)
    )
    max_flips: int | None = option(
        None, f"flips before a frame is given up (default: {FLIPS_PER_BIT} a bit)", (0, 10**9)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.energy == "paper" and self.check_weight is not None:
            raise InputError("--check-weight belongs to --energy channel")

    def check_inputs(self, inputs: Sequence[Any]) -> None:
        super().check_inputs(inputs)
        if len(inputs) == 1 and self.ebn0 is None:
            raise InputError("ldpc needs SOFT_VALUES to decode, or --ebn0 DB to simulate a channel")
        simulating = len(inputs) == 1
        for name in ("positive_means",) if simulating else ("ebn0", "frames"):
            if getattr(self, name) is not None:
                raise InputError(f"{flag(name)} cannot go with{'out' * simulating} SOFT_VALUES")

    def check_output(self, output: Path) -> None:
        if self.ebn0 is not None and output.suffix.lower() != ".csv":
            raise InputError(f"{output}: -o saves the error rates as .csv, and --plot draws them")
        if output.suffix.lower() not in ("", ".txt", ".csv", ".npy"):
            raise InputError(f"{output}: -o must end in .npy, .csv, .txt or nothing")

    def run(self, inputs: Sequence[Any], setting: Setting) -> LdpcResult:
        code = read_code(inputs[0])
        if len(inputs) == 1:
            return self._simulate(code, setting)
        return self._decode(code, self._soft_values(inputs[1], code), setting)

    def judge(self, inputs: Sequence[Any]) -> FrameJudge:
        code = read_code(inputs[0])
        if len(inputs) == 2:
            soft = self._soft_values(inputs[1], code)
            decode = partial(self._decode, code, soft)
            return SoftValueJudge(decode=decode, most_flips=len(soft) * self._budget(code))
        if len(points := _decibels(self.ebn0)) > 1:
            raise InputError("a study takes one --ebn0 at a time")
        frames = self.frames or 1
        simulate = partial(replace(self, ebn0=points[0], frames=frames)._simulate, code)
        return ChannelJudge(simulate=simulate, most_flips=frames * self._budget(code))

    def _soft_values(self, source: Any, code: Code) -> Floats:
        soft = read_soft_values(source, code.bits)
        return -soft if self.positive_means else soft

    def _budget(self, code: Code) -> int:
        return FLIPS_PER_BIT * code.bits if self.max_flips is None else self.max_flips

    def _decode(self, code: Code, soft: Floats, setting: Setting) -> Decoding:
        with progress_bar("ldpc", "frame") as progress:
            decoder = self._decoder(code, setting, lambda done: progress(done, len(soft)))
            (flips, decoded), words = decoder.decode(soft)
        decoded &= soft.any(axis=1)  # all zeros say nothing, though they read as a codeword
        words[~decoded] = UNDECODED
        return Decoding(
            **_common(decoder, setting, flips, decoded),
            words=words,
            changed_bits=(words != (soft < 0)).sum(axis=1) * decoded,
        )

    def _simulate(self, code: Code, setting: Setting) -> Simulation:
        points, frames = _decibels(self.ebn0), self.frames or FRAMES
        if (total := len(points) * frames) > MOST_FRAMES:
            raise InputError(f"that is {total:,} frames in all, and the limit is {MOST_FRAMES:,}")
        if not code.message_bits:
            raise InputError("the code's checks leave no codeword but zero, so it has no Eb/N0")
        flips, decoded, errors = (np.empty((len(points), frames), t) for t in ("i4", "?", "i4"))
        with progress_bar("ldpc", "frame") as progress:
            decoder = self._decoder(code, setting, lambda done: progress(done, total))
            for row, ebn0 in enumerate(points):
                (flips[row], decoded[row]), errors[row] = decoder.simulate(ebn0, frames)
        shown = 0 if len(points) == 1 else slice(None)
        return Simulation(
            **_common(decoder, setting, flips[shown], decoded[shown]),
            ebn0=points[shown],
            bit_errors=errors[shown],
        )

    def _decoder(self, code: Code, setting: Setting, progress: Callable[[int], None]) -> "Decoder":
        from coopmc.golden.workloads.ldpc.frames import Decoder
        from coopmc.golden.workloads.ldpc.mcwbf import Energy

        weight = CHECK_WEIGHT if self.check_weight is None else self.check_weight
        energy = Energy(self.energy == "channel", weight, BETAS[self.energy])
        lowest = energy.lowest_beta(code)
        if self.beta is not None and self.beta < lowest:
            raise InputError(f"--beta must be at least {lowest:g} with this code and energy")
        return Decoder(
            code=code,
            energy=energy._replace(beta=self.beta or max(energy.beta, lowest)),
            most_flips=self._budget(code),
            backend=setting.backend,
            seed=setting.seed,
            threads=setting.threads,
            progress=progress,
        )


def _common(decoder: "Decoder", setting: Setting, flips: Any, decoded: Any) -> dict[str, Any]:
    """The fields of an `LdpcResult`."""
    keeps_channel, weight, beta = decoder.energy
    energy = {"energy": "channel", "check_weight": weight} if keeps_channel else {"energy": "paper"}
    return setting.provenance() | {
        "updates": int(flips.sum()),
        "seconds": decoder.seconds,
        "code": decoder.code,
        "settings": {**energy, "beta": beta, "max_flips": decoder.most_flips},
        "flips": flips,
        "decoded": decoded,
    }


def _decibels(given: Any) -> list[float]:
    """From numbers, and from text such as `3,4.5` or `3:5:0.5`, which includes its end."""
    points: list[Any] = []
    for each in np.ravel(np.array(given, object)):
        for part in each.split(",") if isinstance(each, str) else [each]:
            points += _range(part) if isinstance(part, str) else [part]
    if not 1 <= len(points) <= MOST_POINTS:
        raise InputError(f"--ebn0 takes from 1 to {MOST_POINTS} values")
    return [_EBN0.checked("ebn0", point) for point in points]


def _range(text: str) -> list[float]:
    with suppress(ValueError, ArithmeticError):
        if ":" not in text:
            return [float(text)]
        first, last, step = map(float, (text + ":1" * (text.count(":") == 1)).split(":"))
        if (steps := (last - first) / step) >= 0 and step <= last - first:
            count = min(int(steps + 1e-9), MOST_POINTS) + 1
            return [round(first + n * step, 9) for n in range(count)]
    raise InputError(
        f"--ebn0 takes decibels, such as 5, or 3,4,5, or FIRST:LAST:STEP; not {text!r}"
    )
