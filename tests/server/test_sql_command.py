"""`carbon sql`, `carbon statement` and `carbon engine`."""

import json
import os
import pty
import select
import signal
import subprocess
import termios

import pytest
from harness.api import eventually, ok
from harness.server import BASE_ENV, BINARY
from harness.statements import ENDLESS

pytestmark = pytest.mark.only_on("sqlite")


@pytest.fixture
def env(owner, tmp_path):
    return {
        "CARBON_CLIENT_ID": owner.client_id,
        "CARBON_CLIENT_SECRET": owner.secret,
        "CARBON_URL": owner.url,
        "HOME": str(tmp_path),
        **BASE_ENV,
    }


@pytest.fixture
def sql(server, env):
    return lambda *arguments, **options: server.cli("sql", *arguments, env=env, **options)


def test_rows_are_printed_as_a_table_as_csv_or_as_json(sql):
    query = "SELECT :n + 1 AS n, :text AS text, NULL AS n"
    bound = "--param", "n:bigint=9007199254740992", "--param", "text==a\x1b[2J"
    table = sql(query, *bound)
    assert table.stdout == "n                 text       n\n9007199254740993  =a\\x1B[2J  NULL\n"
    assert table.stderr.startswith("(1 row; duckdb, ")
    assert sql(query, *bound, "--format", "CSV").stdout == 'n,text,n\n9007199254740993,"\'=a\x1b[2J",\n'
    assert json.loads(sql(query, *bound, "--json").stdout) == [
        {"n": "9007199254740993", "text": "=a\x1b[2J", "n_2": None}
    ]
    assert json.loads(sql("SELECT 1 WHERE false", "--format", "json").stdout) == []
    limited = sql("FROM range(5)", "--limit", "2", "--format", "csv")
    assert (limited.stdout, "more rows" in limited.stderr) == ("range\n0\n1\n", True)
    for flags in (["--format", "xml"], ["--limit", "many"], ["--file", "x"]):
        refused = sql("SELECT 1", *flags)
        assert (refused.returncode, flags[0] in refused.stderr) == (1, True)


def test_a_large_result_is_printed_whole_and_then_let_go(sql, owner):
    rows = json.loads(sql("SELECT i, repeat('x', 100) AS x FROM range(50000) AS t(i)", "--json").stdout)
    assert [row["i"] for row in rows] == [str(i) for i in range(50000)]
    assert ok(owner.api("GET", "/sql/statements"))["statements"][0]["result_expires_at"] is None


def test_a_block_in_a_file_is_one_statement(sql):
    script = """CREATE TABLE `a;b` (id INT);
begin /* ; */ atomic INSERT INTO `a;b` SELECT CASE WHEN true THEN 1 END; INSERT INTO `a;b` VALUES (2); end;
SELECT sum(id) AS n, hour('2024-01-01 00:00:00Z'::TIMESTAMPTZ) AS h FROM `a;b`"""
    done = sql("--namespace", "sales", "--format", "csv", "--time-zone", "Asia/Tokyo", stdin=script)
    assert done.stdout.endswith("n,h\n3,9\n"), done.stderr


def test_a_file_runs_up_to_its_first_failure(sql, owner, tmp_path):
    script = """-- it's a comment; with a semicolon
use Schema sales;
CREATE TABLE notes (note STRING); ;
INSERT INTO notes /* a; /* nested */ ; */ VALUES ('a;''b'), ($x$c;'$x$), (E'd\\';');
SELECT nothing FROM notes;
DROP TABLE notes
"""
    file = tmp_path / "script.sql"
    file.write_bytes(("\ufeff" + script.replace("\n", "\r\n")).encode())
    done = sql("--file", file)
    assert (done.returncode, "In the statement at line 5: " in done.stderr) == (1, True), done.stderr
    piped = sql("--namespace", "sales", "--format", "csv", stdin="SELECT note FROM notes ORDER BY 1; -- the end")
    assert piped.stdout == 'note\n"a;\'b"\n"c;\'"\n"d\';"\n'
    file.write_bytes(b"-- lines that end in CR\rSELECT 1 AS n;\r")
    assert sql("--file", file, "--format", "csv").stdout == "n\n1\n"
    file.write_bytes("SELECT 'é'".encode("latin-1"))
    assert "not UTF-8" in sql("--file", file).stderr
    assert "no statement" in sql(stdin="-- nothing").stderr


class Terminal:
    def __init__(self, env):
        self.end, theirs = pty.openpty()
        self.process = subprocess.Popen(
            [BINARY, "sql"], env={**env, "TERM": "xterm"}, stdin=theirs, stdout=theirs, stderr=theirs
        )
        os.close(theirs)
        self.answer("", "> ")

    def answer(self, keys, last):
        """What is shown, up to the words `last`."""
        os.write(self.end, keys.encode())
        shown = b""
        while not shown.endswith(last.encode()):
            assert select.select([self.end], [], [], 30)[0], shown
            shown += os.read(self.end, 4096)
        assert not termios.tcgetattr(self.end)[3] & termios.ICANON, "a Ctrl-D at this prompt would be lost"
        return shown.decode()

    def stop(self):
        self.process.kill()
        self.process.wait()
        os.close(self.end)


def test_the_prompt_keeps_a_history_and_survives_an_error_and_a_cancel(env, keep, owner, tmp_path):
    prompt = f"\n{owner.tenant.name}> "
    terminal = keep(Terminal(env))
    terminal.answer("SELECT 6 * 7,\n", "... ")
    assert "42" in terminal.answer("upper('é');\n", prompt)
    assert "carbon: " in terminal.answer("SELEC 1;\n", prompt)
    os.write(terminal.end, f"{ENDLESS};\n".encode())
    eventually(lambda: ok(owner.api("GET", "/sql/statements"))["statements"][0]["status"]["state"], equals="RUNNING")
    terminal.process.send_signal(signal.SIGINT)
    assert "canceled the statement" in terminal.answer("", prompt)
    os.write(terminal.end, b"\x04")
    assert terminal.process.wait(30) == 0
    assert (tmp_path / ".local/state/carbon/sql-history").stat().st_mode & 0o077 == 0
    assert "É" in keep(Terminal(env)).answer("\x1b[A" * 3 + "\n", prompt)


def test_statements_and_engines_are_listed(server, owner, env):
    running = owner.start(ENDLESS + "\n-- " + "é" * 50).running()
    assert server.cli("statement", "cancel", running.id, env=env).returncode == 0
    [_, line] = server.cli("statement", "list", env=env).stdout.splitlines()
    assert (line.split()[0], line.split()[4]) == (running.id, "CANCELED")
    assert server.cli_json("statement", "show", running.id, env=env) == running.poll().answer
    assert {each["name"]: each["status"]["up"] for each in server.cli_json("engine", "list")} == {
        "duckdb": True,
        "spark": False,
    }
