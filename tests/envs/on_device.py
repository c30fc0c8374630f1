"""What must hold on any device. A module that imports `TestOnDevice` gives it a `device`."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
import torch

from hearts_env import Game, IllegalAction, Pool, Tables, make_encoder, make_policy
from hearts_env.envs.device import UnsupportedOnDevice
from hearts_env.game.rules import make_rules
from hearts_env.networks.actors import make_network, shape_for
from hearts_env.networks.checkpoints import TrainingSetup
from hearts_env.policies.pytorch import NetworkPolicy
from tests.helpers import BOTS, ENCODERS, PRESETS

SHORT_MATCHES = {"episode": "match", "rules": {"target": 40, "max_hands": 2}}


def assert_same(expected, given, device):
    """NumPy's arrays against a device's tensors, however they are nested."""
    if isinstance(expected, dict):
        assert expected.keys() == given.keys()
        assert_same([*expected.values()], [given[key] for key in expected], device)
    elif expected is None:
        assert given is None
    elif not isinstance(expected, np.ndarray) or expected.dtype == object:
        for one, other in zip(expected, given, strict=True):
            assert_same(one, other, device)
    else:
        assert given.device.type == device
        np.testing.assert_array_equal(given.cpu().numpy(), expected, strict=True)


def random_cards(masks, rng):
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=1)


def for_critics(tables):
    return tables.state(), tables.bitboards(), tables.seat_features()


def play_both(host, tables, steps, reset=None):
    """Some steps reuse their tensors, and some go unchecked."""
    device, rng = tables.device.type, np.random.default_rng(0)
    expected, step = host.reset(**reset or {}), tables.reset(**reset or {})
    for turn in range(steps):
        assert_same((expected, for_critics(host)), (step, for_critics(tables)), device)
        cards = random_cards(expected.action_mask, rng)
        expected = host.step(cards)
        check = turn % 3 == 0 or not tables.capturable
        out = step if turn % 2 else None
        step = tables.step(torch.tensor(cards, device=device), out=out, check=check)
    tables.check()
    assert host.views().packed.tobytes() == tables.views().packed.tobytes()
    assert [game.hands for game in host.games()] == [game.hands for game in tables.games()]


def both(device, n=8, **keywords):
    return [Tables(n, seed=3, device=each, **keywords) for each in (None, device)]


def untrained(encoder="planes", episode="hand", temperature=0):
    torch.manual_seed(0)
    encoder = make_encoder(encoder)
    actor = make_network("mlp", encoder.space, 16, 1)
    setup = TrainingSetup(encoder, make_rules("standard"), episode)
    return NetworkPolicy(actor, shape_for("mlp", 16, 1, encoder), setup, temperature)


class UsersEncoder:
    space = gymnasium.spaces.Box(0, 1, (52,), np.int8)

    def __call__(self, views):
        return views.action_mask


class TestOnDevice:
    @pytest.mark.parametrize("encoder", ENCODERS)
    def test_each_encoder_shows_the_same(self, device, encoder):
        play_both(*both(device, encoder=encoder, **SHORT_MATCHES), 140)

    @pytest.mark.parametrize("rules", PRESETS)
    @pytest.mark.parametrize("reward", ["relative", "points", "win", "team"])
    def test_each_preset_and_reward_plays_the_same(self, device, rules, reward):
        keywords = {"rules": rules, "reward": reward, "dense": reward in ("points", "team")}
        play_both(*both(device, encoder="planes", skip_forced=True, **keywords), 60)

    @pytest.mark.parametrize("bot", BOTS)
    def test_each_bot_plays_the_same(self, device, bot):
        opponents = {0: bot, 1: bot, 3: "mixed"}
        play_both(*both(device, 32, encoder="planes", opponents=opponents, **SHORT_MATCHES), 40)

    @pytest.mark.parametrize("opponents", [None, "mixed", "expert-v0"])
    def test_an_endgame_is_dealt_the_same(self, device, opponents):
        keywords = {"opponents": opponents, "dense": True, "skip_forced": True}
        play_both(*both(device, encoder="planes", start="three-tricks", **keywords), 20)

    def test_threads_and_a_part_block_change_nothing(self, device):
        play_both(*both(device, 301, encoder="planes", threads=2), 3)

    @pytest.mark.parametrize("name", ["expert-v0", "expert-v1", "expert-v1:temperature=1"])
    def test_the_experts_play_the_same(self, device, name):
        play_both(*both(device, 4, encoder="planes", opponents=name, skip_forced=True), 20)

    @pytest.mark.parametrize(("trained", "played"), [("hand", "match"), ("match", "hand")])
    @pytest.mark.parametrize("temperature", [0, 0.01])
    def test_a_network_is_shown_the_episode_it_knows(self, device, trained, played, temperature):
        network = untrained(episode=trained, temperature=temperature)
        play_both(*both(device, 4, encoder="planes", opponents=network, episode=played), 36)

    def test_a_network_that_fails_changes_nothing(self, device):
        network = untrained()
        network.actor.to(device)
        host, tables = both(device, encoder="planes", opponents=network)
        reset = {"options": {"direction": "hold"}}
        cards, step = host.reset(**reset).action_mask.argmax(axis=1), tables.reset(**reset)
        before = [tensor.cpu().numpy().copy() for tensor in step]
        with torch.no_grad():
            network.actor.output.bias.fill_(torch.nan)
            with pytest.raises(ValueError, match="diverged"):
                tables.step(cards, out=step)
            network.actor.output.bias.zero_()
        assert_same(before, step, device)
        assert_same(host.step(cards), tables.step(cards), device)

    def test_a_pool_is_followed_and_counted(self, device):
        pools = [Pool({"mixed": 1, "beginner": 2}) for _ in range(2)]
        host, tables = (
            Tables(16, seed=0, device=each, encoder="planes", opponents=pool)
            for each, pool in zip((None, device), pools, strict=True)
        )
        changes = {
            10: lambda pool: pool.weights.update({"mixed": 5}),
            20: lambda pool: pool.add("random", 9),
            30: lambda pool: pool.add(untrained(), 9, name="network"),
            50: lambda pool: pool.remove("network"),
        }
        expected, step = host.reset(), tables.reset()
        for turn in range(70):
            for pool in pools if turn in changes else ():
                changes[turn](pool)
            cards = expected.action_mask.argmax(axis=1)
            expected = host.step(cards)
            step = tables.step(torch.tensor(cards, device=device), check=not tables.capturable)
            assert_same(expected, step, device)
        tables.check()
        assert dict(pools[0].results) == dict(pools[1].results)
        assert min(result.episodes for result in pools[1].results.values()) > 0

    @pytest.mark.parametrize("options", [{"direction": "hold"}, {"game": Game(seed=1)}])
    def test_a_reset_takes_a_seed_and_options_at_any_time(self, device, options):
        host, tables = both(device, encoder="planes")
        for reset in ({}, {"options": options}, {"seed": 9, "options": options}):
            play_both(host, tables, 5, reset)

    def test_a_copy_plays_on_alone(self, device):
        tables = Tables(8, seed=0, device=device, encoder="planes", opponents=Pool({"mixed": 1}))
        cards = tables.reset().action_mask.argmax(1)
        copies = copy.deepcopy(tables), pickle.loads(pickle.dumps(tables))
        expected = [tensor.cpu().numpy() for tensor in tables.step(cards)]
        assert_same([expected] * 2, [each.step(cards) for each in copies], device)

    @pytest.mark.parametrize("action", [None, -1, -2, 52, 64, 1 << 40])
    def test_a_bad_card_moves_no_table_or_only_the_others(self, device, action):
        host, tables = both(device, encoder="planes")
        expected, step = host.reset(), tables.reset()
        good = step.action_mask.argmax(1)
        bad = good.clone()
        bad[5] = int(expected.action_mask[5].argmin()) if action is None else action
        with pytest.raises(IllegalAction) as on_host:
            host.step(bad.cpu().numpy())
        with pytest.raises(IllegalAction) as on_device:
            tables.step(bad)
        assert str(on_device.value) == str(on_host.value)
        assert_same(host.state(), tables.state(), device)
        tables.check()

        before = host.state()[5]
        host.step(good.cpu().numpy())
        after = tables.step(bad, check=False)
        assert_same(expected.observation[5], after.observation[5], device)
        assert_same(np.vstack([host.state()[:5], before, host.state()[6:]]), tables.state(), device)
        tables.step(after.action_mask.argmax(1), check=False)
        card = "[2-9TJQKA]. was not legal" if action is None else f"{action} is no card"
        with pytest.raises(IllegalAction, match=f"Table 5: {card}"):
            tables.check()
        tables.check()

    @pytest.mark.parametrize("check", [True, False])
    def test_tensors_that_do_not_fit_are_refused(self, device, check):
        host, tables = both(device, encoder="planes")
        host.reset()
        step = tables.reset()
        cards = step.action_mask.argmax(1)
        for bad in (cards[:7], cards[:, None], cards.float(), cards > 0, cards.to("meta")):
            with pytest.raises(IllegalAction):
                tables.step(bad, check=check)
        misaligned = torch.empty(8 * 52 + 1, dtype=torch.int8, device=device)[1:].view(8, 52)
        for field, bad in [
            ("observation", step.observation[:7]),
            ("observation", step.observation.float()),
            ("observation", step.observation.to("meta")),
            ("action_mask", misaligned),
            ("seat", step.seat[:1].expand(8)),
            ("seat", step.seat.cpu().numpy()),
            ("rewards", step.rewards.T.contiguous().T),
            ("rewards", step.rewards.clone().requires_grad_()),
        ]:
            with pytest.raises(ValueError, match=f"out.{field} must be"):
                tables.step(cards, out=step._replace(**{field: bad}), check=check)
        assert_same(host.state(), tables.state(), device)
        strided = torch.stack([cards, cards + 99], 1).int()[:, 0]
        assert_same(host.step(cards.cpu().numpy()), tables.step(strided, check=check), device)

    def test_what_needs_python_is_refused_with_the_reason(self, device):
        for keywords, reason in [
            ({"encoder": UsersEncoder()}, "UsersEncoder .* runs in Python"),
            ({"opponents": lambda view: view.legal[0]}, "chooses its cards in Python"),
            ({"opponents": "pool:search,random"}, "search-v.* chooses its cards in Python"),
            ({"opponents": untrained(UsersEncoder())}, "its encoder runs in Python"),
        ]:
            with pytest.raises(UnsupportedOnDevice, match=reason):
                Tables(2, device=device, **keywords)

    def test_a_member_that_needs_python_stops_the_tables_until_it_leaves(self, device):
        pool = Pool({"mixed": 1})
        host = Tables(8, seed=0, encoder="planes", opponents=Pool({"mixed": 1}))
        tables = Tables(8, seed=0, device=device, encoder="planes", opponents=pool)
        host.reset()
        cards = tables.reset().action_mask.argmax(1)
        pool.add(make_policy(lambda view: view.legal[0]), name="mine")
        for _ in range(2):
            with pytest.raises(UnsupportedOnDevice):
                tables.step(cards)
        pool.remove("mine")
        assert_same(host.step(cards.cpu().numpy()), tables.step(cards), device)

    def test_an_unchecked_step_refuses_networks(self, device):
        tables = Tables(2, device=device, encoder="planes", opponents=untrained())
        with pytest.raises(UnsupportedOnDevice, match="check=True"):
            tables.step(tables.reset().action_mask.argmax(1), check=False)

    @pytest.mark.filterwarnings("ignore:.*forfeited")
    @pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
    def test_the_vector_env_gives_the_same(self, device, mode):
        keywords = {"encoder": "planes", "opponents": "mixed", "autoreset_mode": mode}
        host, envs = (
            gymnasium.make_vec("Hearts-v0", 6, device=each, **keywords) for each in (None, device)
        )
        rng, endings = np.random.default_rng(0), 0
        assert_same(host.reset(seed=0), envs.reset(seed=0), device)
        for turn in range(50):
            shown = [(each.action_masks(), each.state()) for each in (host, envs)]
            assert_same(*shown, device)
            cards = random_cards(host.action_masks(), rng)
            if turn == 7:
                cards[2] = host.action_masks()[2].argmin()
            mask = rng.random(6) < 0.9 if turn % 5 == 0 else None
            expected = host.step(cards, mask=mask)
            given = envs.step(torch.tensor(cards, device=device), mask=mask)
            assert_same(expected, given, device)
            endings += expected[2].sum()
            if mode == "Disabled" and expected[2].any():
                seed = 4 if turn > 30 else None
                again = envs.reset(seed=seed, options={"reset_mask": given[2]})
                assert_same(
                    host.reset(seed=seed, options={"reset_mask": expected[2]}), again, device
                )
        assert endings > 12
