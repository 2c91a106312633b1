"""Uploads, the modes of a load, and results as files."""

import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness.api import FORBIDDEN, eventually, message, ok, refusal
from harness.facts import edges
from harness.loads import contents, counts, load, loaded, parquet, send_load, types_in, upload
from harness.policies import set_policy
from harness.tenant import on_table

PEOPLE = "id,name\n1,Ada\n2,Bo\n"


def snapshots(owner, table="sales.t"):
    return len(owner.metadata(table)["snapshots"])


@pytest.mark.also_on_spark
@pytest.mark.also_on_minio
def test_a_load_is_a_statement_that_is_stamped_audited_and_in_the_lineage(tenant, owner):
    large = "id,name\n" + "".join(f"{number},{'x' * 100}\n" for number in range(3, 100_000))  # in two parts
    statement = load(owner, {"people.csv": PEOPLE, "more.csv": large})
    assert (statement.answer["engine"], statement.answer["statement"][:9]) == ("duckdb", "COPY INTO")
    assert counts(statement) == {
        **{"rows_loaded": 99_999, "rows_rejected": 0},
        **{"files_loaded": 2, "files_skipped": 0, "files_left": 0},
    }
    assert owner.sql("SELECT count(DISTINCT id), sum(id) FROM sales.t") == [["99999", str(sum(range(100_000)))]]
    assert owner.catalog().load_table("sales.t").scan(row_filter="id = 2").to_arrow()["name"].to_pylist() == ["Bo"]
    assert snapshots(owner) == 1
    tenant.assert_stamped("sales.t", owner)
    assert set(edges(owner, "sales.t")) == {("upload.people.csv", "sales.t"), ("upload.more.csv", "sales.t")}


def test_a_preview_shows_the_types_which_can_be_changed_and_writes_nothing(owner):
    file = ok(upload(owner, "zip,price,at\n" + "1234,1.5,2024-01-01 12:00\n" * 70))["id"]
    preview = send_load(owner, uploads=[file], preview_rows=50).wait()
    assert types_in(preview) == {"zip": "BIGINT", "price": "DOUBLE", "at": "TIMESTAMP_NTZ"}
    assert (len(preview.rows()), owner.names_in("sales")) == (50, [])

    types = {"ZIP": "text", "price": "decimal(9, 2)", "at": "timestamp"}
    assert send_load(owner, uploads=[file], types=types, time_zone="Europe/Berlin").wait().state == "SUCCEEDED"
    assert owner.sql("SELECT DISTINCT * FROM sales.t") == [["1234", "1.50", "2024-01-01T11:00:00Z"]]
    for types, words in (({"price": "int"}, "line 2, column price"), ({"prize": "int"}, 'did you mean "price"')):
        send_load(owner, uploads=[file], mode="replace", types=types).fails("BAD_REQUEST", words)
    body = {"table": "sales.t", "uploads": [file], "format_options": {"types": {"zip": "int); DROP"}}}
    assert "The type of the column zip must be one of" in message(owner.api("POST", "/loads", body))


def test_an_append_goes_by_name_and_adds_columns_only_if_asked(owner):
    owner.sql("CREATE TABLE sales.t (id INT NOT NULL, name VARCHAR, price DECIMAL(5, 2), day DATE)")
    load(owner, PEOPLE).fails("BAD_REQUEST", "exists already")
    load(owner, PEOPLE, table="sales.u", mode="append").fails("NOT_FOUND", "sales.u")
    load(owner, PEOPLE, table="none.u").fails("NOT_FOUND", "The schema none")
    assert counts(load(owner, {"a.csv": "NAME,Id\n007,01\n", "b.json": '{"id": 2.0, "price": 1.5}'}, mode="append"))
    assert counts(load(owner, "3,Cy,,2024-01-31\n", mode="append", header=False))["rows_loaded"] == 1
    rows = [["1", "007", None, None], ["2", None, "1.50", None], ["3", "Cy", None, "2024-01-31"]]
    assert contents(owner)[1] == rows

    for text, words in {
        "id,price\n4,1.005\n": "column price",
        "id\n4.5\n": "column id",
        "id\n3000000000\n": "column id",
        "id,name\n,Di\n": "line 2, column id: The column is required",
        "id,day\n4,2024-01-31 09:30\n": "column day",
        "id,nmae\n4,Di\n": 'no column nmae; did you mean "name". To add it',
    }.items():
        load(owner, text, mode="append").fails("BAD_REQUEST", words)
    rounded = parquet(pa.table({"id": [4.0, 4.5]}))
    load(owner, rounded, "a.parquet", mode="append").fails("BAD_REQUEST", "row 2, column id")
    assert contents(owner)[1] == rows

    added = load(owner, "id,age\n4,36\n", mode="append", add_columns=True)
    assert len(added.answer["commits"]) == 1
    assert owner.sql("SELECT id, age FROM sales.t WHERE age > 0") == [["4", "36"]]


def test_a_replacement_keeps_the_tables_grants_and_policies(tenant, owner):
    load(owner, PEOPLE)
    reader = tenant.holder_of("TABLE_READ_DATA", on=on_table("sales.t"))
    set_policy(tenant, masks={"name": "mask-alphanum"}, table="sales.t")
    assert loaded(owner, "name,age\nCy,3\n") == ({"name": "STRING", "age": "BIGINT"}, [["Cy", "3"]])
    assert reader.sql("SELECT * FROM sales.t") == [["xx", "3"]]


def test_bad_rows_are_set_aside_in_the_same_commit_and_as_closed_as_their_table(tenant, owner):
    owner.sql("CREATE TABLE sales.t (id BIGINT, name VARCHAR)")
    set_policy(tenant, masks={"name": "mask-alphanum"}, table="sales.t")
    files = {"a.csv": 'id,name\n1,Ada\nx,"B\no"\n\n3\n4,Di,!\n', "b.jsonl": '{"id": 5}\n{"id":\n'}
    statement = load(owner, files, mode="append", rejects_table="bad")
    assert (counts(statement)["rows_loaded"], counts(statement)["rows_rejected"]) == (2, 4)
    assert contents(owner)[1] == [["1", "Ada"], ["5", None]]
    assert owner.sql("SELECT file, line, column_name, value, row_text FROM sales.bad ORDER BY ALL") == [
        ["a.csv", "3", "id", "x", 'x,"B\no"'],
        ["a.csv", "6", "name", None, "3"],
        ["a.csv", "7", None, None, "4,Di,!"],
        ["b.jsonl", "2", None, None, '{"id":'],
    ]
    assert tenant.principal(roles=["reader"]).sql("SELECT * FROM sales.bad") == []
    # A quote that swallows other rows would set those aside too.
    load(owner, 'id,name\n6,"Ed\n7,Flo\n', mode="append", rejects_table="bad").fails("BAD_REQUEST", "Line 2")


def test_the_bad_rows_of_a_writer_under_a_mask_are_shut_to_other_readers(tenant, owner):
    owner.sql("CREATE TABLE sales.t (id BIGINT NOT NULL, name VARCHAR)")
    set_policy(tenant, masks={"name": "mask-alphanum"}, table="sales.t")
    writer = tenant.principal(roles=["editor"])
    assert counts(load(writer, "id,name\nx,Ada\n", mode="append", rejects_table="bad"))["rows_rejected"] == 1
    assert writer.sql("SELECT row_text FROM sales.bad") == [["x,Ada"]]
    assert tenant.principal(roles=["reader"]).sql("SELECT * FROM sales.bad") == []

    load(owner, "name\nAda\n", mode="append").fails("BAD_REQUEST", "requires the column id")
    owner.sql("CREATE TABLE sales.other (n INT)")
    load(owner, "id\nx\n", mode="append", rejects_table="other").fails("BAD_REQUEST", "other columns")


def test_a_load_has_its_callers_rights_and_uploads_alone(tenant, owner):
    load(owner, PEOPLE)
    reader, writer = tenant.principal(roles=["reader"]), tenant.holder_of("TABLE_WRITE_DATA", on=on_table("sales.t"))
    assert refusal(upload(reader, PEOPLE)) == FORBIDDEN
    assert counts(load(writer, PEOPLE, mode="append"))["rows_loaded"] == 2
    load(writer, PEOPLE, table="sales.u").fails("PERMISSION_DENIED", "TABLE_CREATE")
    file = ok(upload(writer, PEOPLE))["id"]
    send_load(owner, uploads=[file], mode="append").fails("NOT_FOUND", "no upload")
    assert owner.api("DELETE", f"/uploads/{file}").status_code == 404

    set_policy(tenant, "id < 10", table="sales.t")
    assert counts(load(writer, "id\n9\n", mode="append"))["rows_loaded"] == 1
    assert load(writer, "id\n10\n", mode="append").state == "FAILED"
    for text in ("FROM carbon_input(0)", "FROM read_csv('input://1')", "SELECT carbon_read('1', 0)"):
        owner.run(text).fails("PERMISSION_DENIED")
    assert "load" in message(owner.submit("SELECT 1", load={}))


def test_uploads_count_against_a_quota_until_they_are_deleted_or_expire(own_server):
    server = own_server("--max-tenant-upload-bytes", "10000000")
    tenant, other = server.tenant(), server.tenant()
    owner = tenant.owner
    first = ok(upload(owner, b"x" * 9_000_000))
    for body in (b"x" * 2_000_000, iter([b"x" * 1_000_000] * 20)):
        assert "max_tenant_upload_bytes" in message(upload(owner, body))
    assert ok(upload(other.owner, iter([b"x" * 1_000_000] * 10)))["bytes"] == 10_000_000
    assert [each["id"] for each in ok(owner.api("GET", "/uploads"))["uploads"]] == [first["id"]]

    ok(owner.api("DELETE", f"/uploads/{first['id']}"))
    second = ok(upload(owner, b"x" * 2_000_000))
    eventually(
        lambda: list(server.files(tenant.root + ".results")), equals=[f"upload-{second['id'].replace('-', '')}/0"]
    )
    server.sql("UPDATE uploads SET expires_ms = 1")
    send_load(owner, uploads=[second["id"]]).fails("NOT_FOUND", "expired")
    eventually(lambda: server.files(tenant.root + ".results"), equals={})


def test_the_command_previews_loads_and_leaves_no_upload(tenant, tmp_path):
    file = tmp_path / "my people (1).csv"
    file.write_text("Staff\n\nid;pay\n1;2,5\n")
    assert "pay     DOUBLE" in tenant.carbon("load", file, "--table", "sales.t", "--preview")
    run = tenant.server.cli("load", file, "--table", "sales.t", "--type", "id=int", "--tenant", tenant.name)
    assert (run.stdout, "Line 3 is the header" in run.stderr) == ("Loaded 1 row from 1 file into sales.t\n", True)
    flags = "--table", "sales.t", "--mode", "append", "--tenant", tenant.name
    assert tenant.server.cli_json("load", "-", "--format", "jsonl", *flags, stdin='{"id": 2}')["rows_loaded"] == 1
    assert "line 2, column id" in tenant.server.cli("load", "-", *flags, stdin="id\nx\n").stderr
    assert contents(tenant.owner) == ({"id": "INT", "pay": "DOUBLE"}, [["1", "2.5"], ["2", None]])
    assert ok(tenant.operator.api("GET", "/uploads"))["uploads"] == []


@pytest.mark.also_on_spark
def test_a_result_comes_out_as_parquet_and_as_plain_csv(owner):
    query = "SELECT CAST(i AS BIGINT) AS id, md5(CAST(i AS STRING)) AS text, CAST(1.5 AS DECIMAL(9, 2)) AS price,"
    query += " DATE '2024-02-29' AS day FROM range(1200000) AS r(i)"
    chunks = owner.run(query, format="PARQUET").chunks()
    read = pq.read_table(io.BytesIO(b"".join(chunks)))
    assert len(chunks) > 1
    assert read.sort_by("id").equals(arrow_of(owner, query).sort_by("id"))
    assert pq.read_table(io.BytesIO(owner.run(query + " LIMIT 0", format="PARQUET").chunks()[0])).num_rows == 0
    owner.run("SELECT 1 AS a, 2 AS a", format="PARQUET").fails("BAD_REQUEST", "alias")

    texts = "SELECT '=1+1' AS a, '-x' AS b, '' AS c, CAST(NULL AS STRING) AS d"
    [plain], [guarded] = (owner.run(texts, format=each).chunks() for each in ("PLAIN_CSV", "CSV"))
    assert plain == b'a,b,c,d\r\n=1+1,-x,"",\r\n'
    assert list(csv.reader(io.StringIO(guarded.decode())))[1][:2] == ["'=1+1", "'-x"]
    assert loaded(owner, plain)[1] == [["=1+1", "-x", "", None]]


def arrow_of(owner, query):
    chunks = owner.run(query, format="ARROW_STREAM").chunks()
    return pa.concat_tables(pa.ipc.open_stream(chunk).read_all() for chunk in chunks)


def test_the_command_prints_plain_csv(tenant):
    assert tenant.carbon("sql", "SELECT '=1' AS a", "--format", "plain-csv") == "a\n=1\n"
    assert json.loads(tenant.carbon("sql", "SELECT '=1' AS a", "--format", "json")) == [{"a": "=1"}]
