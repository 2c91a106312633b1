"""Iceberg tables as the embedded engine, PyIceberg and Carbon's plan see them, and files of another engine's making."""

import io
import re
import time
import uuid
from functools import cache

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.manifest import (
    DataFile,
    DataFileContent,
    FileFormat,
    ManifestContent,
    ManifestEntry,
    ManifestEntryStatus,
    ManifestWriterV2,
    write_manifest_list,
)
from pyiceberg.schema import Schema
from pyiceberg.typedef import Record

from harness.api import ok
from harness.payloads import append, view_version
from harness.tables import files_reached

DATA, POSITIONS, EQUALITY = DataFileContent


@cache
def session_on(server):
    """One tenant for all tests, so that its engine starts once, and PyIceberg planning for itself and by Carbon."""
    tenant = server.tenant(engine="duckdb")
    planning_here, planning_there = tenant.owner.catalog(), tenant.owner.catalog()
    planning_there.properties["scan-planning-mode"] = "server"
    assert planning_there.supports_server_side_planning()
    return tenant, planning_here, planning_there


def long_unless(is_quick, cases):
    """Parameters of a test, of which only some run without --long."""
    return [pytest.param(*case, marks=() if is_quick(*case) else pytest.mark.long) for case in cases]


def modes(mode, version):
    """A table's WITH."""
    return (
        f"WITH ('format-version' = {version}, "
        + ", ".join(f"'write.{command}.mode' = '{mode}'" for command in ("update", "delete", "merge"))
        + ")"
    )


EVERY_WAY_TO_WRITE = {
    "1": "WITH ('format-version' = 1)",
    **{f"{version}-{mode}": modes(mode, version) for version in (2, 3) for mode in ("merge-on-read", "copy-on-write")},
}


def tuples(rows):
    """Of an Arrow table, in the order of its first column."""
    return sorted((tuple(row.values()) for row in rows.to_pylist()), key=lambda row: row[0])


def live_files(table, content=None):
    snapshot = table.current_snapshot()
    manifests = snapshot.manifests(table.io) if snapshot else []
    files = [entry.data_file for manifest in manifests for entry in manifest.fetch_manifest_entry(table.io)]
    return [file for file in files if content in (None, file.content)]


class DeleteManifestWriter(ManifestWriterV2):
    def content(self):
        return ManifestContent.DELETES

    @property
    def _meta(self):
        return super()._meta | {"content": "deletes"}


class Lake:
    """A namespace of one test's own. A table is `t` unless it is named."""

    def __init__(self, server):
        self.server, self.space = server, f"n{uuid.uuid4().hex[:10]}"
        self.tenant, self.catalog, self.planning_catalog = session_on(server)
        self.owner = self.tenant.owner
        ok(self.owner.create_namespace(self.space))

    def name(self, table="t"):
        return f"{self.space}.{table}"

    def run(self, text, by=None, **fields):
        return (by or self.owner).run(text, namespace=[self.space], **fields)

    def done(self, text, **fields):
        statement = self.run(text, **fields)
        assert statement.state == "SUCCEEDED", f"{statement.answer['status']}: {text}"
        return statement

    def sql(self, *texts, **fields):
        """The last one's rows, as text."""
        return [self.done(text, **fields).rows() for text in texts][-1]

    def changes(self, text):
        """The number of rows that a write reports."""
        [[count]] = self.sql(text)
        return int(count)

    def arrow(self, query, **fields):
        chunks = self.done(query, format="ARROW_STREAM", **fields).chunks()
        return pa.concat_tables(pa.ipc.open_stream(chunk).read_all() for chunk in chunks) if chunks else pa.table({})

    def rows(self, query="FROM t"):
        """They must be the same with pruning off."""
        pruned, whole = (sorted(tuples(self.arrow(query, pruning=pruning)), key=repr) for pruning in (True, False))
        assert repr(pruned) == repr(whole), query
        return sorted(pruned, key=lambda row: row[0])

    def ids(self, rest=""):
        return [row[0] for row in self.rows(f"SELECT id FROM t {rest}")]

    def files_scanned(self, query):
        plan = "\n".join(cell for row in self.sql(f"EXPLAIN {query}") for cell in row)
        return [int(count) for count in re.findall(r"Files:\W*(\d+)", plan)]

    def assert_holds(self, expected, table="t", columns=("*",)):
        """For the door, for PyIceberg, and for PyIceberg with Carbon's plan."""
        assert self.rows(f"SELECT {', '.join(columns)} FROM {table}") == expected
        for catalog in (self.catalog, self.planning_catalog):
            assert tuples(catalog.load_table(self.name(table)).scan(selected_fields=columns).to_arrow()) == expected

    def assert_filters(self, *predicates, like="t"):
        """Each keeps the rows of `t` for which it is true in the select list of `like`."""
        verdicts = self.arrow(f"SELECT id, [{', '.join(predicates)}] FROM {like}", pruning=False)
        true = sorted((predicates[n], id) for id, row in tuples(verdicts) for n, is_true in enumerate(row) if is_true)
        union = " UNION ALL ".join(f"SELECT {n}, id FROM t WHERE {each}" for n, each in enumerate(predicates))
        assert sorted((predicates[n], id) for n, id in tuples(self.arrow(union))) == true

    def table(self, table="t"):
        return self.catalog.load_table(self.name(table))

    def create(self, *fields, table="t", **options):
        """With PyIceberg, which numbers the fields anew."""
        return self.catalog.create_table(self.name(table), Schema(*fields), **options)

    def view(self, name, query):
        """With the one column `id`."""
        version = view_version(duckdb=query) | {"default-namespace": [self.space]}
        ok(self.owner.create_view(self.name(name), **{"view-version": version}))

    def append(self, *rows, table="t", **options):
        """With PyIceberg."""
        loaded = self.table(table)
        schema = loaded.schema().as_arrow()
        loaded.append(
            pa.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in rows], schema), **options
        )
        return loaded

    def add(self, *rows):
        """Without PyIceberg's writer, which makes a null list or map of structs an empty one."""
        self.commit(self.file(dict(zip(self.table().schema().as_arrow().names, zip(*rows, strict=True), strict=True))))

    def snapshot_id(self, table="t"):
        return self.owner.metadata(self.name(table))["current-snapshot-id"]

    def stored(self, table="t"):
        """The names of all files in the table's folder."""
        return set(self.server.files(self.owner.metadata(self.name(table))["location"]))

    def in_files(self):
        """The rows of all data files as Arrow reads them. PyIceberg takes a null list or map of structs for empty."""
        return tuples(pa.concat_tables(self.parquet(file).read() for file in live_files(self.table(), DATA)))

    def parquet(self, file):
        return pq.ParquetFile(self.server.path_of(file.file_path))

    def put(self, rows, name=None, **options):
        """Stores an Arrow table as a Parquet file of `t`, and gives its location and size."""
        table, written = self.table(), io.BytesIO()
        pq.write_table(rows, written, store_schema=False, **options)
        path = f"{table.location()}/data/{name or uuid.uuid4()}.parquet"
        with table.io.new_output(path).create(overwrite=True) as file:
            file.write(written.getvalue())
        return path, written.tell()

    def file(self, rows, content=DATA, partition=(), spec_id=None, equality_ids=None, name=None, **options):
        """A manifest's entry for new rows, with no metrics. A dict holds some of the current columns of `t`."""
        table = self.table()
        if isinstance(rows, dict):
            selected = table.schema().select(*rows)
            rows = pa.table(rows, schema_to_pyarrow(selected))
        path, size = self.put(rows, name, **options)
        file = DataFile.from_args(
            content=content,
            file_path=path,
            file_format=FileFormat.PARQUET,
            partition=Record(*partition),
            record_count=len(rows),
            file_size_in_bytes=size,
            equality_ids=equality_ids,
        )
        file.spec_id = table.spec().spec_id if spec_id is None else spec_id
        return file

    def equality_delete(self, rows, keys=None, **options):
        ids = [self.table().schema().find_field(name).field_id for name in keys or rows]
        return self.file(rows, EQUALITY, equality_ids=ids, **options)

    def position_delete(self, *places, **options):
        """A place is a data file and a position in it."""
        schema = pa.schema(
            pa.field(name, kind, False, {"PARQUET:field_id": str(id)})
            for name, kind, id in (("file_path", pa.string(), 2147483546), ("pos", pa.int64(), 2147483545))
        )
        paths, positions = zip(*sorted((file.file_path, position) for file, position in places), strict=True)
        return self.file(pa.table([paths, positions], schema=schema), POSITIONS, **options)

    def commit(self, *files, clock_ahead_ms=0, keeps_files=True):
        """One snapshot of format 2 that adds the files to `t`."""
        table = self.table()
        body = append(self.owner.metadata(self.name()), operation="overwrite")
        snapshot, parent = body["updates"][0]["snapshot"], table.current_snapshot()
        id, manifests = snapshot["snapshot-id"], parent.manifests(table.io) if parent and keeps_files else []
        for file in files:
            output = table.io.new_output(f"{table.location()}/metadata/{uuid.uuid4()}.avro")
            kind = ManifestWriterV2 if file.content == DATA else DeleteManifestWriter
            with kind(table.specs()[file.spec_id], table.schema(), output, id, "deflate") as writer:
                writer.add(ManifestEntry.from_args(status=ManifestEntryStatus.ADDED, data_file=file))
            manifests = [writer.to_manifest_file(), *manifests]
        output, parent_id = table.io.new_output(snapshot["manifest-list"]), snapshot.get("parent-snapshot-id")
        with write_manifest_list(2, output, id, parent_id, snapshot["sequence-number"], "deflate") as writer:
            writer.add_manifests(manifests)
        snapshot |= {"schema-id": table.schema().schema_id, "timestamp-ms": int(time.time() * 1000) + clock_ahead_ms}
        ok(self.owner.commit(self.name(), body))


class Race(Lake):
    def __init__(self, server, link):
        super().__init__(server)
        self.link = link

    def overtaken(self, text, *rivals, by=None):
        """Runs a statement whose each try to commit comes just after the next rival: a statement, or a function."""
        self.link.runs = []
        self.link.rivals = (each if callable(each) else lambda each=each: self.sql(each) for each in rivals)
        done = self.run(text, by)
        self.link.rivals = iter(())
        assert [run.result() for run in self.link.runs]
        return done

    def assert_no_stray_file(self):
        stray = self.stored() - files_reached(self.table())
        assert not [name for name in stray if not name.endswith(".metadata.json")]
