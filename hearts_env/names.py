"""The two ways to name a policy or an encoder: `name-vN`, and `module:attribute`."""

import pkgutil
import re
from typing import Any

_DOTTED = r"[^\W\d]\w*(\.[^\W\d]\w*)*"


def versioned(name: str) -> str:
    """A name with its version. A bare name means its `-v0` for good."""
    return name if re.search(r"-v\d+$", name) else f"{name}-v0"


def bare(name: str) -> str:
    """The shortest form of a versioned name."""
    return name.removesuffix("-v0")


def names_attribute(name: str) -> bool:
    return re.fullmatch(f"{_DOTTED}:{_DOTTED}", name) is not None


def import_attribute(name: str) -> Any:
    """Only for names that the user typed: never pass one that was read from a file."""
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"Cannot load {name!r}: {error}.") from error
