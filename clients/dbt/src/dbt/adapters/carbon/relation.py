"""A table or a view, or a query that stands where dbt would have a staging table."""

from dataclasses import dataclass, field

from dbt.adapters.base.relation import BaseRelation
from dbt.adapters.carbon.credentials import DATABASE
from dbt.adapters.contracts.relation import Policy
from dbt_common.exceptions import DbtRuntimeError


@dataclass(frozen=True, eq=False, repr=False)
class CarbonRelation(BaseRelation):
    include_policy: Policy = field(default_factory=lambda: Policy(database=False))
    require_alias: bool = False
    query: str | None = None

    def of_query(self, query: str) -> "CarbonRelation":
        relation: CarbonRelation = self.replace(query=query)
        return relation

    def render(self) -> str:
        if self.query is not None:
            return f"(\n{self.query}\n)"
        # Left out in silence, it would make one table of two.
        if self.database not in (None, DATABASE):
            raise DbtRuntimeError(
                f'Carbon has no databases, so leave out "database: {self.database}". '
                f'For a nested namespace or a connection, write "schema: {self.database}.{self.schema}"'
            )
        return super().render()
