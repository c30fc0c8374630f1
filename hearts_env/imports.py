"""Finding the object that a user named as `module:attribute`.

Only for names that the user typed: never pass one that was read from a file.
"""

import pkgutil
import re
from typing import Any

_DOTTED = r"[^\W\d]\w*(\.[^\W\d]\w*)*"


def names_attribute(name: str) -> bool:
    return re.fullmatch(f"{_DOTTED}:{_DOTTED}", name) is not None


def import_attribute(name: str) -> Any:
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"Cannot load {name!r}: {error}.") from error
