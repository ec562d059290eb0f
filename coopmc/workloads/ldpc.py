"""LDPC decoding by McWBF (Deka et al., section 4b)."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from coopmc.errors import InputError
from coopmc.formats.alist import read_code
from coopmc.formats.soft_values import read_soft_values
from coopmc.golden.cores.options import Option, flag, option
from coopmc.golden.formats import Floats
from coopmc.golden.workloads.ldpc.code import Code
from coopmc.progress import progress_bar
from coopmc.workloads.ldpc_judges import ChannelJudge, FrameJudge, SoftValueJudge
from coopmc.workloads.ldpc_result import UNDECODED, Decoding, LdpcResult, Simulation
from coopmc.workloads.workload import Setting, Workload

if TYPE_CHECKING:
    from coopmc.golden.workloads.ldpc.frames import Decoder

BETAS = {"channel": 0.35, "paper": 0.05}
CHECK_WEIGHT = 0.6
FLIPS_PER_BIT = 50
FRAMES, MOST_FRAMES = 1000, 10**8
MOST_POINTS = 100

_EBN0 = Option("", (-20.0, 40.0))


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

    def output_paths(self, output: Path) -> list[Path]:
        if self.ebn0 is not None and output.suffix.lower() != ".csv":
            raise InputError(f"{output}: -o saves the error rates as .csv, and --plot draws them")
        if output.suffix.lower() not in ("", ".txt", ".csv", ".npy"):
            raise InputError(f"{output}: -o must end in .npy, .csv, .txt or nothing")
        return [output]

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
