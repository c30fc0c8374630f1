"""The one parser of the strings that name policies. It loads and imports nothing."""

import dataclasses
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from hearts_env.common.errors import BadValue, one_of
from hearts_env.common.names import find_version, names_attribute, with_version
from hearts_env.policies.registry import POLICIES

FILE_SUFFIXES = (".safetensors", ".onnx")
FILE_OPTIONS = ("temperature", "network", "encoder")
POOL = "pool:"
MOST_COMMAS = 8  # in one member of a pool, whose path and options may both hold some


class Option(NamedTuple):
    accepts: Callable[[str], object]
    convert: Callable[[str], int | float | str]
    wanted: str
    example: str


_WHOLE_NUMBER = re.compile(r"[0-9]{1,18}")
_NUMBER = re.compile(r"([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
OPTIONS = {
    "worlds": Option(_WHOLE_NUMBER.fullmatch, int, "a whole number", "64"),
    "temperature": Option(_NUMBER.fullmatch, float, "a number of at least 0", "0.5"),
    "network": Option(names_attribute, str, "module:Class", "mynet:Net"),
    "encoder": Option(bool, str, "an encoder's name or module:attribute", "mine:Encoder"),
}
_OPTION_NAME = rf"\s*({'|'.join(OPTIONS)})\s*"


@dataclasses.dataclass(frozen=True)
class PolicyName:
    """What a string says. `str()` spells it again, with every shipped policy's version."""

    text: str  # as it was typed
    kind: Literal["shipped", "file", "code", "pool", "unknown"]
    target: str  # a name with its version, a path or module:attribute; empty for a pool
    options: dict[str, Any] = dataclasses.field(default_factory=dict)
    members: tuple[tuple["PolicyName", float], ...] = ()

    @property
    def files(self) -> list[Path]:
        """Every file that making this policy would read."""
        if self.kind == "file":
            return [Path(self.target)]
        return [file for member, _ in self.members for file in member.files]

    @property
    def imports_code(self) -> bool:
        """Whether making this policy would import a user's module."""
        return (
            self.kind == "code"
            or any(names_attribute(str(value)) for value in self.options.values())
            or any(member.imports_code for member, _ in self.members)
        )

    def __str__(self) -> str:
        if self.kind == "pool":
            return pool_text((str(member), weight) for member, weight in self.members)
        if self.kind == "shipped" and self.options:
            return f"{self.target}:{self.text.partition(':')[2]}"
        return self.target if self.kind == "shipped" else self.text


def parse_policy(text: str, stored: bool = False) -> PolicyName:
    """A pool, a shipped policy, a file or `module:attribute`, tried in that order.

    A bare name means its newest version, or its `-v0` if it was `stored` in a file.
    """
    head, _, options = text.partition(":")
    if f"{head}:" == POOL:
        return PolicyName(text, "pool", "", members=_parse_members(options, stored))
    name = with_version(head) if stored else find_version(head, POLICIES)
    if name in POLICIES:
        allowed = POLICIES[name].options
        return PolicyName(text, "shipped", name, _parse_options(head, options, allowed))
    path, options = _split_path(text)
    if os.path.exists(path) or path.endswith(FILE_SUFFIXES) or os.sep in path:
        return PolicyName(text, "file", path, _parse_options(path, options, FILE_OPTIONS))
    return PolicyName(text, "code" if names_attribute(text) else "unknown", text)


def shipped_name(text: str, stored: bool = False) -> PolicyName | None:
    """The shipped policy that `text` names, where it may also be a label or a person's name."""
    try:
        name = parse_policy(text, stored)
    except ValueError:
        return None
    return name if name.kind == "shipped" else None


def pool_text(members: Iterable[tuple[str, float]]) -> str:
    """The name of a pool. A pool within it stands in brackets."""
    return POOL + ",".join(
        f"({name})={weight:.15g}" if name.startswith(POOL) else f"{name}={weight:.15g}"
        for name, weight in members
    )


def _parse_options(policy: str, options: str, allowed: Iterable[str]) -> dict[str, Any]:
    parsed = {}
    for text in options.split(",") if options else ():
        name, _, value = map(str.strip, text.partition("="))
        option = OPTIONS[one_of(f"{policy} option", name, allowed)]
        if name in parsed:
            raise BadValue(f"The option {name} is given twice.")
        if not option.accepts(value):
            raise BadValue(
                f"The option {name} needs {option.wanted}, as in {policy}:{name}={option.example}."
            )
        parsed[name] = option.convert(value)
    return parsed


def _split_path(text: str) -> tuple[str, str]:
    """A path and its options. A path may hold colons too, so the longest that exists is taken."""
    colons = [found.start() for found in re.finditer(":", text)]
    cuts = [(text, ""), *((text[:colon], text[colon + 1 :]) for colon in reversed(colons))]
    for path, options in cuts:
        if os.path.exists(path) and (path == text or re.match(r"[^=/]*=[^/]*$", options)):
            return path, options
    return next((cut for cut in cuts if cut[0].endswith(FILE_SUFFIXES)), cuts[0])


def _parse_members(text: str, stored: bool) -> tuple[tuple[PolicyName, float], ...]:
    members = {}
    for member in _split_members(text):
        name, weight = _split_weight(member)
        if name.startswith(f"({POOL}") and name.endswith(")"):
            name = name[1:-1]
        parsed = parse_policy(name, stored)
        if str(parsed) in members:
            raise BadValue(f"The pool names {str(parsed)!r} twice.")
        members[str(parsed)] = parsed, weight
    return tuple(members.values())


def _split_members(text: str) -> Iterator[str]:
    """Split at each comma that is not inside a path, a member's options or a bracketed pool."""
    parts = text.split(",")
    while parts:
        member = parts.pop(0)
        while parts and _continues(member, parts):
            member += f",{parts.pop(0)}"
        if member.strip():
            yield member.strip()


def _continues(member: str, later: list[str]) -> bool:
    member = member.lstrip()
    if member.startswith(f"({POOL}"):
        return member.count("(") > member.count(")")
    if re.search(f":{_OPTION_NAME}=", member) and re.match(f"{_OPTION_NAME}=", later[0]):
        return True
    for count in range(1, min(len(later), MOST_COMMAS) + 1):
        longer = ",".join([member, *later[:count]]).strip()
        for path, _ in map(_split_path, (longer, longer.rpartition("=")[0].strip())):
            if len(path) > len(member) and os.path.isfile(path):
                return True
    return False


def _split_weight(member: str) -> tuple[str, float]:
    """What follows the last `=` is the weight, unless it belongs to an option or a path."""
    name, _, weight = map(str.strip, member.rpartition("="))
    is_path = weight.endswith(FILE_SUFFIXES) or os.path.exists(member)
    if not name or is_path or member.endswith(")") or re.search(f"[:,]{_OPTION_NAME}$", name):
        return member, 1.0
    try:
        return name, float(weight)
    except ValueError:
        raise BadValue(f"The weight of {name!r} must be a number, not {weight!r}.") from None
