"""A test that has a tenant runs on DuckDB, and with --long or the mark `also_on_spark` on Spark too."""

import pytest
from harness.lake import Lake, Race
from harness.proxies import Overtaker
from harness.schedule import fixtures_of, sql_case
from harness.services import Spark


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for test in items:
        case = sql_case(test)
        # Spark reaches MySQL and MinIO as it does PostgreSQL and the built-in store.
        is_repeat = case.get("product") == "mysql" or case.get("deployment") == "minio"
        if case.get("engine") == "spark" and (is_repeat or not test.get_closest_marker("also_on_spark")):
            test.add_marker(pytest.mark.long)


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    spark = Spark(tmp_path_factory.mktemp("spark"))
    yield spark
    spark.stop()


@pytest.fixture
def spark_url(request):
    """The server's variable, for a test whose engine is Spark or that uses the fixture `spark`."""
    return {"CARBON_SPARK_URL": request.getfixturevalue("spark").url} if "spark" in fixtures_of(request.node) else {}


@pytest.fixture
def server(shared_server, deployment, spark_url):
    return shared_server(deployment, **spark_url)


@pytest.fixture
def own_server(own_server, spark_url):
    return lambda *flags, **env: own_server(*flags, **{**spark_url, **env})


@pytest.fixture(params=["duckdb", "spark"])
def engine(request):
    return request.param


@pytest.fixture
def tenant(server, engine):
    return server.tenant(engine=engine)


@pytest.fixture
def orders(tenant):
    return tenant.table_with_rows()


@pytest.fixture
def lake(server):
    return Lake(server)


@pytest.fixture(scope="module")
def behind_overtaker(deploy, minio):
    link, server = Overtaker(minio.port), deploy("sqlite")
    server.use(minio, endpoint=link.url)
    yield server, link
    server.stop()
    link.stop()


@pytest.fixture
def race(behind_overtaker):
    return Race(*behind_overtaker)
