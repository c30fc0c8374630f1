"""The files and the code that a run depends on, which must not change before it is resumed."""

import ast
import hashlib
import inspect
import sys
import sysconfig
import textwrap
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from hearts_baselines.config import Config
from hearts_baselines.run.folder import Folder
from hearts_env import Policy
from hearts_env.common.names import import_attribute, names_attribute
from hearts_env.networks.checkpoints import USERS_OWN
from hearts_env.policies.pytorch import NetworkPolicy
from hearts_env.policies.trained import TrainedPolicy

INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
OURS = ("hearts_env", "hearts_baselines")
START = "the checkpoint that it started from"


def check_not_replaced(folder: Folder, start: list[Path], opponents: Iterable[Policy]) -> None:
    named = [("its start", file) for file in start]
    named += [("its opponent", file) for file in map(_file_of, opponents) if file]
    written = [file for file in (folder.policy, folder.state) if file.exists()]
    for role, file in named:
        if file.exists() and any(map(file.samefile, written)):
            raise FileExistsError(f"The run would replace {role}, {file}. Choose another --out.")


def fingerprints(
    config: Config, learner: NetworkPolicy, opponents: dict[str, Policy]
) -> dict[str, str]:
    """A digest of each source, under the words that a refusal calls it by."""
    network = config.network
    if isinstance(network, str) and names_attribute(network):
        network = import_attribute(network)  # it may be a function that builds the module
    layers = " ".join(type(layer).__name__ for layer in learner.actor.modules())
    found = {"the network's list of layers": layers} if learner.shape.network == USERS_OWN else {}
    found |= _code("the network", [network, *learner.actor.modules()])
    found |= _code("the encoder", _wrapped(learner.encoder))
    digests = {what: _digest(text.encode()) for what, text in found.items()}
    for role, policy in opponents.items():
        if (file := _file_of(policy)) and file.is_file():
            digests[f"the checkpoint of {role}"] = _digest(file.read_bytes())
        parts = [*_wrapped(policy), *_wrapped(getattr(policy, "encoder", None))]
        parts += policy.actor.modules() if isinstance(policy, NetworkPolicy) else ()
        digests |= {what: _digest(text.encode()) for what, text in _code(role, parts).items()}
    return digests


def start_fingerprint(checkpoint: Path) -> dict[str, str]:
    return {START: _digest(checkpoint.read_bytes())}


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _file_of(policy: Policy) -> Path | None:
    return policy.path if isinstance(policy, TrainedPolicy) else None


def _wrapped(thing: object) -> list[object]:
    """`thing` and what it holds, since a user's policy or encoder sits in a wrapper of ours."""
    is_wrapper = type(thing).__module__.partition(".")[0] in OURS
    return [thing, *vars(thing).values()] if is_wrapper else [thing]


def _code(role: str, things: list[Any]) -> dict[str, str]:
    """The user's classes, functions and constants that `things` use, less comments and layout."""
    found: dict[str, set[str]] = {}
    waiting, seen = list(things), set()
    while waiting:
        thing = waiting.pop()
        if isinstance(thing, partial):
            waiting.append(thing.func)
        elif inspect.ismethod(thing):
            waiting += [thing.__func__, thing.__self__]
        elif not (inspect.isclass(thing) or inspect.isfunction(thing)):
            waiting.append(getattr(thing, "__wrapped__", type(thing)))
        elif thing not in seen and _is_users(thing):
            seen.add(thing)
            if inspect.isclass(thing):  # a notebook keeps the source of its methods only
                waiting += [*thing.__bases__, *filter(inspect.isfunction, vars(thing).values())]
            if tree := _parsed(thing):
                found.setdefault(thing.__qualname__, set()).add(ast.unparse(tree))
                for name, value in _globals_used(thing, tree):
                    if name.isupper() and isinstance(value, int | float | str):
                        found[name] = {repr(value)}
                    waiting.append(value)
    return {f"the code of {role} ({name})": str(sorted(texts)) for name, texts in found.items()}


def _is_users(thing: object) -> bool:
    package = str(thing.__module__).partition(".")[0]
    file = getattr(sys.modules.get(thing.__module__), "__file__", None) or ""
    return not (package in (*OURS, *sys.builtin_module_names) or file.startswith(INSTALLED))


def _parsed(thing: Any) -> ast.AST | None:
    try:
        return ast.parse(textwrap.dedent(inspect.getsource(thing)))
    except (OSError, TypeError, SyntaxError):  # typed at a prompt, or a lambda in a longer line
        return None


def _globals_used(thing: object, tree: ast.AST) -> Iterator[tuple[str, object]]:
    scope = getattr(thing, "__globals__", {})
    for node in ast.walk(tree):
        match node:
            case ast.Name(name) if name in scope:
                yield name, scope[name]
            case ast.Attribute(ast.Name(module), name) if inspect.ismodule(scope.get(module)):
                if not str(getattr(scope[module], "__file__", INSTALLED[0])).startswith(INSTALLED):
                    yield name, getattr(scope[module], name, None)
