import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from hearts_env.cli import main

VERSION_1 = Path(__file__).with_name("version1.jsonl")


@pytest.fixture(scope="session")
def version1():
    return VERSION_1


@pytest.fixture(scope="session")
def lines():
    return tuple(VERSION_1.read_text("utf-8").splitlines())


@pytest.fixture
def fields(lines):
    """A hand with passing under the loadstar rules, as a dict that a test may change."""
    return json.loads(lines[3])


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "hands.jsonl"
        if isinstance(content, dict):
            content = json.dumps(content) + "\n"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def hearts():
    return lambda *words: CliRunner().invoke(main, [str(word) for word in words])
