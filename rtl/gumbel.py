"""The Gumbel-max data paths; `coopmc.golden.designs.gumbel` and `.logistic` explain them."""

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from coopmc.golden.designs.gumbel import GumbelDesign
from coopmc.golden.designs.logistic import LogisticDesign
from coopmc.golden.formats import index_bits, reverse_bits
from coopmc.golden.schedule import Cuts, cuts_of_blocks
from coopmc.rtl.dither import dithered
from coopmc.rtl.framer import DataPath, drawn_label, lane_array
from coopmc.rtl.hardening import leave_plain
from coopmc.rtl.lanes import Lanes, pieces
from coopmc.rtl.logic import carry_save, count_thresholds, is_forbidden, wire
from coopmc.rtl.pipeline import Block, Pipeline, delay, feed

# A key, and the low bits of its lane's number as far as the tree has settled them.
_Contender = tuple[Value, Value]


class GumbelNoise(wiring.Component):
    """Each lane's noise, counted from 1. It is made a step ahead, off the inputs' path."""

    def __init__(self, design: GumbelDesign) -> None:
        self.design = design
        super().__init__(
            {
                "private": In(Lanes(design.private_bits, design.lanes)),
                "shared": In(Lanes(design.head_bits + design.tail_bits, design.groups)),
                "stepping": In(1),
                "noises": Out(_noise_array(design)),
            }
        )

    def elaborate(self, platform: None) -> Module:
        m = Module()
        design, tail_bits = self.design, self.design.tail_bits
        coarse = [each >> tail_bits for each in design.thresholds if each >> tail_bits]
        fine = design.thresholds[len(coarse) :]
        tails = [
            wire(m, f"tail_{group}", count_thresholds(shared[:tail_bits], fine, len(coarse) + 1))
            for group, shared in enumerate(self.shared)
        ]
        for lane, private in enumerate(self.private):
            member, group = divmod(lane, design.groups)
            head = self.shared[group][tail_bits:] ^ int(design.head_masks[member])
            word = wire(m, f"word_{lane}", Cat(head[: design.head_bits], private))
            level = count_thresholds(word, coarse, 1)
            noise = Signal.like(self.noises[lane], name=f"noise_{lane}", reset_less=True)
            with m.If(self.stepping):
                m.d.sync += noise.eq(Mux(word.any(), level, tails[group]) if fine else level)
            m.d.comb += self.noises[lane].eq(noise)
        return m


def _noise_array(design: GumbelDesign) -> Lanes:
    return Lanes(design.noise_bits, design.lanes)


class NoisyKeys(Block):
    """Each lane's dithered log-weight plus its noise; zero for a forbidden label."""

    def __init__(self, design: GumbelDesign, cuts: Cuts) -> None:
        self.design = design
        inputs = {
            "values": lane_array(design),
            "dither": design.dither.bits,
            "noises": _noise_array(design),
        }
        super().__init__(inputs, {"keys": Lanes(design.key_bits, design.lanes)}, cuts)

    def elaborate(self, platform: None) -> Module:
        m = Module()
        design, pipe, keys = self.design, Pipeline(m, self.i.valid, self.cuts), []
        for value, noise in zip(self.i.p.values, self.i.p.noises, strict=True):
            key = dithered(design.dither, value, self.i.p.dither, noise)[: design.key_bits]
            # A forbidden label's sum is its noise alone, so only those bits need clearing.
            keys.append(Cat(Mux(is_forbidden(value), 0, key[: len(noise)]), key[len(noise) :]))
        keys = pipe.step("key", keys)
        feed(m, self.o, pipe.valid, keys=keys)
        return m


class Argmax(Block):
    """The largest key and its lane. A tie at a level goes to the higher lane if its coin is 1."""

    def __init__(self, lanes: int, key_bits: int, cuts: Cuts) -> None:
        inputs = {"keys": Lanes(key_bits, lanes), "coins": index_bits(lanes)}
        super().__init__(inputs, {"key": key_bits, "lane": index_bits(lanes)}, cuts)

    def elaborate(self, platform: None) -> Module:
        m = Module()
        pipe, keys, levels = (
            Pipeline(m, self.i.valid, self.cuts),
            list(self.i.p.keys),
            len(self.cuts),
        )
        coins = [pipe.carry(f"coin{level}", coin) for level, coin in enumerate(self.i.p.coins)]

        def contest(level: int, low: _Contender, high: _Contender | None) -> _Contender:
            if high is None:
                return low[0], Cat(0, low[1])
            (low_key, low_lane), (high_key, high_lane) = low, high
            high_wins = (Cat(1, high_key) + Cat(coins[level](), ~low_key))[-1]
            # The larger's top bit is known without the comparison, which lightens its load.
            key = Cat(Mux(high_wins, high_key, low_key)[:-1], high_key[-1] | low_key[-1])
            return key, Cat(high_wins, Mux(high_wins, high_lane, low_lane)[:level])

        lanes = (reverse_bits(leaf, levels) for leaf in range(1 << levels))
        leaves = [(keys[lane], Const(0, 0)) if lane < len(keys) else None for lane in lanes]
        *_, ((key, lane),) = pipe.reduce("best", leaves, contest)
        feed(m, self.o, pipe.valid, key=key, lane=lane)
        return m


class RunningBest(Block):
    """The best of a distribution's beats. A tie goes by the coin of their lowest differing bit."""

    def __init__(self, design: GumbelDesign, cuts: Cuts) -> None:
        self.lanes, beat_bits = design.lanes, index_bits(design.beats)
        inputs = {"key": design.key_bits, "lane": index_bits(design.lanes), "beat": beat_bits}
        super().__init__({**inputs, "coins": beat_bits, "last": 1}, drawn_label(design), cuts)

    def elaborate(self, platform: None) -> Module:
        m = Module()
        pipe, new = Pipeline(m, self.i.valid, self.cuts), self.i.p
        key, lane, beat = (
            Signal(len(new[name]), name=f"best_{name}", reset_less=True)
            for name in ("key", "lane", "beat")
        )
        first = Signal(init=1)
        leave_plain(first)  # the next beat sets it right

        def rank(key: Value, beat: Value) -> Value:
            return Cat(beat[::-1] ^ ~new.coins, key)

        with m.If(self.i.valid):
            m.d.sync += first.eq(new.last)
            with m.If(first | (rank(new.key, new.beat) > rank(key, beat))):
                m.d.sync += [key.eq(new.key), lane.eq(new.lane), beat.eq(new.beat)]
        pipe.stateful_step(self.i.valid & new.last)
        label = Cat(lane, beat) if self.lanes.bit_count() == 1 else beat * self.lanes + lane
        label, none = pipe.step("drawn", (label, key == 0))
        feed(m, self.o, pipe.valid, label=label, none=none)
        return m


class GumbelPath(DataPath):
    design: GumbelDesign

    def elaborate(self, platform: None) -> Module:
        m = Module()
        design, beat = self.design, self.i.p

        def cuts(*blocks: str) -> Cuts:
            return cuts_of_blocks(design.steps, self.cuts, *blocks)

        dither, _ = pieces(beat.draw_bits, design.draw_bits)
        lane_coins, *words = pieces(beat.beat_bits, design.beat_bits)
        m.submodules.noise = noise = GumbelNoise(design)
        m.d.comb += [
            noise.private.eq(Cat(words[: design.lanes])),
            noise.shared.eq(Cat(words[design.lanes :])),
            noise.stepping.eq(beat.stepping),
        ]
        m.submodules.noisy_keys = noisy = NoisyKeys(design, cuts("keys"))
        feed(m, noisy.i, self.i.valid, values=beat.values, dither=dither, noises=noise.noises)
        valid, key, lane = noisy.o.valid, noisy.o.p.keys[0], Const(0, 0)

        if design.lanes > 1:
            m.submodules.argmax = argmax = Argmax(design.lanes, design.key_bits, cuts("argmax"))
            coins = delay(m, "lane_coins", lane_coins, noisy.latency)
            feed(m, argmax.i, valid, keys=noisy.o.p.keys, coins=coins)
            valid, key, lane = argmax.o.valid, argmax.o.p.key, argmax.o.p.lane
        if design.beats == 1:
            feed(m, self.o, valid, label=lane, none=key == 0)
            return m

        m.submodules.running_best = best = RunningBest(design, cuts("running_best"))
        elapsed = sum(cuts("keys", "argmax"))
        index = delay(m, "beat", beat.previous_index, elapsed - 1)
        coins = delay(
            m, "beat_coins", pieces(beat.previous_draw_bits, design.draw_bits)[1], elapsed - 1
        )
        last = delay(m, "last", beat.last, elapsed, protected=True)
        feed(m, best.i, valid, key=key, lane=lane, beat=index, coins=coins, last=last)
        feed(m, self.o, best.o.valid, label=best.o.p.label, none=best.o.p.none)
        return m


class LogisticPath(DataPath):
    design: LogisticDesign

    def elaborate(self, platform: None) -> Module:
        m = Module()
        pipe, (first, second) = Pipeline(m, self.i.valid, self.cuts), self.i.p.values
        word, uniform, sign = pieces(self.i.p.draw_bits, self.design.draw_bits)
        size = count_thresholds(word, self.design.thresholds)
        level = Signal(signed(len(size) + 1), reset_less=True)
        with m.If(self.i.p.stepping):
            m.d.sync += level.eq(Cat(size ^ sign.replicate(len(size)), sign))
        noise = Cat(uniform, level).as_signed()

        # Only the sign of second + noise - first matters. Its two halves meet in the next step.
        bits = max(len(first) + 1, len(noise)) + 1
        terms = (Cat(x, x[-1].replicate(bits))[:bits] for x in (second, noise, ~first))
        sums, carries = carry_save(*terms)
        carries, half = Cat(1, carries[1:bits]), bits // 2 + 1
        low_carry = (sums[:half] + carries[:half])[-1]
        signs = Cat((sums[half:] + carries[half:] + carry)[bits - half - 1] for carry in (0, 1))
        low_carry, signs, no_first, no_second = pipe.step(
            "contest", (low_carry, signs, is_forbidden(first), is_forbidden(second))
        )
        behind = Mux(low_carry, signs[1], signs[0])
        label, none = pipe.step("drawn", (no_first | ~(no_second | behind), no_first & no_second))
        feed(m, self.o, pipe.valid, label=label, none=none)
        return m
