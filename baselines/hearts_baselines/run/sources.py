"""The files and the code that a run depends on, which must not change before it is resumed."""

import ast
import hashlib
import inspect
import sys
import sysconfig
import textwrap
from collections.abc import Container, Iterable, Iterator
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from hearts_baselines.config import Config
from hearts_baselines.run.folder import Folder
from hearts_baselines.run.methods import Train
from hearts_env import Policy
from hearts_env.common.names import import_attribute, names_attribute
from hearts_env.networks.checkpoints import USERS_OWN
from hearts_env.policies.pytorch import NetworkPolicy
from hearts_env.policies.trained import TrainedPolicy

INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
OURS = ("hearts_env", "hearts_baselines")
LIBRARIES = {"torch", "numpy", "numba", "gymnasium", *sys.stdlib_module_names}
START = "the checkpoint that it started from"


def check_not_replaced(folder: Folder, start: list[Path], opponents: Iterable[Policy]) -> None:
    named = [("its start", file) for file in start]
    named += [("its opponent", file) for file in map(_file_of, opponents) if file]
    written = [
        file for file in (folder.policy, folder.state, *folder.checkpoints()) if file.exists()
    ]
    for role, file in named:
        if file.exists() and any(map(file.samefile, written)):
            raise FileExistsError(f"The run would replace {role}, {file}. Choose another --out.")


def fingerprints(
    train: Train, config: Config, learner: NetworkPolicy, opponents: dict[str, Policy]
) -> dict[str, str]:
    """A digest of each source, under the words that a refusal calls it by."""
    network = config.network
    if isinstance(network, str) and names_attribute(network):
        network = import_attribute(network)  # it may be a function that builds the module
    layers = " ".join(type(layer).__name__ for layer in learner.actor.modules())
    found = {"the network's list of layers": layers} if learner.shape.network == USERS_OWN else {}
    found |= _code("the network", [network, *learner.actor.modules()])
    found |= _code("the method", [train, type(config)])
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
    is_wrapper = _package(type(thing)) in OURS
    return [thing, *vars(thing).values()] if is_wrapper else [thing]


def _code(role: str, things: list[Any]) -> dict[str, str]:
    """The user's classes, functions and globals that `things` use, less comments and layout."""
    found: dict[str, set[str]] = {}
    waiting, seen = _definitions(things), set()
    packages = {_package(thing) for thing in waiting} - LIBRARIES  # even if they are installed
    while waiting:
        thing = waiting.pop()
        if thing in seen or not _is_users(thing.__module__, packages):
            continue
        seen.add(thing)
        if inspect.isclass(thing):  # a notebook keeps the source of its methods only
            waiting += [*thing.__bases__, *filter(inspect.isfunction, vars(thing).values())]
        if tree := _parsed(thing):
            found.setdefault(thing.__qualname__, set()).add(ast.unparse(tree))
            for name, scope in _globals_used(thing, tree, packages):
                if text := _constant(scope[name]) or _assignments(name, scope):
                    found.setdefault(name, set()).add(text)
                waiting += _definitions([scope[name]])
    return {f"the code of {role} ({name})": str(sorted(texts)) for name, texts in found.items()}


def _definitions(things: Iterable[Any]) -> list[Any]:
    """The classes and functions behind some objects."""
    found = []
    for thing in things:
        if isinstance(thing, partial):
            found += _definitions([thing.func])
        elif inspect.ismethod(thing):
            found += _definitions([thing.__func__, thing.__self__])
        elif inspect.isclass(thing) or inspect.isfunction(thing):
            found.append(thing)
        else:
            found += _definitions([getattr(thing, "__wrapped__", type(thing))])
    return found


def _package(thing: object) -> str:
    return str(thing.__module__).partition(".")[0]


def _is_users(module: str, packages: Container[str]) -> bool:
    package = str(module).partition(".")[0]
    if package in (*OURS, *sys.builtin_module_names):
        return False
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return package in packages or not file.startswith(INSTALLED)


def _parsed(thing: Any) -> ast.Module | None:
    try:
        return ast.parse(textwrap.dedent(inspect.getsource(thing)))
    except (OSError, TypeError, SyntaxError):  # typed at a prompt, or a lambda in a longer line
        return None


def _globals_used(
    thing: object, tree: ast.AST, packages: Container[str]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each name with the globals that it is among. A name that `tree` assigns to is left out."""
    of_module = getattr(sys.modules.get(thing.__module__), "__dict__", {})
    scope = getattr(thing, "__globals__", of_module)
    assigned = _assigned(tree)
    for node in ast.walk(tree):
        match node:
            case ast.Name(name) if name in scope and name not in (
                *assigned,
                "__name__",
                "__file__",
            ):
                yield name, scope
            case ast.Attribute(ast.Name(module), name) if inspect.ismodule(scope.get(module)):
                if name in vars(scope[module]) and _is_users(scope[module].__name__, packages):
                    yield name, vars(scope[module])


def _assigned(tree: ast.AST) -> set[str]:
    nodes = [*ast.walk(tree)]
    names = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return names | {node.arg for node in nodes if isinstance(node, ast.arg)}


def _constant(value: object) -> str | None:
    """The value in words, unless it could change in place or would print an address."""
    if isinstance(value, tuple):
        return repr(value) if all(map(_constant, value)) else None
    return repr(value) if isinstance(value, int | float | str | None) else None


def _assignments(name: str, scope: dict[str, Any]) -> str:
    """The lines that made a list, a tensor or the like. Its value may change as the run goes."""
    if inspect.isfunction(scope[name]) or isinstance(scope[name], type | ModuleType):
        return ""
    tree = _parsed(sys.modules.get(scope.get("__name__", "")))
    lines = (n for n in (tree.body if tree else ()) if isinstance(n, ast.Assign | ast.AnnAssign))
    return "\n".join(ast.unparse(line) for line in lines if name in _assigned(line))
