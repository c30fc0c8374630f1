import collections
import subprocess
import sys

import numpy as np
import pytest

from hearts_env import Collector, IllegalAction
from tests.envs.test_same_game import PAYMENTS, implied_rewards
from tests.helpers import random_actions


@pytest.mark.parametrize("payment", PAYMENTS, ids=str)
@pytest.mark.parametrize(
    "setting",
    [
        {},
        {"skip_forced": True},
        {"opponents": {1: "random"}},
        {"episode": "match", "rules": {"max_hands": 2}},
    ],
    ids=str,
)
def test_each_seat_gets_its_own_unbroken_chain_and_its_whole_reward(payment, setting):
    collector, rng = Collector(5, seed=0, **payment, **setting), np.random.default_rng(0)
    step, decisions, earned = collector.reset(), {}, collections.defaultdict(float)
    endings = collections.Counter()
    for moment in range(270):
        actions = random_actions(step.action_mask, rng)
        for table in range(5):
            seen = (step.observation[table], step.action_mask[table], actions[table])
            decisions[5 * moment + table] = (table, step.seat[table], *seen)
        step, batch = collector.step(actions)
        for row in map(batch._make, zip(*batch, strict=True)):
            np.testing.assert_equal((row.table, row.seat, *row[:3]), decisions.pop(row.index))
            earned[row.table, row.seat] += row.reward
            assert (row.done, row.truncated) == (step.done[row.table], step.truncated[row.table])
            if row.done:
                implied = implied_rewards(step.scores[row.table], payment["reward"])[row.seat]
                assert earned.pop((row.table, row.seat)) == pytest.approx(implied, abs=1e-5)
                assert not row.next_action_mask.any()
                assert not row.next_observation[:52].any()  # its own empty hand, not the new deal
                endings[row.seat] += 1
            else:
                assert (step.seat[row.table], row.next_index) == (
                    row.seat,
                    5 * moment + 5 + row.table,
                )
                assert np.array_equal(row.next_observation, step.observation[row.table])
        endings["tables"] += step.done.sum()
    assert len(decisions) <= 5 * 4
    assert len(endings) == 5 - len(setting.get("opponents", ()))
    assert set(endings.values()) == {endings["tables"]} != {0}


def test_an_illegal_action_costs_no_transition():
    careful, careless = Collector(2, seed=0), Collector(2, seed=0)
    step, _ = careful.reset(), careless.reset()
    for _ in range(70):
        with pytest.raises(IllegalAction):
            careless.step(step.action_mask.argmin(axis=1))
        actions = step.action_mask.argmax(axis=1)
        step, transitions = careful.step(actions)
        np.testing.assert_equal(tuple(careless.step(actions)[1]), tuple(transitions))


def test_the_package_loads_nothing_heavy():
    heavy = "{'torch', 'matplotlib', 'PIL', 'starlette', 'uvicorn', 'pyspiel'}"
    code = f"import sys, hearts_env, hearts_env.cli; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
