import os
import signal
import threading
import time

import carbon
import pytest
from carbon import progress
from harness.api import eventually, ok
from harness.clients import login_of
from harness.statements import ENDLESS
from harness.tenant import rows


def states(owner):
    return [each["status"]["state"] for each in ok(owner.api("GET", "/sql/statements"))["statements"]]


def once_running(owner, act):
    thread = threading.Thread(target=lambda: (eventually(lambda: "RUNNING" in states(owner)), act()))
    thread.start()
    return thread


@pytest.fixture(autouse=True)
def interruptible():
    """A process that a shell has started in the background ignores SIGINT."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)


def test_ctrl_c_cancels_the_statement_and_the_connection_goes_on(db, owner):
    once_running(owner, ctrl_c)
    with pytest.raises(KeyboardInterrupt, match="has changed nothing"):
        db.sql(f"CREATE TABLE t AS {ENDLESS}")
    assert (states(owner), owner.names_in("sales")) == (["CANCELED"], [])
    assert list(db.sql("SELECT 1")) == [(1,)]


def test_ctrl_c_cancels_a_statement_whose_id_has_not_come_back_yet(db, owner, monkeypatch):
    call = db._session.call

    def slow_answer(method, path, **options):
        answer = call(method, path, **options)
        if path == "/sql/statements":
            ctrl_c()
            time.sleep(0.2)
        return answer

    monkeypatch.setattr(db._session, "call", slow_answer)
    with pytest.raises(KeyboardInterrupt):
        db.sql(ENDLESS)
    assert states(owner) == ["CANCELED"]


def test_another_thread_cancels_a_cursor(db, owner):
    cursor = db.cursor()
    once_running(owner, cursor.cancel)
    with pytest.raises(carbon.OperationalError) as ended:
        cursor.execute(ENDLESS)
    assert (ended.value.code, states(owner)) == ("CANCELED", ["CANCELED"])
    assert cursor.execute("SELECT 1").fetchall() == [(1,)]


def test_a_statement_is_followed_across_a_restart_to_its_outcome(own_server):
    server = own_server()
    owner = server.tenant().owner
    restart = once_running(owner, server.crash_and_restart)
    with pytest.raises(carbon.DatabaseError) as ended:
        carbon.connect(**login_of(owner)).sql(ENDLESS)
    restart.join()
    [statement] = ok(owner.api("GET", "/sql/statements"))["statements"]
    assert str(ended.value) == statement["status"]["error"]["message"]


def test_a_write_without_an_answer_is_not_said_to_have_failed(own_server):
    server = own_server()
    db = carbon.connect(**login_of(server.tenant().owner))
    server.stop()
    with pytest.raises(carbon.OperationalError, match="may have run"):
        db.sql("CREATE SCHEMA more")
    with pytest.raises(carbon.NotSupportedError):
        db.rollback()


def test_progress_shows_for_long_work_and_only_if_it_is_wanted(db, owner, capsys, monkeypatch):
    watched = carbon.connect(**login_of(owner), namespace="sales", progress=True)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 600)
    watched.write("quick", rows(1))
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    db.write("unwatched", rows(1))
    assert capsys.readouterr().err == ""

    stop = threading.Event()
    once_running(owner, lambda: threading.Timer(1.2, stop.set).start())
    with pytest.raises(carbon.OperationalError):
        watched.sql(ENDLESS, stop=stop)
    assert "Running (1 s)" in capsys.readouterr().err


def test_an_interrupt_after_the_commit_says_so(db, owner, monkeypatch):
    call = db._session.call

    def late_answer(method, path, **options):
        answer = call(method, path, **options)
        if path == "/sql/statements":
            eventually(lambda: states(owner), equals=["SUCCEEDED"])
            ctrl_c()
        return answer

    monkeypatch.setattr(db._session, "call", late_answer)
    with pytest.raises(KeyboardInterrupt, match="had already committed"):
        db.sql("CREATE TABLE t AS SELECT 1 AS id")
    assert owner.names_in("sales") == ["t"]
