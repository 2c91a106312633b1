"""dbt's own tests of adapters. Each class has a tenant, and runs on one worker."""

import pytest
import sqlparse
from dbt.adapters.carbon.adapter import CarbonAdapter
from dbt.tests.fixtures.project import *  # noqa: F403
from harness.clients import login_of


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for test in items:
        if test.path.parent.name == "dbt_suite":
            test.add_marker(pytest.mark.xdist_group(test.cls.__name__))
            test.add_marker(pytest.mark.filterwarnings("ignore:.*fixtures defined as instance methods"))


@pytest.fixture(scope="class")
def logs_dir(tmp_path_factory):
    """The suite's own is in the checkout."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DBT_LOG_PATH", folder := str(tmp_path_factory.mktemp("logs")))
        yield folder


@pytest.fixture(scope="class")
def dbt_profile_target(shared_server):
    tenant = shared_server("sqlite").tenant()
    run_one = CarbonAdapter.run_sql_for_tests

    def run_script(adapter, script, fetch, connection):
        """The suite sets up with several statements in one text."""
        statements = sqlparse.split(sqlparse.format(script, strip_comments=True))
        return [run_one(adapter, each, fetch, connection) for each in statements][-1] if statements else None

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(CarbonAdapter, "run_sql_for_tests", run_script)
        for number in 1, 2, 3:
            tenant.principal(f"user{number}")
            patch.setenv(f"DBT_TEST_USER_{number}", f"user{number}")
        yield {"type": "carbon", "threads": 4, **login_of(tenant.owner)}
