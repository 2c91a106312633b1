"""The package signs in as whoever the command line would, and keeps its secrets."""

import json
import logging
import multiprocessing
import signal
import time
import traceback

import carbon
import pytest
from carbon import session
from harness.api import ok, revoke
from harness.certificates import write_certificate
from harness.clients import login_of
from harness.ports import free_port
from harness.server import Server
from harness.server import carbon as command


@pytest.fixture
def both(monkeypatch):
    """Whom the package and the command line find under the same variables; None if they find nobody."""

    def find(home, **env):
        run = command(home, "sql", "SELECT current_user AS name", "--json", env=env)
        with monkeypatch.context() as patch:
            for name, value in {"HOME": home, **env}.items():
                patch.setenv(name, str(value))
            try:
                with carbon.connect() as db:
                    [(name,)] = db.sql("SELECT current_user")
            except carbon.Error:
                name = None
        assert name == (json.loads(run.stdout)[0]["name"] if run.returncode == 0 else None), run.stderr
        return name

    return find


def test_it_finds_the_login_that_the_command_line_does(own_server, both, tmp_path):
    server = own_server()
    tenant, home = server.tenant(), server.home
    ada, bo, cy = (tenant.principal(name) for name in ("ada", "bo", "cy"))
    as_bo = {"CARBON_CLIENT_ID": bo.client_id, "CARBON_CLIENT_SECRET": bo.secret}

    assert both(home) == "admin"
    assert both(home, CARBON_ADMIN_SECRET="wrong") is None
    assert both(tmp_path, CARBON_URL=server.url) is None
    assert both(tmp_path, CARBON_DATA_DIR=str(server.data_dir)) == "admin"
    assert both(tmp_path, XDG_STATE_HOME=str(home / ".local/state")) == "admin"
    assert both(tmp_path, CARBON_URL=server.url, CARBON_ADMIN_SECRET=server.admin_secret) == "admin"

    assert server.cli("login", ada.client_id, stdin=ada.secret + "\n").returncode == 0
    assert both(home) == both(home, CARBON_ADMIN_SECRET=server.admin_secret, CARBON_TOKEN="") == "ada"
    assert both(home, CARBON_URL=f"localhost:{server.port}/api/iceberg/") == "ada"
    assert both(tmp_path, XDG_CONFIG_HOME=str(home / ".config")) == "ada"
    assert both(home, CARBON_TENANT="default") is None
    assert both(home, **as_bo) == "bo"
    assert both(home, CARBON_CLIENT_ID=bo.client_id) is None
    assert both(home, CARBON_CLIENT_SECRET=bo.secret) == "ada"
    assert both(home, **as_bo, CARBON_TOKEN=cy.token + "\n") == "cy"

    (home / ".config/carbon/login.json").write_text('{"refresh_token": ')
    assert both(home) is None


def test_the_admin_secret_goes_only_to_a_living_server(own_server, monkeypatch):
    server = own_server()
    monkeypatch.setenv("HOME", str(server.home))
    assert carbon.connect(server.url).principal == "admin"
    server.stop(signal.SIGKILL)
    with pytest.raises(carbon.OperationalError, match="No server of yours is running"):
        carbon.connect(server.url)


def test_arguments_come_first_and_half_a_login_is_not_completed_by_another(tenant, owner, monkeypatch):
    ada = tenant.principal("ada")
    monkeypatch.setenv("CARBON_TOKEN", owner.token)
    monkeypatch.setenv("CARBON_URL", owner.url)
    assert carbon.connect().principal == owner.client_id
    assert carbon.connect(**login_of(ada)).principal == ada.client_id
    assert carbon.connect(token=ada.token).tenant == tenant.name
    for half in {"client_id": ada.client_id}, {"client_secret": ada.secret}, {"token": ""}, {"client_id": ""}:
        with pytest.raises(carbon.InterfaceError, match=next(iter(half))):
            carbon.connect(**half)


def test_a_token_is_renewed_when_it_is_old_or_refused(db, tenant, monkeypatch):
    tenant.table_with_rows()
    first, table = db._session.token(), db.table("orders")
    ok(revoke(db.url, first))
    assert list(db.sql("SELECT count(*) FROM orders")) == [(2,)]
    second = db._session.token()
    assert second != first

    ok(revoke(db.url, second))
    now = time.time
    monkeypatch.setattr(session.time, "time", lambda: now() + 3600)
    assert table.refresh().scan().count() == 2


def test_no_secret_shows_in_a_repr_an_error_or_a_log(owner, caplog):
    caplog.set_level(logging.DEBUG)
    db = carbon.connect(**login_of(owner))
    shown = [repr(db), repr(vars(db)), repr(db._session._login), repr(db.catalog.properties), repr(db.sql("SELECT 1"))]
    for wrong in (
        login_of(owner) | {"client_secret": owner.secret + "x"},
        login_of(owner) | {"url": f"http://127.0.0.1:{free_port()}"},
        {"url": owner.url, "token": owner.token + "x"},
        {"url": owner.url, "token": owner.token + "\nx"},
        {"url": owner.url.replace("//", f"//{owner.client_id}:{owner.secret}@")},
    ):
        with pytest.raises(carbon.Error) as refused:
            carbon.connect(**wrong)
        shown += traceback.format_exception(refused.value)
    text = "".join(shown) + caplog.text
    assert f"Cannot sign in to {owner.url} as {owner.client_id}" in text
    assert "Connection refused" in text
    assert [secret for secret in (owner.secret, owner.token, db._session.token()) if secret in text] == []


def test_a_netrc_does_not_take_the_place_of_the_login(owner, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login someone password else\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert list(carbon.connect(**login_of(owner)).sql("SELECT current_user")) == [("owner",)]


def test_a_certificate_is_trusted_once_it_is_named(tmp_path, keep, monkeypatch):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    write_certificate(certificate, key)
    server = keep(Server(tmp_path, "--tls-certificate", certificate, "--tls-key", key))
    with pytest.raises(carbon.OperationalError, match="SSL_CERT_FILE"):
        carbon.connect(data_dir=server.data_dir)
    for overriding in "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE":  # which PyIceberg would prefer
        monkeypatch.delenv(overriding, raising=False)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    db = carbon.connect(data_dir=server.data_dir)
    db.sql("CREATE SCHEMA sales")
    assert db.catalog.list_namespaces() == [("sales",)]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_workers_get_their_own_answers(db):
    fork = multiprocessing.get_context("fork")
    right = fork.Value("i", 0)

    def ask(number):
        if all(list(db.sql("SELECT :n", {"n": number})) == [(number,)] for _ in range(20)):
            with right.get_lock():
                right.value += 1

    workers = [fork.Process(target=ask, args=[number], daemon=True) for number in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join(60)
    assert right.value == 3
