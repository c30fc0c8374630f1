"""The critic, which sees all four hands."""

from torch import Tensor, nn

from hearts_env.engine.cards import SEATS
from hearts_env.networks.forward import third_of
from hearts_env.networks.modules import initialise


class Critic(nn.Module):
    """The reward still to come for the mover, left, across and right.

    It reads `Tables.seat_features()`, and `shared` more numbers if the actor shares a layer.
    """

    def __init__(self, seat_features: int, shared: int, width: int) -> None:
        super().__init__()
        seat_width = third_of(width)
        self.seat = nn.Linear(seat_features, seat_width)
        self.from_seats = nn.Linear(SEATS * seat_width, 2 * seat_width)
        if shared:
            self.from_actor = nn.Linear(shared, 2 * seat_width, bias=False)
        self.hidden = nn.Linear(2 * seat_width, seat_width)
        self.output = nn.Linear(seat_width, SEATS)
        initialise(self, self.output)

    def forward(self, seat_features: Tensor, shared: Tensor | None) -> Tensor:
        seats = self.seat(seat_features.flatten(0, 1)).relu_()
        hidden = self.from_seats(seats.view(len(seat_features), -1))
        if shared is not None:
            hidden += self.from_actor(shared)
        return self.output(self.hidden(hidden.relu_()).relu_()).float()
