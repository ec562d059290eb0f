"""TableExp's size by its width, for any family of workloads."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from coopmc.plots import Curves
from coopmc.prose import listed, spanned
from coopmc.studies.pages import Figure, Table
from coopmc.studies.reproduce.claims import Claim
from coopmc.studies.reproduce.lab import Lab
from coopmc.studies.reproduce.parity import Runs, matching


class ExpTable(NamedTuple):
    size: int
    bits: int
    indexing: str = "floor"

    @property
    def dithered(self) -> "ExpTable":
        return self._replace(indexing="dither")

    def __str__(self) -> str:
        return f"{self.size} × {self.bits} bits"


@dataclass(frozen=True)
class Sweep:
    sizes: tuple[int, ...]
    widths: tuple[int, ...]

    @classmethod
    def of(cls, lab: Lab) -> "Sweep":
        return lab.sized(
            quick=cls((8, 32, 64, 128), (4, 8, 16)),
            full=cls((8, 16, 32, 64, 128, 1024), (4, 8, 16, 32)),
        )

    def cores(self, *claimed: ExpTable) -> dict[ExpTable, dict[str, Any]]:
        """The whole grid, and as a control each claimed table with a dithered index."""
        tables = [ExpTable(size, bits) for size in self.sizes for bits in self.widths]
        tables += [table.dithered for table in claimed]
        options = ("table_size", "table_bits", "index")
        return {table: dict(zip(options, table, strict=True)) for table in tables}

    @property
    def method(self) -> str:
        return (
            f"DyNorm feeds a TableExp of {listed(self.sizes, 'or')} entries of "
            f"{listed(self.widths, 'or')} bits, with eq. 10's floored index and a step of "
            "16 / size."
        )

    def claim(self, source: str, subject: str, runs: Mapping[str, Runs], table: ExpTable) -> Claim:
        failed = {name: each for name, each in runs.items() if not each.matches(table)}
        measure = next(iter(runs.values())).measure
        causes = (
            f"{name} ({each.beside_float(table)}) {self._cures(each, table)}"
            for name, each in failed.items()
        )
        return Claim(
            source=f"CoopMC {source}",
            statement=f"A table of {table} matches float on {subject}",
            paper="all match float" if len(runs) > 1 else "matches float",
            ours=matching(runs, table),
            rule=f"Each workload matches float: {measure.rule}.",
            holds=not failed,
            cause=f"With a margin of {measure.margin:g}, {'; '.join(causes)}.",
        )

    def _cures(self, runs: Runs, table: ExpTable) -> str:
        """Which single changes to the table let it match."""
        changes = {
            "dither for the floor": [table.dithered],
            "{0.size:,} entries": [table._replace(size=n) for n in self.sizes if n > table.size],
            "{0.bits} bits": [table._replace(bits=n) for n in self.widths if n > table.bits],
        }
        cures = [
            change.format(cure)
            for change, tables in changes.items()
            if (cure := next(filter(runs.matches, tables), None))
        ]
        return f"needs {listed(cures, 'or')}" if cures else "is cured by no single change"

    def figure(self, runs: Mapping[str, Runs], caption: str, log_y: bool = False) -> Figure:
        count, plots = len(self.sizes), []
        for name, each in runs.items():
            lines: dict[str, Any] = {
                f"{bits} bits": [each.final(ExpTable(size, bits)) for size in self.sizes]
                for bits in self.widths
            }
            finals = each.on_float[:, -1]
            plots.append(
                Curves(
                    name,
                    "table size (entries)",
                    each.measure.quality.name,
                    [str(size) for size in self.sizes],
                    lines | {"float": [each.standard] * count},
                    {"float": ([finals.min()] * count, [finals.max()] * count)},
                    log_y=log_y,
                )
            )
        return Figure.of_plot([*plots], f"{caption} Float's band spans its seeds.")


def control_table(runs: Mapping[str, Runs], *claimed: ExpTable) -> Table:
    """Each claimed table as the paper indexes it, and with our dither."""
    tables = [each for table in claimed for each in (table, table.dithered)]
    quality = next(iter(runs.values())).measure.quality
    rows = [
        (name, spanned(each.on_float[:, -1], "{:.4g}"), *(f"{each.final(t):.4g}" for t in tables))
        for name, each in runs.items()
    ]
    return Table((quality.name, "float's seeds", *(f"{t}, {t.indexing}" for t in tables)), rows)
