"""The exceptions of DB-API 2, and which of them stands for each of Carbon's errors."""


class Warning(UserWarning):
    """Something that did not stop a statement."""


class Error(Exception):
    """`code` is Carbon's, such as PERMISSION_DENIED, if the error came from there."""

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code


class InterfaceError(Error):
    """A wrong use of this package, such as of a closed connection."""


class DatabaseError(Error):
    pass


class DataError(DatabaseError):
    """A value that cannot be computed or kept."""


class OperationalError(DatabaseError):
    """The server, the network or the sign-in failed, or a statement was cancelled."""


class IntegrityError(DatabaseError):
    """The data contradicts a key of the ontology."""


class InternalError(DatabaseError):
    pass


class ProgrammingError(DatabaseError):
    """A request that is wrong, names what is not there, or is not allowed."""


class NotSupportedError(DatabaseError):
    pass


_CLASSES: dict[str, type[Error]] = {
    "BAD_REQUEST": ProgrammingError,
    "PERMISSION_DENIED": ProgrammingError,
    "NOT_FOUND": ProgrammingError,
    "EXECUTION_FAILED": DataError,
    "CONTRADICTED": IntegrityError,
    "INTERNAL_ERROR": InternalError,
}
_CODES = {
    400: "BAD_REQUEST",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    410: "GONE",
    413: "BAD_REQUEST",
    422: "CONTRADICTED",
    500: "INTERNAL_ERROR",
    502: "UNREACHABLE",
    503: "TEMPORARILY_UNAVAILABLE",
    504: "UNREACHABLE",
}


def of_code(code: str | None, message: str) -> Error:
    return _CLASSES.get(code or "", OperationalError)(message, code)


def of_status(status: int, message: str) -> Error:
    return of_code(_CODES.get(status), message)
