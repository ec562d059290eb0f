"""Any options for any core are refused with the right flag, or give a core that works.

They are drawn from each spec's own `option(...)` declarations, so a new core needs nothing here.
"""

import json
import math
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from coopmc.api import generate, read_manifest, verify
from coopmc.errors import InputError
from coopmc.golden.cores.options import REQUIRED, flag, options_of
from coopmc.golden.engines.spec import EngineSpec
from coopmc.manifest import resolve_core
from coopmc.registry import CORES, make_spec
from coopmc.sim.simulators import find_simulator

SEED = 1
BLOCKS = [core for core, owner in CORES.items() if not issubclass(owner, EngineSpec)]
BLOCKS.remove("gibbs")

_NEVER_ALLOWED = (math.nan, math.inf, -math.inf, 10**400, "", "8", "none of these", b"1", 1j, [2])
_MOST_LANES, _MOST_ELEMENTS = 11, 3


def allowed_values(described, most=math.inf):
    """Each edge, values of every magnitude between them, and no whole number above `most`."""
    if not described.limits:
        return st.sampled_from(described.choices or (True, False))
    low, high = described.limits
    if described.kind is float:
        powers = [2.0**power for power in range(-16, 6) if low <= 2.0**power <= high]
        return st.sampled_from([*powers, low, high]) | st.floats(low, min(high, 32))
    high = min(high, most)
    near = st.sampled_from(range(low, min(high, low + 8) + 1))
    return near | st.sampled_from([low, high]) | st.integers(low, high)


def refused_values(described):
    """Values just outside the limits, and values of the wrong type."""
    if described.kind is int:
        low, high = described.limits
        near_misses = [low - 1, high + 1, float(low), low + 0.5, True]
    elif described.kind is float:
        low, high = described.limits
        near_misses = [math.nextafter(low, -math.inf), math.nextafter(high, math.inf), True]
    else:
        near_misses = [0, 1, *(choice.upper() for choice in described.choices or ())]
    return st.sampled_from([*near_misses, *_NEVER_ALLOWED, np.array([2, 3])])


def _small(owner, name, described, default):
    """The limit that keeps a core quick to simulate. Widths, tables and seeds have none."""
    if name in ("labels", "lanes"):
        return _MOST_LANES
    if name == "elements":
        return _MOST_ELEMENTS
    is_capacity = issubclass(owner, EngineSpec) and described.kind is int and name != "seed"
    return max(default, 32) if is_capacity and default else math.inf


@st.composite
def allowed_options(draw, owner):
    """Options that are each allowed alone. Any number are given, but more often few."""
    declared = options_of(owner)
    required = [name for name, (_, default) in declared.items() if default is REQUIRED]
    count = draw(st.sampled_from([3, 2, 4, 5, 7, len(declared)]))
    names = dict.fromkeys([*required, *draw(st.permutations(list(declared)))[:count]])
    return {
        name: draw(allowed_values(declared[name][0], _small(owner, name, *declared[name])))
        for name in names
    }


@st.composite
def one_refused_option(draw, owner):
    """Options, and the name of the one among them whose value is never allowed."""
    name, (described, _) = draw(st.sampled_from(list(options_of(owner).items())))
    return draw(allowed_options(owner)) | {name: draw(refused_values(described))}, name


def named_options(error):
    return [name.replace("-", "_") for name in re.findall(r"--(?:no-)?([a-z-]+)", str(error))]


def assert_clear(error, core, options):
    """One line that names only flags of this core, and quotes no value but the flag's own."""
    message, declared = str(error), options_of(CORES[core])
    named = named_options(error)
    assert named, message
    assert set(named) <= declared.keys(), message
    assert "\n" not in message
    if quoted := re.search(r", not ([\d.e-]+)$", message):
        meant = options.get(named[0], declared[named[0]][1])
        assert meant is None or float(quoted[1]) == pytest.approx(meant, rel=1e-5), message


def accepted(core, options):
    """The core and None, or else None and its refusal, which must be clear."""
    try:
        named = resolve_core(core, "top", **options)
        named.manifest()
    except InputError as error:
        assert_clear(error, core, options)
        return None, error
    return named, None


def advised(error, core, options):
    """With the first flag of the message in the range that it gives, or else without that flag."""
    name = named_options(error)[0]
    advice = re.match(r"\S+ must be (?:from )?(\d+)(?: to (\d+))?", str(error))
    if not advice:
        return {key: value for key, value in options.items() if key != name}
    was = options.get(name, options_of(CORES[core])[name][1])
    nearest = min(max(was, int(advice[1])), int(advice[2] or advice[1]))
    assert nearest != was, error
    return options | {name: nearest}


def tally(core, count, check, fixed=None):
    """Draw `count` specs, and follow each refusal's advice. Those accepted must pass `check`."""
    outcomes = {}

    @seed(SEED)
    @settings(max_examples=count)
    @given(allowed_options(CORES[core]))
    def attempt(options):
        options |= fixed or {}
        while (key := repr(sorted(options.items()))) not in outcomes:
            named, error = accepted(core, options)
            if named:
                check(named)
            else:
                options = advised(error, core, options)
            outcomes[key] = "passed" if named else "refused"

    attempt()
    counts = Counter(outcomes.values())
    print(f"{core}: {counts['refused']} refused, {counts['passed']} passed")
    assert counts["passed"] >= count / 2


@pytest.mark.parametrize("core", CORES)
def test_a_value_that_is_never_allowed_is_refused_by_its_flag(core):
    @settings(max_examples=15)
    @given(one_refused_option(CORES[core]))
    def attempt(drawn):
        options, wrong = drawn
        with pytest.raises(InputError, match=rf"^{flag(wrong)} must be .*, not "):
            make_spec(core, **options)

    attempt()


def assert_reads_back(named, folder):
    (folder / "top.json").write_text(json.dumps(named.manifest()))
    assert read_manifest(folder / "top.json").manifest() == named.manifest()


@pytest.mark.parametrize("core", BLOCKS)
def test_any_block_is_refused_or_reads_back_from_its_manifest(tmp_path, core):
    tally(core, 15, lambda named: assert_reads_back(named, tmp_path))


@pytest.mark.signoff
@pytest.mark.parametrize("core", CORES)
def test_each_limit_at_full_size_is_refused_or_reads_back(tmp_path, core):
    declared = options_of(CORES[core])
    required = {name: 3 for name, (_, default) in declared.items() if default is REQUIRED}
    for name, (described, _) in declared.items():
        for limit in described.limits or ():
            if named := accepted(core, required | {name: limit})[0]:
                assert_reads_back(named, tmp_path)


def sweep(core, count, **fixed):
    return pytest.param(core, count, fixed, id="-".join([core, *fixed.values()]))


@pytest.mark.signoff
@pytest.mark.parametrize(
    ("core", "count", "fixed"),
    [
        *(sweep(core, 5) for core in CORES if core != "gibbs"),
        *(
            sweep("gibbs", 8, sampler=sampler)
            for sampler in options_of(CORES["gibbs"])["sampler"][0].choices
        ),
    ],
)
def test_any_core_is_refused_or_generates_lints_and_passes(tmp_path, core, count, fixed):
    icarus, verilator = find_simulator("icarus"), find_simulator("verilator")
    generated = []

    def works(named):
        generated.append(generate(named.spec, name="top", output=tmp_path))
        assert read_manifest(tmp_path / "top.json").manifest() == named.manifest()
        for simulator, command in (
            (verilator, "verilator --lint-only -Wall top.v"),
            (icarus, "iverilog -o tb top_tb.v top.v"),
            (icarus, "vvp tb"),
        ):
            done = simulator.run(command.split(), tmp_path)
            assert done.returncode == 0, done.stdout
        assert done.stdout.startswith("PASS")

    tally(core, count, works, fixed)
    last = verify(generated[-1].manifest, sim="icarus", vectors=8)
    assert (last.failures, last.passed > 0) == ([], True)
