import random

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from hearts_env import Card, Collector, Game, Tables, Views, hearts_v0, make_encoder
from hearts_env.encoders import cards_layout, seats, tokens
from hearts_env.encoders.layout import slices_of
from hearts_env.game.cards import format_deal
from tests.helpers import ENCODERS, cards, play, play_randomly, random_actions

DEAL = "N:AK2.T98.7654.432 QJT.765.AK32.765 987.432.QJT.AKQJ 6543.AKQJ.98.T98"


def parts(view, name="compact"):
    encoder = make_encoder(name)
    row = Views.of([view]).encode(name)[0]
    return {part: row[columns] for part, columns in encoder.slices.items()}


def listed(plane):
    return " ".join(str(Card(card)) for card in np.flatnonzero(plane))


def test_compact_on_a_worked_position():
    game = play(Game(deal=DEAL, direction="left"), "2C 3C 4C AD KD 3D 2H 3H 4H 8C 9C TC")
    play(game, "2C AC 3S 8C KC AH 9C 3C QD 9D 7D 2D JD 8D")  # West is void in clubs
    got = parts(game.view())
    assert game.turn == 0
    assert listed(got["hand"]) == "TC 4D 5D 6D 8H 9H TH 2S KS AS"
    assert (listed(got["passed"]), listed(got["trick"])) == ("2C 3C 4C", "8D JD")
    assert got["unseen"].sum() == 52 - 10 - 14
    assert list(map(listed, got["played"].reshape(3, 52))) == [
        "2C 3C 2D",
        "KC AC JD QD",
        "8D 9D AH 3S",
    ]
    assert got["received"].reshape(3, 5) == pytest.approx(
        np.array([[1, 0, 0, 0, rank / 13] for rank in (7, 8, 9)])
    )
    assert np.argwhere(got["voids"].reshape(4, 4)).tolist() == [[3, 0]]
    assert got["points"] == pytest.approx([0, 0, 1 / 26, 0])
    assert got["hand_lengths"] * 13 == pytest.approx([1, 3, 3, 3])
    assert got["unseen_lengths"] * 13 == pytest.approx([6, 4, 9, 9])
    assert got["played_lengths"] * 13 == pytest.approx([2, 1, 0, 0, 2, 2, 0, 0, 0, 2, 1, 1])
    assert got["winning_rank"] == pytest.approx([10 / 13])
    for name, hot in {"direction": 1, "led_suit": 1, "position": 2, "winning_seat": 2}.items():
        assert got[name].tolist() == np.eye(4)[hot].tolist(), name
    assert got["moon"].tolist() == [0, 1]
    assert not got["strength"].any()


@pytest.mark.parametrize("rules", ["standard", {"jd_bonus": True, "target": 150}], ids=str)
def test_planes_shows_what_compact_and_the_view_do(rules):
    tables, rng = Tables(6, seed=0, rules=rules, episode="match"), np.random.default_rng(0)
    step = tables.reset()
    alike = "hand unseen trick passed played voids led_suit winning_seat position direction"
    for _ in range(200):
        for view in tables.views():
            got, usual = parts(view, "planes"), parts(view)
            for name in (*alike.split(), "discarding", "hearts_broken", "match", "has_penalty"):
                assert got[name].tolist() == usual[name].tolist(), name
            for name in ("hand_lengths", "unseen_lengths"):
                assert got[name].tolist() == np.rint(13 * usual[name]).tolist()
            beaten = (got["unseen"].reshape(4, 13).cumsum(axis=1)).ravel()
            strength = (usual["strength"] > 0) * (1 + (beaten >= 1) + (beaten >= 3))
            assert got["strength"].tolist() == strength.tolist()
            points, scores = np.roll([view.points, view.scores], -view.seat, axis=1)
            assert got["points"].tolist() == (points + 10 * view.rules.jd_bonus).tolist()
            assert got["scores"].tolist() == (scores.clip(0) * 100 // view.rules.target).tolist()
            assert got["tricks"] == len(view.plays) // 4
        step = tables.step(random_actions(step.action_mask, rng))


def test_strength_is_the_share_of_unseen_cards_beaten():
    strength = parts(Game(deal=DEAL, direction="left").view())["strength"]
    assert strength[cards("AS KS 2S 8H 3S")] == pytest.approx([1, 1, 1 / 11, 7 / 11, 0])


def test_match_scores_are_relative_to_the_viewer():
    game = play_randomly(Game(episode="match", seed=0), random.Random(0), 64)
    assert parts(game.view(1))["scores"] * 100 == pytest.approx(np.roll(game.scores, -1))
    assert (parts(game.view(1), "tokens")["scores"] - tokens.ZERO_SCORE).tolist() == [
        *np.roll(game.scores, -1)
    ]


@pytest.mark.parametrize("name", ENCODERS)
def test_turning_the_table_changes_nothing(name):
    game = Game(deal=DEAL, direction="hold")
    hands = [game.view(seat).hand for seat in range(4)]
    turned, rng = Game(deal=format_deal(hands[1:] + hands[:1]), direction="hold"), random.Random(0)
    while not game.over:
        np.testing.assert_equal(parts(game.view(), name), parts(turned.view(), name))
        card = rng.choice(game.legal_cards())
        game.play(card)
        turned.play(card)


def test_history_and_tokens_keep_every_play_in_order():
    view = play_randomly(Game(seed=0, direction="across"), random.Random(0), 49).view()
    plays = [((seat - view.seat) % 4, card) for seat, card in view.plays]
    rows = parts(view, "history")["plays"].reshape(52, 21)
    assert [
        (row[:4].argmax(), 13 * row[4:8].argmax() + row[8:].argmax()) for row in rows if row.any()
    ] == plays
    got = {name: row[row > 0] for name, row in parts(view, "tokens").items()}
    assert [divmod(token - tokens.PLAY, 52) for token in got["plays"]] == plays
    assert tuple(got["hand"] - tokens.HELD) == view.hand
    assert tuple(got["passed"] - tokens.PASSED) == view.passed
    assert tuple(got["received"] - tokens.RECEIVED) == view.received


@pytest.mark.parametrize("name", ENCODERS)
def test_observations_stay_in_their_space_when_scores_are_extreme(name):
    rules = {"moon": "subtract", "jd_bonus": True, "avoid_all_tricks_bonus": True, "target": 5}
    tables = Tables(100, seed=0, rules=rules, episode="match", encoder=name)
    step, rng, space = tables.reset(), np.random.default_rng(0), tables.observation_space
    for _ in range(200):
        assert step.observation.dtype == space.dtype
        assert ((step.observation >= space.low) & (step.observation <= space.high)).all()
        step = tables.step(random_actions(step.action_mask, rng))


def inner(row, parts):
    return {name: row[columns] for name, columns in slices_of(parts).items()}


def test_cards_on_a_worked_position():
    game = play(Game(deal=DEAL, direction="left"), "2C 3C 4C AD KD 3D 2H 3H 4H 8C 9C TC")
    play(game, "2C AC 3S 8C KC AH 9C 3C QD 9D 7D 2D JD 8D")  # West is void in clubs
    got = parts(game.view(), "cards")
    assert (got["legal"] * 64 - 1).tolist() == [*cards("4D 5D 6D"), *[-1] * 10]
    slots = got["cards"].reshape(13, -1)
    assert not slots[3:].any()
    choices = [inner(slot, cards_layout.CARD_PARTS)["choice"].tolist() for slot in slots[:3]]
    assert choices == [[0, 0, 0], [0, 0, 0], [0, 1, 0]]  # 6D is the best duck
    table = inner(got["table"], cards_layout.TABLE_PARTS)
    assert table["jack"].tolist() == [0, 0, 1]
    assert table["queen_odds"].sum() == pytest.approx(1)
    clubs = inner(got["suits"].reshape(4, -1)[0], cards_layout.SUIT_PARTS)
    assert clubs["exchanged"].tolist() == [1.5, 1.5]
    void, chance_of_void, length = clubs["others"].reshape(3, -1)[:, :3].T
    assert (void.tolist(), chance_of_void[0], chance_of_void[2]) == ([0, 0, 1], 0, 1)
    assert length.sum() * 3 == pytest.approx(6)


def standing(scores, points=(0, 0, 0, 0)):
    """Each seat's chance of winning and its peril, and the viewer's lead."""
    views = Views.of([Game(episode="match", seed=0, direction="left").view()])
    views.packed["scores"], views.packed["points"] = scores, points
    table = inner(views.encode("cards")[0], cards_layout.TABLE_PARTS)
    return table["standing"][::2] / 2 + 0.25, table["standing"][1::2], table["lead"][0]


def test_a_hand_with_no_scores_before_it_has_no_standing():
    chance, peril, lead = standing((0, 0, 0, 0), points=(13, 2, 0, 0))
    assert (chance.tolist(), peril.tolist(), lead) == ([0.25] * 4, [0] * 4, 0)


def test_the_same_lead_is_worth_more_near_the_end():
    early, late = standing((0, 13, 13, 26)), standing((61, 74, 74, 87))
    assert early[0].sum() == pytest.approx(1) == late[0].sum()
    assert 0.25 < early[0][0] < late[0][0]
    assert early[2] == pytest.approx(0.5) == late[2]
    assert late[1] == pytest.approx([0, 0, 0, 0.5], abs=1e-6)


def test_points_taken_count_like_earlier_scores():
    taken, scored = standing((40, 50, 60, 80), (13, 0, 0, 4)), standing((53, 50, 60, 84))
    for ours, theirs in zip(taken, scored, strict=True):
        assert ours == pytest.approx(theirs, abs=1e-5)


def test_a_change_to_one_built_in_encoder_reaches_no_other():
    changed = make_encoder("cards")
    changed.slices.clear()
    changed.space.high[:] = 0
    fresh = make_encoder("cards-v0")
    assert list(fresh.slices) == ["table", "suits", "cards", "legal"]
    assert fresh.space.high.min() == 6.5


def test_encoding_by_name_builds_no_space(monkeypatch):
    monkeypatch.delattr(spaces, "Box")
    assert Views.of([Game(seed=0).view()]).encode("compact").shape == (1, 512)


def test_seat_features_show_who_holds_the_queen():
    tables = Tables(8, seed=0)
    step, holds = tables.reset(), slices_of(seats.PARTS)["holds"].start
    for _ in range(64):
        features = tables.seat_features()
        assert features.shape == (8, 4, 60)
        assert np.array_equal(features[..., holds], tables.bitboards() >> Card("QS") & 1)
        step = tables.step(step.action_mask.argmax(axis=1))


def test_compact_fits_512_floats():
    assert make_encoder("compact").space.shape == (512,)


class HandSize:
    space = spaces.Box(0, 13, (1,), np.float32)

    def __init__(self, shape=(-1, 1), scale=1):
        self.shape, self.scale = shape, scale

    def __call__(self, views):
        return self.scale * np.reshape([len(view.hand) for view in views], self.shape)


def test_a_users_encoder_works_in_every_environment():
    keywords = {"encoder": HandSize(), "opponents": "random", "rules": {"pass_cycle": ["left"]}}
    aec, parallel = hearts_v0.env(**keywords), hearts_v0.parallel_env(**keywords)
    aec.reset()
    first = [
        aec.last()[0]["observation"],
        parallel.reset()[0]["player_0"]["observation"],
        gymnasium.make("Hearts-v0", **keywords).reset()[0]["observation"],
        gymnasium.make_vec("Hearts-v0", 1, **keywords).reset()[0]["observation"][0],
        Tables(1, **keywords).reset().observation[0],
    ]
    assert [(row.dtype, row.tolist()) for row in first] == [(np.float32, [13])] * 5

    collector = Collector(1, **keywords)
    step, sizes = collector.reset(), []
    for _ in range(16):
        step, transitions = collector.step(step.action_mask.argmax(axis=1))
        sizes.append(transitions.next_observation.item())
    assert sizes == [12, 11, *range(13, -1, -1)]


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        (HandSize(shape=(-1,)), r"shape \(1,\) where \(1, 1\) was expected"),
        (HandSize(scale=2), "26, which is out of bounds"),
        (HandSize(scale=np.nan), "nan, which is out of bounds"),
        (len, "needs a `space`"),
    ],
)
def test_an_encoder_that_does_not_fit_its_space_fails_at_once(encoder, message):
    for make in (lambda **keywords: Tables(2, **keywords), hearts_v0.env):
        with pytest.raises((ValueError, TypeError), match=message):
            make(encoder=encoder)


def test_an_encoder_with_the_wrong_signature_is_refused():
    class Greedy(HandSize):
        def __call__(self, views, extra):
            return super().__call__(views)

    with pytest.raises(TypeError, match="Greedy is not an encoder"):
        make_encoder(Greedy)


def test_a_users_encoder_is_called_and_tried_under_the_environments_rules():
    class Fussy(HandSize):
        def __call__(self, views):
            assert views[0].rules.jd_bonus
            return super().__call__(views)

        def encode(self, view):
            raise AssertionError("a helper of its own")

    assert Tables(2, rules="omnibus", encoder=Fussy()).reset().observation.tolist() == [[13], [13]]


def test_a_built_in_encoders_space_cannot_be_swapped_for_a_smaller_one():
    with pytest.raises(AttributeError):
        make_encoder("tokens").space = spaces.Box(0, 572, (76,), np.int32)


def test_a_list_is_not_a_batch():
    with pytest.raises(TypeError, match=r"Views\.of"):
        make_encoder("compact")([Game().view()])


def test_state_shows_all_four_hands():
    env = hearts_v0.env()
    env.reset(seed=0)
    assert env.state_space.contains(env.state())
    for seat, plane in enumerate(env.state()[: 4 * 52].reshape(4, 52)):
        assert tuple(np.flatnonzero(plane)) == env.game.view(seat).hand
