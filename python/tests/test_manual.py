import doctest
from pathlib import Path


def test_the_examples_give_what_the_page_shows():
    failed, attempted = doctest.testfile(
        str(Path(__file__).parents[2] / "docs/python.md"), module_relative=False
    )
    assert attempted and not failed
