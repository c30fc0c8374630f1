import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hearts_env.records.scanning import Fault, scan

fuzzing = settings(max_examples=300, derandomize=True, deadline=None, database=None)


def test_a_clean_file(version1, hearts):
    run = hearts("check", version1, "--json")
    assert run.exit_code == 0
    assert json.loads(run.stdout) == {
        "hands": 7,
        "valid": 7,
        "illegal": 0,
        "mis_scored": 0,
        "moons": 2,
        "points": [85, 75, 29, 87],
    }


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"scores": [0, 20, 1, 5]}, "given as [0, 20, 1, 5], but come to [1, 19, 1, 5]"),
        ({"version": 2}, "It is a version 2 record"),
        ({"version": None}, 'It has no "version"'),
        ({"deal": None}, 'It has no "deal"'),
        ({"rules": "os:system"}, "Unknown rules preset"),
        ({"direction": "hold"}, "yet cards are passed"),
        ({"passes": ["AC AD AH"] * 4}, "North cannot pass AC: it is not in their hand"),
        ({"plays": ["2C 3C 4C 1X"] * 13}, "'1X' is not a card"),
        ({"plays": ["2C 3C 4C"] * 13}, "Trick 1 has 3 cards"),
        ({"players": ["one"]}, "players must be 4 names"),
        ({"number": 2}, "has no hand 2"),
    ],
)
def test_a_fault_gives_its_line_and_cause(change, cause, fields, lines, saved, hearts):
    run = hearts("check", saved(f"{lines[0]}\n\n{json.dumps(fields | change)}\n{lines[1]}\n"))
    assert run.exit_code == 1
    assert "line 3: " in run.stderr
    assert cause in run.stderr
    assert "(2 valid" in run.stdout


def test_an_illegal_play_names_its_trick(lines, saved, hearts):
    swapped = lines[0].replace("JD TD 9D 4D", "JD TD AS 4D").replace("5D KD AS", "5D KD 9D")
    run = hearts("check", saved(swapped.replace("4S 8S 9S KS", "4S KC 9S KS")))
    assert run.exit_code == 1
    assert "Trick 2: North cannot play KC: they must follow suit" in run.stderr
    assert "0 valid, 1 illegal" in run.stdout


def test_a_wrong_leader_is_illegal(lines, saved, hearts):
    run = hearts("check", saved(lines[0].replace("W: 4S", "N: 4S")))
    assert "Trick 2 is led by West, not by North" in run.stderr


def test_a_cut_last_line_is_reported_and_is_no_failure(lines, saved, hearts):
    run = hearts("check", saved(f"{lines[0]}\n{lines[1][:200]}"))
    assert (run.exit_code, "line 2: It is cut short" in run.stderr) == (0, True)
    assert "1 valid" in run.stdout


@pytest.mark.parametrize("ending", ['"]},', '"]};', '"]} x', '"]}{"ver', '"],}', '"]]', "]}"])
def test_a_whole_last_line_is_never_taken_for_a_cut_one(ending, lines, saved, hearts):
    run = hearts("check", saved(f"{lines[0]}\n{lines[1][:-3]}{ending}\n"))
    assert (run.exit_code, "line 2: It is not valid JSON" in run.stderr) == (1, True)


@pytest.mark.parametrize(
    ("write", "kind"),
    [
        (json.dumps, "a JSON array"),
        (lambda hands: json.dumps(hands * 100), "a JSON array"),
        (lambda hands: json.dumps(hands, indent=2), "a JSON array"),
        (lambda hands: "[\n" + ",\n".join(map(json.dumps, hands)) + "\n]", "a JSON array"),
        (lambda hands: json.dumps({"hands": hands}, indent=2), "JSON that is spread over"),
        (lambda hands: '{"step": 1}\n' * 5, "other JSON"),
        (lambda hands: "".join(f"{h['deal']},{h['direction']}\n" for h in hands), "a CSV table"),
        (lambda hands: "Scores\nN;E;S;W\n" + "13;0;13;0\n" * 5, "a CSV table"),
        (lambda hands: "".join(f'[Deal "{h["deal"]}"]\n' for h in hands), "some other kind"),
    ],
)
def test_another_kind_of_file_gets_one_message(write, kind, lines, saved, hearts):
    run = hearts("check", saved(write([json.loads(line) for line in lines])))
    [message] = run.stderr.splitlines()
    assert (run.exit_code, run.stdout) == (1, "")
    assert f"hands.jsonl is {kind}" in message
    assert "JSON Lines" in message


# North holds the clubs and takes every trick. West's last card is the ace of spades, 51.
HISTORY = " ".join(map(str, [0, *range(52), *range(52)]))


def test_a_history_cut_anywhere_is_cut(saved):
    for size in range(1, len(HISTORY)):
        whole, last = scan(saved(f"{HISTORY}\n{HISTORY[:size]}"))
        assert (isinstance(whole, Fault), last.kind) == (False, "cut")


@pytest.mark.parametrize(
    ("last", "kind"),
    [
        (f"{HISTORY[:-1]}\n", "illegal"),
        (f"[{HISTORY[:-1]}]", "illegal"),
        (f"{HISTORY[:-2]}4", "illegal"),
        (f"[{HISTORY[:-3]}]", "unreadable"),
    ],
    ids=["line break", "bracket", "another digit", "short in brackets"],
)
def test_a_bad_history_that_was_finished_is_not_excused_as_cut(last, kind, saved):
    assert [*scan(saved(f"{HISTORY}\n{last}"))][-1].kind == kind


@pytest.mark.parametrize("kind", [int, float, str])
def test_a_historys_numbers_may_be_written_as_floats_or_text(kind, saved):
    [hand] = scan(saved(json.dumps([kind(word) for word in HISTORY.split()])))
    assert hand.written == next(scan(saved(HISTORY))).written


def test_histories_under_a_header_are_still_read(saved, hearts):
    run = hearts("check", saved(f"direction,actions\n{HISTORY.replace(' ', ',')}\n"))
    assert ("1 valid" in run.stdout, "line 1: " in run.stderr) == (True, True)


def test_an_empty_file_is_an_error(saved, hearts):
    run = hearts("check", saved("\n"))
    assert (run.exit_code, "holds no hands" in run.stderr) == (1, True)


def test_terminal_codes_in_a_file_stay_text(fields, saved, hearts):
    assert "\x1b" not in hearts("check", saved(fields | {"rules": {"\x1b[2J": 1}})).output


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=13) | st.dictionaries(st.text(max_size=6), inner),
    max_leaves=13,
)


def assert_judged(path):
    """Every line gets a verdict, and whatever is accepted is a whole, legal hand."""
    for verdict in scan(path):
        assert verdict.cause if isinstance(verdict, Fault) else verdict.table["play_count"] == 52


@pytest.mark.slow
@fuzzing
@given(data=st.data(), value=json_values)
def test_any_value_in_any_field_is_judged(tmp_path_factory, lines, data, value):
    fields = json.loads(data.draw(st.sampled_from(lines)))
    key = data.draw(st.sampled_from(sorted(fields)))
    if key == "rules" and data.draw(st.booleans()):
        fields[key] = {data.draw(st.sampled_from(["pass_cycle", "moon", "jd_bonus"])): value}
    elif isinstance(fields[key], list) and data.draw(st.booleans()):
        fields[key][data.draw(st.integers(0, 3))] = value
    else:
        fields[key] = value
    path = tmp_path_factory.getbasetemp() / "fuzzed.jsonl"
    path.write_text(json.dumps(fields))
    assert_judged(path)


@fuzzing
@given(data=st.data(), junk=st.binary(max_size=6), length=st.integers(0, 6))
def test_any_damage_to_the_bytes_is_judged(tmp_path_factory, lines, data, junk, length):
    line = data.draw(st.sampled_from([*lines, HISTORY])).encode()
    start = data.draw(st.integers(0, len(line)))
    path = tmp_path_factory.getbasetemp() / "damaged.jsonl"
    path.write_bytes(f"{lines[2]}\n".encode() + line[:start] + junk + line[start + length :])
    assert_judged(path)
    assert not isinstance(next(scan(path)), Fault)


def test_other_rules_also_judge_a_hands_place_in_its_match(fields, saved, hearts):
    path = saved(fields | {"episode": "match", "number": 9, "totals_before": [80, 0, 0, 0]})
    assert hearts("check", path).exit_code == 0
    assert "the match was over" in hearts("check", path, "--rules", '{"target": 50}').stderr
