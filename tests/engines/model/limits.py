"""What Java and PyIceberg cannot do, or get wrong by themselves. The door is spared nothing.

A reader that cannot take a predicate gets the filter without it, and must give the model's rows for that filter.
"""

import math

from engines.model.filters import ORDERS
from engines.model.schema import FLOATS, NANOSECONDS
from engines.model.values import parts_of, value_at

EDGE_DAYS = (-719162, 2932896)


def is_range(predicate):
    return predicate.op in ORDERS or (predicate.field.kind in FLOATS and bool(predicate.values))


def may_meet_null_partition(trial, predicate):
    return predicate.field.key in trial.table.transforms and "null" in trial.manifests["odd_partitions"]


def partition_values(trial, rows):
    return [(term, value_at(row, term.path)) for term in trial.table.spec for row in rows]


def holds(trial, rows, test):
    return any(test(*part) for row in rows for part in parts_of(trial.table.schema, row))


def is_null_collection_of_structs(field, value):
    return field.kind in ("list", "map") and field.fields[-1].kind == "struct" and value is None


def is_partitioned_by_nanoseconds(table, field):
    return field.kind in NANOSECONDS and "identity" in table.transforms.get(field.key, ())


def lost_a_partition_column(table):
    return bool(table.transforms.keys() - {field.key for field in table.schema.family()})


def repeats_a_named_type(trial):
    """Whether two fields of a partition spec may have the same decimal, fixed or UUID type."""
    types = {}
    for field in nested_fields(trial.metadata["schemas"]):
        if str(field["type"]).startswith(("decimal", "fixed", "uuid")):
            types.setdefault(field["id"], set()).add(field["type"])
    for spec in trial.metadata["partition-specs"]:
        kept = [field for field in spec["fields"] if not field["transform"].startswith("bucket")]
        names = [name for field in kept for name in types.get(field["source-id"], ())]
        if len(set(names)) < len(names):
            return True
    return False


def nested_fields(structs):
    for field in (field for struct in structs for field in struct["fields"]):
        yield field
        if isinstance(field["type"], dict) and "fields" in field["type"]:
            yield from nested_fields([field["type"]])


def java_can_read_a_plan(trial):
    # It parses no partition that JSON has no number for.
    return set(trial.manifests["odd_partitions"]) <= {"null"}


def java_can_filter(trial, predicate):
    kind = predicate.field.kind
    return not any(
        [
            # Its JSON has no infinity.
            kind in FLOATS and any(map(math.isinf, predicate.values)),
            # It orders UUIDs as signed numbers, and the specification as bytes.
            kind == "uuid" and predicate.values and not predicate.field.tame,
            # It takes a list of nanoseconds for microseconds when it projects it on a partition.
            predicate.op.endswith("in") and is_partitioned_by_nanoseconds(trial.table, predicate.field),
            # Its residuals test the start of a partition that is null, and raise.
            predicate.op.endswith("with") and may_meet_null_partition(trial, predicate),
        ]
    )


def java_can_match(paths, keys):
    return not any(
        [
            # It tells a null struct from one whose key is null, where the specification speaks of the key alone.
            any(len(path) > 1 and value_at(key, path) is None for path in paths for key in keys),
            # It reads all keys of a file into the same bytes, so that only the last one deletes.
            len(keys) > 1 and any(path[-1].kind in ("fixed", "binary") for path in paths),
            # It compares the bounds of UUIDs as signed numbers, and so takes a delete file to miss a data file.
            any(path[-1].kind == "uuid" and not path[-1].tame for path in paths),
        ]
    )


def needed_by_java(table):
    # It looks for an equality delete's dropped field among the columns, and not in its struct.
    return table.nested_delete_keys


def java_can_write(trial):
    # Where it writes such a partition again, it writes a null.
    return not lost_a_partition_column(trial.table)


def pyiceberg_can_read(trial):
    table = trial.table
    return not any(
        [
            # It reads no equality deletes.
            trial.manifests["totals"]["total-equality-deletes"],
            # It makes such a list or map empty.
            holds(trial, table.rows.values(), is_null_collection_of_structs),
            # It parses no default in nanoseconds, in any of the table's schemas.
            any(field.kind in NANOSECONDS and field.default is not None for field in table.fields.made),
            # Its Avro does not know a type by its name, as Java gives one that it has defined before.
            repeats_a_named_type(trial),
            # Its Avro has no nanoseconds.
            any(is_partitioned_by_nanoseconds(table, field) for field in table.fields.made),
        ]
    )


def pyiceberg_can_filter(trial, predicate):
    field = predicate.field
    return not any(
        [
            # It has no literal of nanoseconds.
            field.kind in NANOSECONDS and predicate.values,
            # It cannot name a list or a map in a filter.
            field.kind in ("list", "map"),
            # Its residuals compare a partition that is null with `<`, and raise.
            is_range(predicate) and may_meet_null_partition(trial, predicate),
            # It rounds a partition's double to 32 bits when it reads a manifest.
            field.kind == "double" and field.key in trial.table.transforms and predicate.values,
            # PyArrow skips a row group whose bounds are one number, though it also holds a NaN.
            field.kind in FLOATS and (predicate.op == "is-nan" or any(map(math.isnan, predicate.values))),
            # It steps past the first or the last date when it projects that on a partition, and raises.
            field.kind == "date"
            and field.key in trial.table.transforms
            and any(each in EDGE_DAYS for each in predicate.values),
            # It takes a 32-bit infinity to be out of range.
            field.kind == "float" and any(map(math.isinf, predicate.values)),
            # It takes a required field never to be null, also where its struct is.
            field.required and not all(above.required for above in predicate.path),
            # PyArrow compares no UUIDs, not even with the bounds of a row group.
            field.kind == "uuid",
            # It casts the literal to the narrower type of an older file, which may not hold it.
            field.key in trial.table.widened and predicate.values,
            # It tests a default as a value of another type, and also where the field's struct is null.
            field.default is not None,
        ]
    )


def pyiceberg_can_write(trial, rows):
    table, values = trial.table, partition_values(trial, rows)
    required = {field.key for field in table.schema.family() if field.required}
    return not any(
        [
            # It writes no format 3.
            table.version >= 3,
            # It finds a partition's rows with `==`, which loses NaN and takes -0.0 for 0.0.
            any(term.path[-1].kind in FLOATS and (value != value or value == 0) for term, value in values),
            # It cannot group rows by a UUID, name the bucket of a time, or truncate bytes.
            any(
                (term.transform, term.path[-1].kind)
                in [("identity", "uuid"), ("bucket", "time"), ("truncate", "binary")]
                for term in table.spec
            ),
            any(field.kind == "uuid" and field.key in table.void for field in table.schema.family()),
            # It makes such a list or map empty.
            holds(trial, rows, is_null_collection_of_structs),
            # It raises the last letter of an upper bound into the surrogates.
            holds(trial, rows, lambda field, value: field.kind == "string" and "\ud7ff" in (value or "")),
            # It refuses two partition fields of one column, though one is void.
            len({field["source-id"] for field in trial.spec}) < len(trial.spec),
            # It takes the partition of a required field to be required, also if it is void or its struct is null.
            "null" in trial.manifests["odd_partitions"] and required & table.transforms.keys(),
            required & table.void and any(field["transform"] == "void" for field in trial.spec),
            any(term.path[-1].required and value is None for term, value in values),
        ]
    )


def pyiceberg_can_rewrite(trial, rows):
    table = trial.table
    return not any(
        [
            not pyiceberg_can_read(trial),
            not pyiceberg_can_write(trial, [*table.rows.values(), *rows]),
            # It has no type for such a partition, and so cannot write it again.
            lost_a_partition_column(table),
            # It would write the partitions again that it has rounded.
            any(field.kind == "double" and field.key in table.transforms for field in table.schema.family()),
        ]
    )
