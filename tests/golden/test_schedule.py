from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coopmc.errors import InputError
from coopmc.golden.schedule import Step, cuts_of_depth

pipelines = st.lists(
    st.builds(
        Step,
        st.just("block"),
        st.integers(1, 9).map(float),
        st.sampled_from([0, 0, 0, 1]).map(bool),
    ),
    min_size=1,
    max_size=8,
)


def slowest_stage(steps, cuts):
    stages = [0]
    for step, cut in zip(steps, cuts, strict=True):
        stages[-1] += step.delay
        stages += [0] * cut
    return max(stages)


@given(pipelines, st.integers(1, 9))
def test_a_depth_is_met_by_the_best_schedule_or_refused(steps, depth):
    legal = [
        cuts
        for cuts in product([False, True], repeat=len(steps))
        if sum(cuts) == depth
        and cuts[-1]
        and all(cut >= step.stateful for step, cut in zip(steps, cuts, strict=True))
    ]
    if not legal:
        with pytest.raises(InputError, match="--pipeline-depth must be"):
            cuts_of_depth(steps, depth)
        return
    cuts = cuts_of_depth(steps, depth)
    assert cuts in legal
    assert slowest_stage(steps, cuts) == min(slowest_stage(steps, other) for other in legal)
