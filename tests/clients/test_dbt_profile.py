import os
import signal
import subprocess
import sys

from harness.api import eventually, ok
from harness.clients import installing_into, login_of
from harness.ports import free_port
from harness.server import ROOT
from harness.statements import ENDLESS


def test_without_credentials_it_is_the_command_lines_login(dbt, db, tenant, owner, monkeypatch, tmp_path):
    ada = tenant.principal("ada", roles=["editor"])
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    env = {"XDG_CONFIG_HOME": os.environ["XDG_CONFIG_HOME"]}
    assert tenant.server.cli("login", ada.client_id, stdin=ada.secret, env=env).returncode == 0
    dbt.model("m", "select current_user as name", "incremental")
    for fields in {}, {"token": owner.token}:
        dbt.profile(**fields)
        dbt.run()
    assert sorted(db.sql("FROM marts.m")) == [("ada",), ("owner",)]


def test_what_carbon_connect_prints_works(dbt, owner, monkeypatch):
    monkeypatch.setenv("CARBON_CLIENT_SECRET", owner.secret)
    dbt.write("profiles.yml", owner.connect("dbt"))
    dbt.model("m", "select current_user as name")
    dbt.run("build", "--profile", "carbon")
    made = {}
    exec(owner.connect("python"), made)
    assert list(made["db"].sql("FROM analytics.m")) == [("owner",)]


def test_no_secret_is_printed_or_written(dbt, owner, tmp_path):
    dbt.model("m", "select '{{ target.get('client_secret') }}' as secret")
    printed = dbt.run("debug", "--connection") + dbt.run() + dbt.run("docs", "generate")
    dbt.profile(**login_of(owner) | {"client_secret": owner.secret + "x"})
    printed += dbt.fails(f"Cannot sign in to {owner.url} as {owner.client_id}")
    written = [file for folder in ("logs", "target") for file in (tmp_path / folder).rglob("*") if file.is_file()]
    assert tmp_path / "logs/dbt.log" in written
    assert owner.secret.encode() not in b"".join([printed.encode(), *(file.read_bytes() for file in written)])


def test_a_spark_tenant_is_refused_before_any_statement(dbt, own_server):
    server = own_server(CARBON_SPARK_URL=f"sc://127.0.0.1:{free_port()}")
    dbt.model("m", "select 1 as id")
    dbt.profile(**login_of(server.tenant().owner))
    dbt.run()
    on_spark = server.tenant(engine="spark").owner
    dbt.profile(**login_of(on_spark))
    dbt.fails("runs its SQL on spark, and dbt-carbon needs the engine duckdb")
    assert ok(on_spark.api("GET", "/sql/statements"))["statements"] == []


def test_both_packages_install_by_path_and_ctrl_c_stops_a_model(dbt, db, owner, tmp_path):
    env = os.environ | installing_into(tmp_path / "installed")
    packages = [f"{ROOT}/clients/python[pandas,polars,iceberg]", ROOT / "clients/dbt"]
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", *packages], env=env, check=True)
    assert len(list(tmp_path.glob("installed/**/carbon/py.typed"))) == 1

    def endless():
        statements = ok(owner.api("GET", "/sql/statements"))["statements"]
        return [each["status"]["state"] for each in statements if ENDLESS in each["statement"]]

    dbt.model("first", "select 1 as id")
    dbt.model("second", ENDLESS + " -- after {{ ref('first') }}")
    with subprocess.Popen(["dbt", "run"], cwd=tmp_path, env=env) as running:
        try:
            eventually(endless, equals=["RUNNING"])
        finally:
            running.send_signal(signal.SIGINT)
    assert (endless(), owner.names_in("marts"), list(db.sql("FROM marts.first"))) == (["CANCELED"], ["first"], [(1,)])
