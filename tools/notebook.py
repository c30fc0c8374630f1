"""Make docs/tutorial.ipynb from docs/tutorial.md, and run it so that it ships with its results."""

import re
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode, v4

PAGE = Path(__file__).resolve().parent.parent / "docs/tutorial.md"
NOTEBOOK = PAGE.with_suffix(".ipynb")
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def from_markdown(page: str) -> NotebookNode:
    """Each Python block becomes a code cell, and the text between two becomes a Markdown cell."""
    cells = [
        (v4.new_code_cell if place % 2 else v4.new_markdown_cell)(text.strip(), id=f"cell-{place}")
        for place, text in enumerate(PYTHON_BLOCK.split(page))
    ]
    return v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


def executed(notebook: NotebookNode) -> NotebookNode:
    """Run in an empty folder, and keep each cell's value but not its progress messages."""
    with tempfile.TemporaryDirectory() as folder:
        resources = {"metadata": {"path": folder}}
        NotebookClient(notebook, resources=resources, record_timing=False).execute()
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [each for each in cell.outputs if each.output_type == "execute_result"]
    return notebook


if __name__ == "__main__":
    nbformat.write(executed(from_markdown(PAGE.read_text("utf-8"))), NOTEBOOK)
