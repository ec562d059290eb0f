"""What `ldpc` returns: decoded frames, or a simulated channel's error rates."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.errors import NoAnswerError
from coopmc.formats.arrays import encode_array
from coopmc.formats.soft_values import encode_words
from coopmc.formats.tables import encode_csv
from coopmc.golden.workloads.ldpc.code import Code
from coopmc.golden.workloads.ldpc.rates import Rate, bit_error_rate, frame_error_rate
from coopmc.plots import Curves
from coopmc.workloads.workload import Result

UNDECODED = -1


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
