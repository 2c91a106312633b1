"""Writes a data frame as Parquet, or refuses it if a name or a value would not come back the same."""

import sys
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from carbon.errors import DataError, ProgrammingError

ROW_GROUP_BYTES = 16 << 20


def write_parquet(frame: object, file: IO[bytes]) -> None:
    """Holds one row group at a time, so a stream can be larger than memory."""
    try:
        reader = _reader_of(frame)
        _check_names(reader.schema.names)
        schema = pa.schema([(field.name, _stored_type(field.name, field.type)) for field in reader.schema])
        with pq.ParquetWriter(file, schema, compression="zstd", store_schema=False) as writer:
            group, group_bytes = [], 0
            for batch in reader:
                group.append(batch if batch.schema == schema else batch.cast(schema))
                if (group_bytes := group_bytes + batch.nbytes) >= ROW_GROUP_BYTES:
                    writer.write_table(pa.Table.from_batches(group, schema))
                    group, group_bytes = [], 0
            if group:
                writer.write_table(pa.Table.from_batches(group, schema))
    except (pa.ArrowException, OverflowError) as error:
        raise DataError(f"The frame cannot be written: {'; '.join(map(str, error.args))}") from None


def _reader_of(frame: object) -> pa.RecordBatchReader:
    if (pandas := sys.modules.get("pandas")) and isinstance(frame, pandas.DataFrame):
        frame = _from_pandas(frame)
    if (polars := sys.modules.get("polars")) and isinstance(frame, polars.DataFrame):
        frame = frame.to_arrow()  # its stream has categories of string views, which Parquet's writer lacks
    if not hasattr(frame, "__arrow_c_stream__"):
        raise ProgrammingError(f"A {type(frame).__name__} is not a frame of pandas or Polars, or Arrow data")
    return pa.RecordBatchReader.from_stream(frame)


def _from_pandas(frame: Any) -> pa.Table:
    """A named index becomes columns, and row numbers are left out."""
    if frame.columns.nlevels > 1:
        raise DataError("The frame's columns have several levels; give each column one name")
    has_names = None not in frame.index.names
    if not has_names and len(frame) and frame.index.dtype.kind not in "iu":
        raise DataError("The frame's index has no name: name it to keep it, or use reset_index(drop=True)")
    _check_names([*map(str, frame.index.names if has_names else []), *map(str, frame.columns)])
    frame = frame.reset_index(drop=not has_names).rename(columns=str)
    table = pa.Table.from_pandas(frame, preserve_index=False)
    for name, column in zip(table.column_names, table.columns, strict=True):
        # Arrow goes by the first of such objects, and cuts the time, the zone or the nanoseconds off the others.
        is_guessed = frame[name].dtype == object and pa.types.is_temporal(column.type)
        if is_guessed and column.drop_null().to_pylist() != frame[name].dropna().tolist():
            raise DataError(f"The column {name} mixes kinds of dates or times; convert it with pandas.to_datetime")
    return table


def _check_names(names: list[str]) -> None:
    if not names or "" in names:
        raise DataError("The frame needs columns, and each column a name")
    seen = set()
    for name in names:
        if name.lower() in seen:
            raise DataError(f"The frame has two columns named {name}, in some letter case")
        seen.add(name.lower())


def _stored_type(name: str, kind: pa.DataType) -> pa.DataType:
    _check_type(name, kind)
    return pa.time64("us") if kind == pa.time64("ns") else kind


def _check_type(name: str, kind: pa.DataType) -> None:
    """Parquet would store these as bare numbers."""
    is_pandas_own = isinstance(kind, pa.BaseExtensionType) and kind.extension_name.startswith("pandas.")
    if is_pandas_own or pa.types.is_duration(kind) or pa.types.is_interval(kind):
        raise DataError(f"Iceberg has no type for the column {name}, which holds {kind}; convert it to numbers or text")
    if pa.types.is_dictionary(kind):
        _check_type(name, kind.value_type)
    for index in range(kind.num_fields):
        _check_type(name, kind.field(index).type)
