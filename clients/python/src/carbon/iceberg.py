"""PyIceberg's catalog, signed in as a connection is."""

from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.catalog.rest.auth import AuthManager

from carbon.session import Session


class SessionAuth(AuthManager):
    """So PyIceberg holds no secret, and its token is renewed with the connection's."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def auth_header(self) -> str:
        return f"Bearer {self._session.token()}"


def catalog_of(session: Session) -> RestCatalog:
    properties: dict[str, object] = {
        "uri": f"{session.url}/api/iceberg",
        "warehouse": session.tenant,
        "auth": {"type": "custom", "impl": f"{__name__}.SessionAuth", "custom": {"session": session}},
    }
    if isinstance(session.verify, str):
        properties["ssl"] = {"cabundle": session.verify}
    return RestCatalog("carbon", **properties)  # type: ignore[arg-type]
