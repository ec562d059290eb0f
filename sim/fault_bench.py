"""A compiled host that drives a Verilated core cycle by cycle, and damages its flip-flops.

It believes the core, as a plain host does: the next label is the answer to its oldest question.
All its state is one `BENCH` record, since a sampling loop can pass it only an address.
"""

from functools import cache
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import intrinsic

from coopmc.golden.backends.fixed import call_harness
from coopmc.golden.backends.host import uniform, uniform_int
from coopmc.golden.cores.sampling import NO_LABEL
from coopmc.golden.formats import Ints
from coopmc.golden.jit import kernel

# In the order of `Pins` in harness.cpp.
_PINS = ("reset", "seed_valid", "seed", "valid", "last", "tid", "ready", "taken", "given", "label")
_WHOLE_NUMBERS = (
    *_PINS,
    "label_tid",
    *("address", "step_core", "run_core", "core", "twin", "twin_labels"),
    *("lanes", "impossible", "tid_mask", "patience", "flush_cycles"),
    # Traffic: all zero is a host that never waits and always sends tlast.
    *("omit_last", "idle_period", "stall_cycles"),
    # A flip-flop is 8 × its byte's address + its bit. These are the addresses of lists of them.
    *("targets", "target_count", "stuck", "stuck_count", "stuck_values", "strike_cycle"),
    *("cycles", "upsets", "questions", "answers", "extra_labels", "lost", "hung"),
    *("draws", "differing", "impossible_labels"),
)
_FRACTIONS = ("upset_rate", "nats_per_code", "loss", "squared_loss", "uniform_loss")
BENCH = np.dtype(
    [
        *((name, np.int64) for name in _WHOLE_NUMBERS),
        *((name, np.float64) for name in _FRACTIONS),
        ("host", np.uint64, 16),  # the generator of `golden.backends.host`
    ]
)


@intrinsic  # type: ignore[untyped-decorator]
def _pointer(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(types.voidptr))

    return types.voidptr(types.int64), generate


@kernel
def _words(address: int, count: int) -> Ints:
    return numba.carray(_pointer(address), count, np.int64)


@kernel
def read_bit(flip_flop: int) -> int:
    return numba.carray(_pointer(flip_flop >> 3), 1, np.uint8)[0] >> (flip_flop & 7) & 1


@kernel
def _flip(flip_flop: int) -> None:
    numba.carray(_pointer(flip_flop >> 3), 1, np.uint8)[0] ^= 1 << (flip_flop & 7)


@kernel
def _cycle(bench: Any, codes: int, count: int) -> None:
    """Faults land just after a clock edge, so the logic sees them for a whole cycle."""
    if bench.cycles == bench.strike_cycle or uniform(bench) < bench.upset_rate:
        _flip(_words(bench.targets, bench.target_count)[uniform_int(bench, bench.target_count)])
        bench.upsets += 1
    stuck = _words(bench.stuck, bench.stuck_count)
    values = _words(bench.stuck_values, bench.stuck_count)
    for index in range(len(stuck)):
        if read_bit(stuck[index]) != values[index]:
            _flip(stuck[index])
    call_harness(bench.step_core, bench.core, bench.address, codes, count, 0, 0)
    bench.cycles += 1


@kernel
def restart(bench: Any, seed: int) -> None:
    """A cycle of reset, then one of `seed`."""
    bench.valid, bench.seed = 0, seed
    for reset in (1, 0):
        bench.reset, bench.seed_valid = reset, 1 - reset
        call_harness(bench.step_core, bench.core, bench.address, 0, 0, 0, 0)
    bench.seed_valid = bench.cycles = bench.questions = bench.answers = 0
    bench.extra_labels = bench.lost = bench.hung = 0


@kernel
def exchange(bench: Any, codes: int, count: int, labels: Ints) -> bool:
    """A label for each row of `count` codes at that address. False if patience runs out.

    A wrong tid shows as bits set in the upper half of its label.
    """
    sent = received = label = waited = 0
    while received < len(labels):
        idle = bench.idle_period and bench.cycles % bench.idle_period == 0
        ending = label + bench.lanes >= count
        bench.valid = sent < len(labels) and not idle
        bench.last = ending and not bench.omit_last
        bench.tid = bench.questions & bench.tid_mask
        bench.ready = not (bench.stall_cycles and bench.cycles // bench.stall_cycles % 2)
        _cycle(bench, codes + 8 * (sent * count + label), count - label)
        if bench.given:
            tid_error = (bench.label_tid ^ bench.answers) & bench.tid_mask
            labels[received] = bench.label ^ tid_error << 32
            received += 1
            bench.extra_labels += bench.answers >= bench.questions
            bench.answers += 1
        if bench.taken:
            sent, bench.questions = sent + ending, bench.questions + ending
            label, waited = 0 if ending else label + bench.lanes, 0
        waited += 1
        if waited > bench.patience:
            bench.lost, bench.hung = sent == len(labels), sent < len(labels)
            return False
    return True


@kernel
def flush(bench: Any) -> None:
    """With every question answered, any label still to come is an extra one."""
    bench.valid, bench.ready, bench.upset_rate = 0, 1, 0.0
    for _ in range(bench.flush_cycles):
        _cycle(bench, 0, 0)
        bench.extra_labels += bench.given


@kernel
def can_be_drawn(bench: Any, codes: Ints, label: int) -> bool:
    return bool(0 <= label < len(codes) and codes[label] != bench.impossible)


@kernel
def _compare(bench: Any, codes: Ints, label: int, twins: int) -> None:
    """Add one draw to the sums that `injection.Damage` explains."""
    bench.draws += 1
    bench.differing += label != twins
    if twins == NO_LABEL:
        return
    top = codes.max()
    total = squares = allowed = ours = theirs = 0.0
    for each in range(len(codes)):
        if codes[each] != bench.impossible:
            weight = np.exp((codes[each] - top) * bench.nats_per_code)
            total, squares, allowed = total + weight, squares + weight * weight, allowed + 1
            ours, theirs = ours + weight * (each == label), theirs + weight * (each == twins)
    if not can_be_drawn(bench, codes, label):
        bench.impossible_labels += 1
        ours = total / allowed  # the backend takes any allowed label instead
    loss = (theirs - ours) / total
    bench.loss += loss
    bench.squared_loss += loss * loss
    bench.uniform_loss += squares / total**2 - 1 / allowed


@kernel
def _draw_beside_twin(address: int, codes: int, rows: int, count: int, _: int, labels: int) -> int:
    """What a sampling loop calls in place of the harness's `run_core`."""
    bench = numba.carray(_pointer(address), 1, BENCH)[0]
    ours, twins = _words(labels, rows), _words(bench.twin_labels, rows)
    if not exchange(bench, codes, count, ours):
        return 1
    call_harness(bench.run_core, bench.twin, codes, rows, count, 0, bench.twin_labels)
    for row in range(rows):
        _compare(bench, _words(codes + 8 * row * count, count), ours[row], twins[row])
    return 0


@cache
def draw_function() -> int:
    """The address of `_draw_beside_twin` as a C function."""
    dispatcher: Any = _draw_beside_twin
    compiled = dispatcher.get_compile_result(types.int64(*[types.int64] * 6))
    return int(types.CompileResultWAP(compiled).address)
