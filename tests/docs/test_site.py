import re
import subprocess
import sys

import pytest

from tests.programs import PAGES, ROOT


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_also_work_as_files(page):
    links = re.findall(r"\]\(([\w./-]+)[#)]", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.slow
def test_the_site_shows_linked_code_and_loads_nothing_from_other_hosts(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True)
    assert "MaskablePPO" in (tmp_path / "repository/examples/sb3_ppo.py.html").read_text("utf-8")
    for page in tmp_path.rglob("*.html"):
        assert not re.search(r'(src|<link [^>]*href)="(https?:)?//', page.read_text("utf-8")), page
