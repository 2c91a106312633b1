"""DB-API 2's cursor."""

import re
import threading
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Self

from carbon.errors import Error, InterfaceError, ProgrammingError
from carbon.parameters import Parameters
from carbon.result import Result, Row

if TYPE_CHECKING:
    from carbon.connection import Connection

# A write that changes no row commits nothing, so only its first word tells it from a query.
WRITE = re.compile(r"(?:\s|--[^\n]*|/\*.*?\*/)*+(?:INSERT|UPDATE|DELETE|MERGE|TRUNCATE|CREATE|BEGIN)\b", re.I | re.S)


class Cursor:
    """Streams its rows. Only `cancel` is for another thread."""

    def __init__(self, connection: "Connection") -> None:
        self.connection, self.arraysize = connection, 1
        self.description: list[tuple[str, str, None, None, None, None, None]] | None = None
        self.rowcount = -1
        self.result: Result | None = None
        self._rows: Iterator[Row] | None = None
        self._stop, self._is_closed = threading.Event(), False

    def execute(self, operation: str, parameters: Parameters | None = None) -> Self:
        self._require_open()
        self._reset()
        self._stop.clear()
        result = self.result = self.connection.sql(operation, parameters, stop=self._stop)
        is_write = result.has_committed or WRITE.match(operation)
        if is_write and result.columns == [("Count", "BIGINT")] and result.row_count == 1:
            [(self.rowcount,)] = result
        elif result.columns:
            self.description = [(name, kind, None, None, None, None, None) for name, kind in result.columns]
            self.rowcount, self._rows = result.row_count, iter(result)
        return self

    def executemany(self, operation: str, seq_of_parameters: Iterable[Parameters]) -> Self:
        """Each run is a commit of its own. `Connection.write` adds many rows in one."""
        self._require_open()
        self._reset()
        counts: list[int] = []
        for parameters in seq_of_parameters:
            try:
                counts.append(self.execute(operation, parameters).rowcount)
            except Error as error:
                error.add_note(f"The {len(counts)} runs before this one have committed.")
                raise
        self.rowcount = -1 if -1 in counts else sum(counts)
        return self

    def fetchone(self) -> Row | None:
        return next(iter(self.fetchmany(1)), None)

    def fetchmany(self, size: int | None = None) -> list[Row]:
        return self._fetch(self.arraysize if size is None else size)

    def fetchall(self) -> list[Row]:
        return self._fetch(None)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.fetchone, None)

    def cancel(self) -> None:
        """Ends the running statement within a second. Its `execute` then raises, unless it had committed."""
        self._stop.set()

    def setinputsizes(self, sizes: object) -> None:
        """Has no effect, as DB-API allows."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """Has no effect, as DB-API allows."""

    def close(self) -> None:
        self._reset()
        self._is_closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _fetch(self, count: int | None) -> list[Row]:
        self._require_open()
        # Put back only on success: a generator that has raised would look like the end of the rows.
        rows, self._rows = self._rows, None
        if rows is None:
            raise ProgrammingError("There are no rows to fetch: no query has run, or an earlier fetch failed")
        fetched = list(islice(rows, count))
        self._rows = rows
        return fetched

    def _reset(self) -> None:
        if self.result:
            self.result.close()
        self.result, self.description, self.rowcount, self._rows = None, None, -1, None

    def _require_open(self) -> None:
        if self._is_closed or self.connection.closed:
            raise InterfaceError("The cursor or its connection is closed")
