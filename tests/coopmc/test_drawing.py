"""Draws for a user's own loop. The examples' test takes them through `fixed` and `rtl`."""

import pickle

import numpy as np
import pytest

from coopmc.api import Sampler
from coopmc.errors import InputError

CHANCES = np.array([0.2, 0.0, 0.7, 0.1])


@pytest.mark.parametrize("fault_rate", [0, 0.2])
def test_draws_follow_the_softmax_and_faults_are_uniform(fault_rate):
    log_weights = np.broadcast_to([np.log(2), -np.inf, np.log(7), 0], (200, 500, 4))
    labels = Sampler(4, fault_rate=fault_rate).draw(log_weights)
    expected = (1 - fault_rate) * CHANCES + fault_rate / 4
    assert labels.shape == (200, 500)
    assert np.bincount(labels.ravel()) / labels.size == pytest.approx(expected, rel=0.05)


def test_the_seed_decides_the_labels_however_the_draws_are_grouped():
    flat, sampler = np.zeros((50, 3)), Sampler(4, seed=5)
    one_by_one = [int(sampler.draw(row)) for row in flat]
    assert one_by_one == Sampler(4, seed=5).draw(flat).tolist() != Sampler(4).draw(flat).tolist()


@pytest.mark.parametrize(
    ("options", "log_weights", "message"),
    [
        ({}, [0, 16], "within ±15 nats"),
        ({"span": 2}, [0, -3], "within ±2 nats"),
        ({}, [0, np.nan], "minus infinity or within"),
        ({}, [[0, 0], [-np.inf, -np.inf]], "forbids every label"),
        ({}, [0, 0, 0], "1 to 2 log-weights"),
        ({}, 0, "1 to 2 log-weights"),
        ({"backend": "engine"}, [0, 0], "use float, fixed or rtl"),
        ({"table_size": 32}, [0, 0], "add --backend"),
        ({"colour": 1}, [0, 0], "no option --colour"),
        ({}, [[0, 1], [0]], "rows of one length"),
    ],
)
def test_bad_input_is_refused(options, log_weights, message):
    with pytest.raises(InputError, match=message):
        Sampler(2, **options).draw(log_weights)


def test_a_sampler_is_never_copied_to_another_process():
    with pytest.raises(TypeError, match="its own seed"):
        pickle.dumps(Sampler(2))
