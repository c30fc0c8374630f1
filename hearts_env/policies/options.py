"""The options that may follow a policy's name or path, as in `expert:temperature=1`."""

import os
import re
from collections.abc import Callable, Iterable
from typing import Any

from hearts_env.errors import one_of
from hearts_env.names import names_attribute

FILE_SUFFIXES = (".safetensors", ".onnx")

# For each option: whether a text will do, how to read it, and what is wanted, with an example.
OPTIONS: dict[str, tuple[Callable[[str], Any], Callable[[str], Any], str, str]] = {
    "worlds": (re.compile(r"[0-9]{1,18}").fullmatch, int, "a whole number", "64"),
    "temperature": (
        re.compile(r"([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?").fullmatch,
        float,
        "a number of at least 0",
        "0.5",
    ),
    "network": (names_attribute, str, "module:Class", "mynet:Net"),
    "encoder": (bool, str, "an encoder's name or module:attribute", "mine:Encoder"),
}


def parse_options(policy: str, options: str, allowed: Iterable[str]) -> dict[str, Any]:
    parsed = {}
    for option in options.split(",") if options else ():
        name, _, value = map(str.strip, option.partition("="))
        fits, read, wanted, example = OPTIONS[one_of(f"{policy} option", name, allowed)]
        if name in parsed:
            raise ValueError(f"The option {name} is given twice.")
        if not fits(value):
            raise ValueError(f"The option {name} needs {wanted}, as in {policy}:{name}={example}.")
        parsed[name] = read(value)
    return parsed


def split_path(text: str) -> tuple[str, str]:
    """A path and its options. A path may hold colons too, so the longest that exists is taken."""
    colons = [found.start() for found in re.finditer(":", text)]
    cuts = [(text, ""), *((text[:colon], text[colon + 1 :]) for colon in reversed(colons))]
    for path, options in cuts:
        if os.path.exists(path) and (path == text or re.match(r"[^=/]*=[^/]*$", options)):
            return path, options
    return next((cut for cut in cuts if cut[0].endswith(FILE_SUFFIXES)), cuts[0])
