"""A run never replaces the files that it names, and resumes only as the same experiment."""

import importlib
import json
import shutil
import sys

import pytest
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from hearts_baselines.policy import load_checkpoint
from hearts_baselines.run import sources
from hearts_baselines.run.folder import Folder
from hearts_baselines.run.state import read_settings, read_spent
from hearts_env import Pool, make_policy
from tests.baselines.trainers import contents, hearts, train


@pytest.fixture
def run(trained, tmp_path):
    return Folder(shutil.copytree(trained.parent, tmp_path / "run"))


def linked(path):
    (link := path.parent.with_name("link")).symlink_to(path.parent)
    return link / path.name


NAMING = {
    "text": lambda path: {"against": f"{path}:temperature=1"},
    "path": lambda path: {"then": [path]},
    "pool": lambda path: {"against": f"pool:past=1,(pool:random=1,{path}=0)=1"},
    "pool objects": lambda path: {"against": Pool({Pool({path: 1}): 1})},
    "loaded": lambda path: {"against": load_checkpoint(path)},
    "link": lambda path: {"against": linked(path)},
    "start": lambda path: {"start_from": str(path)},
    "start folder": lambda path: {"start_from": linked(path).parent},
}


@pytest.mark.parametrize("naming", NAMING.values(), ids=NAMING)
def test_a_run_never_replaces_a_file_that_it_names(naming, tiny, run):
    before = contents(run.path)
    with pytest.raises(FileExistsError, match=r"would replace its (opponent|start)"):
        train(tiny(**naming(run.policy)), run.path, overwrite=True)
    assert contents(run.path) == before


@pytest.mark.parametrize("naming", ["text", "pool", "pool objects", "loaded"])
def test_a_replaced_opponent_stops_a_resume(naming, tiny, run, tmp_path):
    out, original = tmp_path / "out", run.policy.read_bytes()
    train(tiny(**NAMING[naming](run.policy)), out)
    train(tiny(seed=1), run.path, overwrite=True)
    before = contents(out)
    with pytest.raises(ValueError, match=r"changed.*the checkpoint of the opponent .*policy\.safe"):
        train(tiny(**NAMING[naming](run.policy)), out, resume=True)
    assert contents(out) == before
    run.policy.write_bytes(original)
    train(tiny(steps=384, **NAMING[naming](run.policy)), out, resume=True)


CODE = """
import numpy as np
from gymnasium import spaces
from torch import nn

GAIN = 2
UNUSED = 5
shift = 1
LIMITS = (-3, 3)
options = {"power": 1}
calls = []
x = 7

def squash(x):
    calls.append(len(calls))
    return (x.tanh() * GAIN + shift).clamp(*LIMITS) ** options["power"]

class Net(nn.Linear):
    def __init__(self, space):
        super().__init__(52, 52)

    def forward(self, observation, action_mask):
        return squash(super().forward(observation))

class Encoder:
    space = spaces.Box(0, 1, (52,), np.float32)

    def __call__(self, views):
        return views.action_mask / 3

def opponent(view):
    return view.legal[0]
"""


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("forward(observation))", "forward(-observation))", r"the network \(Net.forward\)"),
        ("tanh", "relu", r"the network \(squash\)"),
        ("GAIN = 2", "GAIN = 3", r"the network \(GAIN\)"),
        ("shift = 1", "shift = 0", r"the network \(shift\)"),
        ("(-3, 3)", "(-3, 4)", r"the network \(LIMITS\)"),
        ('"power": 1', '"power": 2', r"the network \(options\)"),
        ("x = 7", "x = 8", None),
        ("/ 3", "/ 4", r"the encoder \(Encoder\)"),
        ("legal[0]", "legal[-1]", r"the opponent edited:opponent \(opponent\)"),
        ("UNUSED = 5", "UNUSED = 6", None),
        ("return view.legal[0]", "# The lowest.\n    return (\n view.legal[0]\n)", None),
    ],
)
def test_edited_code_stops_a_resume(old, new, named, tiny, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    if old == "tanh":  # as if it were in site-packages
        monkeypatch.setattr(sources, "INSTALLED", (*sources.INSTALLED, str(tmp_path)))

    def leg(code, **keywords):
        (tmp_path / "edited.py").write_text(code)
        importlib.invalidate_caches()
        sys.modules.pop("edited", None)
        own = {"network": "edited:Net", "encoder": "edited:Encoder", "against": "edited:opponent"}
        return train(tiny(steps=128, **own), tmp_path / "run", **keywords)

    first = leg(CODE).read_bytes()
    if named:
        with pytest.raises(ValueError, match=named):
            leg(CODE.replace(old, new), resume=True)
    else:
        assert leg(CODE.replace(old, new), resume=True).read_bytes() == first


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"learning_rate": 0.008', '"learning_rate": 0.001', "learning_rate=0.001, where the run"),
        ('"steps": 256', '"steps": 512', "steps=512, where the run has 256"),
        ('"seed": 0,', "", "seed=null"),
        ("{", "", "not valid JSON"),
    ],
)
def test_an_edited_config_stops_a_resume(old, new, message, run):
    run.config.write_text(run.config.read_text().replace(old, new))
    before = contents(run.path)
    assert message in hearts("train", "--resume", "--out", run.path).stderr
    assert contents(run.path) == before


def test_a_config_that_was_only_saved_again_is_no_edit(tiny, run):
    settings = json.loads(run.config.read_text()) | {"horizon": 8.0}
    run.config.write_text(
        json.dumps(settings, sort_keys=True, indent="\t"), "utf-8-sig", None, "\r\n"
    )
    train(tiny(steps=384), run.path, resume=True)
    assert read_spent(run.state).steps == 384


def as_an_earlier_release(run, **settings):
    with safe_open(run.state, "pt") as file:
        metadata = json.loads(file.metadata()["hearts_env"])
    del metadata["sources"], metadata["spent"]["stages"], metadata["settings"]["warmup"]
    metadata["settings"] |= settings
    metadata["format_version"] = 1
    tensors = {name: each for name, each in load_file(run.state).items() if name != "log"}
    save_file(tensors, run.state, {"hearts_env": json.dumps(metadata)})
    run.config.write_text(json.dumps(metadata["settings"]))


def test_a_bare_name_in_a_stored_run_means_its_first_version(run):
    bare = {"against": "advanced", "then": ["pool:expert:temperature=1,random"]}
    as_an_earlier_release(run, **bare, start_from="expert", encoder="compact")
    refused = hearts("train", "--resume", "--against=advanced", "--out", run.path)
    assert 'against="advanced-v1": the run has "advanced-v0"' in refused.stderr
    resumed = hearts("train", "--resume", "--steps=768", "--deals=0", "--out", run.path)
    assert resumed.exit_code == 0, resumed.output
    saved = json.loads(run.config.read_text())
    assert (saved["against"], saved["start_from"]) == ("advanced-v0", "expert-v0")
    assert saved["then"] == ["pool:expert-v0:temperature=1=1,random-v0=1"]
    assert (saved["learning_rate"], saved["warmup"], saved["encoder"]) == (0.008, 0, "cards")


def test_so_does_one_in_the_label_of_an_object(tiny, run):
    as_an_earlier_release(run, against="<advanced>")
    with pytest.raises(ValueError, match='the run has "<advanced-v0>"'):
        train(tiny(against=make_policy("advanced")), run.path, resume=True)
    train(tiny(against=make_policy("advanced-v0")), run.path, resume=True)
    assert read_settings(run.state)["against"] == "<advanced-v0>"
