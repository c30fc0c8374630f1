import contextlib
import dataclasses
import json
import re
from pathlib import Path

import httpx
import pytest
from click.testing import CliRunner

from hearts_env import Game, make_policy, read_records, review, write_records
from hearts_env.cli import main
from hearts_env.records.scanning import scan
from hearts_env.web.hand_store import HandStore
from hearts_env.web.replay import Replay
from hearts_env.web.server import replay_app

FILE = Path(__file__).parents[1] / "records" / "version1.jsonl"
BY_BEGINNERS, BY_CHANCE = 3, 6  # hands of that file, with and without a pass
JUDGE = "search:worlds=8"


@pytest.fixture
def open_replay(serve, offered):
    with contextlib.ExitStack() as stores:

        def start(file, review=None):
            store = stores.enter_context(contextlib.closing(HandStore(scan(file))))
            url = serve(replay_app(Replay("hands", store, offered, review)))
            return lambda path: httpx.get(f"{url}api/{path}", trust_env=False, timeout=120).json()

        yield start


@pytest.fixture
def get(open_replay):
    return open_replay(FILE)


def test_the_list_has_every_hand(get):
    listed = [(row["players"], row["scores"]) for row in get("list/0")["hands"]]
    assert listed == [([*record.players], [*record.scores]) for record in read_records(FILE)]
    assert "from 0 to 6" in get("hand/7/0")["error"]
    assert "Unknown policy" in get("hand/0/0?policy=os:getcwd")["error"]


def test_all_hands_hold_every_unplayed_card(get):
    frames = get("hand/0/2?all")["frames"]
    assert [len(frame["plays"]) for frame in frames] == [0, *range(53)]
    for frame in frames:
        held = [card for hand in frame["known"] for card in hand]
        assert len({*held, *(card for _, card in frame["plays"])}) == 52


def test_one_seats_knowledge_is_what_it_saw(get):
    record = next(read_records(FILE))
    frames = get("hand/0/1?policy=beginner")["frames"]
    for moves, frame in zip([0, *range(12, 65)], frames, strict=True):
        view = record.game(min(moves, 63)).view(1)
        known = {*view.hand, *view.passed, *view.received, *(card for _, card in view.plays)}
        shown = re.findall(r"\b[2-9TJQKA][CDHS]\b", json.dumps(frame))
        assert moves == 64 or {*shown} <= {*map(str, known)}
    assert frames[1]["known"] == [[], [], ["6D", "QD", "KS"], []]
    assert frames[17]["voids"][1] == ["D"]  # East threw AS on the fourth trick


def test_a_policy_differs_only_from_other_players(get):
    def differences(index):
        frames = get(f"hand/{index}/2?all&policy=beginner")["frames"]
        return sum(choice["differs"] for frame in frames for choice in frame["decisions"])

    assert differences(BY_BEGINNERS) == 0
    assert differences(BY_CHANCE) > 10


def test_a_judge_gives_the_costs_that_a_review_does(get):
    records = [*read_records(FILE)][:1]
    frames = get(f"hand/0/2?all&policy={JUDGE}")["frames"]
    for decision in review(records, judge=JUDGE).decisions:
        (shown,) = (e for e in frames[decision.step]["decisions"] if e["seat"] == decision.seat)
        advice, legal = shown["advice"], records[0].game(decision.move).legal_cards()
        assert advice["cost"] == pytest.approx(decision.cost, abs=1e-3)
        if decision.kind != "pass":
            assert advice["values"].keys() == {*map(str, legal)}
            assert advice["values"][str(decision.played)] == -advice["cost"]
    assert get(f"hand/0/2/5?all&policy={JUDGE}") == frames[5]["decisions"]
    assert len(frames[0]["decisions"][2]["advice"]["values"]) == 13
    del frames[5]["decisions"][0]["advice"]["values"]
    assert get(f"hand/0/2/5?all&brief&policy={JUDGE}") == frames[5]["decisions"]
    assert "from 0 to 52" in get("hand/0/2/53")["error"]


def test_the_list_is_sorted_and_filtered(open_replay, tmp_path):
    file, bot = tmp_path / "hands.jsonl", make_policy("advanced-v0")
    for seed in range(120):
        game = Game(seed=seed)
        while not game.over:
            game.play(bot.choose(game.view()))
        write_records(file, game.hands, ["a", "b", "a", "c"] if seed % 4 else ["d"] * 4)
    records = [*read_records(file)]
    judged = review(records, "b", JUDGE, sample=10)
    get = open_replay(file, dataclasses.replace(judged, decisions=judged.decisions[::-1]))

    def found(query):
        pages = [get(f"list/{start}?{query}") for start in (0, 50, 100)]
        indices = [hand["index"] for page in pages for hand in page["hands"]]
        assert pages[0]["count"] == len(indices)
        return indices

    points = {n: max(r.scores[0], r.scores[2]) for n, r in enumerate(records) if n % 4}
    assert found("player=a") == [*points]
    assert found("player=a&sort=fewest") == sorted(points, key=points.get)
    high = [n for n in points if points[n] >= 13]
    assert found("player=a&sort=most&points=13") == sorted(high, key=lambda n: -points[n])

    moons = [n for n in points if sum(records[n].scores) == 78]
    shot = [n for n in moons if 0 in records[n].scores[::2]]
    conceded = [n for n in moons if n not in shot]
    assert shot
    assert conceded
    assert (found("player=a&moon=shot"), found("player=a&moon=conceded")) == (shot, conceded)
    assert found("moon=conceded") == [n for n, r in enumerate(records) if sum(r.scores) == 78]
    assert found("player=a&moon=none") == [n for n in points if n not in moons]
    assert found("player=a&sort=moons")[: len(moons)] == shot + conceded

    by_worst = [*dict.fromkeys(decision.hand for decision in judged.decisions)]
    costs = {n: sum(each.cost for each in judged.decisions if each.hand == n) for n in by_worst}
    assert found("sort=worst")[:3] == by_worst[:3]
    costly = sorted((n for n in sorted(costs) if costs[n] >= 0.01), key=lambda n: -costs[n])
    assert found("sort=cost&cost=0.01") == costly
    assert found("player=nobody") == []
    assert "Unknown sort" in get("list/0?sort=best")["error"]
    assert "must be a number" in get("list/0?points=many")["error"]


def test_the_list_gives_a_player_only_their_own_costs(open_replay, tmp_path):
    file, names = tmp_path / "hands.jsonl", ["a", "b", "a", "c"]
    write_records(file, [*read_records(FILE)][-3:], names)
    judged = review(read_records(file), judge=JUDGE)
    get = open_replay(file, judged)
    for player in "abc":
        own = [each for each in judged.decisions if names[each.seat] == player]
        rows = get(f"list/0?player={player}&sort=worst")["hands"]
        assert [row["index"] for row in rows] == [*dict.fromkeys(each.hand for each in own)]
        for row in rows:
            there = [each for each in own if each.hand == row["index"]]
            assert row["cost"] == pytest.approx(sum(each.cost for each in there))
            assert (row["worst"]["cost"], names[row["worst"]["seat"]]) == (there[0].cost, player)
        around = get(f"neighbours/{rows[1]['index']}?player={player}&sort=worst")
        assert around == {"place": 1, "previous": rows[0], "next": rows[2]}

    get = open_replay(file, review(read_records(file), "b", JUDGE))
    assert [(row["cost"], row["worst"]) for row in get("list/0?player=c")["hands"]] == [
        (None, None)
    ] * 3
    assert get("list/0?player=c&cost=-99")["count"] == 0


def test_the_list_finds_a_player_by_a_bare_name(open_replay, tmp_path):
    file, records = tmp_path / "hands.jsonl", [*read_records(FILE)]
    write_records(file, records[:2], ["advanced-v0"] * 4)
    write_records(file, records[2:], ["advanced-v1"] * 4)
    get = open_replay(file)
    assert [get(f"list/0?player={name}")["count"] for name in ("advanced-v0", "advanced")] == [2, 5]


def test_a_review_of_other_hands_is_refused(open_replay):
    records = [*read_records(FILE)]
    for others in (records[1:2], [*records, records[0]]):
        with pytest.raises(ValueError, match="The review is of other hands"):
            open_replay(FILE, review(others, judge="search:worlds=1"))


def test_mixed_is_refused_rather_than_left_out():
    run = CliRunner().invoke(main, ["replay", str(FILE), "--policy", "mixed"])
    assert "Name one level" in run.stderr


def test_a_judge_named_in_a_review_is_never_imported(tmp_path, monkeypatch):
    saved = json.loads((FILE.parents[1] / "arena" / "review-version-1.json").read_text())
    (tmp_path / "review.json").write_text(json.dumps(saved | {"judge": "no_such_module:judge"}))
    monkeypatch.setattr("hearts_env.cli.web._serve", lambda *_: None)
    words = ["replay", str(FILE), "--port=0", "--review", str(tmp_path / "review.json")]
    run = CliRunner().invoke(main, words)
    assert run.exit_code == 0
    assert "Name it with --policy" in run.stderr
