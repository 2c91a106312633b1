"""The type objects and constructors that DB-API 2 asks for."""

import re
from datetime import date, datetime, time


class TypeGroup:
    """Equals the type codes of its kind in a cursor's `description`, such as DECIMAL(9,2)."""

    def __init__(self, pattern: str) -> None:
        self._pattern = re.compile(pattern)

    def __eq__(self, other: object) -> bool:
        return other is self or (isinstance(other, str) and bool(self._pattern.fullmatch(other)))

    def __hash__(self) -> int:
        return hash(self._pattern)


STRING = TypeGroup("STRING")
BINARY = TypeGroup("BINARY")
NUMBER = TypeGroup("(TINY|SMALL|BIG)?INT|FLOAT|DOUBLE|DECIMAL.*")
DATETIME = TypeGroup("DATE|TIME.*")
ROWID = TypeGroup("")

Date, Time, Timestamp, Binary = date, time, datetime, bytes
DateFromTicks, TimestampFromTicks = date.fromtimestamp, datetime.fromtimestamp


def TimeFromTicks(ticks: float) -> time:
    return datetime.fromtimestamp(ticks).time()
