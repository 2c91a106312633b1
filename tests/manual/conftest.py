"""`test_NAME` is the test of the page NAME.md. After it, the examples that it has not run are run too."""

import pytest
from manual.examples import PAGES, name_of_test
from manual.reader import Reader


@pytest.fixture
def page(request):
    return {name_of_test(page): page for page in PAGES}[request.node.originalname]


@pytest.fixture
def newcomer(page, tmp_path, keep):
    """A reader who has no server yet."""
    return keep(Reader(page, tmp_path))


@pytest.fixture
def reader(newcomer, own_server):
    """One who has a new server."""
    newcomer.use(own_server(**newcomer.offline))
    return newcomer


@pytest.fixture
def shop(reader):
    """One who has also run `carbon demo`."""
    reader.sh("carbon demo")
    return reader


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    """Not in a fixture's teardown, where the servers may be gone and a failure would count as an error."""
    reader = pyfuncitem.funcargs.get("newcomer")
    try:
        result = yield
    except Exception as error:
        if reader and reader.last:
            example, run = reader.last
            error.add_note(f"The last example was {example}\nIt printed:\n{run.output}")
        raise
    if reader:
        reader.finish()
    return result
