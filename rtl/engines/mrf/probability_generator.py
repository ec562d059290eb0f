"""The paper's probability generation (PG): from costs and neighbours to log-weights."""

from itertools import accumulate

from amaranth import Cat, Module, Mux, Value
from amaranth.lib.wiring import In, Out

from coopmc.golden.engines.mrf.layout import SIDES
from coopmc.golden.engines.mrf.spec import MrfEngineSpec
from coopmc.golden.formats import index_bits
from coopmc.rtl.engines.machine import Part
from coopmc.rtl.engines.mrf.banks import Banks
from coopmc.rtl.engines.mrf.scanner import neighbourhood
from coopmc.rtl.framer import lane_array
from coopmc.rtl.lanes import Lanes, pieces
from coopmc.rtl.logic import saturate
from coopmc.rtl.pipeline import Pipeline, beats, feed


class ProbabilityGenerator(Part):
    """One element's, with its own copy of the smoothness table. It never stalls."""

    def __init__(self, spec: MrfEngineSpec) -> None:
        beat = {
            "costs": Lanes(spec.cost_bits, spec.lane_count),
            "edges": len(SIDES) * spec.edge_bits,
            "neighbours": neighbourhood(spec),
            "beat": index_bits(spec.beats),
        }
        super().__init__(
            spec,
            {
                "beta": In(spec.beta_bits),
                "i": In(beats(beat)),
                "o": Out(beats({"values": lane_array(spec.gibbs.design)})),
            },
        )

    def elaborate(self, platform: None) -> Module:
        m = Module()
        spec, beat = self.spec, self.i.p
        pipe = Pipeline(m, self.i.valid, (True,) * spec.weighing_stages)
        table = Banks(m, "table", spec.table_memory)
        table.write_word(self.write.to.table, self.write.address, self.write.word)
        rows = [
            table.read(table.entry_slot(Cat(beat.beat, label))).entry()
            for label in beat.neighbours.labels
        ]
        present = list(beat.neighbours.present)
        if spec.edge_bits:
            edges = pieces(beat.edges, [spec.edge_bits] * len(SIDES))
            edges = [Mux(there, edge, 0) for there, edge in zip(present, edges, strict=True)]
            costs, edges = pipe.step("taken", (list(beat.costs), edges))
            terms = [
                [_weighted(x, edge) for x in row] for row, edge in zip(rows, edges, strict=True)
            ]
            costs, terms = pipe.step("weighted", (costs, terms))
        else:
            costs, present = pipe.step("taken", (list(beat.costs), present))
            terms = [[Mux(p, x, 0) for x in row] for row, p in zip(rows, present, strict=True)]

        forbidden = pipe.carry("forbidden", [cost.all() for cost in costs])
        totals = [
            cost.shift_left(spec.total_fraction_bits - spec.cost_bits) + ((a + b) + (c + d))
            for cost, a, b, c, d in zip(costs, *terms, strict=True)
        ]
        sizes = self._scaled(pipe, pipe.step("total", totals))
        # The complement of the largest size is the forbidden code.
        values = [
            Cat(~(saturate(size, spec.beta_bits) | never.replicate(spec.beta_bits)), 1)
            for size, never in zip(sizes, forbidden(), strict=True)
        ]
        feed(m, self.o, pipe.valid, values=Cat(values))
        return m

    def _scaled(self, pipe: Pipeline, totals: list[Value]) -> list[Value]:
        widths, cut = self.spec.beta_pieces, self.spec.total_fraction_bits
        if len(widths) == 1:
            products = [total * self.beta for total in totals]
        else:
            parts = [[total * piece for piece in pieces(self.beta, widths)] for total in totals]
            places = [0, *accumulate(widths[:-1])]
            products = [
                sum(part.shift_left(place) for part, place in zip(lane, places, strict=True))
                for lane in pipe.step("part", parts)
            ]
        bits = len(totals[0]) + len(self.beta)
        return pipe.step("size", [product[cut:bits] for product in products])


def _weighted(cost: Value, edge: Value) -> Value:
    """A negative factor takes the cost's complement, which differs only by a constant."""
    return (cost ^ edge[-1].replicate(len(cost))) * edge[:-1]
