"""`griffe check` on the documented modules. It fails on a break that the changelog does not name.

python tools/check_api.py RELEASE
"""

import contextlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import griffe

PACKAGES = {"hearts_env": ".", "hearts_baselines": "baselines"}
ADAPTERS = ("networks", "openspiel", "rllib", "sb3", "tianshou", "torchrl")
PUBLIC_MODULES = {
    *PACKAGES,
    "hearts_env.hearts_v0",
    "hearts_env.integrations",
    *(f"hearts_env.integrations.{name}" for name in ADAPTERS),
    "hearts_baselines.dqn",
    "hearts_baselines.mmd",
    "hearts_baselines.ppo",
}


class PublicModules(griffe.Extension):
    """Griffe would otherwise take every module for public."""

    def on_module_instance(self, *, mod: griffe.Module, **_: Any) -> None:
        mod.public = mod.path in PUBLIC_MODULES


def breaks_since(release: str) -> Iterator[griffe.Breakage]:
    extensions = griffe.load_extensions(PublicModules)
    for package, folder in PACKAGES.items():
        old = griffe.load_git(package, ref=release, search_paths=[folder], extensions=extensions)
        new = griffe.load(package, search_paths=[folder], extensions=extensions)
        for found in griffe.find_breaking_changes(old, new):
            if _can_break_a_program(found):
                yield found


def _can_break_a_program(found: griffe.Breakage) -> bool:
    if found.kind is griffe.BreakageKind.PARAMETER_CHANGED_DEFAULT:
        return _default_of(found.old_value) != _default_of(found.new_value)
    return found.kind is not griffe.BreakageKind.CLASS_REMOVED_BASE  # the bases are internal


def _default_of(parameter: griffe.Parameter) -> str:
    """Griffe compares the text, so a default such as `Config.workers` is looked up first."""
    default = parameter.default
    if isinstance(default, griffe.ExprAttribute) and parameter.function:
        with contextlib.suppress(KeyError):
            default = parameter.function.modules_collection[default.canonical_path].value
    if isinstance(default, griffe.ExprCall) and default.canonical_path == "typing.cast":
        default = default.arguments[-1]
    return str(default)


def is_announced(found: griffe.Breakage, changelog: str) -> bool:
    changed = found.old_value if isinstance(found.old_value, griffe.Parameter) else found.obj
    return re.search(rf"`[\w.]*\b{changed.name}\b[^`\n]*`", changelog) is not None


def main(release: str) -> None:
    newest_section = Path("CHANGELOG.md").read_text("utf-8").split("\n## ")[1]
    unannounced = [each for each in breaks_since(release) if not is_announced(each, newest_section)]
    for found in unannounced:
        print(found.explain())
    sys.exit(1 if unannounced else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
