"""Loading files, from uploads and from a prefix."""

import io
import uuid

import pyarrow.parquet as pq

from harness.api import ok
from harness.statements import Statement

TABLE = "sales.t"
COPY_OPTIONS = {"mode", "add_columns", "rejects_table", "pattern", "force", "preview_rows", "time_zone"}


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def parquet(table, **options):
    out = io.BytesIO()
    pq.write_table(table, out, **options)
    return out.getvalue()


def upload(principal, content, name="a.csv"):
    return principal.api("POST", "/uploads", params={"name": name}, data=as_bytes(content))


def send_load(principal, table=TABLE, **fields):
    """Fields that are not the request's own are options of the format."""
    own = {key: fields.pop(key) for key in [*fields] if key in COPY_OPTIONS | {"uploads", "location"}}
    return Statement(principal, ok(principal.api("POST", "/loads", {"table": table, "format_options": fields, **own})))


def load(principal, content, name="a.csv", **fields):
    """`content` is one file's, or a dictionary of them by their names."""
    files = content if isinstance(content, dict) else {name: content}
    ids = [ok(upload(principal, each, file))["id"] for file, each in files.items()]
    return send_load(principal, uploads=ids, **fields).wait()


def counts(statement):
    names = [column["name"] for column in statement.manifest["schema"]["columns"]]
    return dict(zip(names, map(int, statement.rows()[0]), strict=True))


def types_in(statement):
    return {column["name"]: column["type_text"] for column in statement.manifest["schema"]["columns"]}


def contents(principal, table=TABLE):
    """Its types by column, and its rows in the order of their texts."""
    read = principal.run(f"SELECT * FROM {table}")
    return types_in(read), sorted(read.rows(), key=str)


def loaded(principal, content, name="a.csv", **fields):
    """The contents of a table that is made of it."""
    assert counts(load(principal, content, name, mode="replace", **fields))["rows_rejected"] == 0
    return contents(principal)


class Landing:
    """A prefix in MinIO that is the tenant's source `landing`."""

    def __init__(self, tenant, minio):
        self.tenant, self.minio, self.prefix = tenant, minio, f"landing/{uuid.uuid4().hex}"
        self.location = f"s3://{minio.bucket}/{self.prefix}"
        if not tenant.operator.request("GET", "/api/v1/storage/minio").ok:
            ok(tenant.operator.request("POST", "/api/v1/storage", minio.profile()))
        body = {"name": "landing", "location": self.location, "storage": "minio"}
        ok(tenant.operator.api("POST", "/sources", body))

    def put(self, name, content):
        self.minio.client.put_object(Bucket=self.minio.bucket, Key=f"{self.prefix}/{name}", Body=as_bytes(content))

    def statement(self, rest="", table=TABLE, folder=""):
        return f"COPY INTO {table} FROM '{self.location}/{folder}' {rest}"

    def copy(self, rest="", by=None, **names):
        return (by or self.tenant.owner).run(self.statement(rest, **names))
