"""An agent that reads a position as text and answers with a card's name.

`stand_in` takes the place of a language model. To use a real one, give `TextPolicy` any function
from a prompt to its reply.
"""

import re

from hearts_env import Card, TextPolicy, evaluate


def stand_in(prompt: str) -> str:
    """Reads only the prompt. It passes and discards high cards, and otherwise ducks."""
    legal = [Card(name) for name in prompt.rpartition("Legal cards:")[2].split()]
    legal.sort(key=lambda card: (card == Card("QS"), card.rank))
    if "to pass." in prompt:
        return f"I will pass my most dangerous card, {legal[-1]}"
    if in_progress := re.search(r"in progress: (.*)", prompt):
        trick = [Card(name) for name in re.findall(r"\b\w[CDHS]\b", in_progress[1])]
        top = max(card for card in trick if card.suit == trick[0].suit)
        if losers := [card for card in legal if card.suit != top.suit or card < top]:
            return f"{top} is winning, so I can be rid of {losers[-1]}"
    return f"I will play low, with {legal[0]}"


if __name__ == "__main__":
    print(evaluate(TextPolicy(stand_in, concurrency=8), against="random", deals=100, seats=2))
