import nbformat
import pytest

from tests.programs import shortened
from tools import notebook

TUTORIAL = notebook.PAGE.read_text("utf-8")


def test_the_shipped_notebook_is_the_tutorial():
    shipped = nbformat.read(notebook.NOTEBOOK, as_version=4)
    fresh = notebook.from_markdown(TUTORIAL)
    assert [cell.source for cell in shipped.cells] == [cell.source for cell in fresh.cells], (
        "Run `make notebook`."
    )


@pytest.mark.slow
def test_the_notebook_runs_and_shows_its_games_and_results():
    ran = notebook.executed(notebook.from_markdown(shortened(TUTORIAL)))
    shown = [output.data for cell in ran.cells for output in cell.get("outputs", [])]
    assert len(shown) == 5
    assert all("text/html" in data for data in shown)
