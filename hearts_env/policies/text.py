"""A player that is asked in words and answers in words, such as a language model."""

import inspect
import math
import threading
import time
from collections.abc import Awaitable, Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hearts_env.common.errors import BadType, BadValue, accepts, checks_keywords, whole_number
from hearts_env.common.machine import MOST_THREADS
from hearts_env.engine.randomness import checked_seed, random_key
from hearts_env.game.cards import Card
from hearts_env.game.view import View
from hearts_env.policies.answers import chosen_card
from hearts_env.policies.protocol import BuiltIn, Policy, name_of, on_turn
from hearts_env.policies.waiting import Task, in_background, interleave, wait_for

INSTRUCTION = 'Choose one legal card, and end your reply with "Answer:" and its name.'


class TextPolicy(BuiltIn):
    """A policy that is asked in words and answers in words, such as a language model.

    The prompt has the rules, the position and the legal cards, and a forced card costs no call. A
    seat has about 12 decisions a hand, so evaluating on 100 deals takes about 5,000 calls. The
    arena keeps one hand in play for each call and records each as it finishes, so an interruption
    loses at most `concurrency` hands.

    An answer may spell its card in any way that `Card` reads, or as in "the queen of spades". The
    card after the last label such as "Answer:", or a JSON key such as "card" or "move", counts.
    With no label, the last sentence that names a card decides, by the card after words such as "I
    play" or else by its last. Text before `</think>` is ignored, and an unclosed `<think>` is no
    answer. If that card is illegal the model is asked again, and no other card is taken from its
    answer.

    Args:
        ask: A function from a prompt to text. It may be async, also in a notebook. Set any time-out
            in your own client.
        concurrency: How many calls may wait at once. Above 1, a plain function is called from other
            threads.
        name: Its name in results and records. By default it is the function's.
        tries: After this many answers with no legal card, a random one is played. A `Result` counts
            these decisions, and a report warns of them.
        error_tries: After this many errors in a row, the last is raised.
        pause: The seconds to wait after the first error. The wait doubles after each.
        seed: Decides its random cards.

    Attributes:
        text_decisions: How many decisions it has been asked for since it was made.
        illegal_answers: How many of those fell to a random card.

    Raises:
        TypeError: `ask` is not a function of one argument.
        ValueError: A number is out of its range.

    Examples:
        >>> from hearts_env import TextPolicy, View
        >>> policy = TextPolicy(lambda prompt: "I play the three of spades.")
        >>> policy.choose(View.from_dict({"hand": "Q32.T98.7654.43", "plays": "2C 5C AC 9C 4S 5S"}))
        3S
    """

    @checks_keywords
    def __init__(
        self,
        ask: Callable[[str], str | Awaitable[str]],
        concurrency: int = 1,
        *,
        name: str | None = None,
        tries: int = 3,
        error_tries: int = 5,
        pause: float = 0.25,
        seed: int | None = 0,
    ) -> None:
        if not callable(ask) or not accepts(ask, 1):
            raise BadType(f"ask must be a function from a prompt to text, not {ask!r:.40}.")
        if not isinstance(name, str | None):
            raise BadType(f"name must be text, not {name!r:.40}.")
        if not isinstance(pause, int | float) or not 0 <= pause < math.inf:
            raise BadValue(f"pause must be a number of seconds, not {pause!r:.40}.")
        self.name = name or name_of(ask)
        self.concurrency = whole_number("concurrency", concurrency, 1, MOST_THREADS)
        self.batch_size = self.concurrency
        self.text_decisions = self.illegal_answers = 0  # since the policy was made
        # For the arena: by key, whether each decision since it last looked fell to a random card.
        self.outcomes: dict[int, list[bool]] | None = None
        self._ask = ask
        self._tries = whole_number("tries", tries, 1)
        self._error_tries = whole_number("error_tries", error_tries, 1)
        self._pause = pause
        self._seed = checked_seed(seed)
        self._free_calls = threading.Semaphore(self.concurrency)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_free_calls": None}  # a lock cannot be copied

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _free_calls=threading.Semaphore(state["concurrency"]))

    def act(self, views: Iterable[View]) -> NDArray[np.int64]:
        batch = on_turn(views)
        cards = np.empty(len(batch), np.int64)

        def fill(row: int) -> Task:
            cards[row] = yield from self.decide(batch[row])

        interleave(map(fill, range(len(batch))), self.concurrency)
        return cards

    def decide(self, view: View) -> Generator[Future[Card | None], None, Card]:
        """Part of a task for `interleave`, which returns the card."""
        if len(view.legal) == 1:
            return view.legal[0]
        future: Future[Card | None] = Future()
        if self.concurrency == 1:  # on this thread, for an `ask` that cannot leave it
            future.set_result(self._legal_answer(view, future))
        else:
            in_background(lambda: self._legal_answer(view, future), future)
        yield future
        card = future.result()
        self.text_decisions += 1
        self.illegal_answers += card is None
        if self.outcomes is not None:
            self.outcomes.setdefault(view.key, []).append(card is None)
        return self._random_card(view) if card is None else card

    def _legal_answer(self, view: View, future: Future[Card | None]) -> Card | None:
        prompt = question = f"{INSTRUCTION}\n\n{view.describe()}"
        for _ in range(self._tries):
            card = chosen_card(self._answer(prompt, future))
            if card in view.legal:
                return card
            fault = "named no card" if card is None else "chose a card that is not legal"
            prompt = f"Your last reply {fault}. {question}"
        return None

    def _answer(self, prompt: str, future: Future[Card | None]) -> str:
        errors = 0
        while True:
            try:
                with self._free_calls:
                    if future.cancelled():
                        break
                    answer = self._ask(prompt)
                    answer = wait_for(answer) if inspect.isawaitable(answer) else answer
                if not isinstance(answer, str):
                    raise BadType(f"{self.name} must return text, not {answer!r:.40}.")
                return answer
            except Exception as error:
                if (errors := errors + 1) == self._error_tries:
                    error.add_note(f"{self.name} was asked {errors} times, and failed each time.")
                    raise
            time.sleep(self._pause * 2 ** (errors - 1))
        raise CancelledError

    def _random_card(self, view: View) -> Card:
        """A hash of the position, so that it does not depend on which answer came first."""
        place = f"{view.key} {view.scores} {view.hand} {len(view.plays)}"
        return view.legal[random_key(self._seed, f"text policy {place}") % len(view.legal)]


def text_policies_in(policies: Iterable[Policy]) -> Iterator[TextPolicy]:
    """The text policies among some policies, and those in their pools."""
    for policy in policies:
        if isinstance(policy, TextPolicy):
            yield policy
        elif isinstance(policy, BuiltIn):
            yield from text_policies_in(policy.parts())
