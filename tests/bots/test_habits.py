"""Each habit that docs/opponents.md lists, on a rigged position. The bot sits South."""

import numpy as np
import pytest

from hearts_env import Card, Game, View, make_policy
from tests.helpers import cards, deal_with, position

PLANNERS = ["intermediate", "advanced-v0"]
COUNTERS = ["advanced-v0", "advanced-v1"]


def choice(level, hand, plays, rules="standard"):
    game = position(hand, plays, rules)
    assert game.turn == 2
    assert len(game.legal_cards()) > 1
    return str(make_policy(level).choose(game.view()))


def passes(level, hand, rules="standard"):
    assert len(set(cards(hand))) == 13
    game, bot = Game(rules, deal=deal_with(hand), direction="left"), make_policy(level)
    for _ in range(3):
        game.play(bot.choose(game.view()))
    return set(map(str, game.view(0).passed))


def in_match(view, scores):
    """The same view, as if earlier hands of a match had left these totals."""
    packed = view._packed.copy()
    packed["is_match"], packed["hand_index"], packed["scores"] = True, 5, np.array(scores)
    return View(packed, view.rules)


ON_LEAD = "N2C E3C SAC W4C"  # South holds AC, and has won the first trick
WEST_LEADS = "N2C E3C S4C WAC"  # South holds 4C; West has won the first trick


class TestBeginner:
    def test_passes_its_highest_cards(self):
        assert passes("beginner", "2C 3C AC 4D 5D KD 2H 6H QH 2S 3S 4S 5S") == {"AC", "KD", "QH"}

    def test_plays_the_highest_card_that_still_loses(self):
        assert choice("beginner", "3C 8C JC AC", "N2C EQC") == "JC"

    @pytest.mark.parametrize(
        ("high", "thrown"), [("QS AS AH", "QS"), ("JS AS AH", "AS"), ("JS 9S TH", "TH")]
    )
    def test_throws_the_queen_then_high_spades_then_hearts(self, high, thrown):
        hand = f"4C {high} 2H 3H 2S 3S 4S 5S KC QC JC"
        assert choice("beginner", hand, f"{WEST_LEADS} W5D N6D E7D") == thrown

    def test_leads_low(self):
        assert choice("beginner", "AC KC 9C 3D 8D QD 5S 9S JS 4H 8H TH KH", ON_LEAD) == "3D"


@pytest.mark.parametrize("level", PLANNERS)
class TestPassing:
    @pytest.mark.parametrize(
        ("hand", "short"),
        [
            ("2C 4C 5C 7C 9D JD KD 2H 4H 6H 3S 5S 8S", {"9D", "JD", "KD"}),
            ("2D 4D 5D 7D 9C JC KC 2H 4H 6H 3S 5S 8S", {"9C", "JC", "KC"}),
        ],
    )
    def test_makes_a_void_in_a_minor_suit(self, level, hand, short):
        assert passes(level, hand) == short

    def test_keeps_low_spades_and_low_hearts(self, level):
        passed = passes(level, "3C 6C 8C 9C TC 4D 7D 9D TD 2H 3H 9S JS")
        assert not passed & {"9S", "JS", "2H", "3H"}

    def test_keeps_a_guarded_queen(self, level):
        assert "QS" not in passes(level, "3C 9C KC 4D TD QD 5H JH 2S 5S 7S 9S QS")

    def test_keeps_the_queen_in_a_very_long_suit(self, level):
        assert "QS" not in passes(level, "3C KC 4D QD JH 2S 3S 5S 6S 7S 9S TS QS")

    def test_passes_a_poorly_guarded_queen(self, level):
        assert "QS" in passes(level, "3C 5C 9C KC 4D 6D TD 3H 5H JH 2S 5S QS")

    def test_passes_unguarded_high_spades(self, level):
        assert passes(level, "3C 5C 7C 9C 4D 6D TD 3H 5H 9H 4S KS AS") >= {"KS", "AS"}

    def test_keeps_a_long_suit_with_low_cards(self, level):
        assert passes(level, "2D 3D 4D 6D 8D QD 9C JC 9H JH 3S 5S 8S").isdisjoint(["QD", "8D"])


@pytest.mark.parametrize("level", PLANNERS)
class TestPlanning:
    def test_leads_spades_to_flush_the_queen(self, level):
        assert choice(level, "AC 5C 9C 3D 6D 9D 4H 7H 9H 3S 6S 9S JS", ON_LEAD)[1] == "S"

    def test_does_not_lead_spades_with_the_queen(self, level):
        assert choice(level, "AC 5C 9C 3D 6D 9D 4H 7H 9H 3S 6S 9S QS", ON_LEAD)[1] != "S"

    def test_drops_the_queen_on_a_higher_spade(self, level):
        assert choice(level, "4C 3S JS QS", f"{WEST_LEADS} W5S NKS E6S") == "QS"

    def test_never_wins_the_queen_by_choice(self, level):
        assert choice(level, "4C 3S AS 2H 3H 2D 3D", f"{WEST_LEADS} W5S NQS E6S") == "3S"
        assert choice(level, "4C JS QS 2H 3H 2D 3D", f"{WEST_LEADS} W5S N4S E6S") == "JS"

    def test_sheds_a_high_club_on_the_first_trick(self, level):
        assert choice(level, "4C 8C KC 2D 5D 9D 3H 6H 9H 2S 4S 7S 9S", "N2C E9C") == "KC"

    def test_sheds_a_high_card_when_last_to_a_clean_trick(self, level):
        hand = "4C 6C 3D AD 2H 5H 9H 2S 4S 7S 9S 8C 9C"
        assert choice(level, hand, f"{WEST_LEADS} W5D N6D E7D") == "AD"

    def test_sheds_a_high_card_when_the_trick_must_be_won(self, level):
        hand = "4C 6C 9D AD 2H 5H 9H 2S 4S 7S 9S 8C 9C"
        assert choice(level, hand, f"{WEST_LEADS} W5D N6D E7D") == "AD"

    def test_cashes_a_high_minor_card_early(self, level):
        assert choice(level, "AC 5C 7C 9C KD 4H 6H 8H 9H 3S 6S 8S QS", ON_LEAD) == "KD"

    def test_leads_a_low_heart_once_they_are_broken(self, level):
        hand = "4C 9C KC 5D QD KD 2H 4H TH JH 4S TS KS"
        assert choice(level, hand, "N2C ETC SKC WJC STS W2S N8S E7H") == "2H"


@pytest.mark.parametrize("level", ["beginner", *PLANNERS, "advanced-v1"])
class TestOmnibus:
    def test_wins_the_jack(self, level):
        hand, plays = "4C 3D AD 2H 3H 2S 3S", "N2C EAC S4C W3C EJD"
        assert choice(level, hand, plays, "omnibus") == "AD"

    def test_takes_its_own_jack_when_last(self, level):
        assert choice(level, "4C 3D JD KD", f"{WEST_LEADS} W5D N6D E7D", "omnibus") == "JD"

    def test_does_not_pass_the_jack(self, level):
        assert "JD" not in passes(level, "3C 5C 7C 9C 2D 4D JD 3H 5H 9H 2S 4S 6S", "omnibus")


class TestCounting:
    def test_does_not_lead_into_a_shown_void(self):
        hand = "AC 4C KD 9D 9C 5H 7H 9H JH KH 6H 8H TH"
        diamond_void = "N2C E3C S4C W5C W2D N3S E4D SKD"
        club_void = "N2C E3S S4C W5C W2D N3D E4D SKD"
        assert choice("advanced-v0", hand, diamond_void)[1] == "C"
        assert choice("advanced-v0", hand, club_void)[1] == "D"

    def test_sheds_a_high_spade_when_the_queen_cannot_be_behind_it(self):
        hand = "4C 3S AS 2D 3D 4D 5D 2H 3H 4H 5H 6C 7C"
        assert choice("advanced-v0", hand, "N2C E3C S4C WAC W5S N6S E7S") == "AS"
        assert choice("advanced-v0", hand, "N2C EAC S4C W3C E7S") == "3S"

    def test_remembers_where_it_passed_the_queen(self):
        def follow(direction, passing):
            hand = "4C 3S AS QS 2D 3D 4D 2H 3H 4H 6C KD KH"
            deal = deal_with("2C 9D TD JD 6S", "AC 7S 9H TH JH 8S", hand, "3C 7C 8C 9C")
            game = Game(deal=deal, direction=direction)
            for card in cards(f"9D TD JD 9H TH JH {passing} 7C 8C 9C 2C AC 4C 3C 7S"):
                game.play(card)
            return str(make_policy("advanced-v0").choose(game.view()))

        assert follow("right", "QS KD KH") == "AS"  # East has her, and has played
        assert follow("left", "QS KD KH") == "3S"

    def test_knows_that_a_low_card_has_become_a_winner(self):
        hand = "AC KC QC 5C 7D 8D 9D TD 5H 7H 9H JH KH"
        plays = f"{ON_LEAD} SKC W6C N7C E8C SQC W9C NTC EJC"
        assert choice("advanced-v0", hand, plays) != "5C"

    def test_keeps_its_exit_card(self):
        hand, plays = "3C 7C JC 4D 8D 4H 5H 9H TH JH QH 8S KS", "W2C N9C E8C S7C N3S E6S S8S W7S"
        assert choice("advanced-v0", hand, plays) == "4D"  # and not 3C, its one sure loser


MOON_HAND = "AC KC QC AD KD AH KH QH JH TH AS KS QS"


class TestMoons:
    @pytest.mark.parametrize(
        "hand", [MOON_HAND, "AC KC QC JC TC 9C 8C 7C AD AS KS AH KH"], ids=["tops", "long suit"]
    )
    def test_shoots_with_the_hand_for_it(self, hand):
        bot, shot = make_policy("advanced-v0"), 0
        for seed in range(40):
            game = Game(deal=deal_with(hand, seed=seed), direction="hold")
            while not game.over:
                game.play(bot.choose(game.view()))
            shot += game.scores == (0, 26, 26, 26)
        assert shot >= 32

    def test_passes_for_a_moon(self):
        hand = "AC KC QC 3D 4D AH KH QH JH 2H AS KS QS"
        assert passes("advanced-v0", hand) >= {"3D", "4D"}
        assert passes("intermediate", hand).isdisjoint(["3D", "4D"])

    def test_keeps_its_points_for_a_moon_and_gives_up_once_it_is_spoiled(self):
        hand = "4C 2D KD AD TH JH QH KH AH 2S QS KS AS"
        alive, spoiled = (f"{WEST_LEADS} W5C N6C E{card}" for card in ("3D", "3H"))
        assert choice("advanced-v0", hand, alive) in ("2D", "2S")
        assert choice("advanced-v0", hand, spoiled) == "QS"
        assert choice("intermediate", hand, alive) == "QS"

    def test_passes_a_heart_that_it_can_beat(self):
        hand = "4C TC JC 2D 3D 8D 9D 2H 3H 5H 9H JH 6S"
        assert passes("advanced-v0", hand) == {"TC", "JC", "9H"}
        assert passes("intermediate", hand) == {"TC", "JC", "JH"}

    SHOOTING = f"{WEST_LEADS} WAS N2S EQS S3S WAD N2D E3D S4D WKD N3H E4H S5D"

    def test_takes_points_to_stop_a_shooter(self):
        hand, plays = "4C 3S 4D 5D 2H AH 5C 6C 7C 4S 5S 6S 7S", f"{self.SHOOTING} WKH N5H E6H"
        assert choice("advanced-v0", hand, plays) == "AH"
        assert choice("intermediate", hand, plays) == "2H"

    def test_keeps_its_stopper(self):
        hand, plays = "4C 3S 4D 5D 2H AH 5C 6C 9C 4S 5S 6S 7S", f"{self.SHOOTING} WQD N5H E6H"
        assert choice("advanced-v0", hand, plays) != "AH"
        assert choice("beginner", hand, plays) == "AH"


@pytest.mark.parametrize("level", COUNTERS)
class TestMatches:
    HAND = "4C QS 2S 3S 4S 5S 6S AH KH 2H 3H 5C 6C"

    def discard(self, level, scores):
        view = position(self.HAND, f"{WEST_LEADS} WAD N6D E7D").view()
        return str(make_policy(level).choose(in_match(view, scores)))

    def test_aims_at_the_leader(self, level):
        assert self.discard(level, [60, 50, 40, 20]) == "QS"

    def test_does_not_end_a_match_that_it_would_lose(self, level):
        assert self.discard(level, [20, 50, 40, 90]) != "QS"
        assert self.discard(level, [45, 50, 20, 90]) == "QS"

    def test_does_not_shoot_a_moon_that_loses_the_match(self, level):
        hand = "AC KC QC 3D 4D AH KH QH JH 2H AS KS QS"
        view = Game(deal=deal_with(hand), direction="left").view()
        bot = make_policy(level)
        assert bot.choose(in_match(view, [20, 90, 10, 50])) in cards("3D 4D 2H")
        assert bot.choose(in_match(view, [80, 90, 10, 50])).rank >= Card("JH").rank
