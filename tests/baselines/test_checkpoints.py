import json
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch
from gymnasium import spaces
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from hearts_baselines import ppo
from hearts_baselines.policy import load_checkpoint
from hearts_env import Game, Tables, evaluate, make_policy
from hearts_env.networks.files import CheckpointError
from tools import blend

DATA = Path(__file__).with_name("data")
PLAYS = json.loads((DATA / "plays.json").read_text())


@pytest.mark.parametrize("name", PLAYS["cards played"])
def test_version_1_checkpoints_play_as_they_did(name):
    policy = make_policy("expert-v0" if name == "expert" else DATA / name)
    game, played = Game(deal=PLAYS["deal"], direction="left"), []
    while not game.over:
        played.append(policy.choose(game.view()))
        game.play(played[-1])
    assert " ".join(map(str, played)) == PLAYS["cards played"][name]


def test_expert_plays_a_match_as_it_did():
    policy, game = make_policy("expert-v0"), Game(episode="match", seed=2026)
    while not game.over:
        game.play(policy.choose(game.view()))
    assert [" ".join(map(str, hand.scores)) for hand in game.hands] == PLAYS["expert's match"]


def test_a_blend_lies_between_two_checkpoints(trained, tmp_path):
    doubled = rewrite(trained, tmp_path / "doubled", lambda _, t: t["suit.weight"].mul_(2))
    arguments = [trained, doubled, tmp_path / "blend", "--share", 0.25]
    blend.main([str(argument) for argument in arguments], standalone_mode=False)
    weights = load_checkpoint(tmp_path / "blend").actor.suit.weight
    torch.testing.assert_close(weights, 1.25 * load_file(trained)["suit.weight"])


def test_a_checkpoint_plays_its_likeliest_card_whatever_the_batch(trained):
    policy, tables = make_policy(trained), Tables(16, seed=0)
    tables.reset()
    for _ in range(30):
        views = tables.views()
        cards, chances = policy.act(views), policy.probabilities(views)
        assert np.array_equal(chances > 0, views.action_mask == 1)
        np.testing.assert_allclose(chances.sum(1), 1, atol=1e-5)
        np.testing.assert_allclose(chances[np.arange(16), cards], chances.max(1), atol=1e-6)
        assert cards[:3].tolist() == [policy.choose(view) for view in views[:3]]
        tables.step(cards)
    assert evaluate(trained, trained, deals=10, seats=2).edge == 0


def rewrite(source, target, change):
    with safe_open(source, "pt") as file:
        metadata = json.loads(file.metadata()["hearts_env"])
    tensors = load_file(source)
    change(metadata, tensors)
    save_file(tensors, target, {"hearts_env": json.dumps(metadata)})
    return target


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda m, t: m.update(format_version=4), "format version 4.*upgrade"),
        (lambda m, t: m.update(format_version="1"), "damaged"),
        (lambda m, t: m.pop("rules"), "damaged"),
        (lambda m, t: m.update(encoder="this:s"), "damaged or from a newer version"),
        (lambda m, t: m.update(encoder="compact-v1"), "damaged or from a newer version"),
        (lambda m, t: m.update(encoder="tokens-v0"), "cards encoder only"),
        (lambda m, t: m["shape"].update(network="resnet"), "Unknown network 'resnet'"),
        (lambda m, t: m["shape"].update(width=8192, depth=64), "has shape"),  # 17 GB
        (lambda m, t: m["shape"].update(width=2**40), "width must be"),
        (lambda m, t: t.pop("output.weight"), "lacks the tensor output.weight"),
        (lambda m, t: t["suit.bias"].fill_(torch.nan), "suit.bias holds NaN"),
    ],
)
def test_a_damaged_or_newer_checkpoint_is_refused(change, reason, trained, tmp_path, capsys):
    with pytest.raises(CheckpointError, match=reason):
        make_policy(rewrite(trained, tmp_path / "bad.safetensors", change))
    assert "Zen of Python" not in capsys.readouterr().out


def test_a_cut_or_foreign_file_is_refused(trained, tmp_path):
    path, whole = tmp_path / "bad.safetensors", trained.read_bytes()
    for data in (b"", whole[:100], whole[:-1], b"\xff" * 64):
        path.write_bytes(data)
        with pytest.raises(CheckpointError, match="cut short"):
            make_policy(path)
    torch.save({"weight": torch.zeros(2)}, path)
    with pytest.raises(CheckpointError, match="not a safetensors file"):
        make_policy(path)
    save_file({"weight": torch.zeros(2)}, path)
    with pytest.raises(CheckpointError, match="did not write"):
        make_policy(path)
    with pytest.raises(CheckpointError, match="holds a training state, not a policy"):
        make_policy(trained.with_name("state.safetensors"))


def test_other_rules_warn_once(trained):
    policy = make_policy(trained)
    with pytest.warns(UserWarning, match=r"other rules.*jd_bonus=False \(now True\)"):
        policy.choose(Game(rules="omnibus", seed=0).view())
    with warnings.catch_warnings(action="error"):
        policy.choose(Game(rules="omnibus", seed=1).view())
        policy.choose(Game(seed=0).view())


def test_a_network_trained_on_single_hands_ignores_match_scores(trained):
    policy, game = make_policy(trained), Game(episode="match", seed=0)
    while not game.hands:
        game.play(game.legal_cards()[0])
    second = game.view()
    assert any(second.scores)
    while len(game.hands) < 2:
        game.play(game.legal_cards()[0])
    alone = Game(deal=game.hands[1].deal, direction=second.direction).view()
    assert np.array_equal(policy.probabilities([second]), policy.probabilities([alone]))


def test_a_network_trained_on_matches_takes_a_single_hand_for_a_first_one(tiny, tmp_path):
    policy = make_policy(ppo.train(ppo.PPOConfig(**tiny(network="mlp", episode="match")), tmp_path))
    alone, first = (
        Game(episode=episode, deal=PLAYS["deal"], direction="left").view()
        for episode in ("hand", "match")
    )
    assert np.array_equal(policy.probabilities([alone]), policy.probabilities([first]))


class LegalCards:
    space = spaces.Box(0, 1, (4, 13), np.int8)

    def __call__(self, views):
        return views.action_mask.reshape(-1, 4, 13)


def test_a_users_encoder_must_be_given_again(tiny, tmp_path):
    path = ppo.train(ppo.PPOConfig(**tiny(network="mlp", encoder=LegalCards())), tmp_path)
    with pytest.raises(CheckpointError, match="your own encoder, which must be given again"):
        make_policy(path)
    with pytest.raises(CheckpointError, match="not with compact"):
        load_checkpoint(path, "compact")
    view = Game(seed=0).view()
    assert load_checkpoint(path, LegalCards()).choose(view) in view.legal


def test_expert_is_small_and_beats_advanced():
    assert make_policy("expert-v0").path.stat().st_size < 10_000_000
    assert evaluate("expert-v0", "advanced-v0", deals=400, seats=2).ci95[0] > 1
