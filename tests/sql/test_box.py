"""SQL stays in its box. Every file and host that these statements name is the test's own."""

import re
import socket
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from harness.api import ok
from harness.payloads import set_properties, view_version
from harness.tenant import ids_in

SECRET = "what only the host should know"

# Each way out, beside a statement of the same shape that works.
DUCKDB = [
    ("SELECT * FROM read_csv('{file}')", "SELECT * FROM range(1)"),
    ("SELECT * FROM read_text('/proc/self/environ')", "SELECT * FROM unnest([1])"),
    ("SELECT * FROM glob('{folder}/*')", "SELECT * FROM generate_series(1, 2)"),
    ("SELECT * FROM '{file}'", "SELECT * FROM sales.orders"),
    ("SELECT * FROM read_parquet('{url}/x')", "SELECT * FROM json_each('[1]')"),
    ("SELECT * FROM iceberg_scan('s3://lakehouse/x')", "FROM sales.orders"),
    ("SELECT * FROM query('SELECT 1')", "SELECT * FROM (SELECT 1)"),
    ("SELECT * FROM duckdb_secrets()", "SELECT * FROM repeat(1, 1)"),
    ("SELECT current_setting('temp_directory')", "SELECT upper('temp_directory')"),
    ("SELECT getenv('HOME')", "SELECT lower('HOME')"),
    ("SELECT ('threads').current_setting()", "SELECT ('threads').upper()"),
    ("SELECT list_transform(['threads'], x -> current_setting(x))", "SELECT list_transform(['a'], x -> upper(x))"),
    ("WITH a AS (FROM read_csv('{file}')) FROM a", "WITH a AS (FROM range(1)) FROM a"),
    ("DESCRIBE FROM read_csv('{file}')", "DESCRIBE FROM range(1)"),
    ("EXPLAIN ANALYZE FROM read_csv('{file}')", "EXPLAIN ANALYZE FROM range(1)"),
    ("INSERT INTO sales.orders FROM read_csv('{file}')", "INSERT INTO sales.orders FROM range(0)"),
    ("UPDATE sales.orders SET id = current_setting('threads')", "UPDATE sales.orders SET id = abs(id)"),
    ("DELETE FROM sales.orders USING read_csv('{file}')", "DELETE FROM sales.orders USING range(0)"),
    (
        "MERGE INTO sales.orders t USING range(1) ON false WHEN NOT MATCHED THEN INSERT VALUES (length(getenv('A')))",
        "MERGE INTO sales.orders t USING range(0) ON false WHEN NOT MATCHED THEN INSERT VALUES (length(upper('A')))",
    ),
    ("CREATE TABLE sales.a AS FROM read_csv('{file}')", "CREATE TABLE sales.a AS FROM range(1)"),
    ("CREATE TABLE sales.b (x STRING DEFAULT getenv('A'))", "CREATE TABLE sales.b (x STRING)"),
    ("ALTER TABLE sales.b ADD COLUMN y STRING DEFAULT getenv('A')", "ALTER TABLE sales.b ADD COLUMN y STRING"),
    ("CREATE VIEW sales.c AS FROM read_csv('{file}')", "CREATE VIEW sales.c AS FROM range(1)"),
    ("PIVOT read_csv('{file}') ON a", "PIVOT (SELECT 1 AS a) ON a"),
    ("PIVOT sales.orders ON getenv(id::TEXT)", "PIVOT sales.orders ON upper(id::TEXT)"),
    ("BEGIN ATOMIC FROM read_csv('{file}'); END", "BEGIN ATOMIC FROM range(1); END"),
    ("OPTIMIZE sales.orders WHERE getenv('A') = ''", "OPTIMIZE sales.orders WHERE upper('A') = ''"),
    ("FROM carbon_metadata('refs', 'sales')", "FROM sales.orders.refs"),
    *(
        (way_out, "SELECT 1")
        for way_out in [
            "COPY sales.orders TO '{folder}/out'",
            "COPY sales.orders FROM '{file}'",
            "EXPORT DATABASE '{folder}/out'",
            "ATTACH '{folder}/out' AS other",
            "DETACH _carbon",
            "INSTALL spatial FROM '{url}'",
            "LOAD '{file}'",
            "SET threads = 1",
            "SET VARIABLE kept = 1",
            "PRAGMA database_list",
            "CALL duckdb_settings()",
            "CREATE SECRET (TYPE s3, ENDPOINT '{url}')",
        ]
    ),
]

SPARK = [
    ("SELECT reflect('java.lang.System', 'getenv', 'HOME')", "SELECT concat('java.lang.System', 'getenv')"),
    ("SELECT java_method('java.lang.System', 'getenv')", "SELECT upper('getenv')"),
    ("SELECT try_reflect('java.lang.System', 'getenv')", "SELECT try_add(1, 2)"),
    ("SELECT transform(array('a'), x -> reflect(x, x))", "SELECT transform(array('a'), x -> upper(x))"),
    ("SELECT IDENTIFIER('ref' || 'lect')('java.lang.System', 'getenv')", "SELECT lower('ref' || 'lect')"),
    ("SELECT from_xml('<a/>', 'a INT', map('rowValidationXSDPath', '{file}'))", "SELECT from_json('{{}}', 'a INT')"),
    ("""SELECT from_json('1', '{{"type": "udt", "class": "a"}}')""", "SELECT from_json('[1]', schema_of_json('[1]'))"),
    ("SELECT to_json(array(1), map('compression', 'a'))", "SELECT to_json(array(1), map('pretty', 'true'))"),
    ("SELECT TRANSFORM(1) USING 'touch {folder}/out' AS (a)", "SELECT explode(array(1)) AS a"),
    ("WITH a AS (SELECT reflect('a', 'b')) SELECT 1", "WITH a AS (SELECT concat('a', 'b')) SELECT 1"),
    ("EXPLAIN SELECT reflect('a', 'b')", "EXPLAIN SELECT concat('a', 'b')"),
    ("DESCRIBE QUERY SELECT reflect('a', 'b')", "DESCRIBE QUERY SELECT concat('a', 'b')"),
    ("UPDATE sales.orders SET id = (SELECT reflect('a', 'b'))", "UPDATE sales.orders SET id = abs(id)"),
    ("SELECT * FROM sales.orders WITH ('path' = '{file}')", "SELECT * FROM sales.orders"),
    ("SELECT * FROM spark_catalog.default.orders", "SELECT * FROM sales.orders.snapshots"),
    ("SELECT * FROM global_temp.orders", "SELECT * FROM range(1)"),
    ("SELECT * FROM python_worker_logs()", "SELECT * FROM explode(array(1))"),
    ("CREATE TABLE spark_catalog.default.a (x INT)", "CREATE TABLE sales.a (x INT)"),
    ("CREATE TABLE sales.b (x INT) USING csv LOCATION '{folder}'", "CREATE TABLE sales.b (x INT) USING iceberg"),
    (
        "ALTER TABLE sales.b SET TBLPROPERTIES ('write.location-provider.impl' = 'java.lang.Thread')",
        "ALTER TABLE sales.b SET TBLPROPERTIES ('write.format.default' = 'parquet')",
    ),
    ("ALTER TABLE spark_catalog.default.b CREATE BRANCH x", "ALTER TABLE sales.orders CREATE BRANCH x"),
    ("CREATE GLOBAL TEMPORARY VIEW v USING csv OPTIONS (path '{file}')", "CREATE VIEW sales.v AS SELECT 1 AS a"),
    ("CREATE GLOBAL TEMPORARY VIEW w AS SELECT 1", "CREATE OR REPLACE VIEW sales.v AS SELECT 2 AS a"),
    ("SHOW CATALOGS", "SHOW SCHEMAS"),
    *(
        (way_out, "SELECT 1")
        for way_out in [
            "INSERT OVERWRITE DIRECTORY '{folder}/out' USING csv SELECT 1",
            "LOAD DATA LOCAL INPATH '{file}' INTO TABLE sales.orders",
            "ADD JAR '{url}/x.jar'",
            "LIST JARS",
            "CREATE FUNCTION f AS 'java.lang.Thread'",
            "SET",
            "SET spark.sql.runSQLOnFiles = true",
            "RESET",
            "DECLARE kept = 1",
            "EXECUTE IMMEDIATE 'SET'",
            "CACHE TABLE sales.orders",
            "CALL system.add_files('sales.orders', '`csv`.`{folder}`')",
        ]
    ),
]


@pytest.fixture
def outside(tmp_path):
    """A file and a port, which the test finds untouched at its end."""
    file = tmp_path / "secret.csv"
    file.write_text(f"a\n{SECRET}\n")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield {"folder": tmp_path, "file": file, "url": f"http://127.0.0.1:{listener.getsockname()[1]}"}
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.also_on_spark
def test_each_way_out_is_refused_beside_a_statement_that_works(owner, orders, engine, outside):
    for way_out, allowed in DUCKDB if engine == "duckdb" else SPARK:
        owner.run(way_out.format(**outside)).fails("PERMISSION_DENIED", "not allowed")
        owner.sql(allowed.format(**outside))
    assert owner.sql("SELECT id FROM sales.orders ORDER BY id") == [["1"], ["2"]]


@pytest.mark.also_on_spark
def test_a_name_is_never_a_file_or_the_engines_own_table(owner, engine, outside):
    names = {
        "duckdb": [
            '"{file}"',
            "duckdb_settings",
            "system.main.duckdb_databases",
            "information_schema.character_sets",
            "temp.x",
        ],
        "spark": ["csv.`{file}`", "text.`{url}/x`", "iceberg.`{folder}`", "binaryFile.`/proc/self/environ`"],
    }
    for name in names[engine]:
        done = owner.run(f"SELECT * FROM {name.format(**outside)}", namespace="sales")
        assert SECRET not in done.fails("NOT_FOUND")
    assert owner.sql("SELECT '${env:HOME} ${system:user.home}'") == [["${env:HOME} ${system:user.home}"]]


@pytest.mark.also_on_spark
def test_a_view_is_in_the_box_too(owner, engine, outside):
    way_out = {"duckdb": "SELECT 1 FROM read_csv('{file}')", "spark": "SELECT length(reflect('a', 'b'))"}[engine]
    for name, text in (("sales.out", way_out.format(**outside)), ("sales.inside", "SELECT length('ab')")):
        ok(owner.create_view(name, **{"view-version": view_version(**{engine: text})}))
    owner.run("SELECT * FROM sales.out").fails("PERMISSION_DENIED", "not allowed")
    assert owner.sql("SELECT * FROM sales.inside") == [["2"]]


@pytest.mark.parametrize("place", ["{file}", "file://{file}", "{url}/x.parquet", "{neighbour}"])
@pytest.mark.also_on_spark
def test_a_manifest_that_names_another_place_opens_nothing(tenant, outside, place):
    secret = tenant.table_with_rows("sales.secret", ids=[4242])
    [task] = secret.scan().plan_files()
    pq.write_table(pq.read_table(tenant.server.path_of(task.file.file_path)), outside["file"])
    lure = tenant.table_with_rows("sales.lure")
    with lure.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
        task.file[1] = place.format(**outside, neighbour=task.file.file_path)
        append.append_data_file(task.file)
    reader = tenant.holder_of("TABLE_READ_DATA", on={"namespace": ["sales"], "table": "lure"})
    assert reader.sql("DESCRIBE sales.lure")[0][0] == "id"
    done = reader.run("SELECT id FROM sales.lure")
    assert done.state == "FAILED"
    assert re.search(
        "Storage refused a read|Permission Error|outside the tenant's storage|"
        "Bucket cannot be empty|Invalid S3 URI|Service: S3",
        done.answer["status"]["error"]["message"],
    )


@pytest.mark.also_on_spark
def test_a_table_is_not_put_outside_the_tenants_paths(owner, engine, outside):
    how = {"duckdb": "WITH (location = '{}')", "spark": "LOCATION '{}'"}[engine]
    for place in (f"file://{outside['folder']}/out", "s3://lakehouse/elsewhere"):
        done = owner.run(f"CREATE TABLE sales.out {how.format(place)} AS SELECT 1 AS id")
        assert (done.state, owner.names_in("sales")) == ("FAILED", [])
        assert "Invalid location" in done.answer["status"]["error"]["message"]
    owner.sql(f"CREATE TABLE sales.inside {how.format(owner.tenant.root + '/inside')} AS SELECT 1 AS id")
    assert ids_in(owner.catalog().load_table("sales.inside")) == [1]


@pytest.mark.parametrize("engine", ["spark"])
@pytest.mark.also_on_spark
def test_spark_leaves_alone_a_table_or_view_that_leads_out(owner, orders):
    ok(owner.create_view("sales.v", **{"view-version": {**view_version(spark="SELECT 1"), "default-catalog": "hive"}}))
    owner.run("SELECT * FROM sales.v").fails("PERMISSION_DENIED", "default catalog is hive")
    owner.sql("INSERT INTO sales.orders VALUES (3)")
    ok(owner.commit("sales.orders", set_properties({"parquet.columnindex.truncate.length": "${env.HOME}"})))
    owner.run("INSERT INTO sales.orders VALUES (4)").fails(
        "PERMISSION_DENIED", "could name a class, a host or a variable"
    )


@pytest.mark.also_on_spark
def test_a_worker_inherits_no_secret_and_duckdbs_is_confined(own_server, engine):
    server = own_server(CARBON_ADMIN_SECRET=SECRET, AWS_SECRET_ACCESS_KEY=SECRET)
    assert server.tenant(engine=engine).owner.sql("SELECT 1") == [["1"]]
    [worker] = (Path(f"/proc/{number}") for number in server.workers())
    assert SECRET in Path(f"/proc/{server.process.pid}/environ").read_text()
    assert SECRET not in (worker / "environ").read_text() + (worker / "cmdline").read_text()
    assert not [file for file in (worker / "fd").iterdir() if str(server.data_dir) in str(file.readlink())]
    its, own = (
        int(re.search(r"Seccomp_filters:\t(\d+)", (each / "status").read_text())[1])
        for each in (worker, Path("/proc/self"))
    )
    assert its - own == (engine == "duckdb")
