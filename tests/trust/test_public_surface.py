"""Released names, signatures and flags. Run as a module, it prints them with today's added."""

import ast
import inspect
import re
from pathlib import Path

import click

import hearts_env
from hearts_baselines import dqn, policy, ppo
from hearts_env import cli, hearts_v0, plugins
from hearts_env.arena.ratings import Misfit, Rating
from hearts_env.arena.reporting.documents import Report
from hearts_env.arena.reporting.protocol import Protocol
from hearts_env.arena.reporting.standings import Edge, Standing
from hearts_env.arena.results import Comparison, RoundRobin
from hearts_env.arena.reviewing import Decision, Review
from hearts_env.envs.agents import AgentsAtATable
from hearts_env.envs.gym import HeartsEnv
from hearts_env.envs.vector import HeartsVectorEnv
from hearts_env.game import Hand
from hearts_env.integrations import as_policy
from hearts_env.records.arrays import Decisions
from hearts_env.simulator.collector import Transitions
from hearts_env.simulator.keywords import FixedKeywords
from hearts_env.simulator.steps import Step

RETURNED = (Comparison, Decisions, Hand, HeartsEnv, HeartsVectorEnv, RoundRobin, Step, Transitions)
MEASURED = (Decision, Edge, Misfit, Protocol, Rating, Report, Review, Standing)


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return str(inspect.Signature(bare))


def describe(name, thing):
    if inspect.isfunction(thing):
        yield f"{name}{signature(thing)}"
    elif not inspect.isclass(thing):
        yield name
    elif hasattr(thing, "_fields"):
        yield f"{name} = ({', '.join(thing._fields)})"
    else:
        fields = getattr(thing, "__dataclass_fields__", ())  # the signature shows these
        own = dict(vars(AgentsAtATable)) if issubclass(thing, AgentsAtATable) else {}
        own |= dict.fromkeys(("opponents", "rules") if issubclass(thing, FixedKeywords) else ())
        own |= vars(thing)
        members = {key: value for key, value in own.items() if key[0] != "_" and key not in fields}
        made_by_users = "__init__" in own and thing.__name__ not in ("Games", "View", "Views")
        yield f"{name}{signature(thing.__init__)}" if made_by_users else name
        for key, value in members.items():
            yield from describe(f"{name}.{key}", getattr(value, "__func__", value))


def adapters():
    """Read from the source, since their libraries are in other environments."""
    for path in sorted(Path(hearts_env.__file__).with_name("integrations").glob("[!_]*.py")):
        nodes = ast.parse(path.read_text(encoding="utf-8")).body
        lists = [node.value for node in nodes if ast.unparse(node).startswith("__all__")]
        for name in ast.literal_eval(lists[0]) if lists else ():
            node = next((node for node in nodes if getattr(node, "name", None) == name), None)
            inner = [
                each for each in getattr(node, "body", ()) if "def __init__" in ast.unparse(each)
            ]
            arguments = getattr(inner[0] if inner else node, "args", None)
            for each in ast.walk(arguments) if arguments else ():
                if isinstance(each, ast.arg):
                    each.annotation = None
            yield f"integrations.{path.stem}.{name}({ast.unparse(arguments) if arguments else ''})"


def flags():
    context = click.Context(cli.main)
    yield from (f"hearts {each.opts[-1]}" for each in cli.main.params)
    for name in cli.main.list_commands(context):
        for each in cli.main.get_command(context, name).params:
            default = each.to_info_dict()["default"]
            yield f"hearts {name} {'/'.join(each.opts + each.secondary_opts)} = {default}"


def routes():
    source = Path(hearts_env.__file__).with_name("web") / "server.py"
    return {f"route {path}" for path in re.findall(r'(?:Route|Mount)\("(.*?)"', source.read_text())}


def surface():
    for thing in (ppo.train, ppo.PPOConfig, dqn.train, dqn.DQNConfig, policy.load_checkpoint):
        yield from describe(f"{thing.__module__}.{thing.__name__}", thing)
    yield from routes()
    for name in hearts_env.__all__:
        yield from describe(name, getattr(hearts_env, name))
    for name in hearts_v0.__all__:
        yield from describe(f"hearts_v0.{name}", getattr(hearts_v0, name))
    for name in plugins.__all__:
        yield from describe(f"plugins.{name}", getattr(plugins, name))
    for returned in (*RETURNED, *MEASURED):
        yield from describe(returned.__name__, returned)
    yield from describe("integrations.as_policy", as_policy)
    yield from adapters()
    yield from flags()


def extends(today, released):
    """Whether a signature is the released one with only optional parameters added after it."""
    stem = released.removesuffix(")")
    if stem == released or not today.startswith(stem):
        return False
    added = re.sub(r"\([^()]*\)", "", today[len(stem) : -1])
    ends_there = stem.endswith("(") or added.startswith(", ")
    return ends_there and all("=" in each or each in ("", "*") for each in added.split(", "))


def pinned():
    return Path(__file__).with_name("public_surface.txt").read_text(encoding="utf-8").splitlines()


def test_every_released_entry_still_holds():
    today = set(surface())
    gone = set(pinned()) - today
    assert [line for line in gone if not any(extends(now, line) for now in today)] == []


def test_the_whole_public_surface_is_pinned():
    assert sorted(set(surface()) - set(pinned())) == []


def test_only_optional_parameters_extend_a_signature():
    assert extends("f(a, b=1, *, c=(1, 2))", "f(a, b=1)")
    for changed in ("f(a, b=10)", "f(a, b=1, *, c)", "f(a)", "f(a, c=2, b=1)"):
        assert not extends(changed, "f(a, b=1)")


if __name__ == "__main__":
    print(*sorted({*pinned(), *surface()}), sep="\n")
