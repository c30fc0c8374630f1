"""A result that rests on a network says when that network learned other rules."""

import json

import pytest
from click.testing import CliRunner

from hearts_env import Pool, evaluate
from hearts_env.cli import main

pytestmark = pytest.mark.filterwarnings("ignore:.*trained under other rules")
WARNING = "expert-v0 was trained under other rules"


@pytest.mark.parametrize(
    "players",
    [("expert-v0", "random"), ("random", "expert-v0"), ("random", "pool:(pool:expert-v0),random")],
)
def test_a_result_holds_the_warning(players):
    result = evaluate(*players, deals=1, rules="omnibus")
    [warning] = result.warnings
    assert warning.startswith(WARNING)
    assert warning in str(result)
    assert evaluate(*players, deals=1).warnings == ()


def test_a_policy_that_has_warned_once_is_named_in_later_results_too():
    pool = Pool({"expert-v0": 1})
    first, second = (evaluate(pool, "expert-v1", 1, rules="omnibus").warnings for _ in range(2))
    assert (len(first), first) == (1, second)


@pytest.mark.parametrize(
    "line", ["eval expert-v0", "compare random expert-v0", "round-robin random expert-v0"]
)
@pytest.mark.parametrize("form", ["", "--json"])
def test_the_commands_print_it_with_their_results(line, form):
    printed = CliRunner().invoke(main, f"{line} --deals 2 --rules omnibus {form}").stdout
    assert WARNING in " ".join(printed.split())


def test_advice_holds_it():
    position = "--hand AK2.T98.7654.43 --plays '2C 5C AC 9C 3D JD' --leader N --seat N"
    line = f"advise {position} --policy expert-v0 --rules omnibus --json"
    [warning] = json.loads(CliRunner().invoke(main, line).stdout)["warnings"]
    assert warning.startswith(WARNING)
