"""`report`: plays the protocol, and gathers what the report says."""

import dataclasses
import hashlib
import itertools
import json
import os
import platform
import shlex
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from hearts_env.arena.display import describe_answers
from hearts_env.arena.duplicate import ANSWERS, Duplicate, distinct_names
from hearts_env.arena.report import folder
from hearts_env.arena.report.documents import Report
from hearts_env.arena.report.markup import code
from hearts_env.arena.report.misleading import misleading_signs
from hearts_env.arena.report.protocol import (
    DEALS,
    DEALS_A_MATCH,
    FEWEST,
    OPPONENTS,
    SEED,
    Setup,
    make_protocol,
)
from hearts_env.arena.report.standings import Counts, edges_of, standing
from hearts_env.common.errors import BadType, BadValue, checks_keywords, whole_number
from hearts_env.common.files import FilePath
from hearts_env.common.names import ByName
from hearts_env.common.notices import notice
from hearts_env.compiler.background import compiling_beside
from hearts_env.encoders import encoding_jobs
from hearts_env.engine.cards import SEATS
from hearts_env.game.rules import Rules, RulesSpec, describe_rules, make_rules
from hearts_env.policies import Policy, PolicySpec, make_policies
from hearts_env.policies.names import PolicyName, parse_policy
from hearts_env.policies.protocol import name_of
from hearts_env.policies.text import text_policies_in
from hearts_env.policies.trained import TrainedPolicy, networks_in, rule_warnings

PACKAGES = ("hearts-env", "numpy", "numba")
CHOICES_A_HAND = 12  # about so many of a seat's cards are not forced


@checks_keywords
def report(
    policies: PolicySpec | Sequence[PolicySpec],
    out: FilePath | None = None,
    *,
    name: str | None = None,
    add: PolicySpec | Sequence[PolicySpec] = (),
    deals: int = DEALS,
    seed: int = SEED,
    rules: RulesSpec | None = None,
    threads: int = 1,
    overwrite: bool = False,
    progress: Callable[[float], object] | None = None,
) -> Report:
    """Measure a method by a fixed protocol, for a result that can be set beside another paper's.

    The protocol is named `report-v0`, and never changes under that name. The policy plays 2,500
    duplicate deals and 250 duplicate matches with seed 0 against each of `beginner-v0`,
    `intermediate-v0`, `advanced-v0`, `advanced-v1`, `expert-v0` and `expert-v1`. It sits alone,
    because two copies of a policy spoil each other's moons, and that hides a specialist. A report
    with other deals, seed or rules says so beside the protocol's name.

    Several policies count as seeds of one method. They play the same deals, each figure is their
    mean, and its margin has two parts whose squares are added. One is the spread of the seeds' own
    results, with Student's factor for their number, and the other is the luck that they share. The
    whole is never narrower than the deals alone would make it. In the tests' simulations it covers
    95% to 96% where the seeds differ clearly, and 97% to 99% where they hardly do. Student's factor
    is 12.7 for two seeds, 4.3 for three and 2.8 for five, so use at least three.

    An agent can post a high edge by farming one opponent's blind spot. To catch that, the report
    also plays `expert-v1` against each opponent on the same deals. It warns of a specialist where a
    seed's lead over `expert-v1` is more than 2 points a hand above its lead elsewhere, by the lower
    end of a 95% interval. "Elsewhere" is the mean lead against the two networks, since the bots
    share their blind spots. If the opponent in question is itself a network it is left out of that
    mean, and if the lead against it is positive, the bots are counted in. A report with no warning
    does not prove an agent sound, so also attack it with `hearts exploit`.

    These four files are written, each with the protocol, the versions, any warning, and the command
    that repeats the report:

    - `report.json` has the fields of the `Report`.
    - `report.md` has the tables in Markdown.
    - `report.tex` is a LaTeX table, which needs `booktabs`. A character in a name that pdfLaTeX may
      lack is spelt as its code.
    - `report.svg` draws the edges and their intervals. For pdfLaTeX, convert it with
      `rsvg-convert -f pdf` or Inkscape.

    Args:
        policies: A policy in any form that `make_policy` takes, or a list of a method's seeds.
        out: A folder for the files. It must be new or empty, or hold an earlier report with the
            same name, policies, weights and rules. Your own code has no hash, so a report on it
            replaces only one with the same results, which is checked after the games.
        name: What the tables and the figure call the method.
        add: More opponents. `search` and `master` are slow, so they play a tenth of the deals and
            no matches, and even so take minutes. Any other plays in full.
        deals: How many deals to play against each opponent. There are a tenth as many matches.
        seed: Decides the deals. Choose among checkpoints with another seed, so that the deals of
            your final report are unseen.
        rules: By default, those that the policies were trained under, or else `"standard"`.
        threads: How many threads share the work.
        overwrite: Whether any folder will do as `out`. Only the four files in it are replaced.
        progress: A function that is told each further percentage of the work that is done.

    Returns:
        A `Report`. Its warnings are also raised as Python warnings.

    Raises:
        ValueError: There is no policy, or the seeds were trained under different rules.
        TypeError: The name is not text.
        FileExistsError: `out` holds something else.

    Examples:
        >>> from hearts_env import report
        >>> measured = report("beginner", deals=2)
        >>> measured.edges["beginner"].edge, measured.protocol.changed
        (0.0, ('deals',))
    """
    specs, added = _listed(policies), _listed(add)
    if not specs:
        raise BadValue("A report needs at least one policy.")
    if not isinstance(name, str | None):
        raise BadType(f"name must be text, not {name!r:.60}.")
    deals, seed = whole_number("deals", deals, FEWEST), whole_number("seed", seed, 0)
    players = make_policies(specs, seed)
    opponents = _opponents(added, seed)
    names = tuple(distinct_names(players))
    trained = trained_rules(players)
    protocol = make_protocol(deals, seed, trained if rules is None else make_rules(rules))
    hashes = tuple(map(_sha256, specs))
    title = name or names[0] + f" and {len(names) - 1} more" * (len(names) > 1)
    if out is not None:
        subject = folder.Subject(title, names, hashes, protocol.rules)
        folder.check_folder(Path(out), subject, overwrite)

    everyone = [*players, *opponents.values()]
    with compiling_beside(lambda: encoding_jobs(each.encoder for each in networks_in(everyone))):
        counts = _play(players, opponents, protocol, threads, progress)
    edges = {opponent: edges_of(counts[opponent, "hand"]) for opponent in OPPONENTS}
    given = {"deals": deals, "seed": seed, "rules": describe_rules(protocol.rules), "name": name}
    defaults = {"deals": DEALS, "seed": SEED, "rules": describe_rules(trained), "name": None}
    misleading = (*misleading_signs(edges, protocol, threads), *_random_cards(counts))
    finished = Report(
        name=title,
        edges=ByName(
            (each, standing(each, counts[each, "hand"], counts.get((each, "match"))))
            for each in opponents
        ),
        warnings=(*misleading, *rule_warnings(everyone, protocol.rules, code)),
        policies=names,
        sha256=hashes,
        protocol=protocol,
        versions={each: version(each) for each in PACKAGES} | {"python": platform.python_version()},
        command=_command(specs, added, {k: v for k, v in given.items() if v != defaults[k]}),
    )
    if out is not None:
        folder.save(finished, Path(out), overwrite, all(map(_is_identified, specs)))
    for warning in misleading:  # the networks have given their own warnings
        warnings.warn(warning, stacklevel=3)
    return finished


def trained_rules(policies: Sequence[Policy]) -> Rules:
    """`standard`, unless they are networks that were trained under others."""
    networks = [each for each in policies if isinstance(each, TrainedPolicy)]
    trained = {(each.rules, *each.setup.other_rules): each.name for each in networks}
    if len(trained) > 1:
        listed = "; ".join(
            f"{name} under {' and '.join(str(describe_rules(each)) for each in mix)}"
            for mix, name in trained.items()
        )
        raise BadValue(
            f"These were trained under different rules, so they are not seeds of one method: "
            f"{listed}. Report on each apart."
        )
    return networks[0].rules if networks else Rules()


def _listed(specs: Any) -> list[PolicySpec]:
    return list(specs) if isinstance(specs, list | tuple | Iterator) else [specs]


def _opponents(added: Sequence[PolicySpec], seed: int) -> dict[str, Policy]:
    opponents: dict[str, Policy] = {}
    for policy in make_policies([*OPPONENTS, *added], seed):
        if policy.name in opponents:
            raise BadValue(f"The report already has an opponent named {policy.name}.")
        opponents[policy.name] = policy
    return opponents


def _play(
    players: Sequence[Policy],
    opponents: dict[str, Policy],
    protocol: Setup,
    threads: int,
    progress: Callable[[float], object] | None,
) -> dict[tuple[str, str], Counts]:
    """By opponent and episode."""
    plans = {
        (name, episode): Duplicate(
            length, protocol.seats, protocol.seed, protocol.rules, episode, threads
        )
        for name in opponents
        for episode, length in protocol.lengths(name).items()
    }
    _announce_text_decisions(players, opponents, plans)
    counts = {}
    repeats = len(plans) * len(players)
    for place, ((name, episode), series) in enumerate(plans.items()):
        others = [opponents[name]] * (SEATS - series.seats)
        rows = []
        tell = partial(_tell, progress, 100 / series.deals / repeats)
        for repeat, player in enumerate(players, start=place * len(players)):
            replay = dataclasses.replace(series, repeat=repeat)
            for numbers in series.batches([player, *others]):
                rows.append(replay.play(player, others, numbers, progress=tell))
        counts[name, episode] = np.concatenate(rows).reshape(len(players), series.deals, -1)
    return counts


def _tell(progress: Callable[[float], object] | None, share: float, deals: int) -> None:
    if progress:
        progress(share * deals)


def _announce_text_decisions(
    players: Sequence[Policy], opponents: dict[str, Policy], plans: dict[tuple[str, str], Duplicate]
) -> None:
    """Each may cost money and seconds, so the user hears their number before the first."""
    hands = 0
    for ((name, episode), series), player in itertools.product(plans.items(), players):
        seated = [player] * series.seats + [opponents[name]] * (SEATS - series.seats)
        seats = sum(any(text_policies_in([policy])) for policy in seated)
        length = DEALS_A_MATCH if episode == "match" else 1
        hands += seats * series.deals * length * SEATS // series.seats
    if hands:
        notice(
            f"This report will ask a text policy for about {hands * CHOICES_A_HAND:,} decisions. "
            "For fewer, stop it and lower --deals."
        )


def _random_cards(counts: dict[tuple[str, str], Counts]) -> list[str]:
    """A warning, if text policies gave illegal answers."""
    decisions, illegal = np.hstack([*counts.values()])[..., ANSWERS].sum(axis=(0, 1))
    return [describe_answers(illegal, decisions)] if illegal else []


def _parsed(spec: PolicySpec) -> PolicyName | None:
    """A policy as the command line would take it. A Python object has no such name."""
    if isinstance(spec, os.PathLike):
        return PolicyName(os.fspath(spec), "file", os.fspath(spec))
    return parse_policy(spec) if isinstance(spec, str) else None


def _sha256(spec: PolicySpec) -> str | None:
    if (name := _parsed(spec)) and name.kind == "file":
        return hashlib.sha256(Path(name.target).read_bytes()).hexdigest()
    return None


def _is_identified(spec: PolicySpec) -> bool:
    """Whether its name and hash say how it plays, as those of a user's code do not."""
    name = _parsed(spec)
    return name is not None and not name.imports_code and not (name.members and name.files)


def _command(specs: list[PolicySpec], added: list[PolicySpec], settings: dict[str, Any]) -> str:
    """What gives the same report again. It is a call where a policy is a Python object."""
    if all(map(_parsed, specs + added)):
        words = ["hearts", "report", *(str(_parsed(spec)) for spec in specs)]
        for flag, value in [*(("add", str(_parsed(each))) for each in added), *settings.items()]:
            words += [f"--{flag}", value if isinstance(value, str) else json.dumps(value)]
        return shlex.join(words)
    arguments = [_as_python(specs), *([f"add={_as_python(added)}"] if added else [])]
    arguments += [f"{keyword}={value!r}" for keyword, value in settings.items()]
    return f"report({', '.join(arguments)})"


def _as_python(specs: list[PolicySpec]) -> str:
    shown = (repr(str(name)) if (name := _parsed(spec)) else name_of(spec) for spec in specs)
    return f"[{', '.join(shown)}]"
