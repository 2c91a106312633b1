"""A column, whose `dtype` is its whole type as DuckDB spells it."""

import re
from dataclasses import dataclass
from typing import ClassVar

from dbt.adapters.base.column import Column

NULL_TYPE = '"NULL"'
# What the engine stores for the types that Iceberg lacks.
STORED_AS = {
    f"{NULL_TYPE}|U?TINYINT|U?SMALLINT": "INTEGER",
    "UINTEGER": "BIGINT",
    "UBIGINT": "DECIMAL(20,0)",
    "HUGEINT": "DECIMAL(38,0)",
    "TIMESTAMP_M?S": "TIMESTAMP",
    r"JSON|ENUM\((?:'[^']*'|, )*\)": "VARCHAR",
}


@dataclass
class CarbonColumn(Column):
    # DuckDB's FLOAT has 32 bits, and dbt means 64.
    TYPE_LABELS: ClassVar[dict[str, str]] = {"STRING": "VARCHAR", "FLOAT": "DOUBLE"}

    @property
    def data_type(self) -> str:
        return self.dtype

    @property
    def stored_type(self) -> str:
        """The type that a table's column gets from a query's."""
        kind = re.sub(r"\[\d+\]", "[]", self.dtype)
        for pattern, stored in STORED_AS.items():
            kind = re.sub(rf"(?<!\w)(?:{pattern})(?=[,)\[]|$)", stored, kind)
        return kind

    @property
    def is_untyped(self) -> bool:
        """As a bare NULL is, which fits any column."""
        return self.dtype == NULL_TYPE

    def is_numeric(self) -> bool:
        return bool(re.fullmatch(r"(DECIMAL|NUMERIC)(\(.*\))?", self.dtype.upper()))

    def is_integer(self) -> bool:
        return bool(re.fullmatch(r"U?(TINYINT|SMALLINT|INT|INTEGER|BIGINT|HUGEINT)", self.dtype.upper()))

    def widens_to(self, kind: str) -> bool:
        """Whether Iceberg can make the change without writing the rows again."""
        old, new = (re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", each) for each in (self.dtype, kind))
        if old and new:
            return old[2] == new[2] and int(old[1]) < int(new[1])
        return (self.dtype, kind) in (("INTEGER", "BIGINT"), ("FLOAT", "DOUBLE"))

    @classmethod
    def string_type(cls, size: int) -> str:
        return "VARCHAR"
