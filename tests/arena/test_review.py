import itertools
import json
import os
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from hearts_env import Card, Game, Views, evaluate, make_policy, read_records, review, write_records
from hearts_env.arena.review.files import read_review, review_as_json
from hearts_env.arena.review.judge import DEFAULT_JUDGE, Judge, can_judge
from hearts_env.cli import main
from hearts_env.policies.registry import POLICIES
from tests.blunders import hands_with_blunders

RECORDS = Path(__file__).parents[1] / "records" / "version1.jsonl"
SAVED = Path(__file__).with_name("review-version-1.json")
JUDGE = "search:worlds=16"


class LovesHighCards:
    """A judge without noise: a card is worth its number."""

    def __init__(self):
        self.seen = []

    def choose(self, view):
        self.seen.append(view)
        return view.legal[-1]

    def values(self, views):
        self.seen += views
        return np.where(views.action_mask, np.arange(52.0), np.nan)


def hearts(*words):
    return CliRunner().invoke(main, ["review", *map(str, words)])


def played_by(policy, deals, folder):
    file = folder / f"{len([*folder.iterdir()])}.jsonl"
    evaluate(policy, "mixed", deals, record=file)
    return [*read_records(file)]


def test_planted_blunders_come_first():
    records, planted = hands_with_blunders(3)
    found = review(records, "mine", "search:worlds=64").decisions
    assert {(each.hand, each.move) for each in found[:3]} == planted
    assert all(each.queen and each.played == Card("QS") and each.cost > 5 for each in found[:3])


@pytest.mark.slow
def test_the_levels_are_ordered_as_on_the_ladder(tmp_path):
    costs = [
        review(played_by(level, 100, tmp_path), level, "search:worlds=4").cost_per_hand
        for level in ("beginner", "intermediate", "advanced-v0")
    ]
    assert costs == sorted(costs, reverse=True)


def test_every_seeded_judge_scores_in_fresh_worlds_even_when_given_as_an_object():
    view = Game(seed=0).view()
    judges = [name for name in POLICIES if can_judge(make_policy(name))]
    judges.remove(make_policy(DEFAULT_JUDGE).name)  # which has no seed
    for name in judges:
        policy = make_policy(f"{name}:worlds=4")
        own = dict(zip(view.legal, policy.values([view])[0, [*view.legal]], strict=True))
        assert own != Judge(policy).values(view) == Judge(policy.name).values(view)


@pytest.mark.slow
def test_a_judge_finds_next_to_nothing_in_its_own_play(tmp_path):
    records = played_by(make_policy(JUDGE, seed=5), 30, tmp_path)
    found = review(records, JUDGE, JUDGE)
    assert found.ci95[0] < 0 < found.ci95[1] < 1
    assert found.decisions[-1].cost < -1 < 1 < found.decisions[0].cost
    # Against the largest of its values, the same play would look several points worse.
    plays = [each for each in found.decisions if each.hand < 20]
    values = make_policy(JUDGE).values([records[e.hand].game(e.move).view() for e in plays])
    assert -sum(row[each.played] for row, each in zip(values, plays, strict=True)) / 20 > 3


def test_costs_add_up_by_kind_and_a_pass_is_one_decision():
    records = [*read_records(RECORDS)]
    found = review(records, judge=LovesHighCards)
    for each in found.decisions:
        record = records[each.hand]
        view = record.game(each.move).view()
        assert (view.seat, each.best in view.legal) == (each.seat, True)
        moves = [*itertools.chain(*record.passes), *(card for _, card in record.plays)]
        assert each.played == moves[each.move]
        if view.passing:
            highest = record.game(0).view(each.seat).hand[-3:]
            assert (each.kind, each.passed, each.best_pass) == (
                "pass",
                record.passes[each.seat],
                highest,
            )
            assert each.cost == sum(highest) - sum(each.passed)
        else:
            follows = view.trick and each.played.suit == view.trick[0][1].suit
            assert each.kind == ("follow" if follows else "discard" if view.trick else "lead")
            assert (each.best, each.cost) == (view.legal[-1], view.legal[-1] - each.played)
    costs = [each.cost for each in found.decisions]
    assert costs == sorted(costs, reverse=True)
    assert found.cost_per_hand == pytest.approx(sum(costs) / (4 * len(records)))
    kinds = [found.costs[kind] for kind in ("pass", "lead", "follow", "discard")]
    assert sum(kinds) == pytest.approx(found.cost_per_hand)
    passes = sum(each.kind == "pass" for each in found.decisions)
    assert passes == 4 * sum(any(record.passes) for record in records)


def test_a_moon_is_near_once_one_seat_has_taken_three_penalty_cards_alone():
    records = [*read_records(RECORDS)]
    found = review(records, judge=LovesHighCards).decisions
    for each in found:
        view = records[each.hand].game(each.move).view()
        if view.rules == Game().rules:
            taken = [card for _, card in view.plays[: len(view.plays) - len(view.trick)]]
            penalties = sum(card.suit == 2 or card == Card("QS") for card in taken)
            assert each.moon == (penalties >= 3 and np.count_nonzero(view.points) == 1)
    assert any(each.moon for each in found)


def test_the_judge_is_told_the_same_wherever_the_hidden_cards_lay():
    game = Game(seed=3, direction="hold")
    for _ in range(14):
        game.play(game.legal_cards()[0])
    seat, verdicts = game.turn, []
    for world in (game, game.view().sample(seed=1)):
        while not world.over:
            world.play(world.legal_cards()[0])
        judges = (spy := LovesHighCards(), JUDGE)
        reviews = [review(world.hands, ("North", "East", "South", "West")[seat], j) for j in judges]
        assert {view.seat for view in spy.seen} == {seat}
        early = [view for view in spy.seen if len(view.plays) <= 14]
        decisions = [each for each in reviews[1].decisions if each.move <= 14]
        verdicts.append((Views.of(early).packed.tobytes(), decisions, world.hands[0].deal))
    assert verdicts[0][:2] == verdicts[1][:2]
    assert verdicts[0][1]
    assert verdicts[0][2] != verdicts[1][2]


def test_a_sample_is_seeded_and_keeps_each_hands_place(tmp_path):
    records, done = played_by("beginner", 10, tmp_path), []
    whole = review(records, "beginner", LovesHighCards)
    first, again, other = (
        review(iter(records), "beginner", LovesHighCards, sample=5, seed=seed, progress=done.append)
        for seed in (0, 0, 1)
    )
    assert first == again
    assert {each.hand for each in first.decisions} != {each.hand for each in other.decisions}
    assert (first.hands, sum(done)) == (5, 15)
    assert {*first.decisions} < {*whole.decisions}
    assert review(records, "beginner", LovesHighCards, sample=99) == whole


def test_a_bare_name_finds_the_newest_player_in_the_file(tmp_path):
    file = tmp_path / "hands.jsonl"
    evaluate("advanced-v0", "advanced", deals=2, record=file)
    bare, full = (
        review(read_records(file), name, LovesHighCards, sample=3)
        for name in ("advanced", "advanced-v1")
    )
    assert (bare.player, bare) == ("advanced-v1", full)
    run = hearts(file, "--player", "advanced", "--judge", JUDGE, "--sample", 1, "--json")
    assert json.loads(run.stdout)["player"] == "advanced-v1"


def test_a_saved_judge_with_no_version_stays_the_first(monkeypatch):
    monkeypatch.setitem(POLICIES, "search-v1", POLICIES["search-v0"])
    assert read_review(SAVED).judge == "search-v0:worlds=16"


@pytest.mark.filterwarnings("ignore:.*trained under other rules")
def test_a_review_says_that_its_judge_learned_other_rules(tmp_path):
    file, out = tmp_path / "hands.jsonl", tmp_path / "review.json"
    evaluate("random", "beginner", deals=1, rules={"moon": "subtract"}, record=file)
    words = "--player", "random", "--judge", "master:worlds=1", "--sample", 1, "--out", out
    assert "Warning: expert-v1 was trained under other rules" in hearts(file, *words).stdout
    [warning] = read_review(out).warnings
    assert "moon" in warning


def test_bad_arguments_name_their_cause():
    class Broken(LovesHighCards):
        def values(self, views):
            return np.full((len(views), 52), np.nan)

    records = [*read_records(RECORDS)]
    with pytest.raises(ValueError, match="finite number for each legal card"):
        review(records, judge=Broken)
    with pytest.raises(ValueError, match="no hands to review"):
        review([], "mine", JUDGE)
    with pytest.raises(TypeError, match="read_records"):
        review(RECORDS, judge=JUDGE)


def test_the_command_prints_text_or_json_and_saves(tmp_path):
    name, file, out = "[bold]a\x1b[31m", tmp_path / "hands.jsonl", tmp_path / "review.json"
    write_records(file, read_records(RECORDS), [name, "b", "c", "d"])
    words = file, "--player", name, "--judge", JUDGE
    found = review(read_records(file), name, JUDGE)
    worst, text = found.decisions[0], hearts(*words, "--out", out).stdout
    assert "[bold]a\\x1b[31m gives away" in text
    assert f"#{worst.hand + 1}.{worst.step}?seat=N" in text
    assert read_review(out) == found
    printed = json.loads(hearts(*words, "--json", "--out", out).stdout)
    assert printed["cost_per_hand"] == found.cost_per_hand
    assert [printed["decisions"][0][key] for key in ("hand", "move", "played", "best", "cost")] == [
        *(worst.hand, worst.move, str(worst.played), str(worst.best), worst.cost)
    ]
    assert json.loads(hearts(*words, "--json", "--sample", 1).stdout)["ci95"] == [None, None]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--player", "nobody"], "Unknown player 'nobody'. The choices are: a, b."),
        (["--judge", "expert"], "The shipped policies that have them are: search-v0, master-v0"),
        (["--sample", 0], "sample must be a whole number of at least 1"),
        (["--out", "hands.jsonl"], "hands.jsonl is not a review, so it is not replaced"),
        (["--out", "missing/review.json"], "There is no folder missing"),
    ],
)
def test_the_command_refuses_and_changes_nothing(words, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_records("hands.jsonl", read_records(RECORDS), ["a", "b", "a", "b"])
    before = Path("hands.jsonl").read_bytes()
    run = hearts("hands.jsonl", "--judge", JUDGE, *words)
    assert (run.exit_code, run.stdout) == (1, "")
    assert message in run.stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_a_save_that_fails_leaves_the_earlier_review(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    (out := tmp_path / "review.json").write_bytes(SAVED.read_bytes())
    monkeypatch.setattr(os, "fsync", full_disk)
    assert "No space left" in hearts(RECORDS, "--judge", JUDGE, "--sample", 1, "--out", out).stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [SAVED.read_bytes()]


def test_a_link_is_followed_and_a_pipe_is_not_replaced(tmp_path):
    link, out, pipe = (tmp_path / name for name in ("link.json", "review.json", "pipe"))
    link.symlink_to(out)
    os.mkfifo(pipe)
    words = RECORDS, "--judge", JUDGE, "--sample", 1, "--out"
    assert "is not replaced" in hearts(*words, pipe).stderr
    hearts(*words, link)
    assert (pipe.is_fifo(), link.is_symlink(), read_review(out).hands) == (True, True, 1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_review_opens_whole(encoding, tmp_path):
    (copy := tmp_path / "review.json").write_text(SAVED.read_text(), encoding)
    added = {"version": 2, "judge": "search-v0:worlds=16", "warnings": [], "unit": "points"}
    added |= {"matches": None}
    assert json.loads(review_as_json(read_review(copy))) == json.loads(SAVED.read_text()) | added


def test_a_review_of_version_2_opens_whole():
    found = read_review(saved := SAVED.with_name("review-version-2.json"))
    assert (found.unit, json.loads(review_as_json(found))) == ("win", json.loads(saved.read_text()))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3', "has version 3"),
        ('"version": 1', '"version": 1, "unit": "euros"', "Unknown unit 'euros'"),
        ('"version": 1', '"version": 1, "matches": {}', "lacks 'player'"),
        ('"version": 1', '"version": 1, "matches": 3', "is not a review"),
        ('"judge"', '"juror"', "lacks 'judge'"),
        ('"played": "', '"played": "X', "is not a card"),
        ('"seat": ', '"seat": 1', "seat must be"),
        ('"cost": ', '"cost": NaN, "was": ', "must be finite"),
        ('"cost_per_hand": -2.0', '"cost_per_hand": "n/a"', "must be finite, not 'n/a'"),
        ('"follow", "queen"', '"Follow", "queen"', "Unknown kind 'Follow'"),
        ("]}", "", "is not a review"),
    ],
)
def test_a_damaged_review_is_refused(old, new, message, tmp_path):
    (copy := tmp_path / "review.json").write_text(SAVED.read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        read_review(copy)
