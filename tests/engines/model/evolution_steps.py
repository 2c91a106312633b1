"""Changes of a table's schema and layout. A step that finds nothing to change tells no engine anything."""

from engines.model import limits, sql
from engines.model.layouts import Term, random_properties, random_terms
from engines.model.schema import FLOATS, PRECISIONS, dotted
from engines.model.values import random_primitive


def alter(trial, change):
    trial.execute(f"ALTER TABLE {trial.name} {change}")


def parent_of(table, path):
    return path[-2] if len(path) > 1 else table.schema


def named_paths(table):
    """To the fields of the table and of its structs, but for `id`."""
    return [path for path in table.schema.paths() if parent_of(table, path).kind == "struct"][1:]


def new_name(table):
    """Often one that another field had, whose values must not show under it."""
    return table.free_names.pop() if table.free_names and table.rng.random() < 0.6 else table.fields.name()


def add_column(trial):
    rng, table = trial.rng, trial.table
    above = rng.choice([(), *(path for path in table.schema.paths() if path[-1].kind == "struct")])
    field = table.fields.field(new_name(table), table.version, for_sql=True, depth=1)
    if table.version >= 3 and not field.fields and rng.random() < 0.7:
        # A default is stored as JSON, which has no NaN and no infinity.
        field.default = rng.choice([-0.0, 1.5]) if field.kind in FLOATS else random_primitive(rng, field)
        field.required = not above and rng.random() < 0.3
    alter(trial, f"ADD COLUMN {sql.quoted(*above)}{'.' * bool(above)}{sql.definition(field)}")
    parent_of(table, (*above, field)).fields.append(field)


def drop_column(trial):
    table = trial.table
    in_use = {term.path[-1].key for term in table.spec + table.order} | table.void | limits.needed_by_java(table)
    paths = [path for path in named_paths(table) if in_use.isdisjoint(field.key for field in path[-1].family())]
    if paths := [path for path in paths if len(parent_of(table, path).fields) > (2 if len(path) == 1 else 1)]:
        path = trial.rng.choice(paths)
        alter(trial, f"DROP COLUMN {sql.quoted(*path)}")
        parent_of(table, path).fields.remove(path[-1])
        release_name(table, path[-1])


def release_name(table, field):
    # A partition field keeps the name of its column, and no other column may take that.
    if field.key not in table.transforms:
        table.free_names.append(field.name)


def rename_column(trial):
    path, name = trial.rng.choice(named_paths(trial.table)), new_name(trial.table)
    alter(trial, f'RENAME COLUMN {sql.quoted(*path)} TO "{name}"')
    release_name(trial.table, path[-1])
    path[-1].name = name


def widen_column(trial):
    paths = [path for path in trial.table.schema.paths() if path[-1].kind in ("int", "float", "decimal")]
    if paths := [path for path in paths if path[-1].size < PRECISIONS[-1]]:
        *_, field = path = trial.rng.choice(paths)
        trial.table.widened.add(field.key)
        if field.kind == "decimal":
            field.size = trial.rng.choice([size for size in PRECISIONS if size > field.size])
        else:
            field.kind = {"int": "long", "float": "double"}[field.kind]
        alter(trial, f"ALTER COLUMN {sql.quoted(*path)} TYPE {sql.type_of(field)}")


def make_optional(trial):
    if paths := [path for path in named_paths(trial.table) if path[-1].required]:
        path = trial.rng.choice(paths)
        alter(trial, f"ALTER COLUMN {sql.quoted(*path)} DROP NOT NULL")
        path[-1].required = False


def move_column(trial):
    """To the end, by Java, since the door has no words for it."""
    path = trial.rng.choice(named_paths(trial.table))
    fields = parent_of(trial.table, path).fields
    if path[-1] is not fields[-1] and all(above.kind == "struct" for above in path[:-1]):
        trial.tell_java("move", column=dotted(path), after=dotted((*path[:-1], fields[-1])))
        fields.remove(path[-1])
        fields.append(path[-1])


def change_spec(trial):
    spec = random_terms(trial.rng, trial.table.schema)
    alter(trial, f"SET PARTITIONED BY ({', '.join(map(Term.sql, spec))})" if spec else "RESET PARTITIONED BY")
    trial.table.partition_by(spec)


def change_order(trial):
    trial.table.order = random_terms(trial.rng, trial.table.schema)
    directions = ["", " DESC", " NULLS LAST", " DESC NULLS FIRST"]
    keys = ", ".join(term.sql() + trial.rng.choice(directions) for term in trial.table.order)
    alter(trial, f"SET SORTED BY ({keys})" if keys else "RESET SORTED BY")


def change_properties(trial):
    if properties := random_properties(trial.rng):
        alter(trial, f"SET {sql.settings(properties)}")


def upgrade(trial):
    if trial.table.version < 3:
        trial.table.version = trial.rng.choice([trial.table.version + 1] * 3 + [3])
        alter(trial, f"SET ('format-version' = {trial.table.version})")
