"""TreeSum, ThresholdGen and TraverseTree (CoopMC Fig. 8)."""

from amaranth import Cat, Module, Mux, Value
from amaranth.lib import data

from coopmc.golden.designs.sampler import SamplerDesign
from coopmc.golden.formats import ceil_div, index_bits
from coopmc.golden.schedule import Cuts
from coopmc.rtl.lanes import Lanes
from coopmc.rtl.logic import carry_save
from coopmc.rtl.pipeline import Block, Pipeline, feed


def _left_sums(design: SamplerDesign) -> data.StructLayout:
    """For each level from the leaves, the sums of the left children: all that traversal needs."""
    return data.StructLayout(
        {
            f"level_{level}": Lanes(design.weight_bits + level, ceil_div(design.labels, 2 << level))
            for level in range(index_bits(design.labels))
        }
    )


def _levels(left_sums: data.View) -> list[data.View]:
    return [left_sums[name] for name, _ in left_sums.shape()]


class TreeSum(Block):
    """Unless it is pipelined, its input must stay put until the label is known."""

    def __init__(self, design: SamplerDesign, cuts: Cuts) -> None:
        self.pipelined = design.method == "pipe-tree"
        weights = Lanes(design.weight_bits, design.labels)
        outputs = {"total": design.total_bits, "left_sums": _left_sums(design)}
        super().__init__({"weights": weights}, outputs, cuts)

    def elaborate(self, platform: None) -> Module:
        m = Module()
        pipe, nodes = Pipeline(m, self.i.valid, self.cuts), list(self.i.p.weights)
        levels = pipe.reduce("sum", nodes, lambda _, a, b: a if b is None else a + b)
        kept = []
        for level in range(len(self.cuts)):
            lefts = nodes[::2]
            kept.append(pipe.carry(f"left{level}", lefts) if self.pipelined else lefts.copy)
            nodes = next(levels)
        for port, lefts_now in zip(_levels(self.o.p.left_sums), kept, strict=True):
            m.d.comb += [slot.eq(left) for slot, left in zip(port, lefts_now(), strict=True)]
        feed(m, self.o, pipe.valid, total=nodes[0])
        return m


class ThresholdGen(Block):
    """floor(total × uniform), which is below any total but zero. Carries wait for the last step."""

    def __init__(self, design: SamplerDesign, cuts: Cuts) -> None:
        inputs = {"total": design.total_bits, "uniform": design.threshold_bits}
        super().__init__(inputs, {"threshold": design.total_bits, "none": 1}, cuts)

    def elaborate(self, platform: None) -> Module:
        m = Module()
        pipe, total, uniform = (
            Pipeline(m, self.i.valid, self.cuts),
            self.i.p.total,
            self.i.p.uniform,
        )
        none = pipe.carry("none", total == 0)
        bits = len(total) + len(uniform)
        rows = [Mux(bit, total, 0).shift_left(place) for place, bit in enumerate(uniform)]
        while len(rows) > 2:
            sums, carries = carry_save(*rows[:3])
            rows = rows[3:] + pipe.name(f"row{len(rows)}", [sums, carries[:bits]], registered=False)
        sums, carries = pipe.step("product", rows)
        threshold = pipe.step("threshold", (sums + carries)[len(uniform) : bits])
        feed(m, self.o, pipe.valid, threshold=threshold, none=none())
        return m


class TraverseTree(Block):
    """From the root down: go right, taking off the left sum, unless the threshold is below it."""

    def __init__(self, design: SamplerDesign, cuts: Cuts) -> None:
        self.pipelined = design.method == "pipe-tree"
        inputs = {"threshold": design.total_bits, "left_sums": _left_sums(design)}
        super().__init__(inputs, {"label": index_bits(design.labels)}, cuts)

    def elaborate(self, platform: None) -> Module:
        m = Module()
        pipe, threshold = Pipeline(m, self.i.valid, self.cuts), self.i.p.threshold
        levels = [list(level) for level in _levels(self.i.p.left_sums)]
        path: list[Value] = []
        while levels:
            (left,), name = levels.pop(), f"level{len(levels)}"
            excess = threshold - left
            right = ~excess[-1]
            threshold = Mux(right, excess, threshold)[: len(left)] if levels else None
            if self.pipelined:
                carried = (threshold, [right, *path], _halved(right, levels))
                threshold, path, levels = pipe.step(name, carried)
            else:
                threshold, right = pipe.step(name, (threshold, right))
                path, levels = [right, *path], _halved(right, levels)
        feed(m, self.o, pipe.valid, label=Cat(path))
        return m


def _halved(right: Value, levels: list[list[Value]]) -> list[list[Value]]:
    """The sums under the chosen child. An incomplete tree is never walked where it has no nodes."""
    halves = []
    for level, sums in enumerate(levels):
        size = 1 << (len(levels) - level - 1)
        lower, upper = sums[:size], sums[size:]
        chosen = [Mux(right, b, a) for a, b in zip(lower, upper, strict=False)]
        halves.append(chosen + lower[len(upper) :])
    return halves
