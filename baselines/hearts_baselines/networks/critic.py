"""The critic, which sees all four hands."""

import math

from torch import Tensor, nn

from hearts_baselines.networks.built_in import LANES, initialise

SEATS = 4


class Critic(nn.Module):
    """The reward still to come for the mover, left, across and right.

    It reads `Tables.seat_features()`, and `shared` more numbers if the actor shares a layer.
    """

    def __init__(self, seat_features: int, shared: int, width: int) -> None:
        super().__init__()
        seat_width = LANES * math.ceil(width / 3 / LANES)
        self.seat = nn.Linear(seat_features, seat_width)
        self.from_seats = nn.Linear(SEATS * seat_width, 2 * seat_width)
        if shared:
            self.from_actor = nn.Linear(shared, 2 * seat_width, bias=False)
        self.hidden = nn.Linear(2 * seat_width, seat_width)
        self.output = nn.Linear(seat_width, SEATS)
        initialise(self)

    def forward(self, seat_features: Tensor, shared: Tensor | None) -> Tensor:
        seats = self.seat(seat_features.flatten(0, 1)).relu_()
        hidden = self.from_seats(seats.view(len(seat_features), -1))
        if shared is not None:
            hidden += self.from_actor(shared)
        return self.output(self.hidden(hidden.relu_()).relu_()).float()
