import pytest


def sizes(name, usual, large):
    """Runs a test with a size that is quick, and as a `long` test with one that is large."""
    return pytest.mark.parametrize(name, [usual, pytest.param(large, marks=pytest.mark.long)])
