"""Settings that were read from a file: a run's state, its `config.json`, or a user's TOML."""

import json
import tomllib
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Any

from hearts_env.common.errors import BadValue
from hearts_env.common.files import FilePath
from hearts_env.policies.names import parse_policy, shipped_name

METHODS = ("ppo", "dqn", "mmd")
BUDGETS = ("minutes", "steps")
POLICY_SETTINGS = ("against", "then", "start_from")
MAY_NAME_CODE = (*POLICY_SETTINGS, "encoder", "network", "method")

# What version 0.1.0 may have left out, with the values that its runs had.
LATER_SETTINGS = {"then": [], "snapshots": 4, "mix": None, "warmup": 0}
LATER_SETTINGS |= {"start": None, "curve_temperature": 0}
# It may say this of the cards network, for the same inputs as the cards encoder gives.
FIRST_CARDS_ENCODER = ("compact", "compact-v0", "<compact-v0>")


def read_config(path: FilePath) -> dict[str, Any]:
    """A run's `config.json`, or else a TOML file of the same keys."""
    path = Path(path)
    is_json = path.suffix.lower() == ".json"
    try:
        text = path.read_text("utf-8-sig")
        settings = json.loads(text) if is_json else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadValue(
            f"{path} is not {'JSON' if is_json else 'TOML'} in UTF-8: {error}."
        ) from None
    if not isinstance(settings, dict):
        raise BadValue(f'{path} must give settings by name, as in {{"steps": 1000}}.')
    # Only a run writes every setting. In a file that was typed, a bare name means the newest.
    is_record = is_json and settings.keys() >= {"method", "minutes", "steps", "curve_deals"}
    return as_newest(settings) if is_record else settings


def overridden(stored: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A budget that is given replaces both stored ones, or the other could end the run first."""
    replaced = BUDGETS if given.keys() & BUDGETS else ()
    return {name: value for name, value in stored.items() if name not in replaced} | dict(given)


def as_newest(settings: dict[str, Any]) -> dict[str, Any]:
    """A stored run's settings, as this version would write them."""
    saved = LATER_SETTINGS | with_full_names(settings)
    if saved.get("network") == "cards" and saved.get("encoder") in FIRST_CARDS_ENCODER:
        saved["encoder"] = "cards"
    return saved


def with_full_names(settings: dict[str, Any]) -> dict[str, Any]:
    return {n: _full_name(v) if n in POLICY_SETTINGS else v for n, v in settings.items()}


def _full_name(stored: object) -> object:
    """A bare name in a stored run means -v0, even in a pool or in an object's `<label>`."""
    if isinstance(stored, list):
        return [_full_name(each) for each in stored]
    if not isinstance(stored, str):
        return stored
    if stored.startswith("<"):
        shipped = shipped_name(stored[1:-1], stored=True)
        return f"<{shipped}>" if shipped else stored
    return str(parse_policy(stored, stored=True))


def names_code(setting: str, value: object) -> bool:
    """Whether a stored setting is an object's label, or would import a module if it were used."""
    for text in map(str, value if isinstance(value, list) else [value]):
        if text.startswith("<") and text.endswith(">"):
            return True
        if setting in POLICY_SETTINGS:
            if parse_policy(text).imports_code:
                return True
        elif setting in MAY_NAME_CODE and ":" in text:
            return True
    return False


def code_not_given(stored: Mapping[str, Any], given: Container[str]) -> str | None:
    """A setting that must be given again, because a name from a file is never imported."""
    names = (name for name in stored if name not in given and names_code(name, stored[name]))
    return next(names, None)
