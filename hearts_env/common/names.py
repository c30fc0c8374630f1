"""The two ways to name a policy or an encoder: `name-vN`, and `module:attribute`."""

import pkgutil
import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from hearts_env.common.errors import BadValue

Value = TypeVar("Value")

_DOTTED = r"[^\W\d]\w*(\.[^\W\d]\w*)*"


def with_version(name: str) -> str:
    """A bare name as its `-v0`. A name that has a version stays as it is."""
    return name if re.search(r"-v\d+$", name) else f"{name}-v0"


def bare(name: str) -> str:
    """The shortest name of an encoder or a belief."""
    return name.removesuffix("-v0")


def find_version(name: str, names: Iterable[str]) -> str:
    """`name` if it is among `names`, or else its newest version there, or else `name` again."""
    head, colon, options = name.partition(":")
    pattern = re.compile(rf"{re.escape(head)}-v(\d{{1,9}}){re.escape(colon + options)}")
    versions = {}
    for candidate in names:
        if candidate == name:
            return name
        if found := pattern.fullmatch(candidate):
            versions[int(found[1])] = candidate
    return versions[max(versions)] if versions else name


class ByName(dict[str, Value]):
    """A dict by policies' full names, in which a bare name finds its newest version."""

    def __init__(self, items: Any = (), aliases: Mapping[str, str] | None = None) -> None:
        super().__init__(items)
        self.aliases = aliases or {}  # from other spellings to keys

    def key(self, name: str) -> str:
        """The key that `name` means, or else `name` again."""
        found = find_version(name, self)
        return found if found in self.keys() else self.aliases.get(name, name)

    def __getitem__(self, name: str) -> Value:
        return super().__getitem__(self.key(name) if isinstance(name, str) else name)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and super().__contains__(self.key(name))

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401


def names_attribute(name: str) -> bool:
    return re.fullmatch(f"{_DOTTED}:{_DOTTED}", name) is not None


def import_attribute(name: str) -> Any:
    """Only for names that the user typed: never pass one that was read from a file."""
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise BadValue(f"Cannot load {name!r}: {error}.") from error
