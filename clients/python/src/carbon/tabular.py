"""Rows that can be had as Arrow, and so as a frame of pandas or Polars."""

import importlib.util
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from carbon.errors import InterfaceError

if TYPE_CHECKING:
    import pandas
    import polars


def require(module: str, extra: str) -> None:
    if not importlib.util.find_spec(module):
        raise InterfaceError(f"This needs {module}: install it, or Carbon's package with the extra [{extra}]")


class Tabular(ABC):
    @abstractmethod
    def to_arrow(self) -> pa.Table: ...

    def to_pandas(self) -> "pandas.DataFrame":
        """Integers get pandas' nullable types and nested values Arrow's, since a null would turn them into floats."""
        require("pandas", "pandas")
        import pandas

        def dtype_for(kind: pa.DataType) -> Any:
            if pa.types.is_integer(kind):
                return pandas.api.types.pandas_dtype(str(kind).replace("uint", "UInt").replace("int", "Int"))
            if pa.types.is_boolean(kind):
                return pandas.BooleanDtype()
            return pandas.ArrowDtype(kind) if pa.types.is_nested(kind) else None

        # pyarrow finds a column's dtype by its name, and two may have the same.
        table = self.to_arrow()
        numbered = table.rename_columns([str(number) for number in range(table.num_columns)])
        return numbered.to_pandas(types_mapper=dtype_for).set_axis(table.column_names, axis="columns")

    def to_polars(self) -> "polars.DataFrame":
        require("polars", "polars")
        import polars

        return polars.DataFrame(self.to_arrow())
