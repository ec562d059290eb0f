"""The random generator; `coopmc.golden.designs.generator` explains it."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from coopmc.golden.designs.generator import SEED_BITS, WARM_UP_STEPS, Bank, GeneratorDesign
from coopmc.golden.formats import index_bits
from coopmc.rtl.hardening import leave_plain
from coopmc.rtl.logic import wire


class Generator(wiring.Component):
    """While `ready`, `bits` are fresh, and `take` replaces them for the next cycle.

    `stepping` marks every cycle that replaces them, so that a table can work a step ahead.

    Reset acts as a reseed with the built-in seed, so the state itself needs no reset. After
    either, `ready` is low until the warm-up is over.

    Only an upset can clear a bank, which then stays clear unless the generator `escapes_zero`.
    """

    def __init__(self, design: GeneratorDesign, seed: int, escapes_zero: bool = False) -> None:
        self.design, self.built_in_seed, self.escapes_zero = design, seed, escapes_zero
        super().__init__(
            {
                "seed": In(SEED_BITS),
                "seed_valid": In(1),
                "take": In(1),
                "ready": Out(1),
                "stepping": Out(1),
                "bits": Out(sum(piece.bits for piece in design.slices)),
            }
        )

    def elaborate(self, platform: None) -> Module:
        m = Module()
        just_reset = Signal(init=1)
        warmed = Signal(index_bits(WARM_UP_STEPS) + 1)
        leave_plain(warmed, self.ready)  # an upset here only lengthens or shortens a warm-up
        load = wire(m, "load", just_reset | self.seed_valid)
        warming = ~warmed[-1]
        m.d.sync += [just_reset.eq(0), warmed.eq(Mux(load, 0, warmed + warming))]
        m.d.sync += self.ready.eq(~load & ~warming)
        m.d.comb += self.stepping.eq(self.take | ~self.ready)

        # With both of these low the state clears, so loading costs only the seed's own gates.
        advance = wire(m, "advance", ~load & self.stepping)
        hold = wire(m, "hold", ~load & ~self.stepping)
        seed = Mux(self.seed_valid, self.seed, Mux(just_reset, self.built_in_seed, 0))
        loaded = wire(m, "loaded", Cat(load, seed))

        states = []
        for number, bank in enumerate(self.design.banks):
            state = Signal(bank.width, name=f"bank_{number}", reset_less=True)
            stepped = self._stepped(m, bank, state, warming)
            following = Mux(advance, stepped, 0) | Mux(hold, state, 0) | loaded
            m.d.sync += state.eq(following | ~state.any() if self.escapes_zero else following)
            states.append(state)
        fresh = (states[p.bank][p.offset : p.offset + p.bits] for p in self.design.slices)
        m.d.comb += self.bits.eq(Cat(fresh))
        return m

    def _stepped(self, m: Module, bank: Bank, state: Signal, warming: Value) -> Value:
        gated = Cat(Const(0, bank.gated_tap), state[bank.holes[0]] & warming)
        word = state
        for layer, rotation in enumerate(bank.rotations):
            taps = word.rotate_left(rotation) & bank.mask(layer)
            if layer == 0:
                taps ^= taps & gated
            word = wire(m, f"{state.name}_layer{layer}", word ^ taps)
        return word
