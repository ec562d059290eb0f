"""What an architect asks of a core."""

from dataclasses import dataclass

from coopmc.golden.cores.options import option, validate

ASIC = "nangate45"


@dataclass(frozen=True, kw_only=True)
class Goal:
    max_error: float | None = option(
        None,
        "worst total variation, with the input's rounding (default: 0.01, or any with a workload)",
        (1e-9, 0.5),
    )
    max_loss: float | None = option(
        None,
        "how much worse than float's a workload's result may be (default: by the workload)",
        (0.0, 1e6),
    )
    min_ess: float = option(
        0.8, "least effective sample size, as a share of float's; 0 lets any chain pass", (0.0, 1.0)
    )
    min_throughput: float | None = option(None, "least samples a second, such as 5e8", (1.0, 1e15))
    max_area: float | None = option(None, "most µm², or most LUTs on an FPGA", (1.0, 1e12))
    target: str = option(ASIC, "the technology", choices=(ASIC, "ecp5", "ice40"))
    device: str | None = option(None, "the FPGA part, as for synth", metavar="PART")

    def __post_init__(self) -> None:
        validate(self)

    @property
    def area_unit(self) -> str:
        return "µm²" if self.target == ASIC else "LUTs"
