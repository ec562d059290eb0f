"""How runs of McWBF are judged. A run decodes all of its frames."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from coopmc.errors import NoAnswerError
from coopmc.workloads.judging import (
    REFERENCE_RUNS,
    Judge,
    Outcome,
    Quality,
    Verdict,
    affordable_runs,
)
from coopmc.workloads.workload import Setting

if TYPE_CHECKING:
    from coopmc.workloads.ldpc_result import Decoding, LdpcResult, Simulation


@dataclass(frozen=True, kw_only=True)
class FrameJudge(Judge):
    step_unit = "flips"

    most_flips: int  # over all the frames of a run

    @property
    def default_runs(self) -> int:
        return affordable_runs(self.most_flips, most=1000)

    def _outcome(
        self, result: "LdpcResult", mistaken: NDArray[np.bool_], quality: float
    ) -> Outcome:
        """`mistaken` marks the frames that did not end on the right word."""
        if (mistaken & result.decoded).any():
            return Outcome(Verdict.WRONG, quality=quality)
        verdict = Verdict.UNFINISHED if mistaken.any() else Verdict.RIGHT
        return Outcome(verdict, result.updates, quality)


@dataclass(frozen=True, kw_only=True)
class ChannelJudge(FrameJudge):
    quality = Quality("bit error rate")
    criterion = "it decodes the codeword that was sent, in each of its --frames"

    simulate: Callable[[Setting], "Simulation"]

    def _run(self, setting: Setting) -> Outcome:
        result = self.simulate(setting)
        return self._outcome(result, result.frame_errors, result.bit_error_rate)


@dataclass(frozen=True, kw_only=True)
class SoftValueJudge(FrameJudge):
    """What was sent is not known, so the references stand in for it where they agree."""

    quality = Quality("frame error rate")
    criterion = "it decodes each frame that fault-free float always does, to the same codeword"
    reference_runs = REFERENCE_RUNS

    decode: Callable[[Setting], "Decoding"]
    words: Any = None
    settled: Any = None  # the frames on which the references agree

    def reference(self, setting: Setting) -> NDArray[np.int8]:
        return self.decode(setting).words

    def against(self, references: Sequence[NDArray[np.int8]]) -> Self:
        words = references[0]
        settled = ((words >= 0) & np.equal(references, words)).all(axis=(0, 2))
        if not settled.any():
            raise NoAnswerError("without faults no frame decodes, so there is nothing to judge by")
        return replace(self, words=words, settled=settled)

    def _run(self, setting: Setting) -> Outcome:
        result = self.decode(setting)
        mistaken = self.settled & (result.words != self.words).any(axis=1)
        return self._outcome(result, mistaken, float(mistaken[self.settled].mean()))
