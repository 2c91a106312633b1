"""What dbt and the macros ask of Carbon's catalog."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dbt.adapters.base.impl import ConstraintSupport
from dbt.adapters.base.meta import available
from dbt.adapters.base.relation import BaseRelation
from dbt.adapters.carbon import grants
from dbt.adapters.carbon.column import CarbonColumn
from dbt.adapters.carbon.connections import CarbonConnectionManager, Handle
from dbt.adapters.carbon.credentials import DATABASE
from dbt.adapters.carbon.relation import CarbonRelation
from dbt.adapters.carbon.schema_change import SchemaChange
from dbt.adapters.carbon.seeds import load_seed
from dbt.adapters.contracts.connection import AdapterResponse
from dbt.adapters.events.logging import AdapterLogger
from dbt.adapters.sql.impl import SQLAdapter
from dbt_common.contracts.constraints import ConstraintType
from dbt_common.exceptions import DbtDatabaseError, DbtRuntimeError

import carbon

if TYPE_CHECKING:
    import agate

logger = AdapterLogger("Carbon")


class CarbonAdapter(SQLAdapter):
    ConnectionManager = CarbonConnectionManager
    Relation = CarbonRelation
    Column = CarbonColumn
    CONSTRAINT_SUPPORT = dict.fromkeys(ConstraintType, ConstraintSupport.NOT_SUPPORTED) | {
        ConstraintType.not_null: ConstraintSupport.ENFORCED
    }

    @classmethod
    def date_function(cls) -> str:
        return "now()"

    def valid_incremental_strategies(self) -> list[str]:
        return ["append", "merge", "delete+insert", "microbatch"]

    def list_schemas(self, database: str) -> list[str]:
        return [name for (name,) in self._rows("show schemas")]

    def drop_schema(self, relation: BaseRelation) -> None:
        for each in self._listed(relation):
            self.drop_relation(each)
        super().drop_schema(relation)

    @available.parse_list
    def get_columns_in_relation(self, relation: CarbonRelation) -> list[CarbonColumn]:
        """Empty for a table that is not there, as dbt expects."""
        is_query = relation.query is not None
        try:
            return self._describe(f"select * from {relation}" if is_query else relation.render())
        except DbtDatabaseError:
            if is_query or any(each.identifier == relation.identifier for each in self._listed(relation)):
                raise
            return []

    @available.parse_list
    def get_column_schema_from_query(self, sql: str) -> list[CarbonColumn]:
        return self._describe(sql)

    def expand_column_types(self, goal: BaseRelation, current: BaseRelation) -> None:
        """Text has no length here, so there is nothing to expand."""

    @available
    def schema_change(self, table: list[CarbonColumn], query: list[CarbonColumn]) -> SchemaChange:
        return SchemaChange.between(table, query)

    @available
    def in_place_of(self, old: BaseRelation | None, new: BaseRelation, caller: Callable[[], str]) -> str:
        """For `{% call %}` round a CREATE OR REPLACE, which cannot change an object's kind. A failure keeps the old."""
        if old is None or old.type == new.type:
            return caller()
        self.drop_relation(old)
        try:
            built = caller()
        except BaseException:
            try:
                # Not by a cursor, which a cancelled run no longer gets.
                self._handle.shared.sql(f"undrop {'view' if old.is_view else 'table'} {old}")
                self.cache_added(old)
            except carbon.Error as error:
                logger.warning(f"{old} is in the trash, and could not be taken out again: {error}")
            raise
        fate = "The old one is in the trash, with its grants. A table's policies do not hold for a view"
        logger.warning(f"{new} was a {old.type} and is now a {new.type}. {fate}")
        return built

    @available
    def load_seed(self, relation: BaseRelation, model: Mapping[str, Any]) -> AdapterResponse:
        project: Any = self.config
        is_own = model["package_name"] == project.project_name
        package = Path(
            project.project_root, *([] if is_own else [project.packages_install_path, model["package_name"]])
        )
        path = (package if package.exists() else Path(model["root_path"])) / model["original_file_path"]
        table = [*str(relation.schema).split("."), str(relation.identifier)]
        load = load_seed(self._handle, table, path, model["config"])
        return AdapterResponse(f"LOAD {load.rows}", "LOAD", load.rows, load.operation_id)

    @available
    def standardize_grants_dict(self, grants_table: "agate.Table") -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for grant in grants.held(grants_table, self._handle.shared.tenant):
            found.setdefault(grant.privilege, []).append(grant.name)
        return found

    @available
    def grant_changes(self, shown: "agate.Table", config: Mapping[str, list[str]]) -> tuple[list[grants.Grant], ...]:
        """What to revoke and what to grant. The builder's own grants stay, or it would lock itself out."""
        db = self._handle.shared
        # Anyone else is shown only their own, so what should be revoked would stay in silence.
        if not any(row["privilege"] == "CATALOG_MANAGE_ACCESS" for row in shown):
            raise DbtRuntimeError(f"{db.principal} may not apply grants here: it needs CATALOG_MANAGE_ACCESS")
        held, wanted = grants.held(shown, db.tenant), grants.wanted(config, db.tenant)
        own = "user", db.principal.removeprefix(f"{db.tenant}.")
        return (
            [grant for grant in held if (grant.kind, grant.name) != own and not any(map(grant.meets, wanted))],
            [grant for grant in wanted if not any(each.meets(grant) for each in held)],
        )

    @property
    def _handle(self) -> Handle:
        handle: Handle = self.connections.get_thread_connection().handle
        return handle

    def _listed(self, relation: BaseRelation) -> list[BaseRelation]:
        found = self.list_relations_without_caching(self.Relation.create(DATABASE, relation.schema))
        return [each for each in found if each.schema == relation.schema]

    def _describe(self, what: str) -> list[CarbonColumn]:
        return [CarbonColumn(name, kind) for name, kind, *_ in self._rows(f"describe {what}")]

    def _rows(self, sql: str) -> list[tuple[Any, ...]]:
        _, cursor = self.connections.add_select_query(sql)
        with self.connections.exception_handler(sql):
            return list(cursor)
