"""Random codewords, sent as BPSK through white Gaussian noise."""

import numpy as np
from numpy.typing import NDArray

from coopmc.golden.formats import Floats
from coopmc.golden.jit import hot
from coopmc.golden.workloads.ldpc.code import Code, Lists
from coopmc.golden.workloads.ldpc.encoder import Encoder, Words

Bits = NDArray[np.int8]


def noise_deviation(code: Code, ebn0_db: float) -> float:
    return float((2 * code.rate * 10 ** (ebn0_db / 10)) ** -0.5)


def transmit(
    code: Code, ebn0_db: float, frames: int, generator: np.random.Generator
) -> tuple[Bits, Floats]:
    """The codewords and what is received, a frame a row. A 0 is sent as +1, and a 1 as -1."""
    words = generator.integers(2**64, size=(frames, code.encoder.rows.shape[1]), dtype=np.uint64)
    _satisfy(code.encoder, code.of_check, words)
    sent = np.unpackbits(words.view(np.uint8), axis=1, count=code.bits, bitorder="little")
    received = generator.standard_normal(sent.shape)
    received *= noise_deviation(code, ebn0_db)
    received += 1 - 2 * sent.view(np.int8)
    return sent.view(np.int8), received


@hot
def _satisfy(encoder: Encoder, of_check: Lists, frames: Words) -> None:
    """Set one bit for each independent check, so that it holds. The others are the message."""
    for index, pivot in enumerate(encoder.pivots):
        row = encoder.rows[index]
        for words in frames:
            parity = np.uint64(0)
            for word in range(pivot // 64 + 1):
                parity ^= row[word] & words[word]
            for shift in (32, 16, 8, 4, 2, 1):
                parity ^= parity >> np.uint64(shift)
            words[pivot // 64] ^= (parity & np.uint64(1)) << np.uint64(pivot % 64)
    for index, check in enumerate(encoder.checks):
        solved = encoder.solved[index]
        for words in frames:
            parity = np.uint64(0)
            for bit in of_check.members[of_check.starts[check] : of_check.starts[check + 1]]:
                parity ^= words[bit // 64] >> np.uint64(bit % 64)
            words[solved // 64] ^= (parity & np.uint64(1)) << np.uint64(solved % 64)
