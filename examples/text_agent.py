"""An agent that reads a position as text and answers with a card's name.

`stand_in` takes the place of a language model. To use a real one, give `TextAgent` any function
from a prompt to its reply.
"""

import re
from collections.abc import Callable

from hearts_env import Card, Policy, View, evaluate

CARD_NAME = re.compile(r"\b(?:[2-9TJQKA]|10)[CDHS]\b")
TRIES = 3


class TextAgent(Policy):
    def __init__(self, model: Callable[[str], str]) -> None:
        self.model, self.asked, self.failed = model, 0, 0

    def choose(self, view: View) -> Card:
        if len(view.legal) == 1:
            return view.legal[0]  # not worth a model's time
        self.asked += 1
        prompt = f"End your reply with the name of one card.\n\n{view.describe()}"
        for _ in range(TRIES):
            names = CARD_NAME.findall(self.model(prompt))
            if names and Card(names[-1]) in view.legal:
                return Card(names[-1])
            prompt = f"Your last reply did not end with a legal card. {prompt}"
        self.failed += 1  # report this beside any result, since these cards are not the model's
        return view.legal[0]


def stand_in(prompt: str) -> str:
    """Reads only the prompt. It passes and discards high cards, and otherwise ducks."""
    legal = [Card(name) for name in prompt.rpartition("Legal cards:")[2].split()]
    legal.sort(key=lambda card: (card == Card("QS"), card.rank))
    if "to pass." in prompt:
        return f"I will pass my most dangerous card, {legal[-1]}"
    if in_progress := re.search(r"in progress: (.*)", prompt):
        trick = [Card(name) for name in CARD_NAME.findall(in_progress[1])]
        top = max(card for card in trick if card.suit == trick[0].suit)
        if losers := [card for card in legal if card.suit != top.suit or card < top]:
            return f"{top} is winning, so I can be rid of {losers[-1]}"
    return f"I will play low, with {legal[0]}"


if __name__ == "__main__":
    agent = TextAgent(stand_in)
    print(evaluate(agent, against="random", deals=100, seats=2))
    print(f"It gave no legal card in {agent.failed} of {agent.asked:,} decisions.")
