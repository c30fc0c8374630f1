import collections
import itertools
import random
import shutil

import pytest
from click.testing import CliRunner

from hearts_env import TextPolicy, evaluate, read_records, write_records
from hearts_env.cli import main
from hearts_env.networks.checkpoints import shipped_weights
from tests.policies.test_text import first, lowest, sometimes_lost

SHORT = {"deals": 3, "rules": {"target": 30}}


def hands_in(path):
    return collections.Counter(read_records(path))


@pytest.mark.parametrize("episode", ["hand", "match"])
@pytest.mark.parametrize(("against", "seats"), [("pool:random=1,beginner=1", 1), ("random", 2)])
def test_any_part_of_a_file_resumes_to_the_unbroken_result(tmp_path, episode, against, seats):
    settings = {"against": against, "seats": seats, "episode": episode, **SHORT}
    whole, part = tmp_path / "whole.jsonl", tmp_path / "part.jsonl"
    expected = evaluate("random", record=whole, resume=True, **settings)
    assert expected == evaluate("random", **settings)
    lines = whole.read_text().splitlines(keepends=True)
    chance = random.Random(0)
    for kept in (lines[:5], [line for line in lines if chance.random() < 0.6], lines[:4] * 2):
        part.write_text("".join(kept) + lines[-1][:100])
        for _ in range(2):
            done = []
            result = evaluate("random", record=part, resume=True, progress=done.append, **settings)
            assert (result, sum(done)) == (expected, 3)
            assert result.per_deal.tolist() == expected.per_deal.tolist()


@pytest.mark.parametrize("episode", ["hand", pytest.param("match", marks=pytest.mark.slow)])
@pytest.mark.parametrize("against_itself", [False, True])
def test_a_text_policy_loses_only_the_hands_in_play(tmp_path, episode, against_itself):
    def run(name, budget):
        calls = itertools.count()

        def ask(prompt):
            if next(calls) >= budget:
                raise TimeoutError
            return sometimes_lost(prompt)

        policy = TextPolicy(ask, 3, tries=1, error_tries=1)
        against = policy if against_itself else "random"
        settings = {"episode": episode, "seats": 2, "record": tmp_path / name, **SHORT}
        return evaluate(policy, against, resume=True, **settings), next(calls)

    expected, calls = run("whole.jsonl", 10**9)
    with pytest.raises(TimeoutError):
        run("cut.jsonl", calls * 9 // 10)
    result, more = run("cut.jsonl", 10**9)
    assert result == expected
    assert result.illegal_answers > 0
    assert more <= calls // 10 + 3 * 16 * (4 if against_itself else 2)
    assert more < calls
    assert hands_in(tmp_path / "cut.jsonl") == hands_in(tmp_path / "whole.jsonl")
    assert run("cut.jsonl", 0) == (expected, 0)


@pytest.mark.parametrize("policy", [TextPolicy(first, 2), lowest, "search:worlds=1"])
def test_hands_are_written_and_progress_moves_during_a_slow_batch(tmp_path, policy):
    path, written = tmp_path / "hands.jsonl", []
    count = lambda deals: written.append(len(path.read_text().splitlines()))  # noqa: E731
    evaluate(policy, "random", deals=4, record=path, progress=count)
    assert written == [4, 8, 12, 16]


def test_a_checkpoint_that_has_changed_is_refused(tmp_path):
    path = shutil.copy(shipped_weights("expert-v1"), tmp_path / "policy.safetensors")
    settings = {"against": "random", "record": tmp_path / "hands.jsonl", "resume": True}
    evaluate(path, deals=1, **settings)
    assert evaluate(path, deals=2, **settings) == evaluate(path, "random", 2)
    shutil.copy(shipped_weights("expert-v0"), path)
    with pytest.raises(ValueError, match=r"line 1: .* checkpoint that has since changed"):
        evaluate(path, deals=3, **settings)


def test_more_deals_extend_a_file_that_has_no_notes(tmp_path):
    evaluate("random", "random", 2, record=tmp_path / "noted.jsonl")
    write_records(path := tmp_path / "hands.jsonl", read_records(tmp_path / "noted.jsonl"))
    words = ["eval", "random", "--against", "random", "--deals", "4", "--json"]
    resumed = CliRunner().invoke(main, [*words, "--record", str(path), "--resume"])
    assert resumed.stdout == CliRunner().invoke(main, words).stdout != ""
    assert hands_in(path).total() == 16


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"against": "beginner"}, "line 1: Its players .* another pairing"),
        ({"policy": "random", "against": "beginner"}, "another pairing"),
        ({"seats": 2}, "seats=2"),
        ({"seed": 1}, "line 1: .* deals of seed 1"),
        ({"deals": 1}, "line 5: It is not among the first 1 deals"),
        ({"rules": "omnibus"}, "rules standard, not omnibus"),
        ({"episode": "match"}, "episode='hand'"),
        ({"record": None}, "give the file"),
    ],
)
def test_another_evaluations_file_is_refused_and_left_alone(tmp_path, change, message):
    path = tmp_path / "hands.jsonl"
    settings = {"policy": "beginner", "against": "random", "deals": 2, "record": path}
    evaluate(**settings)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        evaluate(**settings | change, resume=True)
    assert path.read_bytes() == before
