"""Apache Superset itself, through its API."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
import requests
from harness.api import eventually
from harness.policies import customers, regional_policy
from harness.ports import free_port
from harness.wire import settings_of, url_of

CONFIG = """
SECRET_KEY = "only for this test, and long enough for its tokens"
WTF_CSRF_ENABLED = TALISMAN_ENABLED = RATELIMIT_ENABLED = False
"""


@pytest.fixture
def superset(tmp_path):
    """Gives a function that calls its API as its administrator."""
    (tmp_path / "config.py").write_text(CONFIG)
    env = {"HOME": str(tmp_path), "SUPERSET_CONFIG_PATH": str(tmp_path / "config.py"), "FLASK_APP": "superset"}
    program, port = Path(os.environ["CARBON_SUPERSET"], "bin/superset"), free_port()
    person = [f"--{field}=admin" for field in ("username", "firstname", "lastname", "password")]
    for arguments in ["db", "upgrade"], ["fab", "create-admin", *person, "--email=admin@example.org"], ["init"]:
        run = subprocess.run([program, *arguments], env=env, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr[-3000:]
    session = requests.Session()

    def call(method, path, body=None):
        answer = session.request(method, f"http://127.0.0.1:{port}/api/v1{path}", json=body, timeout=120)
        assert answer.ok, answer.text
        return answer.json()

    def sign_in():
        with suppress(requests.ConnectionError):
            return call("POST", "/security/login", {"username": "admin", "password": "admin", "provider": "db"})

    with subprocess.Popen([program, "run", "--host", "127.0.0.1", "--port", str(port)], env=env) as process:
        try:
            session.headers["Authorization"] = "Bearer " + eventually(sign_in, 120)["access_token"]
            yield call
        finally:
            process.terminate()


@pytest.mark.long
def test_superset_lists_a_restricted_readers_tables_and_charts_only_their_rows(superset, tenant):
    customers(tenant, *range(1, 8))
    regional_policy(tenant)
    tenant.owner.sql("CREATE TABLE sales.hidden AS SELECT 1 AS id")
    reader = tenant.principal(attributes={"region": "EU"})
    tenant.grant(reader, "TABLE_READ_DATA", {"namespace": ["sales"], "table": "customers"})
    source = {"database_name": "carbon", "sqlalchemy_uri": url_of(settings_of(reader))}
    superset("POST", "/database/test_connection/", source)
    database = superset("POST", "/database/", source)["id"]
    assert "sales" in superset("GET", f"/database/{database}/schemas/")["result"]
    listed = superset("GET", f"/database/{database}/tables/?q=(schema_name:sales)")["result"]
    assert [table["value"] for table in listed] == ["customers"]

    dataset = superset("POST", "/dataset/", {"database": database, "schema": "sales", "table_name": "customers"})["id"]
    year = {
        "columnType": "BASE_AXIS",
        "sqlExpression": "born",
        "label": "born",
        "timeGrain": "P1Y",
        "expressionType": "SQL",
    }
    total = {"expressionType": "SIMPLE", "aggregate": "SUM", "column": {"column_name": "id"}, "label": "total"}
    since = {"col": "born", "op": "TEMPORAL_RANGE", "val": "1982-01-01 : 2000-01-01"}
    question = {"columns": [year, "region"], "metrics": [total], "filters": [since], "orderby": [[total, True]]}
    (chart,) = superset("POST", "/chart/data", {"datasource": {"id": dataset, "type": "table"}, "queries": [question]})[
        "result"
    ]
    assert [(point["region"], point["total"]) for point in chart["data"]] == [("EU", 3), ("EU", 5), ("EU", 7)]
    lab = superset(
        "POST", "/sqllab/execute/", {"database_id": database, "schema": "sales", "sql": "SELECT email FROM customers"}
    )
    assert len(lab["data"]) == 4
    assert "secret" not in str(lab["data"])
