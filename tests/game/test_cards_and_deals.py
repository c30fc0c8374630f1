import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hearts_env import Card, Game, Rules
from hearts_env.game.cards import cards_in, format_deal, parse_deal

DEAL = "N:AK2.T98.7654.432 QJT.765.AK32.765 987.432.QJT.AKQJ 6543.AKQJ.98.T98"


@pytest.mark.parametrize("text", ["QS", "qs", "Q♠", "SQ", " q♤ ", "Q♠\ufe0f", 49, np.int8(49)])
def test_spellings_of_the_queen(text):
    card = Card(text)
    assert (card, str(card), f"{card}", f"{card:>3}", f"{card:d}") == (49, "QS", "QS", " QS", "49")


def test_a_card_is_thirteen_times_its_suit_plus_its_rank():
    assert [Card(name) for name in ("2C", "AC", "2D", "10h", "TH", "AS")] == [0, 12, 13, 34, 34, 51]
    assert pickle.loads(pickle.dumps(Card("10h"))).rank == 8


@pytest.mark.parametrize("bad", ["", "Q", "QX", "1S", "QSS", -1, 52, 2**70, 1.0, True, None, [3]])
def test_what_is_not_a_card(bad):
    with pytest.raises(ValueError, match="is not a card"):
        Card(bad)


@given(st.text(max_size=4) | st.text("2910TtQqSsH♠♥ ", max_size=4))
def test_any_text_is_a_card_or_a_clear_error(text):
    try:
        card = Card(text)
    except ValueError as error:
        assert "is not a card" in str(error)  # noqa: PT017
    else:
        assert Card(str(card)) == card


@given(st.permutations(range(52)), st.integers(0, 3))
def test_deals_round_trip_from_any_first_seat(deck, first):
    hands = [sorted(deck[seat::4]) for seat in range(4)]
    text = "NESW"[first] + format_deal(hands[first:] + hands[:first])[1:]
    assert [list(cards_in(hand)) for hand in parse_deal(text.lower())] == hands


@pytest.mark.parametrize("tag", ['[Deal "{}"]', '[Dealer "S"]\r\n[ deal  "{}" ]\r\n'])
def test_a_deal_may_be_a_pbn_tag(tag):
    assert Game(deal=tag.format(DEAL)).view(1).hand == Game(deal=DEAL).view(1).hand


@given(st.integers(0, len(DEAL) - 1), st.integers(0, 3), st.text("AK210.:- NEx♠", max_size=3))
def test_a_damaged_deal_is_refused_or_still_a_whole_deck(start, length, patch):
    try:
        hands = parse_deal(DEAL[:start] + patch + DEAL[start + length :])
    except ValueError:
        return
    assert sum(hands) == 2**52 - 1
    assert [hand.bit_count() for hand in hands] == [13] * 4


@pytest.mark.parametrize(
    ("deal", "message"),
    [
        (DEAL.replace("AK2", "AK3"), "repeats 3S and is missing 2S"),
        (DEAL.replace("AK2", "AK"), "is missing 2S"),
        (DEAL.replace("AK2", "AK").replace("QJT.765", "QJT2.765"), "North 12 cards"),
        (DEAL[2:], "starts with N:"),
        (DEAL.rsplit(" ", 1)[0], "4 hands"),
        (DEAL.replace("AK2.", "AK2"), "spades.hearts.diamonds.clubs"),
        (DEAL.replace("AK2", "AKX"), "North's hand has 'X'"),
        (DEAL.replace("AK2", "AKK2"), "repeats KS\\.$"),
        (f'[Deal "{DEAL}"]\n' * 2, "one deal, not 2"),
        (17, "starts with N:"),
    ],
)
def test_a_bad_deal_names_its_fault(deal, message):
    with pytest.raises(ValueError, match=message):
        Game(deal=deal)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("omnibuss", "Did you mean 'omnibus'.*standard"),
        ({"jd_bonnus": True}, "Did you mean 'jd_bonus'.*target"),
        ({"moon": "subtrakt"}, "Did you mean 'subtract'"),
        ({"pass_cycle": ["lefft"]}, "Did you mean 'left'"),
        ({"pass_cycle": "left"}, "must be a list"),
        ({"pass_cycle": []}, "must be a list"),
        ({"target": 0}, "target must be a whole number"),
        ({"max_hands": 1.5}, "max_hands must be a whole number"),
        ({"jd_bonus": "false"}, "must be True or False"),
        (None, "Unknown rules preset"),
    ],
    ids=str,
)
def test_bad_rules_name_the_near_match(rules, message):
    with pytest.raises(ValueError, match=message):
        Game(rules)


def test_rules_are_frozen_values():
    assert hash(Rules(pass_cycle=["hold"])) == hash(Rules(pass_cycle=("hold",)))
    with pytest.raises(AttributeError):
        Rules().target = 50
    with pytest.raises(TypeError, match="Did you mean 'target'"):
        Rules(targt=50)
