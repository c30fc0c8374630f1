"""Versions, and the strings that name policies."""

import shutil
from pathlib import Path

import pytest

from hearts_env import Policy, evaluate, make_policy
from hearts_env.networks.checkpoints import shipped_weights
from hearts_env.policies.names import parse_policy


class Low(Policy):
    def choose(self, view):
        return view.legal[0]


@pytest.mark.parametrize(
    ("typed", "full"),
    [
        ("advanced", "advanced-v1"),
        ("advanced-v0", "advanced-v0"),
        ("beginner", "beginner-v0"),
        ("expert:temperature=1", "expert-v1:temperature=1"),
        ("search:worlds=2", "search-v0:worlds=2"),
        ("pool:advanced=2,(pool:expert)", "pool:advanced-v1=2,(pool:expert-v1=1)=1"),
        (f"pool:{__name__}:Low", f"pool:{__name__}:Low=1"),
    ],
)
def test_a_policy_is_called_by_its_full_name(typed, full):
    assert make_policy(typed).name == str(parse_policy(typed)) == make_policy(full).name == full


def test_a_stored_bare_name_means_the_first_version():
    stored = parse_policy("pool:advanced,advanced-v1,expert:temperature=1=2", stored=True)
    assert str(stored) == "pool:advanced-v0=1,advanced-v1=1,expert-v0:temperature=1=2"


def test_a_bare_name_plays_as_the_newest_version():
    bare, newest, first = (evaluate(f"advanced{v}", "beginner", 20) for v in ("", "-v1", "-v0"))
    assert bare == newest
    assert bare.edge != first.edge


@pytest.mark.parametrize(
    ("policy", "edge"),
    [("mixed-v0", -0.277778), ("expert-v0", 1.666667), ("search-v0:worlds=4", 0.055556)],
)
def test_a_version_keeps_its_figure(policy, edge):
    """The figures are those that release 0.1.0 gives for the bare names."""
    result = evaluate(policy, "advanced-v0", deals=6)
    assert (result.policy, round(result.edge, 6)) == (policy, edge)


@pytest.mark.parametrize(
    "member",
    [
        "lr=0.1/a.safetensors",
        "lr=0.1,seed=2/a.safetensors",
        "a,b.safetensors",
        "a,b.safetensors:temperature=1",
        "lr=0.1/a.safetensors:temperature=1,encoder=cards",
        "expert-v0:temperature=0.5",
        "(pool:random-v0=1,(pool:a,b.safetensors=3)=2)",
    ],
)
@pytest.mark.parametrize("weight", ["", "=2"])
def test_what_can_be_named_alone_can_be_named_in_a_pool(member, weight, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file in ("lr=0.1/a.safetensors", "lr=0.1,seed=2/a.safetensors", "a,b.safetensors"):
        Path(file).parent.mkdir(exist_ok=True)
        shutil.copy(shipped_weights("expert-v0"), file)
    pool = make_policy(f"pool:beginner,{member}{weight},random")
    alone = make_policy(member.removeprefix("(").removesuffix(")"))
    assert dict(pool.weights) == {"beginner": 1, alone.name: 2 if weight else 1, "random": 1}
    assert make_policy(pool.name).name == pool.name


def test_a_members_network_is_an_option_and_no_weight():
    pool = parse_policy("pool:own/policy.safetensors:network=mynet:Net,beginner")
    (own, weight), _ = pool.members
    assert (own.options, weight) == ({"network": "mynet:Net"}, 1)
    assert (pool.files, pool.imports_code) == ([Path("own/policy.safetensors")], True)
