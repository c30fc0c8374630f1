"""Errors and argument checks shared by every layer."""

import difflib
import functools
import inspect
import numbers
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


class Refusal(Exception):
    """Input that is refused on purpose. The message says why, and needs no traceback."""


class BadValue(Refusal, ValueError):
    pass


class BadType(Refusal, TypeError):
    pass


class Unimplemented(Refusal, NotImplementedError):
    pass


class IllegalAction(BadValue):
    """The `ValueError` for an action that is not a card, or that the rules do not allow now.

    Its message names the rule and the legal cards. The game is left as it was.

    Examples:
        >>> from hearts_env import Game
        >>> Game(seed=0).play("joker")
        Traceback (most recent call last):
        hearts_env.common.errors.IllegalAction: 'joker' is not a card. ...
    """


def near_match(name: object, choices: Iterable[str]) -> str | None:
    return next(iter(difflib.get_close_matches(str(name).lower(), choices, n=1)), None)


def unknown(kind: str, name: object, choices: Iterable[str]) -> str:
    """The message for a name that is not among `choices`, with the near match if there is one."""
    choices = list(choices)
    hint = f" Did you mean {near!r}?" if (near := near_match(name, choices)) else ""
    return f"Unknown {kind} {name!r}.{hint} The choices are: {', '.join(choices) or 'none'}."


def one_of(kind: str, name: object, choices: Iterable[str]) -> str:
    choices = list(choices)
    if not isinstance(name, str) or name not in choices:
        raise BadValue(unknown(kind, name, choices))
    return name


def whole_number(name: str, value: object, least: int, most: int | None = None) -> int:
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= least and (most is None or number <= most):
            return number
    span = f"of at least {least:,}" if most is None else f"from {least:,} to {most:,}"
    raise BadValue(f"{name} must be a whole number {span}, not {value!r}.")


def true_or_false(name: str, value: object) -> bool:
    # A truthy stand-in such as "false" would silently mean the opposite.
    if isinstance(value, str) or value not in (True, False):
        raise BadValue(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def accepts(function: Any, arguments: int) -> bool:
    """Whether a user's code takes that many arguments. Python would blame its caller if not."""
    try:
        inspect.signature(function, follow_wrapped=False).bind(*range(arguments))
    except TypeError:
        return False
    except ValueError:  # a compiled function need not say
        pass
    return True


def instance_of(thing: Any) -> Any:
    """A user's object, which is made here if they gave its class."""
    if not isinstance(thing, type):
        return thing
    if not accepts(thing, 0):
        raise BadType(f"{thing.__name__}() needs arguments, so give an object of that class.")
    return thing()


def missing_extra(feature: str, extra: str) -> ImportError:
    return ImportError(f"{feature} needs the {extra!r} extra: pip install 'hearts-env[{extra}]'")


def checks_keywords(function: Function) -> Function:
    """Answer a misspelt keyword with the near match and the choices."""
    keywords = [name for name in inspect.signature(function).parameters if name != "self"]

    @functools.wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Any:
        for name in kwargs:
            if name not in keywords:
                raise BadType(unknown("keyword", name, keywords))
        return function(*args, **kwargs)

    return cast(Function, checked)
