"""dbt's connections, on one of Carbon's for all threads."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

from dbt.adapters.carbon.credentials import CarbonCredentials
from dbt.adapters.contracts.connection import AdapterResponse, Connection, ConnectionState
from dbt.adapters.exceptions.connection import FailedToConnectError
from dbt.adapters.sql.connections import SQLConnectionManager
from dbt_common.exceptions import DbtDatabaseError

import carbon


def explained(error: carbon.Error) -> str:
    return "\n".join([str(error), *getattr(error, "__notes__", [])])


class Handle:
    """One thread's use of the shared connection. dbt opens one for each node."""

    def __init__(self, shared: carbon.Connection) -> None:
        self.shared, self.cancelled = shared, threading.Event()
        self._cursor: carbon.Cursor | None = None

    def cursor(self) -> carbon.Cursor:
        self._cursor = self.shared.cursor()
        if self.cancelled.is_set():
            raise carbon.OperationalError("The run was cancelled", "CANCELED")
        return self._cursor

    def cancel(self) -> None:
        self.cancelled.set()
        if self._cursor:
            self._cursor.cancel()

    def close(self) -> None:
        if self._cursor:
            self._cursor.close()


class CarbonConnectionManager(SQLConnectionManager):
    TYPE = "carbon"
    _shared: ClassVar[dict[tuple[str | None, ...], carbon.Connection]] = {}
    _connecting = threading.Lock()

    @classmethod
    def open(cls, connection: Connection) -> Connection:
        if connection.state != ConnectionState.OPEN:
            assert isinstance(connection.credentials, CarbonCredentials)
            try:
                connection.handle = Handle(cls._connect(connection.credentials))
            except carbon.Error as error:
                connection.handle, connection.state = None, ConnectionState.FAIL
                raise FailedToConnectError(explained(error)) from None
            connection.state = ConnectionState.OPEN
        return connection

    @classmethod
    def _connect(cls, profile: CarbonCredentials) -> carbon.Connection:
        key = profile.url, profile.tenant, profile.client_id, profile.client_secret, profile.token
        with cls._connecting:
            if key not in cls._shared:
                shared = carbon.connect(
                    profile.url,
                    tenant=profile.tenant,
                    client_id=profile.client_id,
                    client_secret=profile.client_secret,
                    token=profile.token,
                    progress=False,
                )
                if (engine := shared.engine) != "duckdb":
                    shared.close()
                    raise carbon.NotSupportedError(
                        f"The tenant {shared.tenant} runs its SQL on {engine}, and dbt-carbon needs the engine duckdb"
                    )
                cls._shared[key] = shared
            return cls._shared[key]

    def cleanup_all(self) -> None:
        super().cleanup_all()
        with self._connecting:
            while self._shared:
                self._shared.popitem()[1].close()

    @contextmanager
    def exception_handler(self, sql: str) -> Iterator[None]:
        try:
            yield
        except carbon.Error as error:
            raise DbtDatabaseError(explained(error)) from None

    def cancel(self, connection: Connection) -> None:
        connection.handle.cancel()

    @classmethod
    def get_response(cls, cursor: carbon.Cursor) -> AdapterResponse:
        """`query_id` is the operation's id, which its snapshots and the audit have too."""
        rows = cursor.rowcount if cursor.rowcount >= 0 and cursor.description is None else None
        operation = cursor.result.operation_id if cursor.result else None
        return AdapterResponse("OK" if rows is None else f"OK {rows}", "OK", rows, operation)

    def begin(self) -> None:
        """Each statement is a transaction of its own."""

    def commit(self) -> None:
        """Each statement has committed already."""
