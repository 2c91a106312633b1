"""Runs statements to their end, and sees to it that no result is left to take up the tenant's quota."""

import threading
import warnings
import weakref
from contextlib import suppress
from typing import Any

from carbon import errors
from carbon.interrupts import first_interrupt_deferred
from carbon.progress import progress
from carbon.session import Session


class Statements:
    def __init__(self, session: Session, shows_progress: bool) -> None:
        self.session, self.shows_progress = session, shows_progress
        # Whether a statement has changed something, or may have.
        self.has_written = False
        self._readers: dict[str, weakref.ref[object]] = {}

    def run(self, route: str, body: dict[str, Any], stop: threading.Event | None = None) -> dict[str, Any]:
        """The server's answer for a statement that has succeeded. Ctrl-C cancels it, and so does `stop`."""
        self.free_results(only_abandoned=True)
        started = None
        try:
            # An interrupt here would lose the id of a statement that the server has taken.
            with first_interrupt_deferred():
                started = self.session.call("POST", route, json=body | {"wait_timeout": "0s"})
            answer = self._follow(started, stop)
        except errors.Error as error:
            if started or error.code in ("UNREACHABLE", "INTERNAL_ERROR"):
                self._mark_unknown(error)
            raise
        except (KeyboardInterrupt, SystemExit) as interrupt:
            self._cancel(started, interrupt)
            raise
        status = answer["status"]
        self.has_written |= bool(answer["commits"])
        if status["state"] != "SUCCEEDED":
            fault = status.get("error", {"error_code": "CANCELED", "message": "The statement was cancelled"})
            raise errors.of_code(fault["error_code"], fault["message"])
        if "warning" in status:
            message = f"The statement has committed, but its result is lost: {status['warning']['message']}"
            warnings.warn(message, errors.Warning, stacklevel=3)
        return answer

    def keep_result(self, statement_id: str, reader: object) -> None:
        """Until it is freed, or the reader is gone."""
        self._readers[statement_id] = weakref.ref(reader)

    def free_result(self, statement_id: str) -> None:
        if self._readers.pop(statement_id, None):
            with suppress(errors.Error):  # it expires by itself
                self.session.call("DELETE", f"/sql/statements/{statement_id}/result")

    def free_results(self, only_abandoned: bool = False) -> None:
        for statement_id, reader in self._readers.copy().items():
            if not only_abandoned or reader() is None:
                self.free_result(statement_id)

    def _follow(self, answer: dict[str, Any], stop: threading.Event | None) -> dict[str, Any]:
        path = f"/sql/statements/{answer['statement_id']}"
        with progress(self.shows_progress) as report:
            while (state := answer["status"]["state"]) in ("PENDING", "RUNNING"):
                if load := answer.get("progress"):
                    report(load["doing"], load["done_bytes"], load["total_bytes"])
                else:
                    report("Running" if state == "RUNNING" else "Waiting for its turn", 0, 0)
                if stop and stop.is_set():
                    self.session.call("POST", f"{path}/cancel")
                answer = self.session.call("GET", path, params={"wait_timeout": "1s"})
        return answer

    def _cancel(self, started: dict[str, Any] | None, interrupt: BaseException) -> None:
        stop, answer = threading.Event(), None
        stop.set()
        try:
            with suppress(errors.Error):
                answer = started and self._follow(started, stop)
        finally:
            if not answer:
                self._mark_unknown(interrupt)
        if answer:
            self.has_written |= bool(answer["commits"])
            outcome = "had already committed" if answer["commits"] else "has ended, and has changed nothing"
            interrupt.add_note(f"The statement {outcome}.")

    def _mark_unknown(self, error: BaseException) -> None:
        self.has_written = True
        error.add_note("The statement may have run, or be running still; `carbon statement list` shows its outcome.")
