import gymnasium
import minari
import numpy as np
import pytest

from tests.integrations.audit import KEYWORDS, Rows, check_seat
from tests.programs import programs, run_briefly


@pytest.fixture(autouse=True)
def _own_data_sets(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))


def test_a_data_set_holds_true_transitions_and_replays_from_its_seeds():
    made = gymnasium.make("hearts_env:Hearts-v0", opponents="mixed", **KEYWORDS)
    env = minari.DataCollector(made, record_infos=True)
    for seed in (0, 2**64 - 1, None):  # Minari's own seeds have 64 bits
        _, info = env.reset(seed=seed)
        while info["action_mask"].any():
            *_, info = env.step(info["action_mask"].argmax())
    env.create_dataset("hearts/lowest-v0")
    dataset = minari.load_dataset("hearts/lowest-v0")
    again = dataset.recover_environment()
    assert len(dataset) == 3
    for hand, about in zip(dataset, dataset.storage.get_episode_metadata(range(3)), strict=True):
        seen, masks = hand.observations["observation"], hand.observations["action_mask"]
        rows = Rows(seen[:-1], masks[:-1], hand.actions, hand.rewards, hand.terminations, seen[1:])
        assert check_seat(rows) == 1
        assert np.array_equal(hand.infos["action_mask"], masks)
        again.reset(seed=int(about["seed"]))
        assert [again.step(card)[1] for card in hand.actions] == hand.rewards.tolist()


@pytest.mark.parametrize("source", list(programs("minari")))
def test_program_runs(source, tmp_path, monkeypatch):
    run_briefly(source, tmp_path, monkeypatch)
