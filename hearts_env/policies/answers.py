"""Finding the card that a free-form answer chooses."""

import re

from hearts_env.game.cards import RANK_LETTERS, SUIT_NAMES, Card

_RANK, _SUIT = "(?:10|[2-9TJQKAtjqka])", "(?:[CDHScdhs]|[♣♦♥♠♧♢♡♤][\ufe0e\ufe0f]?)"
# "as", "ah", "ad" and "ha" are English words too, so they are cards only at the end of a line.
_WORD = r"(?:[Aa][shd]|[Hh]a)\b[^\w\n]*+\w"
_CARD = re.compile(rf"(?<![^\W_])(?!{_WORD})(?:{_RANK}{_SUIT}|{_SUIT}{_RANK})(?![^\W_])")

_RANK_NAMES = "two three four five six seven eight nine ten jack queen king ace"
_RANK_OF = dict(zip(_RANK_NAMES.split(), RANK_LETTERS, strict=True))
_IN_WORDS = re.compile(rf"(?ai)\b({'|'.join(_RANK_OF)}|{_RANK}) of ({'|'.join(SUIT_NAMES)})\b")

_CHOICE = "(?:action|card|choice|decision|move|pick|play)"
_LABEL = re.compile(
    rf"(?i)\b(?:answer|final {_CHOICE}|my choice)[\W_]{{0,4}}?(?::|\bis\b)"
    rf'|"{_CHOICE}"\s*:|<answer>|\\boxed'
)
_SENTENCE_END = re.compile(r"[.!?]\s|\n")
_DECISION = re.compile(r"(?i)(?<!if )\bI(?:.ll| will)? (?:play|pass|choose|pick|lead|discard)\b")


def chosen_card(answer: str) -> Card | None:
    """The card that the answer settles on, whether or not it is legal."""
    # A thought that is never closed was cut off before it came to an answer.
    said = answer.rpartition("</think>")[2].partition("<think>")[0]
    text = _IN_WORDS.sub(_in_letters, said)
    for labelled in reversed(_LABEL.split(text)[1:]):
        if sentences := _sentences_with_cards(labelled):
            return _card_in(sentences[0], default=0)
    sentences = _sentences_with_cards(text)
    return _card_in(sentences[-1], default=-1) if sentences else None


def _in_letters(found: re.Match[str]) -> str:
    rank, suit = found.groups()
    return (_RANK_OF.get(rank.lower(), rank) + suit[0]).upper()


def _sentences_with_cards(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if _CARD.search(sentence)]


def _card_in(sentence: str, default: int) -> Card:
    """The card that follows words such as "I play", or else the one at the place `default`."""
    *before, decided = _DECISION.split(sentence)
    if before and (found := _CARD.search(decided)):
        return Card(found[0])
    return Card(_CARD.findall(sentence)[default])
