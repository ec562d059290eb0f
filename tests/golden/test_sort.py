from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import chi_square
from coopmc.golden.backends import Backend, Demand
from coopmc.golden.workloads.sort.chain import State, advance, mcsort
from coopmc.golden.workloads.sort.quicksort import quicksort, sort_in_place

SHUFFLED = np.random.default_rng(1).permutation(1000)
short_lists = st.lists(st.integers(-9, 9), min_size=1, max_size=40)


@given(short_lists)
def test_a_cold_chain_spends_one_swap_on_each_inversion(numbers):
    sorting = mcsort(np.array(numbers), Backend(), beta=0.01, seed=1)
    assert sorting.swaps == sum(left > right for left, right in combinations(numbers, 2))
    assert sorting.order.tolist() == np.argsort(numbers, kind="stable").tolist()


@pytest.mark.parametrize("fault_rate", [0.0, 0.4])
def test_each_swap_follows_the_papers_equation(fault_rate):
    beta, pairs = 0.8, []
    with Backend(fault_rate=fault_rate).streams(Demand(2, 9.0), 1, 1) as (stream,):
        for _ in range(8000):
            state = State.of(np.array([3, 1, 1, 4, 0, 2]), beta)
            advance(stream, state, 1)
            pairs.append(np.argmax(state.order != np.arange(6)))
    weights = np.exp(-np.array([0, 1, 1, 0, 1]) / beta)
    expected = (1 - fault_rate) * weights / weights.sum() + fault_rate / 5
    assert chi_square.fit(np.array(pairs), expected) > chi_square.ALPHA


@given(short_lists)
def test_classes_and_inversions_stay_true(numbers):
    state = State.of(np.unique(numbers, return_inverse=True)[1], beta=1.0)
    with Backend(fault_rate=0.3).streams(Demand(2, 9.0), 1, 1) as (stream,):
        _, inversions = advance(stream, state, 100)
    now = np.array(numbers)[state.order]
    descents = np.flatnonzero(np.diff(now) < 0)
    assert inversions == sum(left > right for left, right in combinations(now, 2))
    assert sorted(state.classes.items[: state.counters[0]]) == descents.tolist()


@given(short_lists)
def test_quicksort_agrees_with_numpy(numbers):
    keys = np.array(numbers)
    with Backend().streams(Demand(2, 0.0), 1, 1) as (stream,):
        assert sort_in_place(stream, keys, np.empty((8, 2), np.int64))[0]
    assert keys.tolist() == np.sort(numbers).tolist()


@pytest.mark.parametrize("numbers", [SHUFFLED, np.arange(1000), -np.arange(1000), np.ones(1000)])
def test_quicksort_is_quick(numbers):
    outcome = quicksort(numbers, Backend(), 1)
    assert outcome.verdict == "right" and outcome.steps < 5000


def test_quicksort_fails_under_faults_and_keeps_within_its_arrays():
    verdicts = {quicksort(SHUFFLED[:8], Backend(fault_rate=0.3), n).verdict for n in range(300)}
    assert verdicts == {"right", "wrong", "crashed"}
    with Backend(fault_rate=0.5).streams(Demand(2, 0.0), 1, 1) as (stream,):
        for count in range(1, 130):  # in the interpreter, an index out of range is an error
            keys, stack = SHUFFLED[:count].copy(), np.empty((count.bit_length() + 1, 2), np.int64)
            sort_in_place.py_func(stream, keys, stack)
            assert sorted(keys) == sorted(SHUFFLED[:count])
