"""Area and clock on a standard-cell library."""

from dataclasses import dataclass

from coopmc.golden.stopping import ToolPool
from coopmc.synth.liberty import Library
from coopmc.synth.mapping import Mapping


@dataclass(frozen=True)
class AsicResult:
    area_um2: float
    register_area_um2: float
    memory_bits: int
    period_ns: float
    blocks: dict[str, float]


def synthesize(verilog: str, top: str, library: Library, *, by_block: bool = True) -> AsicResult:
    """Area and clock come from the flattened design.

    Flattening loses the blocks, so a second run keeps them, and gives each one's share of the area.
    """
    with ToolPool() as pool:
        apart = pool.submit(library.map, verilog, top, flatten=False) if by_block else None
        flat = library.map(verilog, top)
    area = flat.module_areas[top]
    shares = _block_shares(apart.result(), top) if apart else {}
    return AsicResult(
        area_um2=area,
        register_area_um2=flat.register_area,
        memory_bits=flat.memory_bits,
        period_ns=flat.logic_delay_ns + library.register_delay_ns,
        blocks={block: share * area for block, share in shares.items()},
    )


def _block_shares(mapping: Mapping, top: str) -> dict[str, float]:
    """Modules are named `top__core__block__part`. What a parent has of its own is mostly delays."""
    areas = {
        tuple(name.removeprefix(top).split("__")): a for name, a in mapping.module_areas.items()
    }
    shares: dict[str, float] = {}
    for path, area in areas.items():
        children = [other for other in areas if other[:-1] == path]
        own = area - sum(areas[child] for child in children)
        block = path[-1]
        if block in ("", "core", "data_path"):
            block = "between_blocks" if len(areas) > 2 else "logic"
        if own > 1e-6:
            shares[block] = shares.get(block, 0.0) + own / mapping.module_areas[top]
    return dict(sorted(shares.items(), key=lambda share: -share[1]))
