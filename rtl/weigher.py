"""DyNorm and an exp, joined."""

from amaranth import Cat, Module, Mux, Value

from coopmc.golden.cores.exp import TableExpSpec
from coopmc.golden.designs.weigher import Weigher
from coopmc.golden.schedule import Cuts
from coopmc.rtl.exp import ApproxExp, TableExp
from coopmc.rtl.logic import is_forbidden, saturate, unless_forbidden
from coopmc.rtl.norm import DyNorm
from coopmc.rtl.pipeline import feed


def weigh(
    m: Module, weigher: Weigher, cuts: Cuts, valid: Value, log_weights: list[Value]
) -> TableExp | ApproxExp:
    """Add the blocks to `m`, and return the last, whose `o` has the weights."""
    split, bits = len(cuts) - len(weigher.exp.steps), weigher.gap_bits
    if weigher.normalised:
        m.submodules.dynorm = dynorm = DyNorm(weigher.dynorm, cuts[:split])
        feed(m, dynorm.i, valid, log_weights=log_weights)
        valid, gaps = dynorm.o.valid, list(dynorm.o.p.gaps)
        log_weights = [unless_forbidden(gap.all(), -gap, bits + 1) for gap in gaps]
    else:
        gaps = [
            saturate(Mux(x[-1], Cat((-x)[: len(x) - 1], 0), 0), bits)
            | is_forbidden(x).replicate(bits)
            for x in log_weights
        ]

    exp: TableExp | ApproxExp
    if isinstance(weigher.exp, TableExpSpec):
        m.submodules.table_exp = exp = TableExp(weigher.exp, cuts[split:])
        feed(m, exp.i, valid, gaps=gaps)
    else:
        m.submodules.approx_exp = exp = ApproxExp(weigher.exp, cuts[split:])
        feed(m, exp.i, valid, log_weights=log_weights)
    return exp
