"""The files of the UAI inference competitions: a model, its evidence and its marginals."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from coopmc.errors import InputError
from coopmc.files import PathLike
from coopmc.formats.networks.builder import (
    MOST_BYTES,
    MOST_FACTORS,
    MOST_IN_SCOPE,
    MOST_STATES,
    MOST_VARIABLES,
    Builder,
)
from coopmc.formats.text import excerpt, read_text
from coopmc.golden.workloads.bn.network import Factor, Network


class _Words:
    """Line ends mean nothing, and `#` starts a comment."""

    def __init__(self, path: PathLike) -> None:
        self.builder = Builder(path)
        self.rest = self._split(read_text(path, MOST_BYTES))

    def _split(self, source: str) -> Iterator[str]:
        counted = 0
        for line in re.finditer(r"^[ \t]*+([^#\n]++)", source, re.MULTILINE):
            self.builder.line += source.count("\n", counted, line.start())
            counted = line.start()
            yield from line[1].split()

    def take(self, count: int, subject: str) -> list[str]:
        words = list(islice(self.rest, count))
        if len(words) < count:
            raise self.builder.error(f"the file ends before {subject}; is it cut short?")
        return words

    def count(self, things: str, limit: int) -> int:
        [word] = self.take(1, f"the number of {things}")
        if not (word.isdecimal() and len(word) < 100):
            raise self.builder.error(f"expected the number of {things}, not {excerpt(word)}")
        self.builder.check_limit(int(word), limit, things)
        return int(word)


def read_uai(path: PathLike) -> Network:
    """Variables and states are named by their numbers. Tables are taken as they stand."""
    words = _Words(path)
    builder = words.builder
    [kind] = words.take(1, "the word MARKOV or BAYES")
    if kind.upper() not in ("MARKOV", "BAYES"):
        raise builder.error(f"expected MARKOV or BAYES, not {excerpt(kind)}")
    for variable in range(words.count("variables", MOST_VARIABLES)):
        size = words.count(f"states of variable {variable}", MOST_STATES)
        builder.add_variable(str(variable), [str(state) for state in range(size)])
    scopes = []
    for number in range(words.count("factors", MOST_FACTORS)):
        size = words.count(f"variables in factor {number}", MOST_IN_SCOPE)
        scopes.append(builder.scope(words.take(size, f"the variables of factor {number}")))
    for number, scope in enumerate(scopes):
        shape, subject = builder.shape(scope), f"factor {number}"
        size = words.count(f"entries in {subject}", 10**100)
        if size != math.prod(shape):
            raise builder.error(f"{subject} needs {math.prod(shape):,} entries, not {size:,}")
        table = builder.weights(words.take(size, f"the end of {subject}"), size, subject)
        builder.factors.append(Factor(scope, table.reshape(shape)))
    for extra in words.rest:
        raise builder.error(f"{excerpt(extra)} follows the last table")
    return builder.network()


def read_evidence(path: PathLike, network: Network) -> Network:
    """A count, then that many pairs of a variable's number and its state's."""
    words = _Words(path)
    builder, numbers = words.builder, []
    for word in islice(words.rest, 2 * MOST_VARIABLES + 3):
        if not (word.isdecimal() and len(word) < 100):
            raise builder.error(f"expected a whole number, not {excerpt(word)}")
        numbers.append(int(word))
    # In the older form, the number of cases comes first.
    if len(numbers) % 2 == 0 and numbers[:1] == [1]:
        del numbers[0]
    if not numbers or len(numbers) != 1 + 2 * numbers[0]:
        raise builder.error(
            "expected one case: a count (0 for no evidence), then that many pairs of a variable "
            f"and its state; the file has {len(numbers):,} numbers"
        )
    observations = []
    for variable, state in zip(numbers[1::2], numbers[2::2], strict=True):
        if variable >= len(network.variables) or state >= len(network.states[variable]):
            raise InputError(f"{path}: the network has no variable {variable} with a state {state}")
        observations.append((network.variables[variable], network.states[variable][state]))
    return network.given(*observations)


def encode_marginals(marginals: Iterable[Iterable[float]]) -> bytes:
    rows = [[f"{chance:.6g}" for chance in marginal] for marginal in marginals]
    words = [str(len(rows)), *(word for row in rows for word in (str(len(row)), *row))]
    return f"MAR\n{' '.join(words)}\n".encode()
