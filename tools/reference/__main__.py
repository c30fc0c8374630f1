"""python -m tools.reference"""

from tools.reference.pages import FOLDER, all_pages

pages = all_pages()
FOLDER.mkdir(exist_ok=True)
for old in FOLDER.glob("*.md"):
    old.unlink()
for name, text in pages.items():
    (FOLDER / name).write_text(text, encoding="utf-8")
