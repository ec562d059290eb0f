"""ProbReg, and the paper's samplers behind it."""

from amaranth import Cat, Module, Mux, Signal, Value

from coopmc.golden.designs.sampler import TREE_BLOCKS, SamplerDesign
from coopmc.golden.schedule import Cuts, cuts_of_blocks
from coopmc.rtl.framer import drawn_label, lane_array
from coopmc.rtl.lanes import Lanes
from coopmc.rtl.logic import select, wire
from coopmc.rtl.pipeline import Block, delay, feed
from coopmc.rtl.storage import BeatStore
from coopmc.rtl.tree_sampler import ThresholdGen, TraverseTree, TreeSum


def _distribution(design: SamplerDesign) -> dict[str, object]:
    weights = Lanes(design.weight_bits, design.labels)
    return {"weights": weights, "uniform": design.threshold_bits}


def _weight_beat(design: SamplerDesign) -> dict[str, object]:
    return {"weights": lane_array(design), "uniform": design.threshold_bits}


class ProbReg(Block):
    """Holds a distribution and its first beat's uniform. `o.valid` tells the sampler to start."""

    def __init__(self, design: SamplerDesign) -> None:
        self.design = design
        super().__init__(_weight_beat(design), _distribution(design), (True,))

    def elaborate(self, platform: None) -> Module:
        m = Module()
        design = self.design
        store = BeatStore(m, self.i.valid, self.i.p.weights.as_value(), design.beats)
        uniform = Signal(design.threshold_bits, reset_less=True)
        with m.If(self.i.valid & store.first):
            m.d.sync += uniform.eq(self.i.p.uniform)
        early = design.method == "sequential" and design.back_to_back
        start = delay(
            m, "start", self.i.valid & (store.first if early else store.last), 1, reset=True
        )
        feed(m, self.o, start, weights=Cat(store.beats), uniform=uniform)
        return m


class _Scan(Block):
    """N cycles to sum, one for the threshold, N to find the label; the first is `i.valid`'s own."""

    def __init__(self, design: SamplerDesign) -> None:
        self.design = design
        super().__init__(_distribution(design), drawn_label(design), (False,))

    def elaborate(self, platform: None) -> Module:
        m = Module()
        design = self.design
        index = Signal(range(design.labels))
        summing = Signal()
        scaling = Signal()
        scanning = Signal()
        level = Signal(design.total_bits, reset_less=True)
        label = Signal.like(index, reset_less=True)
        found = Signal(reset_less=True)
        none = Signal(reset_less=True)

        m.submodules.threshold_gen = scale = ThresholdGen(design, (False, False))
        feed(m, scale.i, scaling, total=level, uniform=self.i.p.uniform)
        weight = wire(m, "weight", select(index, list(self.i.p.weights)))
        at_end = wire(m, "at_end", index == design.labels - 1)
        adding = wire(m, "adding", self.i.valid | summing)
        m.d.sync += [
            summing.eq(adding & ~at_end),
            scaling.eq(summing & at_end),
            scanning.eq(scaling | (scanning & ~at_end)),
            index.eq(Mux(at_end, 0, index + (adding | scanning))),
        ]
        with m.If(adding):
            m.d.sync += level.eq(Mux(summing, level, 0) + weight)
        with m.Elif(scaling):
            m.d.sync += [level.eq(scale.o.p.threshold), none.eq(scale.o.p.none), found.eq(0)]
        with m.Elif(~found):
            excess = level - weight
            m.d.sync += [level.eq(excess), found.eq(excess[-1]), label.eq(index)]
        feed(m, self.o, scanning & at_end, label=Mux(found, label, index), none=none)
        return m


def sample(
    m: Module,
    design: SamplerDesign,
    cuts: Cuts,
    o: object,
    valid: Value,
    weights: Value,
    uniform: Value,
) -> None:
    """Add a sampler's blocks to `m`, and drive the stream `o` with its labels."""
    if design.has_prob_reg:
        m.submodules.prob_reg = held = ProbReg(design)
        feed(m, held.i, valid, weights=weights, uniform=uniform)
        valid, weights, uniform = held.o.valid, held.o.p.weights, held.o.p.uniform

    if design.method == "sequential":
        m.submodules.sequential_sampler = scan = _Scan(design)
        feed(m, scan.i, valid, weights=weights, uniform=uniform)
        feed(m, o, scan.o.valid, label=scan.o.p.label, none=scan.o.p.none)
        return

    summed, scaled, walked = (cuts_of_blocks(design.steps, cuts, name) for name in TREE_BLOCKS)
    m.submodules.tree_sum = tree = TreeSum(design, summed)
    m.submodules.threshold_gen = scale = ThresholdGen(design, scaled)
    m.submodules.traverse_tree = walk = TraverseTree(design, walked)

    def kept(name: str, value: Value, block: Block) -> Value:
        """Without pipelining, ProbReg keeps everything steady, and nothing needs delaying."""
        return delay(m, name, Value.cast(value), block.latency * (design.method == "pipe-tree"))

    feed(m, tree.i, valid, weights=weights)
    feed(m, scale.i, tree.o.valid, total=tree.o.p.total, uniform=kept("uniform", uniform, tree))
    left_sums = kept("left_sums", tree.o.p.left_sums, scale)
    feed(m, walk.i, scale.o.valid, threshold=scale.o.p.threshold, left_sums=left_sums)
    feed(m, o, walk.o.valid, label=walk.o.p.label, none=kept("none", scale.o.p.none, walk))
