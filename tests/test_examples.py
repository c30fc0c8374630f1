import pytest

from tests.programs import LONG_RUN, blocks_of, programs, run_briefly

PAGE = """
```python
plain = 1
```
## Training
```sh
# a comment, not a heading
```
```python
from hearts_env.integrations.sb3 import as_policy
```
```python
same_section = 1
```
## Other
<!-- not run: it needs your own file -->
```python
left_out = 1
```
```pycon
>>> plain + 1
3
```
"""


@pytest.mark.parametrize("source", list(programs(None)))
def test_program_runs(source, tmp_path, monkeypatch):
    run_briefly(source, tmp_path, monkeypatch)


def test_blocks_are_sorted_by_the_library_they_need():
    assert [library for library, _ in blocks_of(PAGE)] == [None, "sb3", "sb3", None]


def test_wrong_output_on_a_page_fails(tmp_path, monkeypatch):
    source = "".join(code for library, code in blocks_of(PAGE) if library is None)
    run_briefly(source.replace("3", "2"), tmp_path, monkeypatch)
    with pytest.raises(AssertionError):
        run_briefly(source, tmp_path, monkeypatch)


def test_only_long_runs_are_shortened():
    assert LONG_RUN.sub("x", "2_000 20000 20_000 1_500_000") == "2_000 20000 x x"
