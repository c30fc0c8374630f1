"""Hearts written as plainly as possible, sharing no code with the engine that it checks."""

STEPS = {"hold": 0, "left": 1, "across": 2, "right": 3}
RANKS = "23456789TJQKA"
DECK = [rank + suit for suit in "CDHS" for rank in RANKS]


def is_heart(card):
    return card[1] == "H"


def is_penalty(card):
    return is_heart(card) or card == "QS"


def hands_of(deal):
    return [
        [rank + suit for suit, ranks in zip("SHDC", hand.split("."), strict=True) for rank in ranks]
        for hand in deal.removeprefix("N:").split()
    ]


class NaiveHand:
    def __init__(self, rules, hands, direction):
        self.rules, self.direction = rules, direction
        self.hands = [list(hand) for hand in hands]
        self.passes = [[], [], [], []]
        self.taken = [[], [], [], []]
        self.played, self.trick = [], []
        self.passing = direction != "hold"
        self.turn = 0 if self.passing else self.holder("2C")

    def holder(self, card):
        return next(seat for seat in range(4) if card in self.hands[seat])

    @property
    def over(self):
        return len(self.played) == 52

    def legal(self):
        hand, rules = self.hands[self.turn], self.rules
        if self.passing:
            return hand
        if not self.played:
            return [card for card in hand if card[1] == "C"] if rules.can_lead_any_club else ["2C"]
        if not self.trick:
            return self.legal_leads(hand)
        following = [card for card in hand if card[1] == self.trick[0][1][1]]
        harmless = [card for card in hand if not is_penalty(card)]
        if following:
            return following
        if len(self.played) < 4 and rules.no_pts_on_first_trick and harmless:
            return harmless
        return hand

    def legal_leads(self, hand):
        broken = any(is_heart(card) for card in self.played)
        if self.rules.qs_breaks_hearts and "QS" in self.played:
            broken = True
        others = [card for card in hand if not is_heart(card)]
        if broken or not self.rules.must_break_hearts or not others:
            return hand
        if others == ["QS"] and self.rules.can_lead_hearts_instead_of_qs:
            return hand
        return others

    def play(self, card):
        assert card in self.legal()
        self.hands[self.turn].remove(card)
        if self.passing:
            self.pick(card)
            return
        self.played.append(card)
        self.trick.append((self.turn, card))
        self.turn = (self.turn + 1) % 4
        if len(self.trick) == 4:
            following = [play for play in self.trick if play[1][1] == self.trick[0][1][1]]
            self.turn, _ = max(following, key=lambda play: RANKS.index(play[1][0]))
            self.taken[self.turn] += [card for _, card in self.trick]
            self.trick = []

    def pick(self, card):
        self.passes[self.turn].append(card)
        if len(self.passes[self.turn]) == 3:
            self.turn += 1
        if self.turn == 4:
            for seat in range(4):
                self.hands[(seat + STEPS[self.direction]) % 4] += self.passes[seat]
            self.passing, self.turn = False, self.holder("2C")

    def shooter(self):
        for seat, taken in enumerate(self.taken):
            has_all = len([card for card in taken if is_penalty(card)]) == 14
            has_jack = "JD" in taken or not self.rules.moon_needs_jd
            if has_all and has_jack and self.rules.moon != "off":
                return seat
        return None

    def scores(self):
        scores, shooter = [], self.shooter()
        for seat, taken in enumerate(self.taken):
            if shooter is None:
                score = len([card for card in taken if is_heart(card)]) + 13 * ("QS" in taken)
                if self.rules.avoid_all_tricks_bonus and not taken:
                    score -= 5
            elif self.rules.moon == "add":
                score = 0 if seat == shooter else 26
            else:
                score = -26 if seat == shooter else 0
            if self.rules.jd_bonus and "JD" in taken:
                score -= 10
            scores.append(score)
        return scores
