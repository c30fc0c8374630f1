"""What a seed gives is released behaviour. If this fails, the change needs a new version."""

import json
from pathlib import Path

import pytest

from tests.trust.golden import cases

GOLDEN = json.loads(Path(__file__).with_name("golden.json").read_text())


@pytest.mark.parametrize("name", GOLDEN)
def test_golden_trajectory(name):
    assert cases()[name]() == GOLDEN[name]


@pytest.mark.parametrize("name", ["compact, relative", "compact, dense points, bots", "arena"])
def test_golden_trajectory_on_threads(name):
    assert cases(threads=2)[name]() == GOLDEN[name]
