"""A review as JSON, which `hearts review` writes and `hearts replay` reads."""

import dataclasses
import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hearts_env.arena.review.judge import POINTS, UNITS
from hearts_env.arena.review.results import KINDS, Decision, Review
from hearts_env.common.errors import BadValue, one_of, whole_number
from hearts_env.engine.cards import SEATS
from hearts_env.game.cards import Card
from hearts_env.policies.names import shipped_name
from hearts_env.records.replaying import MOVES

FORMAT, VERSION = "hearts-review", 2
# The fields that each version lacks, with the values that they had.
ADDED_SINCE: dict[Any, dict[str, Any]] = {
    1: {"warnings": [], "unit": POINTS, "matches": None},
    VERSION: {},
}


def review_as_json(review: Review) -> str:
    return json.dumps({"format": FORMAT, "version": VERSION, **_as_dict(review)})


def _as_dict(review: Review) -> dict[str, Any]:
    decisions = [_with_cards(dataclasses.asdict(each), str) for each in review.decisions]
    ci95 = [end if math.isfinite(end) else None for end in review.ci95]  # one deal has none
    matches = review.matches and _as_dict(review.matches)
    return vars(review) | {"ci95": ci95, "decisions": decisions, "matches": matches}


def read_review(path: Path) -> Review:
    refusal = f"{path} is not a review as `hearts review --out` writes one"
    try:
        data = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise BadValue(f"{refusal}: {error}.") from error
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise BadValue(f"{refusal}.")
    if (version := data.get("version")) not in tuple(ADDED_SINCE):
        raise BadValue(f"{path} has version {version!r:.20}, and this release reads 1 and 2.")
    try:
        return _review(**_fields_of(Review, ADDED_SINCE[version] | data))
    except KeyError as error:
        raise BadValue(f"{refusal}: it lacks {error}.") from error
    except (TypeError, ValueError, OverflowError) as error:
        raise BadValue(f"{refusal}: {error}") from error


def _fields_of(kind: Any, data: dict[str, Any]) -> dict[str, Any]:
    return {field.name: data[field.name] for field in dataclasses.fields(kind)}


def _review(
    *, player: Any, judge: Any, seed: Any, ci95: Any, decisions: Any, warnings: Any, **rest: Any
) -> Review:
    if not isinstance(judge, str) or not isinstance(player, str | None):
        raise BadValue("The judge and the player must be names.")
    _check_cost(rest["cost_per_hand"])
    one_of("unit", rest["unit"], UNITS)
    low, high = ci95
    if rest["matches"] is not None:
        rest["matches"] = _review(**_fields_of(Review, rest["matches"] | {"matches": None}))
    return Review(
        player=player,
        judge=str(shipped_name(judge, stored=True) or judge),
        seed=whole_number("seed", seed, 0),
        ci95=(-math.inf if low is None else low, math.inf if high is None else high),
        decisions=tuple(_decision(_fields_of(Decision, each)) for each in decisions),
        warnings=tuple(map(str, warnings)),
        **rest,
    )


def _decision(fields: dict[str, Any]) -> Decision:
    for name, most in {"hand": None, "move": MOVES - 1, "step": MOVES, "seat": SEATS - 1}.items():
        whole_number(name, fields[name], 0, most)
    one_of("kind", fields["kind"], KINDS)
    _check_cost(fields["cost"])
    return Decision(**_with_cards(fields, Card))


def _check_cost(cost: object) -> None:
    if not isinstance(cost, int | float) or not math.isfinite(cost):
        raise BadValue(f"A cost must be finite, not {cost!r:.20}.")


def _with_cards(fields: dict[str, Any], form: Callable[[Any], object]) -> dict[str, Any]:
    singles = {name: form(fields[name]) for name in ("played", "best")}
    passes = {name: tuple(map(form, fields[name])) for name in ("passed", "best_pass")}
    return fields | singles | passes
