"""Python's values as a statement's parameters. They travel beside its text, and never in it."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any
from uuid import UUID

import pyarrow as pa

from carbon.errors import DataError, NotSupportedError, ProgrammingError

Parameters = Mapping[str, Any]
MAX_DIGITS = 38


def encode(parameters: Parameters | None) -> list[dict[str, str | None]]:
    if parameters is not None and not isinstance(parameters, Mapping) and parameters not in ((), []):
        raise ProgrammingError('Parameters go by name: write :id in the statement, and give {"id": 7}')
    typed = {name: _typed(name, value) for name, value in (parameters or {}).items()}
    return [{"name": name, "type": kind, "value": text} for name, (kind, text) in typed.items()]


def _typed(name: str, value: object) -> tuple[str, str | None]:
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas' nulls
        value = None
    if type(value).__module__ == "numpy":
        value = value.item() if str(value.dtype) == "datetime64[D]" else pa.scalar(value).as_py()  # type: ignore[attr-defined]
    match value:
        case None:
            return "UNKNOWN", None
        case str():
            return "STRING", value
        case bool():
            return "BOOLEAN", str(value).lower()
        case int() if -(2**63) <= value < 2**63:
            return "INT" if -(2**31) <= value < 2**31 else "BIGINT", str(int(value))
        case int() | Decimal():
            return _decimal(name, Decimal(value))
        case float():
            return "DOUBLE", {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}.get(repr(value), repr(value))
        case datetime() if value.tzinfo:
            return "TIMESTAMP", value.astimezone(UTC).isoformat()
        case datetime():
            return "TIMESTAMP_NTZ", value.isoformat()
        case date():
            return "DATE", value.isoformat()
        case time() | UUID():
            return "UNKNOWN", str(value)
        case bytes() | bytearray() | memoryview():
            raise NotSupportedError(f"The parameter {name} cannot be binary: give its .hex(), and write unhex(:{name})")
    raise NotSupportedError(f"The parameter {name} is a {type(value).__name__}, which Carbon has no parameter type for")


def _decimal(name: str, value: Decimal) -> tuple[str, str]:
    if isinstance(exponent := value.as_tuple().exponent, int):
        scale = max(-exponent, 0)
        if (digits := max(max(value.adjusted() + 1, 0) + scale, 1)) <= MAX_DIGITS:
            return f"DECIMAL({digits},{scale})", f"{value:f}"
    raise DataError(f"The parameter {name} is not a finite number of at most {MAX_DIGITS} digits")
