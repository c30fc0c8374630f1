"""MkDocs hooks, which let the pages be written as plain files in the repository.

A file outside docs/ that a page links to becomes a page under repository/. The reference is listed
in the order of its index, and the tutorial shows the results that its notebook holds.
"""

import json
import posixpath
import re
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parent.parent
COPIES = "repository/"
RELATIVE_LINK = re.compile(r"(?<=\]\()[\w./-]+(?=[#)])")
LANGUAGES = {".py": "python", ".toml": "toml", ".mk": "make"}


def on_config(config: MkDocsConfig) -> None:
    index = (ROOT / "docs/reference/index.md").read_text("utf-8")
    pages = [("All names", "index.md"), *re.findall(r"(?m)^## \[(.+)\]\((.+)\)$", index)]
    for section in config.nav or ():
        if "Reference" in section:
            section["Reference"] = [{title: f"reference/{page}"} for title, page in pages]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    waiting = [f"docs/{file.src_uri}" for file in files.documentation_pages()]
    while waiting:
        page = waiting.pop()
        for link in RELATIVE_LINK.findall((ROOT / page).read_text("utf-8")):
            path = _followed(link, page)
            if path.startswith("docs/") or files.get_file_from_path(_on_site(path)):
                continue
            text = (ROOT / path).read_text("utf-8")
            if path.endswith(".md"):
                waiting.append(path)
            else:
                text = f"# {path}\n\n````{LANGUAGES.get(Path(path).suffix, '')}\n{text}````\n"
            unlisted = InclusionLevel.NOT_IN_NAV
            files.append(File.generated(config, _on_site(path), content=text, inclusion=unlisted))
    return files


def on_page_markdown(markdown: str, page: Page, **_: Any) -> str:
    here = page.file.src_uri
    source = here.removeprefix(COPIES) if here.startswith(COPIES) else f"docs/{here}"

    def relinked(link: re.Match[str]) -> str:
        return posixpath.relpath(_on_site(_followed(link[0], source)), posixpath.dirname(here))

    if not (ROOT / source).exists():  # a listing of code
        page.meta["search"] = {"exclude": True}
        return markdown
    markdown = RELATIVE_LINK.sub(relinked, markdown)
    notebook = (ROOT / source).with_suffix(".ipynb")
    return _with_results(markdown, notebook) if notebook.exists() else markdown


def _followed(link: str, page: str) -> str:
    """The path in the repository that a link on that page leads to."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(page), link))


def _on_site(path: str) -> str:
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    return f"{COPIES}{path.removesuffix('.md')}.md"


def _with_results(markdown: str, notebook: Path) -> str:
    for cell in json.loads(notebook.read_bytes())["cells"]:
        for output in cell.get("outputs", ()):
            block = f"```python\n{''.join(cell['source'])}\n```\n"
            html = "".join(output["data"]["text/html"])
            markdown = markdown.replace(block, f'{block}\n<div class="result">{html}</div>\n')
    return markdown
