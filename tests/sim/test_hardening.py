"""What one upset can do to a plain core, and cannot do to a hardened one."""

import json
import re
from collections import Counter
from itertools import product

import pytest

from coopmc.api import generate, read_manifest
from coopmc.manifest import resolve_core
from coopmc.sim.flip_flops import CONTROL, DATA_PATH, GENERATOR, find_flip_flops
from coopmc.sim.injection import InjectableCore
from coopmc.sim.single_upsets import Effect, strike_all
from coopmc.synth.liberty import nangate45
from core_cases import SAMPLERS, case

NARROW = {"input_bits": 5, "max_error": 0.1, "reach": 2}
STREAMING = {"labels": 5, "lanes": 2, "id_bits": 2}
SEQUENTIAL = {"labels": 3, "lanes": 2, "sampler": "sequential", **NARROW}


def worst_effects(core, **options):
    struck = strike_all(InjectableCore(resolve_core(core, **options).spec))
    return {flip_flop: Effect(effects.max()) for flip_flop, effects in struck.items()}


def lasts(effect):
    return effect >= Effect.SEED_LOST


def flip_flops(core, **options):
    named = resolve_core(core, **options)
    return find_flip_flops(named.emit(), named.name)


def copies(found):
    return [each for each in found if "_copy" in each.register]


@pytest.mark.parametrize(
    ("core", "options"),
    [
        case("gibbs", **STREAMING),
        case("gibbs", True, **SEQUENTIAL),
        case("gibbs", True, labels=2, reset="async", reset_polarity="low"),
        case("gibbs", True, labels=12, id_bits=1),
        case("gibbs", True, labels=12, lanes=1),
        case("gibbs", True, labels=3, lanes=1, sampler="tree", id_bits=1, **NARROW),
        case("gibbs", True, labels=4, sampler="pipe-tree", **NARROW),
        case("gibbs", True, labels=5, lanes=2, sampler="pipe-tree", **NARROW),
        case("sequential-sampler", True, labels=3, lanes=1, input_bits=3, threshold_bits=4),
    ],
)
def test_no_single_upset_does_lasting_harm_to_a_hardened_core(core, options):
    worst = worst_effects(core, harden=True, **options)
    assert {each: effect for each, effect in worst.items() if lasts(effect)} == {}
    assert {worst[each] for each in copies(worst)} == {Effect.NONE}
    assert {e for each, e in worst.items() if each.group == GENERATOR} >= {Effect.OTHER_LABELS}


@pytest.mark.parametrize(
    ("core", "options"), [case("gibbs", **STREAMING), case("gibbs", True, **SEQUENTIAL)]
)
def test_a_plain_core_fails_in_just_the_flip_flops_that_hardening_copies(core, options):
    worst = worst_effects(core, **options)
    harmful = Counter(each.group for each, effect in worst.items() if lasts(effect))
    assert harmful[DATA_PATH] == 0
    assert harmful[GENERATOR] == 1  # the one bit that seed 0 sets
    assert set(worst.values()) >= set(Effect) - {Effect.HANG, Effect.EXTRA_LABEL}

    protected = len(copies(flip_flops(core, harden=True, **options))) // 3
    # One beat too many overfills the queue only if it completes a distribution.
    spared = [each for each in worst if each.register == "going" and not lasts(worst[each])]
    assert harmful[CONTROL] + len(spared) == protected


@pytest.mark.parametrize(
    ("sampler", "lanes"),
    [
        pytest.param(*each, marks=() if each == ("gumbel", 4) else pytest.mark.signoff)
        for each in product(SAMPLERS, (4, 27))
    ],
)
def test_every_flip_flop_is_found_and_grouped(sampler, lanes):
    core = resolve_core("gibbs", labels=27, lanes=lanes, sampler=sampler, id_bits=2, harden=True)
    found = find_flip_flops(core.emit(), core.name)
    declared = re.findall(r"(?m)^ *reg (?:signed )?(?:\[(\d+):0\] )?\w+;", core.emit())
    assert len(set(found)) == sum(int(top or 0) + 1 for top in declared)
    assert sum(each.group == GENERATOR for each in found) == core.spec.generator.state_bits
    assert {each.group for each in copies(found)} == {CONTROL}
    # The others are those that the small cores' campaigns show to be harmless.
    plain = {each for each in found if each.group == CONTROL} - set(copies(found))
    harmless = r"generator\.(ready|warmed)|running_best\.first|data_path\.\w*beat(_d\d+)?"
    assert [each for each in plain if not re.search(f"({harmless})$", ".".join(each[:2]))] == []


@pytest.mark.signoff
def test_synthesis_keeps_every_copy():
    def mapped(verilog):
        cells = nangate45().map(verilog, "gibbs_5").cell_counts
        return sum(count for cell, count in cells.items() if cell.startswith("DFF"))

    plain, hardened = (resolve_core("gibbs", harden=h, **STREAMING).emit() for h in (False, True))
    added = 2 * len(copies(find_flip_flops(hardened, "gibbs_5"))) // 3
    assert mapped(hardened) == mapped(plain) + added
    assert mapped(re.sub(r"\(\* .* \*\)", "", hardened)) < mapped(plain) + added
    assert hardened.count('dont_touch = "true"') == len(re.findall(r"reg .*_copy", hardened))
    assert "(*" not in plain


def test_the_files_say_that_a_core_is_hardened(tmp_path):
    core = generate(harden=True, output=tmp_path, **STREAMING)
    assert json.loads(core.manifest.read_text())["spec"]["harden"] is True
    assert read_manifest(core.manifest).emit() in core.verilog.read_text()
    datasheet = core.manifest.with_suffix(".md").read_text()
    assert "--harden" in datasheet
    assert "## Hardening" in datasheet
