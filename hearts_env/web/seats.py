"""Who sits where."""

import asyncio
import dataclasses
import secrets
import time

from hearts_env.web.policies import SECRET, STAND_IN
from hearts_env.web.scenes import Json

HOST = 2  # South
LONGEST_BACKLOG = 256  # messages, after which a browser that reads nothing is dropped
# Why a window is dismissed, for the page and for its reader.
REPLACED = "replaced", "This seat has been opened in another window."
WITHDRAWN = "withdrawn", "The host has given your seat to a bot."


class Connection:
    """The messages on their way to one browser. None hangs up."""

    def __init__(self) -> None:
        self.outbox = asyncio.Queue[Json | None]()
        self.hint: asyncio.Task[None] | None = None  # the one that is being worked out

    def send(self, message: Json) -> None:
        if (waiting := self.outbox.qsize()) <= LONGEST_BACKLOG:
            self.outbox.put_nowait(message if waiting < LONGEST_BACKLOG else None)

    def dismiss(self, reason: str, message: str) -> None:
        """Hang up, and tell the page not to reconnect."""
        self.send({"type": "dismissed", "reason": reason, "message": message})
        self.outbox.put_nowait(None)


@dataclasses.dataclass
class Seat:
    name: str = ""
    choice: str = STAND_IN  # the policy as the host named it, which may be SECRET
    policy: str = STAND_IN  # the one that plays for the seat in this match
    token: str | None = None  # only a person's seat has one
    connection: Connection | None = None
    handed_over: bool = False
    seated_at: float = 0  # when its person last sat down, on the monotonic clock
    window: int = 0  # counts the windows that have opened it, so that the newest can be told
    result: Json | None = None  # of the last match that its person finished here
    chose_name: bool = False  # its person did, so the host's set-up leaves the name alone
    bot_moved: bool = False  # in this hand

    @property
    def is_bot(self) -> bool:
        return self.token is None or self.handed_over

    @property
    def recorded_name(self) -> str:
        """A hand is a person's only if they made every move of it."""
        secret = f", {SECRET}" if self.choice == SECRET else ""
        return f"{self.name} ({self.policy}{secret})" if self.bot_moved else self.name

    @property
    def open_name(self) -> str:
        """The same, for the players to read before the match is over."""
        return f"{self.name} ({self.choice})" if self.bot_moved else self.name

    def take(self) -> None:
        self.handed_over, self.seated_at = False, time.monotonic()

    def reserve(self) -> None:
        self.token = self.token or secrets.token_urlsafe(16)

    def vacate(self) -> None:
        if self.connection:
            self.connection.dismiss(*WITHDRAWN)
        self.token = self.connection = self.result = None
        self.chose_name = False

    def describe(self, match_over: bool) -> Json:
        return {
            "name": self.name,
            "policy": (self.policy if match_over else self.choice) if self.is_bot else None,
            "was_secret": self.is_bot and match_over and self.choice == SECRET,
            "person": self.token is not None,
            "present": self.connection is not None,
            "chose_name": self.chose_name,
        }
