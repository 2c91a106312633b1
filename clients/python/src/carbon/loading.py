"""Uploads a file, and loads it into a table in one commit."""

import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any, Literal

from carbon.errors import Error
from carbon.progress import Report, progress
from carbon.statements import Statements

Mode = Literal["create", "append", "replace"]


@dataclass(frozen=True)
class Load:
    """`rows` is None if the server lost the count after the commit. `notes` are what it has noticed in a file."""

    rows: int | None
    notes: list[str]
    operation_id: str


class _Body:
    """A file as `requests` streams it."""

    def __init__(self, file: IO[bytes], report: Report) -> None:
        self._file, self._report, self._bytes = file, report, file.seek(0, os.SEEK_END)

    def __len__(self) -> int:
        return self._bytes

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(0)
        while piece := self._file.read(1 << 20):
            yield piece
            self._report("Uploading", self._file.tell(), self._bytes)


def load(
    statements: Statements, file: IO[bytes], name: str, request: dict[str, Any], stop: threading.Event | None = None
) -> Load:
    session = statements.session
    session.call("GET", "")  # which renews a token that has ended, as an upload cannot
    with progress(statements.shows_progress) as report:
        upload = session.call("POST", "/uploads", params={"name": name}, data=_Body(file, report))["id"]
    try:
        answer = statements.run("/loads", request | {"uploads": [upload]}, stop)
    finally:
        with suppress(Error):  # it expires by itself
            session.call("DELETE", f"/uploads/{upload}")
    if "manifest" not in answer:
        return Load(None, [], answer["operation_id"])
    return Load(int(answer["result"]["data_array"][0][0]), answer["manifest"]["notes"], answer["operation_id"])
