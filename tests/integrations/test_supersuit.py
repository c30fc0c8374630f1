import pytest
import supersuit

from hearts_env import hearts_v0
from tests.programs import programs, run_briefly


@pytest.mark.parametrize(
    ("was_reset", "seed", "deals"), [(False, None, 3), (True, 0, 3), (True, None, 1)]
)
def test_clones_deal_their_own_cards_as_the_docs_say(was_reset, seed, deals):
    seats = supersuit.pettingzoo_env_to_vec_env_v1(hearts_v0.parallel_env(flat=True))
    if was_reset:
        seats.reset()
    observations, _ = supersuit.concat_vec_envs_v1(seats, 3).reset(seed=seed)
    assert len({hand.tobytes() for hand in observations}) == 4 * deals


@pytest.mark.parametrize("source", list(programs("supersuit")))
def test_program_runs(source, tmp_path, monkeypatch):
    run_briefly(source, tmp_path, monkeypatch)
