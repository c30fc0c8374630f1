import collections
import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hearts_env import Card, Game, Policy, Tables, Views, evaluate, make_policy
from hearts_env.common.errors import BadValue
from tests.helpers import BOTS, PRESETS, random_actions


def lowest(view):
    return view.legal[0]


class Chooser:
    choose = staticmethod(lowest)


class Batcher:
    def act(self, views):
        return views.action_mask.argmax(axis=1)


class Subclass(Batcher, Policy):
    pass


def some_views(n=200, moves=23, **keywords):
    tables, rng = Tables(n, seed=0, **keywords), np.random.default_rng(0)
    step = tables.reset()
    for _ in range(moves):
        step = tables.step(random_actions(step.action_mask, rng))
    return tables.views()


@pytest.mark.parametrize("spec", [lowest, Chooser(), Batcher(), Subclass, f"{__name__}:lowest"])
def test_every_kind_of_policy_answers_one_view_and_a_batch(spec):
    policy, views = make_policy(spec), some_views(5)
    assert policy.act(views).tolist() == [view.legal[0] for view in views]
    assert isinstance(policy.choose(views[0]), Card)
    assert policy.choose(views[0]) == views[0].legal[0]


@pytest.mark.parametrize(
    "name", [*BOTS, "search:worlds=4", "master-v0:worlds=30", "master:worlds=8"]
)
def test_a_bots_choice_depends_on_the_view_alone(name):
    policy, views = make_policy(name, seed=3), some_views(30)
    cards = policy.act(views).tolist()
    twin = pickle.loads(pickle.dumps(policy))
    assert [twin.choose(view) for view in reversed(views)] == cards[::-1]
    assert make_policy(policy.name, 3).act(views).tolist() == cards


@pytest.mark.parametrize("rules", [*PRESETS, {"moon": "off", "can_lead_any_club": True}], ids=str)
@pytest.mark.slow
def test_every_level_plays_every_preset_and_beats_the_one_below(rules):
    ladder = ("random", "beginner", "intermediate", "advanced-v0", "advanced-v1")
    for below, level in itertools.pairwise(ladder):
        assert evaluate(level, below, deals=10_000, seats=2, rules=rules).ci95[0] > 0
    assert evaluate("search:worlds=16", "random", 12, 2, rules=rules).edge > 2


def test_random_is_uniform_and_follows_its_seed():
    views = some_views(6500, 0, rules={"pass_cycle": ["left"]})
    cards = make_policy("random").act(views)
    places = (views.action_mask * (np.arange(52) < cards[:, None])).sum(axis=1)
    assert np.bincount(places) == pytest.approx([500] * 13, abs=80)
    assert (make_policy("random", seed=1).act(views) != cards).mean() > 0.9


def test_mixed_keeps_one_level_for_a_seats_episode():
    levels = {name: make_policy(name) for name in ("beginner", "intermediate", "advanced-v0")}
    tables, mixed = Tables(150, seed=0, episode="match"), make_policy("mixed")
    tables.reset()
    fits = collections.defaultdict(lambda: set(levels))
    for _ in range(128):
        views = tables.views()
        cards = mixed.act(views)
        for name, level in levels.items():
            for view in views[level.act(views) != cards]:
                fits[view.key].discard(name)
        tables.step(cards)
    drawn = collections.Counter(frozenset(names) for names in fits.values())
    assert not drawn[frozenset()]
    assert all(160 < drawn[frozenset([name])] < 240 for name in levels)


def test_a_view_off_turn_is_refused():
    with pytest.raises(ValueError, match="not that seat's turn"):
        make_policy("random").choose(Game(direction="left").view(1))
    with pytest.raises(TypeError, match="Expected views"):
        make_policy("random").act([Game()])
    assert make_policy("random").act(Views.of([])).tolist() == []


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("begginer", "Did you mean 'beginner'.*search-v0, expert-v0"),
        ("beginner-v1", "Unknown policy"),
        ("search:world=3", "Did you mean 'worlds'"),
        ("search:worlds=many", "needs a whole number"),
        ("search:worlds=0", "at least 1"),
        ("advanced:worlds=3", "choices are: none"),
        ("json:nothing", "Cannot load"),
        ("runs/none/policy.safetensors", "no checkpoint"),
        ("./", "is a folder"),
        (42, "is not a policy"),
    ],
)
def test_bad_names(spec, message):
    with pytest.raises((ValueError, TypeError, FileNotFoundError), match=message):
        make_policy(spec)


@given(
    st.sampled_from(["", "search:", "search:worlds=", "random"]),
    st.text("w=,:1²-./\0 ", max_size=6),
)
def test_any_name_is_a_policy_or_a_clear_error(start, rest):
    try:
        policy = make_policy(start + rest)
    except (ValueError, OSError) as error:
        assert type(error) in (BadValue, FileNotFoundError)  # noqa: PT017
    else:
        assert policy.name.startswith(("search", "random"))
