"""A bot is a function from a seat's view to a card."""

from hearts_env import Card, View, evaluate

QUEEN = Card("QS")


def danger(card: Card) -> tuple[bool, int]:
    return card == QUEEN, card.rank


def duck(view: View) -> Card:
    """Lead low, and shed the most dangerous card that cannot take the trick."""
    if view.passing:
        return max(view.legal, key=danger)
    if not view.trick:
        return min(view.legal, key=danger)
    suit_led = view.trick[0][1].suit
    to_beat = max(card for _, card in view.trick if card.suit == suit_led)
    losers = [card for card in view.legal if card.suit != suit_led or card < to_beat]
    return max(losers, key=danger) if losers else min(view.legal, key=danger)


if __name__ == "__main__":  # or, from this folder: hearts eval custom_bot:duck
    for opponent in ("random", "advanced"):
        print(evaluate(duck, against=opponent, deals=300, seats=2))
