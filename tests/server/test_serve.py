"""Starting the server: settings, secrets and the data folder."""

import os
from pathlib import Path

import pytest
import requests
from harness.api import ok, token_request
from harness.openapi import description
from harness.server import carbon
from openapi_spec_validator import validate


def failure(server, *flags, **env):
    env = {**server.env, **env} if server.postgres else env
    run = carbon(server.home, "serve", "--data-dir", server.data_dir, "--listen", "127.0.0.1:0", *flags, env=env)
    assert run.returncode == 1
    return run.stderr


def test_health_and_the_api_description_need_no_token(server):
    assert ok(requests.get(f"{server.url}/healthz")) == {"status": "alive"}
    assert ok(requests.get(f"{server.url}/readyz")) == {"status": "ready"}
    served = ok(requests.get(f"{server.url}/api/v1/openapi.json"))
    validate(served)
    assert served == description().document


@pytest.mark.only_on("sqlite")
def test_secrets_are_in_private_files_and_nowhere_else(own_server):
    server = own_server()
    tenant = server.tenant()
    key = tenant.table()["config"]["s3.secret-access-key"]
    master_key = (server.data_dir / "master-key").read_text().strip()
    stored = server.log.read_bytes() + b"".join(path.read_bytes() for path in server.data_dir.glob("carbon.db*"))
    assert tenant.name.encode() in stored
    for secret in (server.admin_secret, master_key, tenant.owner.secret, tenant.owner.token, key):
        assert secret.encode() not in stored
    modes = {
        name: (server.data_dir / name).stat().st_mode & 0o777
        for name in (".", "admin-secret", "master-key", "carbon.db")
    }
    assert modes == {".": 0o700, "admin-secret": 0o600, "master-key": 0o600, "carbon.db": 0o600}


def test_the_admin_secret_can_be_set_on_any_start(own_server):
    server = own_server()
    generated = server.admin_secret
    server.stop()
    assert "16 characters or more" in failure(server, CARBON_ADMIN_SECRET="fifteen chars..")
    server.env["CARBON_ADMIN_SECRET"] = "sixteen chars..."
    server.start()
    assert token_request(server.url, "admin", generated).status_code == 401
    assert not (server.data_dir / "admin-secret").exists()
    del server.env["CARBON_ADMIN_SECRET"]
    server.crash_and_restart()
    assert "in no file here" in server.banner
    ok(token_request(server.url, "admin", "sixteen chars..."))


@pytest.mark.only_on("sqlite")
def test_it_starts_only_with_the_databases_master_key(own_server):
    server = own_server(CARBON_MASTER_KEY="ab" * 32)
    operator = server.operator
    server.stop()
    assert "not the one that this database was made with" in failure(server, CARBON_MASTER_KEY="cd" * 32)
    assert "64 hex digits" in failure(server, CARBON_MASTER_KEY="abc")
    assert "set CARBON_MASTER_KEY" in failure(server)
    server.env = {"CARBON_MASTER_KEY": "AB" * 32}
    server.start()
    ok(operator.request("GET", "/api/v1/tenants/default"))


@pytest.mark.only_on("sqlite")
def test_a_data_folder_a_database_or_a_port_in_use_is_refused(own_server, tmp_path):
    server = own_server()
    assert "Another Carbon is using" in failure(server)
    database = server.data_dir / "carbon.db"
    assert f"Another Carbon is using {database}" in carbon(tmp_path, "serve", "--database", f"sqlite:{database}").stderr
    taken = carbon(tmp_path, "serve", "--listen", f"127.0.0.1:{server.port}")
    assert (taken.returncode, taken.stderr) == (
        1,
        f"carbon: Cannot listen on 127.0.0.1:{server.port}: Address already in use\n",
    )
    assert server.cli_json("whoami")["url"] == server.url


def test_a_database_from_a_newer_carbon_opens_only_if_it_says_that_it_may(own_server):
    server = own_server()

    def pretend(number, oldest_allowed):
        server.stop()
        server.sql("INSERT INTO migrations VALUES (?, ?)", number, oldest_allowed)

    pretend(900, 1)
    server.start()
    pretend(901, 900)
    assert "run a newer Carbon" in failure(server)


def test_a_flag_beats_a_variable_which_beats_the_file(own_server, tmp_path):
    config = tmp_path / "carbon.toml"
    config.write_bytes(
        b'\xef\xbb\xbf# as Notepad saves it\r\nToken-Seconds = 100\r\nallow_host = ["a.test", "b.test"]\r\n'
    )

    def lifetime(*flags, **env):
        server = own_server("--config", config, *flags, **env)
        return ok(token_request(server.url, "admin", server.admin_secret))["expires_in"]

    assert lifetime() == 100
    assert lifetime(CARBON_TOKEN_SECONDS="200") == 200
    assert lifetime("--token-seconds", "300", CARBON_TOKEN_SECONDS="200") == 300


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('\n\nlisen = "x"', ':3: unknown key "lisen"; did you mean "listen"?'),
        ('listen = "8181"', ":1: listen: expected HOST:PORT"),
        ("key_seconds = 0", ":1: key_seconds: expected a whole number from 1 to"),
        ("[server]\nlisten = 1", ":1: settings stand at the top of the file"),
        ("listen = 127.0.0.1:1", ":1: "),
        ('public_url = "https://a.test/carbon"', ":1: public_url: expected a URL with no path"),
        ('database = "mysql://u:hunter2@h/d"', ":1: database: expected postgresql://"),
        ('database = "postgresql://u:hunter2%@h/d"', ":1: database: the URL cannot be read"),
        ('log_format = "xml"', ":1: log_format: expected one of text, json"),
    ],
)
def test_a_bad_setting_is_refused_with_its_line_before_anything_is_made(tmp_path, text, error):
    config = tmp_path / "carbon.toml"
    config.write_text(text)
    run = carbon(tmp_path, "serve", "--config", config)
    assert run.returncode == 1
    assert run.stderr.startswith(f"carbon: {config}{error}")
    assert "hunter2" not in run.stderr
    assert list(tmp_path.iterdir()) == [config]


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize("niceness", [0, 7])
def test_workers_give_way_by_as_much_as_is_set(own_server, niceness):
    server = own_server("--worker-niceness", str(niceness))
    server.tenant()
    threads = [int(each.name) for each in Path(f"/proc/{server.process.pid}/task").iterdir()]
    own = os.nice(0)
    assert {os.getpriority(os.PRIO_PROCESS, thread) for thread in threads} == {own, min(own + niceness, 19)}
