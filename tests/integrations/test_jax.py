import jax
import numpy as np
import pytest

from hearts_env import evaluate
from hearts_env.integrations import as_policy
from tests.programs import programs, run_briefly


def evaluated(**keywords):
    """Each deal's edge for a jitted network, and the batch sizes that it was traced for."""
    # Whole weights on whole inputs give exact scores, so no near tie depends on the batch size.
    weights = np.random.default_rng(0).integers(-99, 100, (472, 52)).astype(np.float32)
    traced = []

    @jax.jit
    def network(observation):
        traced.append(len(observation))
        return observation @ weights

    policy = as_policy(network, "planes", **keywords)
    result = evaluate(policy, "beginner", deals=30, episode="match")
    return result.per_deal, traced


def test_padding_saves_traces_and_changes_no_card():
    (padded, few), (plain, many) = evaluated(), evaluated(pad=False)
    assert len(few) <= 4 < 10 < len(many)
    np.testing.assert_array_equal(padded, plain)


@pytest.mark.parametrize("source", list(programs("jax")))
def test_program_runs(source, tmp_path, monkeypatch):
    run_briefly(source, tmp_path, monkeypatch)
