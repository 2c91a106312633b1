import os
from types import SimpleNamespace

import pytest

pytest.register_assert_rewrite("harness")

from harness import spec_check  # noqa: E402
from harness.server import Server  # noqa: E402

# No AWS client may look for credentials or a region anywhere but in what Carbon vends.
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_REGION="us-east-1",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
)


@pytest.fixture(scope="session", autouse=True)
def answers_fit_the_iceberg_specification():
    yield
    if spec_check.SPEC:
        print(f"\n{spec_check.checked.total()} answers of {len(spec_check.checked)} operations checked")
        assert spec_check.checked
        assert not spec_check.faults, "\n".join(f"{count} x {fault}" for fault, count in spec_check.faults.items())


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared by all tests, which keep apart by having tenants of their own."""
    server = Server(tmp_path_factory.mktemp("home"))
    yield server
    server.stop()


@pytest.fixture
def own_server(tmp_path_factory):
    """Starts a server for one test, with the flags and variables given."""
    started = []

    def start(*flags, **env):
        started.append(Server(tmp_path_factory.mktemp("home"), *flags, env=env))
        return started[-1]

    yield start
    for server in started:
        if server.process.poll() is None:
            server.stop()


@pytest.fixture
def tenant(server):
    return server.tenant()


@pytest.fixture
def owner(tenant):
    return tenant.owner


@pytest.fixture
def store(tenant):
    """Keys for one table, and the key prefixes of it and of a sibling."""
    own, sibling = (tenant.table(name)["metadata"]["location"] for name in ("sales.orders", "sales.invoices"))
    return SimpleNamespace(
        endpoint=tenant.server.url,
        prefix=own.removeprefix("s3://lakehouse/"),
        sibling_prefix=sibling.removeprefix("s3://lakehouse/"),
        write_key=tenant.owner.key("sales.orders"),
        read_key=tenant.principal(roles=["reader"]).key("sales.orders"),
    )
