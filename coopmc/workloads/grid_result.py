"""What every grid workload returns."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopmc.formats.pictures import WHITE, encode_map, shades
from coopmc.golden.formats import Floats
from coopmc.golden.workloads.diagnostics import Diagnosis
from coopmc.plots import Curves
from coopmc.prose import shown
from coopmc.workloads.workload import AGREEING_R_HAT, Result

_TITLES = {
    "r_hat": "R-hat",
    "normalised_mse": "normalised MSE",
    "rms_error": "RMS error",
    "psnr_db": "PSNR, dB",
    "input_psnr_db": "PSNR of the input, dB",
    "sir_db": "signal to interference, dB",
    "sir_gain_db": "gain over the better channel, dB",
}


@dataclass(frozen=True, kw_only=True)
class GridResult(Result):
    workload: str
    labels: NDArray[np.int32]
    label_count: int
    energy: float  # of `labels`
    energies: Floats  # chains × sweeps
    errors: Floats | None  # normalised MSE, chains × sweeps, if there is a reference
    marginals: NDArray[np.float32] | None  # after sampling: the shape of `labels`, × labels
    uncertainty: NDArray[np.float32] | None  # after sampling: entropy, from 0 to 1
    diagnosis: Diagnosis | None  # of the energy, after sampling with several chains
    scores: dict[str, Any] = field(default_factory=dict)

    @property
    def picture(self) -> NDArray[np.uint8]:
        return shades(self.labels, self.label_count)

    def figures(self) -> dict[str, Any]:
        figures: dict[str, Any] = {"energy": self.energy}
        if len(self.energies) > 1:
            figures["chain_energies"] = self.energies[:, -1].tolist()
        if self.uncertainty is not None:
            figures["mean_uncertainty"] = float(self.uncertainty.mean())
            figures |= (
                self.diagnosis._asdict() if self.diagnosis else dict.fromkeys(Diagnosis._fields)
            )
        return figures | self.scores

    def lines(self) -> list[str]:
        lines = [
            f"{_TITLES.get(key, key.replace('_', ' '))}: {_shown(value)}"
            for key, value in self.figures().items()
            if value is not None
        ]
        if self.diagnosis and self.diagnosis.r_hat > AGREEING_R_HAT:
            lines.append(
                f"the chains do not agree (R-hat is over {AGREEING_R_HAT}), so the uncertainty is "
                "rough; raise --sweeps or --temperature"
            )
        return lines

    def convergence(self) -> Curves:
        measure = "energy" if self.errors is None else "normalised MSE"
        traces = self.energies if self.errors is None else self.errors
        sweeps = np.arange(1, traces.shape[1] + 1)
        lines = {f"chain {number}": trace for number, trace in enumerate(traces, 1)}
        return Curves(f"{self.workload} on {self.backend}", "sweep", measure, sweeps, lines)

    def files(self, output: Path) -> dict[Path, bytes]:
        files = {output: encode_map(self.labels, self.picture, output)}
        if self.uncertainty is not None:
            picture = np.rint(WHITE * self.uncertainty).astype(np.uint8)
            beside = uncertainty_path(output)
            files[beside] = encode_map(self.uncertainty, picture, beside)
        return files


def uncertainty_path(output: Path) -> Path:
    return output.with_suffix(f".uncertainty{output.suffix}")


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(map(_shown, value))
    return value if isinstance(value, str) else shown(value)
