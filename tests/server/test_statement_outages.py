"""What becomes of a statement, and of the next server, when the database or the server fails at a bad moment."""

import os
import signal
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from harness.api import at_least, containing, eventually
from harness.server import BINARY, ROOT
from harness.statements import ENDLESS

pytestmark = pytest.mark.only_on("sqlite")


@pytest.fixture
def starting(own_server, tmp_path):
    """A running statement, whose engine is held at its very start until `go_on()`."""
    gate, program = tmp_path / "gate", tmp_path / "engine"
    engine = next(filter(Path.exists, [BINARY.with_name("carbon-engine"), ROOT / "build/release/bin/carbon-engine"]))
    os.mkfifo(gate)
    program.write_text(f"#!/bin/sh\nread line < '{gate}'\nexec '{engine}'\n")
    program.chmod(0o700)
    with gate.open("r+b", buffering=0) as opening:
        server = own_server(CARBON_ENGINE_PROGRAM=str(program))
        owner = server.tenant().owner
        statement = owner.start("SELECT 7").running()
        yield SimpleNamespace(server=server, owner=owner, statement=statement, go_on=lambda: opening.write(b"\n"))


def test_a_statement_that_ends_while_the_database_is_locked_is_waited_for_and_keeps_its_outcome(starting):
    server, statement = starting.server, starting.statement
    with closing(sqlite3.connect(server.data_dir / "carbon.db", isolation_level=None)) as database:
        database.execute("BEGIN IMMEDIATE")
        starting.go_on()
        eventually(server.log.read_text, 120, until=containing("Cannot end the statement"))
        asked = time.monotonic()
        assert statement.poll("1s").state == "RUNNING"
        assert time.monotonic() - asked >= 1
    assert statement.poll("50s").rows() == [["7"]]


def test_a_server_that_is_killed_while_an_engine_starts_can_start_again_at_once(starting):
    server = starting.server
    [process] = eventually(server.workers)

    def open_files():
        with suppress(FileNotFoundError):  # closed since it was listed
            return {os.readlink(link) for link in Path(f"/proc/{process}/fd").iterdir()}
        return set()

    held = eventually(open_files, until=lambda files: any(each.endswith("/gate") for each in files))
    assert len([each for each in held if each.startswith(("socket:", str(server.data_dir)))]) == 1
    server.crash_and_restart()
    assert Path(f"/proc/{process}/fd/0").exists()
    starting.statement.fails("TEMPORARILY_UNAVAILABLE", "was lost")
    for _ in ("the old engine", "the new one"):
        starting.go_on()
    assert starting.owner.sql("SELECT 8") == [["8"]]


def test_an_engine_that_crashes_leaves_its_stack_in_the_log(own_server):
    server = own_server()
    owner = server.tenant().owner
    assert owner.sql("SELECT 1") == [["1"]]
    assert "crashed" not in server.log.read_text()
    [worker] = server.workers()

    def ticks():
        return int(Path(f"/proc/{worker}/stat").read_text().split()[13])

    before, statement = ticks(), owner.start(ENDLESS)
    eventually(ticks, until=at_least(before + 30))  # it has the statement
    os.kill(worker, signal.SIGABRT)
    statement.fails("TEMPORARILY_UNAVAILABLE", "ended by signal 6")
    [stack] = [line["message"] for line in server.logged() if "carbon-engine crashed" in line["message"]]
    assert "libc.so" in stack
    assert owner.sql("SELECT 2") == [["2"]]
