"""Apache Iceberg's reference REST server on MinIO is the upstream. Each test finds it empty, and has its own Carbon."""

import pytest
from harness.cutover import WAREHOUSE, Cutover


@pytest.fixture
def server(own_server, minio):
    server = own_server()
    if not server.minio:
        server.use(minio)
    return server


@pytest.fixture
def tenant(server, gateway):
    """It may use the upstream's whole warehouse."""
    return server.tenant(allowed_hosts=[gateway.host], authorized_paths=[WAREHOUSE])


@pytest.fixture
def cutover(server, tenant):
    return Cutover(server, tenant)


@pytest.fixture
def fronted(upstream, gateway, tenant, cutover):
    """The tenant, in front of an upstream that has `sales.orders`."""
    upstream.table("sales.orders")
    assert cutover("front", "--upstream", gateway.url)["fronted"] == 1
    return tenant
