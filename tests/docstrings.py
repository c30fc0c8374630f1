"""The examples in docstrings, as tests. Each makes its own imports, and runs in an empty folder."""

import contextlib
import doctest
import importlib

OPTIONS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_example(docstring, name, folder):
    test = doctest.DocTestParser().get_doctest(docstring, {}, name, None, 0)
    with contextlib.chdir(folder):
        failed, tried = doctest.DocTestRunner(optionflags=OPTIONS).run(test)
    assert tried
    assert not failed


def run_examples_of(adapter, folder):
    """For a library's own tests, since only their environment has that library."""
    module = importlib.import_module(f"hearts_env.integrations.{adapter}")
    for name in module.__all__:
        run_example(getattr(module, name).__doc__, name, folder)
