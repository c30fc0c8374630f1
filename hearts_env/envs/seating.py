"""Who plays the seats that the caller does not."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, cast

from hearts_env.common.errors import BadValue, one_of
from hearts_env.engine.cards import SEATS
from hearts_env.policies import Policy, PolicySpec, make_policies

AGENTS = tuple(f"player_{seat}" for seat in range(SEATS))

# One policy for seats 1 to 3, a list of three, or a dict from seat or agent name to policy.
Opponents: TypeAlias = PolicySpec | Sequence[PolicySpec] | Mapping[Any, PolicySpec] | None


def seat_opponents(opponents: Opponents) -> dict[int, Policy]:
    if opponents is None:
        return {}
    if isinstance(opponents, Mapping):
        specs = {_seat(name): spec for name, spec in opponents.items()}
        if len(specs) < len(opponents):
            raise BadValue("opponents names one seat twice.")
    elif isinstance(opponents, list | tuple):
        if len(opponents) != SEATS - 1:
            raise BadValue(
                f"A list of opponents is [left, across, right], not {len(opponents)} policies."
            )
        specs = dict(enumerate(opponents, start=1))
    else:
        specs = dict.fromkeys(range(1, SEATS), cast(PolicySpec, opponents))
    if len(specs) == SEATS:
        raise BadValue("opponents fills all four seats. Leave at least one for the learner.")
    return dict(zip(specs, make_policies(list(specs.values())), strict=True))


def _seat(name: object) -> int:
    numbers = [str(seat) for seat in range(SEATS)]  # JSON turns a key into text
    one_of("seat", str(name), [*AGENTS, *numbers])
    return int(str(name)[-1])
