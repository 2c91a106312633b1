"""Each test that has a tenant runs once on each engine."""

import pytest
from harness.services import Spark


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    spark = Spark(tmp_path_factory.mktemp("spark"))
    yield spark
    spark.stop()


@pytest.fixture(scope="session")
def deploy(deploy, spark):
    return lambda deployment, *flags, **env: deploy(deployment, *flags, **{"CARBON_SPARK_URL": spark.url, **env})


@pytest.fixture(params=["duckdb", "spark"])
def engine(request):
    return request.param


@pytest.fixture
def tenant(server, engine):
    return server.tenant(engine=engine)


@pytest.fixture
def orders(tenant):
    return tenant.table_with_rows()
