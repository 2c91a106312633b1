"""A profile's fields."""

from dataclasses import dataclass, field

from dbt.adapters.contracts.connection import Credentials

# dbt needs a name above the schema, and Carbon has none. This one never reaches SQL.
DATABASE = "carbon"


@dataclass
class CarbonCredentials(Credentials):
    """What is left out is found as the command line finds it."""

    database: str = field(default=DATABASE, kw_only=True)
    url: str | None = None
    tenant: str | None = None
    client_id: str | None = None
    client_secret: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)

    @property
    def type(self) -> str:
        return "carbon"

    @property
    def unique_field(self) -> str:
        return self.url or ""

    def _connection_keys(self) -> tuple[str, ...]:
        """Those that `dbt debug` prints and `target` has, so no secret."""
        return "url", "tenant", "client_id", "database", "schema"
