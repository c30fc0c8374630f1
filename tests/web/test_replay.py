import json
import re
from pathlib import Path

import httpx
import pytest

from hearts_env import read_records
from hearts_env.records.scanning import scan
from hearts_env.web.policies import OfferedPolicies
from hearts_env.web.replay import HandStore, Replay
from hearts_env.web.server import replay_app

FILE = Path(__file__).parents[1] / "records" / "version1.jsonl"
BY_BEGINNERS, BY_CHANCE = 3, 6  # hands of that file, with and without a pass


@pytest.fixture
def get(serve, offered):
    with HandStore(scan(FILE)) as store:
        url = serve(replay_app(Replay("hands", store, offered)))
        yield lambda path: httpx.get(f"{url}api/{path}", trust_env=False, timeout=120).json()


def test_the_list_has_every_hand(get):
    listed = [(row["players"], row["scores"]) for row in get("page/0")]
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


def test_mixed_is_refused_rather_than_left_out():
    with HandStore([]) as store, pytest.raises(ValueError, match="Name one level"):
        Replay("hands", store, OfferedPolicies(["mixed"]))
