"""How a query's columns differ from its table's. As in the engine, letter case does not count."""

from dataclasses import dataclass

from dbt.adapters.carbon.column import CarbonColumn


@dataclass(frozen=True)
class SchemaChange:
    added: list[CarbonColumn]
    removed: list[CarbonColumn]
    # The table's column, and the query's.
    retyped: list[tuple[CarbonColumn, CarbonColumn]]

    @classmethod
    def between(cls, table: list[CarbonColumn], query: list[CarbonColumn]) -> "SchemaChange":
        old, new = ({column.name.lower(): column for column in columns} for columns in (table, query))
        kept = [(old[name], new[name]) for name in old if name in new]
        return cls(
            added=[new[name] for name in new if name not in old],
            removed=[old[name] for name in old if name not in new],
            retyped=[(was, now) for was, now in kept if not now.is_untyped and was.stored_type != now.stored_type],
        )

    def __str__(self) -> str:
        parts = [f"{column.name} is new" for column in self.added]
        parts += [f"{column.name} is gone" for column in self.removed]
        parts += [f"{was.name} was {was.dtype} and is {now.stored_type}" for was, now in self.retyped]
        return ", ".join(parts)
