"""What `bn` returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coopmc.files import encode_json
from coopmc.formats.networks.uai import encode_marginals
from coopmc.golden.workloads.bn.convergence import Check
from coopmc.plots import Curves
from coopmc.workloads.workload import Result

SAVED_FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class NetworkResult(Result):
    marginals: dict[str, dict[str, float]]
    evidence: dict[str, str]
    blocks: int
    chains: int
    sweeps: int  # of each chain
    tolerance: float
    error_bound: float  # on any marginal, from sampling alone
    r_hat: float
    effective_samples: float
    checks: list[Check]

    def figures(self) -> dict[str, Any]:
        keys = ("marginals", "evidence", "blocks", "chains", "sweeps", "tolerance", "error_bound")
        return {key: getattr(self, key) for key in (*keys, "r_hat", "effective_samples")}

    def lines(self) -> list[str]:
        width, places = max(map(len, self.marginals)), 3 if self.tolerance >= 0.005 else 4
        lines = []
        for name, marginal in self.marginals.items():
            chances = "  ".join(f"{state} {p:.{places}f}" for state, p in marginal.items())
            shown = f"{self.evidence[name]} (evidence)" if name in self.evidence else chances
            lines.append(f"{name:{width}}  {shown}")
        if self.sweeps:
            lines.append(
                f"sampling error under {self.error_bound:.2g}, R-hat {self.r_hat:.4f}, "
                f"ESS {self.effective_samples:,.0f}; {self.chains} chains of {self.sweeps:,} "
                f"sweeps, {self.blocks:,} block{'s' * (self.blocks != 1)}"
            )
        return lines

    def convergence(self) -> Curves:
        lines: dict[str, Any] = {
            "error bound": [check.error_bound for check in self.checks],
            "R-hat − 1": [check.r_hat - 1 for check in self.checks],
            "tolerance": [self.tolerance] * len(self.checks),
        }
        sweeps = [check.sweeps for check in self.checks]
        return Curves("bn", "sweeps of each chain", "worst of any marginal", sweeps, lines)

    def files(self, output: Path) -> dict[Path, bytes]:
        if output.suffix.lower() == ".mar":
            return {output: encode_marginals(each.values() for each in self.marginals.values())}
        return {output: encode_json(SAVED_FORMAT, self.summary())}
