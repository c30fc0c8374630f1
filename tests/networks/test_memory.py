"""Networks with memory, wherever a policy plays."""

import copy
import json
import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from click.testing import CliRunner

from hearts_env import (
    Card,
    Game,
    Games,
    Pool,
    Rules,
    Tables,
    View,
    Views,
    evaluate,
    hearts_v0,
    make_policy,
)
from hearts_env.cli.advise import advise_command
from hearts_env.encoders import make_encoder
from hearts_env.integrations import as_policy
from hearts_env.networks.actors import make_network, shape_for
from hearts_env.networks.checkpoints import TrainingSetup
from hearts_env.networks.files import read_header
from hearts_env.policies import memory
from hearts_env.policies.catching_up import caught_up
from hearts_env.policies.pytorch import NetworkPolicy, load_checkpoint

DATA = Path(__file__).parent.parent / "baselines" / "data"
SHORT = Rules(target=30)
MODULUS = 1009


class Probe(torch.nn.Module):
    """Its state is a hash of the masks that it has seen, and their count. Both pick its card."""

    def __init__(self, space=None):
        super().__init__()
        self.register_buffer("cards", torch.arange(1, 53))

    def initial_state(self, n):
        return torch.full((n,), 7), torch.zeros(n, 1, 1)

    def forward(self, observation, action_mask, state):
        digest = (state[0] * 31 + (action_mask * self.cards).sum(1)) % MODULUS
        count = state[1] + 1
        scores = (digest[:, None] + count[:, 0].long()) * self.cards % MODULUS * 64 + self.cards
        return scores.float(), (digest, count)


def probe_card(masks):
    """What `Probe` plays at the last of one seat's decisions."""
    digest = 7
    for legal in masks:
        digest = (digest * 31 + sum(card + 1 for card in legal)) % MODULUS
    return max(masks[-1], key=lambda card: ((digest + len(masks)) * (card + 1) % MODULUS, card))


class Reference:
    """`Probe` written by hand, for keys that never repeat."""

    def __init__(self):
        self.masks = {}

    def choose(self, view):
        if len(view.legal) == 1:
            return view.legal[0]
        masks = self.masks.setdefault(view.key, [])
        masks.append([*map(int, view.legal)])
        return probe_card(masks)


def policy_of(network, encoder="compact", width=16):
    reader = make_encoder(encoder)
    actor = make_network(network, reader.space, width, 1)
    setup = TrainingSetup(reader, SHORT, "match")
    return NetworkPolicy(actor, shape_for(network, width, 1, reader), setup)


def trained_gru():
    torch.manual_seed(0)
    policy = policy_of("gru")
    torch.nn.init.normal_(policy.actor.recall.weight, std=3)
    return policy


def trace(tables, steps, seed=0):
    step, seen = tables.reset(seed), []
    for _ in range(steps):
        step = tables.step(step.action_mask.argmax(1))
        seen.append(step.observation.tobytes() + step.rewards.tobytes())
    return seen


def tables_against(opponents, n=3, **keywords):
    return Tables(n, opponents=opponents, rules=SHORT, episode="match", **keywords)


def play_alone(policy, seed=0, moves=150):
    game, cards = Game(SHORT, "match", seed), []
    while len(cards) < moves and not game.over:
        cards.append(policy.choose(game.view()))
        game.play(cards[-1])
    return game, cards


def arena(policy, against="beginner"):
    return evaluate(policy, against, deals=3, rules=SHORT, episode="match").edge


SEATINGS = {
    "alone": lambda policy: policy,
    "in a pool": lambda policy: Pool({policy: 2, "beginner": 1}),
    "in a nested pool": lambda policy: Pool({Pool({policy: 2, "beginner": 1}): 1}),
    "wrapped": lambda policy: lambda view: policy.choose(view),
}


@pytest.mark.parametrize("seated", SEATINGS.values(), ids=SEATINGS)
def test_a_state_belongs_to_one_seat_and_episode(seated):
    probe, expected = policy_of(Probe), trace(tables_against(seated(Reference())), 70)
    tables = tables_against(seated(probe))
    assert trace(tables, 20) == expected[:20]  # and those episodes are abandoned
    assert trace(tables, 70) == expected
    assert len(tables.simulator.states) <= 9
    assert trace(tables_against(seated(probe), skip_forced=True), 30) == trace(
        tables_against(seated(Reference()), skip_forced=True), 30
    )
    assert arena(seated(probe)) == arena(seated(probe)) == arena(seated(Reference()))


def test_tables_with_the_same_keys_keep_their_own_states():
    probe, steps = policy_of(Probe), []
    for seeds in ([5, 5], [5], [5]):
        opponents = probe if len(seeds) == 2 else Reference()
        env = gymnasium.make_vec("Hearts-v0", len(seeds), opponents=opponents, rules=SHORT)
        env.reset(seed=seeds)
        for _ in range(15):
            masks = env.unwrapped.action_masks()
            choices = [masks[0].argmax(), 51 - masks[-1][::-1].argmax()]
            seen = env.step(np.array(choices if len(seeds) == 2 else [choices[len(steps) - 1]]))[0]
        steps.append(seen["observation"].tolist())
    assert steps[0] == steps[1] + steps[2]
    assert steps[1] != steps[2]


def test_one_table_and_its_copy_play_on_alike():
    def finish(env, moves=10**6):
        for _ in env.agent_iter(moves):
            seen, _, terminated, truncated, _ = env.last()
            env.step(None if terminated or truncated else int(seen["action_mask"].argmax()))
        return env.unwrapped.game.hands

    envs = [
        hearts_v0.env(opponents=each, rules=SHORT, episode="match")
        for each in (Reference(), policy_of(Probe))
    ]
    for env in envs:
        env.reset(seed=1)
        finish(env, 9)
    twins = pickle.loads(pickle.dumps(envs[1])), copy.deepcopy(envs[1])
    assert finish(envs[0]) == finish(envs[1]) == finish(twins[0]) == finish(twins[1])


@pytest.mark.parametrize("seated", SEATINGS.values(), ids=SEATINGS)
def test_a_step_that_raises_puts_the_states_back(seated):
    failing = []

    def flaky(view):
        if failing:
            raise RuntimeError(failing.pop())
        return view.legal[0]

    def seats(policy):
        return {1: (player := seated(policy)), 2: player, 3: flaky}

    expected = trace(tables_against(seats(Reference())), 25)
    tables = tables_against(seats(policy_of(Probe)))
    step, failures = tables.reset(0), 0
    for wanted in expected:
        failing[:] = ["once"]
        try:
            step = tables.step(step.action_mask.argmax(1))
        except RuntimeError:
            step, failures = tables.step(step.action_mask.argmax(1)), failures + 1
        assert step.observation.tobytes() + step.rewards.tobytes() == wanted
    assert failures > 0


def test_asking_again_or_looking_ahead_does_not_advance_a_state():
    probe, game = policy_of(Probe), Game(SHORT, "match", 0)
    for card in play_alone(Reference(), moves=80)[1]:
        view, ahead = game.view(), game.copy()
        assert probe.probabilities([view, view]).argmax(1).tolist() == [card, card]
        for _ in range(5):
            ahead.play(ahead.legal_cards()[-1])
            probe.choose(ahead.view())
        assert probe.choose(view) == card
        game.play(card)


def test_a_new_deal_under_old_keys_starts_afresh():
    probe = policy_of(Probe)
    play_alone(probe, moves=12)
    game = Game(SHORT, "match", 0, direction="hold")
    while len(game.view().plays) < 13 or len(game.legal_cards()) < 2:
        game.play(game.legal_cards()[0])
    assert probe.choose(game.view()) == Reference().choose(game.view())


def test_different_views_with_one_key_are_refused():
    games = [Game(SHORT, "match", 0), Game(SHORT, "match", 0)]
    games[1].play(games[1].legal_cards()[0])
    with pytest.raises(ValueError, match="share a key"):
        policy_of(Probe).act([game.view() for game in games])


def test_states_kept_by_key_are_bounded_and_can_be_freed(monkeypatch):
    monkeypatch.setattr(memory, "SEATS_KEPT", 6)
    probe = policy_of(Probe)
    views = [Game(SHORT, "match", seed).view() for seed in range(10)]
    for view in views:
        probe.choose(view)
    assert (len(probe._by_key), len(probe.snapshot()._by_key)) == (6, 0)
    probe.forget(views)
    assert len(probe._by_key) == 0


def test_a_playout_starts_from_the_initial_state_and_spoils_nothing():
    probe = policy_of(Probe)
    game, cards = play_alone(probe, moves=30)
    ours, expected = Games.of([game] * 3), Games.of([game] * 3)
    ours.playout(probe)
    expected.playout(Reference())
    assert ours.packed.tobytes() == expected.packed.tobytes()
    assert probe.choose(game.view()) == play_alone(Reference(), moves=31)[1][-1] not in cards[12:]


def test_advice_follows_the_seats_earlier_decisions(tmp_path):
    game, masks = Game(SHORT, "match", 3), []
    while len(game.view().plays) < 20 or game.turn != 1 or len(game.legal_cards()) < 2:
        if game.turn == 1 and len(game.legal_cards()) > 1:
            masks.append([*map(int, game.legal_cards())])
        game.play(game.legal_cards()[0])
    probe, view = policy_of(Probe), game.view()
    expected = probe_card([*masks, [*map(int, view.legal)]])
    with caught_up(probe, game) as position:
        assert probe.choose(position.view()) == expected
    assert len(probe._by_key) == 0

    probe.save(path := tmp_path / "policy.safetensors", {})
    typed = view.to_dict()
    flags = [
        f"--{name}={' '.join(typed[name])}" for name in ("hand", "plays", "passed", "received")
    ]
    flags += ["--seat=E", "--direction=left", f"--policy={path}:network={__name__}:Probe", "--json"]
    with pytest.warns(UserWarning, match="other rules"):
        advice = json.loads(
            CliRunner().invoke(advise_command, flags, catch_exceptions=False).stdout
        )
    assert advice["choice"] == str(Card(expected))


def test_as_policy_takes_a_module_with_memory():
    assert play_alone(as_policy(Probe()))[1] == play_alone(Reference())[1]


@pytest.mark.parametrize(
    ("methods", "reason"),
    [
        ({"initial_state": lambda self, n: torch.zeros(2, n, 4)}, r"\(1, \.\.\.\).*\(2, 1, 4\)"),
        ({"initial_state": lambda self, n: [torch.zeros(n)]}, "tuple of them, not list"),
        ({"forward": lambda self, seen, mask, state: mask}, "must return scores, state"),
        ({"forward": lambda self, seen, mask, state: (mask, state[0])}, r"one of shape \(1,\)"),
        ({"forward": lambda self, seen, mask, s: (mask, (s[0] / 2, s[1]))}, "float32.*int64"),
    ],
)
def test_a_wrong_state_is_refused(methods, reason):
    with pytest.raises(ValueError, match=reason):
        play_alone(policy_of(type("Wrong", (Probe,), methods)))


def test_a_device_refuses_an_opponent_with_memory():
    with pytest.raises(ValueError, match=r"memory.*device=None"):
        Tables(2, device="cpu", opponents=policy_of(Probe))


def test_unfinished_matches_are_not_resumed(tmp_path):
    probe, path = policy_of(Probe), tmp_path / "hands.jsonl"
    keywords = {"deals": 2, "rules": SHORT, "episode": "match", "record": path}
    edge = evaluate(probe, "beginner", **keywords).edge
    assert evaluate(probe, "beginner", resume=True, **keywords).edge == edge
    path.write_text(path.read_text().splitlines(keepends=True)[0])
    with pytest.raises(ValueError, match="unfinished matches"):
        evaluate(probe, "beginner", resume=True, **keywords)


@pytest.mark.parametrize("encoder", ["planes", "tokens"])
def test_a_new_gru_scores_as_a_new_mlp_does(encoder):
    views, scores = Views.of([Game(SHORT, "match", 0).view()]), []
    for network in ("mlp", "gru"):
        torch.manual_seed(0)
        scores.append(policy_of(network, encoder).scores(views))
    assert np.array_equal(*scores)


def test_checkpoints_keep_their_memory(tmp_path):
    gru, path = trained_gru(), tmp_path / "policy.safetensors"
    gru.save(path, {})
    assert read_header(path, "policy")[0]["format_version"] == 3
    game, cards = play_alone(gru, moves=70)
    assert play_alone(make_policy(path), moves=70)[1] == cards
    stranger = View.from_dict(game.view().to_dict())
    assert not np.allclose(gru.probabilities([game.view()]), gru.probabilities([stranger]))

    policy_of(Probe).save(path, {})
    assert play_alone(load_checkpoint(path, network=Probe))[1] == play_alone(Reference())[1]


def test_stored_files_of_version_3_play_as_they_did():
    cards = play_alone(make_policy(DATA / "gru-version-3.safetensors"), moves=24)[1]
    played = "2H TD TC 6C TH 8D 7D 8H 3C AH 7C 2C 2C 4C 6C 8C 7D QD TD 5D 7C 9C 5C QC"
    assert " ".join(map(str, cards)) == played
    stored = make_policy(DATA / "memory-version-3.onnx")  # of `Probe`
    assert trace(tables_against(stored), 50) == trace(tables_against(Reference()), 50)
    assert arena(stored) == arena(Reference())


class Sized(Probe):
    """Calls `len`, which only the strict tracer exports for any batch size."""

    def forward(self, observation, action_mask, state):
        return super().forward(observation, action_mask.view(len(action_mask), 52), state)


@pytest.mark.slow
@pytest.mark.parametrize("network", ["gru", Probe, Sized])
def test_an_exported_network_keeps_its_memory(network, tmp_path):
    policy = trained_gru() if network == "gru" else policy_of(network)
    policy.export(path := tmp_path / "policy.onnx")
    exported = make_policy(path)
    assert play_alone(exported)[1] == play_alone(policy)[1]
    assert trace(tables_against(exported), 50) == trace(tables_against(policy), 50)
