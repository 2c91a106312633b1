"""A statement's result, which lies on the server until it has been read."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import pyarrow as pa

from carbon.errors import DataError, InterfaceError, OperationalError
from carbon.progress import progress
from carbon.statements import Statements
from carbon.tabular import Tabular

Row = tuple[Any, ...]


class Column(NamedTuple):
    name: str
    type: str


class Result(Tabular):
    """Read it whole, as often as you like, or once as a stream of batches or rows. For one thread at a time."""

    def __init__(self, statements: Statements, answer: dict[str, Any]) -> None:
        self.statement_id: str = answer["statement_id"]
        self.operation_id: str = answer["operation_id"]
        self.has_committed = bool(answer["commits"])
        self._statements, self._manifest = statements, answer.get("manifest")
        columns = self._manifest["schema"]["columns"] if self._manifest else []
        self.columns = [Column(column["name"], column["type_text"]) for column in columns]
        self.row_count: int = self._manifest["total_row_count"] if self._manifest else 0
        self._table: pa.Table | None = None
        self._is_spent = False
        statements.keep_result(self.statement_id, self)

    def __repr__(self) -> str:
        return f"<carbon.Result of {self.row_count} rows: {', '.join(column.name for column in self.columns)}>"

    def to_arrow(self) -> pa.Table:
        if self._table is None:
            self._table = pa.concat_tables(list(self._chunks(self._statements.shows_progress)))
        return self._table

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Holds about 2 MiB at a time, whatever the result's size."""
        for chunk in self._chunks():
            yield from chunk.to_batches()

    def __iter__(self) -> Iterator[Row]:
        for batch in self.batches():
            try:
                columns = [_values(column) for column in batch.columns]
            except (OverflowError, ValueError) as error:
                raise DataError(f"Python has no such value ({error}); cast it, or read it as Arrow") from None
            yield from zip(*columns, strict=True)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Lets other libraries stream it, as in `pyarrow.RecordBatchReader.from_stream(result)`."""
        chunks = self._chunks()
        first = next(chunks)

        def batches() -> Iterator[pa.RecordBatch]:
            yield from first.to_batches()
            for chunk in chunks:
                yield from chunk.to_batches()

        return pa.RecordBatchReader.from_batches(first.schema, batches()).__arrow_c_stream__(requested_schema)

    def close(self) -> None:
        """Frees its part of the tenant's quota, as reading it to the end does."""
        self._is_spent = True
        self._statements.free_result(self.statement_id)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _chunks(self, shows_progress: bool = False) -> Iterator[pa.Table]:
        if self._table is not None:
            yield self._table
            return
        if not self._manifest:
            raise OperationalError("The statement has committed, but its result is lost")
        chunks, done_bytes = self._manifest["chunks"], 0
        with progress(shows_progress) as report:
            for chunk in chunks:
                if self._is_spent:
                    raise InterfaceError("The result has been streamed or closed; run the statement again")
                path = f"/sql/statements/{self.statement_id}/result/chunks/{chunk['chunk_index']}"
                table = pa.ipc.open_stream(self._statements.session.request("GET", path).content).read_all()
                if table.num_rows != chunk["row_count"]:
                    raise OperationalError(f"A chunk of the result has {table.num_rows} of {chunk['row_count']} rows")
                done_bytes += chunk["byte_count"]
                report("Reading", done_bytes, self._manifest["total_byte_count"])
                if chunk is chunks[-1]:
                    self.close()
                yield table


def _values(column: pa.Array) -> list[Any]:
    """The cast fails where `to_pylist` would cut nanoseconds off."""
    return list((column.cast(pa.time64("us")) if column.type == pa.time64("ns") else column).to_pylist())
