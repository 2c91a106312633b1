"""The lineage of columns, and the protection that goes with them into other tables."""

import pytest
from harness.api import FORBIDDEN, ok, refusal
from harness.facts import column_edges, label, tags_of
from harness.policies import NAME, analyst, customers, readable_bytes, regional_policy, set_policy
from harness.tenant import on_table


def policies_on(owner, name):
    return [policy for policy in ok(owner.api("GET", "/policies"))["policies"] if policy["on"] == on_table(name)]


def pii(tenant, action="mask-alphanum", on=None):
    ok(label(tenant.owner, NAME, column="email", tags=["PII", "contact"]))
    rules = {"tag": "pii", "name": "pii", "masks": [{"action": action}], "except_roles": ["admin"]}
    ok(tenant.owner.api("POST", "/policies", {"on": on or {}, **rules}))


@pytest.mark.also_on_spark
def test_each_column_is_traced_to_those_that_it_was_made_from(tenant, owner, engine):
    who = "{id: 1::BIGINT, mail: ''}" if engine == "duckdb" else "named_struct('id', 1L, 'mail', '')"
    customers(tenant, 1, 2)
    owner.sql("CREATE TABLE sales.visits AS SELECT " + who + " AS who, 'home' AS page")
    owner.sql(f"CREATE VIEW sales.mails AS SELECT id, email AS mail FROM {NAME}")
    made = owner.run(
        "CREATE TABLE sales.report AS"
        " WITH v AS (SELECT who.id AS id, count(page) AS pages FROM sales.visits GROUP BY 1)"
        " SELECT m.id, upper(m.mail) AS loud, v.pages, (SELECT max(born) FROM sales.customers) AS youngest, 1 AS one"
        " FROM sales.mails m LEFT JOIN v ON m.id = v.id WHERE m.mail <> ''"
        " UNION ALL SELECT who.id, who.mail, NULL, NULL, 2 FROM sales.visits"
    )
    assert column_edges(owner, "sales.report") == {
        (f"{NAME}.id", "sales.report.id"): "copy",
        ("sales.visits.who.id", "sales.report.id"): "copy",
        (f"{NAME}.email", "sales.report.loud"): "computed",
        ("sales.visits.who.mail", "sales.report.loud"): "copy",
        ("sales.visits.page", "sales.report.pages"): "computed",
        (f"{NAME}.born", "sales.report.youngest"): "computed",
    }, made.answer["status"]
    owner.sql("CREATE TABLE sales.top (k BIGINT, a STRING, b STRING)")
    owner.sql("INSERT INTO sales.top (a, k) SELECT loud, id FROM sales.report")
    owner.sql(
        f"MERGE INTO sales.top t USING {NAME} c ON t.k = c.id WHEN MATCHED THEN UPDATE SET b = c.region || t.a"
        " WHEN NOT MATCHED THEN INSERT (k, a, b) VALUES (c.id, NULL, NULL)"
    )
    owner.sql("ALTER TABLE sales.report RENAME COLUMN loud TO shout")
    assert column_edges(owner, NAME, "downstream", column="EMAIL") == {
        (f"{NAME}.email", "sales.report.shout"): "computed",
        ("sales.report.shout", "sales.top.a"): "copy",
        ("sales.top.a", "sales.top.b"): "computed",
    }
    assert list(column_edges(owner, "sales.top", column="b", depth=1)) in (
        [(f"{NAME}.region", "sales.top.b"), ("sales.top.a", "sales.top.b")],
        [("sales.top.a", "sales.top.b"), (f"{NAME}.region", "sales.top.b")],
    )
    outsider = tenant.holder_of("TABLE_READ_PROPERTIES", on=on_table("sales.top"))
    assert list(column_edges(outsider, "sales.top")) == [("sales.top.a", "sales.top.b")]
    assert "shout" in tenant.carbon("lineage", "upstream", "sales.top", "--column", "a")
    [scan] = tenant.events(
        operation_id=made.answer["statement_id"], action="table.scan", columns=["born", "email", "id"]
    )
    assert not scan["restricted"]


COPIES = [
    "SELECT email AS x FROM {t}",
    "SELECT upper(email) || id AS x FROM {t}",
    "SELECT max(email) AS x FROM {t} GROUP BY region",
    "SELECT lag(email) OVER (ORDER BY id) AS x FROM {t}",
    "SELECT (SELECT min(email) FROM {t} i WHERE i.id = o.id) AS x FROM {t} o",
    "SELECT 'plain' AS x UNION SELECT email FROM {t}",
    "WITH a AS (SELECT email AS e FROM {t}) SELECT l.e || r.e AS x FROM a l, a r",
    "SELECT CAST(email AS BINARY) AS x FROM {t}",
    "SELECT mail AS x FROM sales.mails",
]
DUCKDB_COPIES = [
    "SELECT t AS x FROM {t} AS t",
    "SELECT to_json(t) AS x FROM {t} AS t",
    "SELECT unnest(string_split(email, '@')) AS x FROM {t}",
    "SELECT x FROM {t}, unnest([email]) AS u(x)",
    "SELECT j.value AS x FROM {t}, json_each(to_json([email])) AS j",
    "SELECT x FROM {t}, LATERAL (SELECT email AS x)",
    "SELECT x FROM {t}, LATERAL (VALUES (email), ('a')) AS v(x)",
    "SELECT list_transform([1], n -> email) AS x FROM {t}",
    "SELECT * FROM (VALUES ((SELECT max(email) FROM {t}))) AS v(x)",
    "WITH RECURSIVE r(n, a, b, x) AS (SELECT 0, email, '', '' FROM {t}"
    " UNION ALL SELECT n + 1, a, a, b FROM r WHERE n < 3) SELECT x FROM r",
    "SELECT x FROM (UNPIVOT {t} ON region, email INTO NAME k VALUE x)",
    'SELECT "EU" AS x FROM (PIVOT {t} ON region USING max(email) GROUP BY id)',
    "SELECT min AS x FROM (SUMMARIZE {t})",
    "SELECT b.email AS x FROM range(2) AS a POSITIONAL JOIN {t} AS b",
    "SELECT b.email AS x FROM range(9) AS a(id) ASOF JOIN {t} AS b ON a.id >= b.id",
    "SELECT 'secret1@example.org' AS x INTERSECT SELECT email FROM {t}",
    "SELECT arg_max(email, id) AS x FROM {t}",
]


@pytest.mark.also_on_spark
def test_no_table_that_is_made_from_a_masked_column_shows_it(tenant, owner, engine):
    customers(tenant, 1, 2)
    set_policy(tenant, masks={"email": "show-first-4"})
    owner.sql(f"CREATE VIEW sales.mails AS SELECT email AS mail FROM {NAME}")
    reader = tenant.principal(roles=["reader"])
    for number, query in enumerate(COPIES + DUCKDB_COPIES if engine == "duckdb" else COPIES):
        name = f"sales.c{number}"
        owner.sql(f"CREATE TABLE {name} AS SELECT x, 'kept' AS other FROM ({query.format(t=NAME)}) AS q")
        shown = f"SELECT lower(CAST(x AS STRING)), other FROM {name}"
        assert "secret" in str(owner.sql(shown)), query
        rows = reader.sql(shown)
        assert ("cret" in str(rows), {other for _, other in rows}) == (False, {"kept"}), query
        if engine == "duckdb":
            assert b"cret" not in readable_bytes(reader, name).lower(), query
    assert reader.sql("SELECT x FROM sales.c0 ORDER BY x") == [["secrxxn@xxxxxxx.xxx"]] * 2
    assert reader.sql("SELECT DISTINCT x FROM sales.c1") == [["xxxxxxn@xxxxxxx.xxxn"]]


def test_every_kind_of_write_carries_a_mask(server):
    tenant = server.tenant(engine="duckdb")
    owner, reader = tenant.owner, tenant.principal(roles=["reader"])
    owner.sql(
        f"CREATE TABLE {NAME} (id INT, email STRING, note STRING, who STRUCT(a STRING, b STRING))"
        " PARTITIONED BY (email)"
    )
    owner.sql(f"INSERT INTO {NAME} VALUES (1, 'secret', '', {{a: 'open', b: 'secret'}})")
    set_policy(tenant, masks={"email": "mask-alphanum", "who.b": "mask-alphanum"})
    source = f"SELECT id, email FROM {NAME}"
    for number, text in enumerate(
        [
            f"INSERT INTO %s {source}",
            f"INSERT OVERWRITE %s {source}",
            f"INSERT INTO %s BY NAME SELECT who.b AS x FROM {NAME}",
            f"CREATE OR REPLACE TABLE %s AS {source}",
            f"UPDATE %s SET x = (SELECT max(email) FROM {NAME})",
            f"UPDATE %s SET x = c.email FROM {NAME} AS c",
            f"MERGE INTO %s AS t USING ({source}) AS c ON false WHEN NOT MATCHED THEN INSERT VALUES (c.id, c.email)",
            f"INSERT INTO %s SELECT 1, partition::STRING FROM {NAME}.files",
            f"EXPLAIN ANALYZE INSERT INTO %s {source}",
            f"BEGIN ATOMIC CREATE TABLE sales.z AS {source}; INSERT INTO %s FROM sales.z; END",
            f"BEGIN ATOMIC INSERT INTO %s {source}; ALTER TABLE %s RENAME x TO y; ALTER TABLE %s ADD x STRING; END",
        ]
    ):
        name = f"sales.w{number}"
        owner.sql(f"CREATE TABLE {name} AS SELECT 0 AS id, 'own' AS x")
        owner.sql(text.replace("%s", name))
        assert "secret" in str(owner.sql(f"FROM {name}")), text
        assert "secret" not in str(reader.sql(f"FROM {name}")), text
    owner.sql(f"UPDATE {NAME} SET note = email, email = reverse(email)")
    owner.sql(f"CREATE TABLE sales.whole AS FROM {NAME}")
    for name in (NAME, "sales.whole"):
        assert reader.sql(f"SELECT email, note, who.a, who.b FROM {name}") == [["xxxxxx", "xxxxxx", "open", "xxxxxx"]]
    owner.run(f"CREATE TABLE sales.p AS PIVOT {NAME} ON email USING count(*) GROUP BY id").fails(
        "PERMISSION_DENIED", "named after values that a policy hides"
    )
    owner.sql(f"DELETE FROM sales.w0 WHERE id IN (SELECT id FROM {NAME})")
    owner.sql(f"CREATE TABLE sales.open AS SELECT id, who.a FROM {NAME} WHERE email <> ''")
    assert (policies_on(owner, "sales.open"), reader.sql("FROM sales.w0")) == ([], [["0", "xxx"]])


@pytest.mark.also_on_spark
def test_a_tag_travels_and_stays_off_once_an_access_manager_has_taken_it_off(tenant, owner):
    customers(tenant, 1)
    pii(tenant)
    reader, editor = tenant.principal(roles=["reader"]), tenant.principal(roles=["editor"])
    copy = f"SELECT id, email AS mail, length(email) AS size FROM {NAME}"
    made = owner.run(f"CREATE TABLE sales.copy AS {copy}")
    assert tags_of(owner, "sales.copy") == {"mail": ["PII"], "size": ["PII"]}
    assert reader.sql("SELECT * FROM sales.copy") == [["1", "xxxxxxn@xxxxxxx.xxx", None]]
    assert [policy["misfit"] for policy in ok(owner.api("GET", "/policies"))["policies"]] == [None, None]
    [entry] = tenant.ledger(type="table.protection-derived")
    assert entry["seq"] == made.answer["commits"][-1]["seq"] + 1
    owner.sql("CREATE TABLE sales.again AS SELECT mail AS m FROM sales.copy")
    assert tags_of(owner, "sales.again") == {"m": ["PII"]}

    assert refusal(label(editor, "sales.copy", column="size", remove_tags=["pii"])) == FORBIDDEN
    [own] = policies_on(owner, "sales.copy")
    assert refusal(editor.api("DELETE", f"/policies/{own['id']}")) == FORBIDDEN
    ok(label(owner, "sales.copy", column="size", remove_tags=["pii"]))
    ok(owner.api("DELETE", f"/policies/{own['id']}"))
    owner.sql(f"INSERT INTO sales.copy {copy}")
    assert reader.sql("SELECT * FROM sales.copy") == [["1", "xxxxxxn@xxxxxxx.xxx", "19"]] * 2


def test_a_path_counts_as_made_from_its_partition(server):
    tenant = server.tenant(engine="duckdb")
    customers(tenant, 1)
    set_policy(tenant, masks={"region": "replace-with-null"})
    tenant.owner.sql(f"CREATE TABLE sales.paths AS SELECT _file AS path FROM {NAME}")
    assert "region=EU" in tenant.owner.sql("FROM sales.paths")[0][0]
    assert tenant.principal(roles=["reader"]).sql("FROM sales.paths") == [[None]]


def test_a_tags_policy_goes_along_to_where_it_does_not_reach(tenant, owner):
    customers(tenant, 1)
    pii(tenant, on={"namespace": ["sales"]})
    ok(owner.create_namespace("lab"))
    owner.sql(f"CREATE TABLE lab.copy AS SELECT email FROM {NAME}")
    assert tags_of(owner, "lab.copy") == {"email": ["PII"]}
    assert tenant.principal(roles=["reader"]).sql("SELECT * FROM lab.copy") == [["xxxxxxn@xxxxxxx.xxx"]]


KEEP_THE_FILTER = [
    "SELECT id, region AS area FROM {t}",
    "SELECT max(id) AS id, region AS area FROM {t} GROUP BY region",
    "SELECT min(id) OVER (PARTITION BY region) AS id, region AS area FROM {t}",
    "SELECT c.id, c.region AS area FROM {t} c LEFT JOIN sales.orders o ON c.id = o.id",
    "SELECT id, region AS area FROM {t} WHERE id = 1 UNION ALL SELECT id, region FROM {t} WHERE id = 2",
]
ARE_SHUT = [
    "SELECT id, 'EU' AS area FROM {t}",
    "SELECT id, replace(region, 'US', 'EU') AS area FROM {t}",
    "SELECT count(*) AS id, 'EU' AS area FROM {t}",
    "SELECT max(id) OVER () AS id, region AS area FROM {t}",
    "SELECT b.id, a.region AS area FROM {t} a, {t} b",
    "SELECT (SELECT max(id) FROM {t}) AS id, region AS area FROM {t}",
    "SELECT max(id) AS id, region AS area FROM {t} GROUP BY ROLLUP (region)",
    "SELECT id, region AS area FROM {t} UNION ALL SELECT id, 'EU' FROM {t}",
    "SELECT id, 'EU' AS area FROM sales.orders WHERE id IN (SELECT id FROM {t})",
]


@pytest.mark.also_on_spark
def test_a_copy_of_a_filtered_table_is_no_more_open_than_it(tenant, owner):
    customers(tenant, 1, 2)
    tenant.table_with_rows()
    set_policy(tenant, "region = attribute('region')")
    reader = analyst(tenant, "EU")
    for number, query in enumerate(KEEP_THE_FILTER + ARE_SHUT):
        owner.sql(f"CREATE TABLE sales.c{number} AS {query.format(t=NAME)}")
        [policy] = policies_on(owner, f"sales.c{number}")
        assert policy["row_filter_text"] == ("FALSE" if query in ARE_SHUT else "area = attribute('region')"), query
    assert reader.sql("SELECT * FROM sales.c1") == [["1", "EU"]]
    assert reader.sql("SELECT * FROM sales.c7") == []
    assert "(derived)" in tenant.carbon("policy", "list", "sales.c7")
    ok(owner.api("DELETE", "/policies/" + policies_on(owner, "sales.c7")[0]["id"]))
    owner.sql(f"INSERT OVERWRITE sales.c7 SELECT count(*), 'EU' FROM {NAME}")
    assert reader.sql("SELECT * FROM sales.c7") == [["2", "EU"]]


def test_a_restricted_reader_keeps_its_own_copy_and_shows_others_no_more_by_it(tenant, owner):
    customers(tenant, 1, 2, 3)
    regional_policy(tenant)
    europe, america = analyst(tenant, "EU", role="editor"), analyst(tenant, "US", role="editor")
    europe.sql(f"CREATE TABLE sales.count AS SELECT count(*) AS n, max(email) AS mail FROM {NAME}")
    assert europe.sql("SELECT * FROM sales.count") == [["2", "xxxxxxn@xxxxxxx.xxx"]]
    assert america.sql("SELECT * FROM sales.count") == []
    europe.sql("ALTER TABLE sales.count ADD COLUMN note STRING")

    europe.sql(f"CREATE TABLE sales.copy AS SELECT id, region FROM {NAME}")
    assert (len(europe.sql("SELECT * FROM sales.copy")), america.sql("SELECT * FROM sales.copy")) == (2, [])
    owner.sql(f"INSERT INTO sales.copy SELECT id, region FROM {NAME}")
    assert {row[1] for row in europe.sql("SELECT * FROM sales.copy")} == {"EU"}
    assert len(policies_on(owner, "sales.copy")) == 1


def test_copying_back_and_forth_adds_no_policies(tenant, owner):
    customers(tenant, 1, 2)
    regional_policy(tenant)
    owner.sql(f"CREATE TABLE sales.copy AS SELECT * FROM {NAME}")
    for _ in range(3):
        owner.sql(f"INSERT INTO {NAME} SELECT * FROM sales.copy WHERE id = 1")
        owner.sql(f"INSERT INTO sales.copy SELECT * FROM {NAME} WHERE id = 2")
    assert [len(policies_on(owner, name)) for name in (NAME, "sales.copy")] == [1, 2]
    assert len(tenant.ledger(type="table.protection-derived")) == 1


@pytest.mark.also_on_spark
def test_a_table_that_replaces_itself_is_a_copy_and_one_that_is_edited_is_not(tenant, owner, engine):
    customers(tenant, 1, 2, 3)
    set_policy(tenant, "region = attribute('region')")
    reader, count = analyst(tenant, "EU"), f"SELECT count(*) FROM {NAME}"
    owner.sql(f"UPDATE {NAME} SET region = 'EU' WHERE id = (SELECT min(id) + 1 FROM {NAME})")
    owner.sql(f"INSERT INTO {NAME} SELECT 4, 'US', 'secret', born FROM {NAME} WHERE id = 1")
    owner.sql(f"CREATE OR REPLACE TABLE {NAME} AS SELECT * FROM {NAME} WHERE id > 1")
    assert reader.sql(count) == [["2"]]
    owner.sql(f"CREATE OR REPLACE TABLE {NAME} AS SELECT *, min(email) OVER () AS other FROM {NAME}")
    assert reader.sql(count) == [["0"]]


@pytest.fixture
def embedded(server):
    return server.tenant(engine="duckdb")


def test_no_edit_or_rename_moves_a_masked_field_to_a_clear_one(embedded):
    owner, reader = embedded.owner, embedded.principal(roles=["reader"])
    for number, text in enumerate(
        [
            "UPDATE %s SET who = struct_update(who, a := who.b)",
            "UPDATE %s SET who = {a: who::STRING, b: ''}",
            "BEGIN ATOMIC CREATE TABLE %s_copy AS FROM %s; ALTER TABLE %s_copy RENAME who.b TO t;"
            " ALTER TABLE %s_copy RENAME who.a TO b; END",
        ]
    ):
        name = f"sales.t{number}"
        owner.sql(f"CREATE TABLE {name} AS SELECT {{a: 'open', b: 'secret'}} AS who")
        set_policy(embedded, masks={"who.b": "mask-alphanum"}, table=name)
        owner.sql(text.replace("%s", name))
        written = f"FROM {name}_copy" if "_copy" in text else f"FROM {name}"
        assert ["secret" in str(each.sql(written)) for each in (owner, reader)] == [True, False], text
    owner.sql("CREATE TABLE sales.names (x STRING)")
    described = (
        "INSERT INTO sales.names SELECT column_name FROM (DESCRIBE PIVOT (SELECT who.%s AS k FROM sales.t2) ON k)"
    )
    owner.run(described % "b").fails("PERMISSION_DENIED", "named after values that a policy hides")
    owner.sql(described % "a")


def test_a_filter_does_not_pass_on_values_that_its_writer_saw_masked(embedded):
    embedded.owner.sql(f"CREATE TABLE {NAME} AS FROM (VALUES (1, 'open'), (5, 'secret')) AS v(level, body)")
    set_policy(embedded, "level <= attribute('level')", {"level": "mask-to-fixed-value"})
    writer, reader = (embedded.principal(roles=["editor"], attributes={"level": level}) for level in (5, 1))
    writer.sql(f"CREATE TABLE sales.copy AS FROM {NAME}")
    assert [len(each.sql("FROM sales.copy")) for each in (writer, reader)] == [2, 0]


def test_what_an_access_manager_has_opened_is_open_only_for_the_same_data(embedded):
    owner, reader = embedded.owner, analyst(embedded, "EU")
    customers(embedded, 1, 2)
    set_policy(embedded, "region = attribute('region')")

    def open_up(name):
        for policy in policies_on(owner, name):
            ok(owner.api("DELETE", f"/policies/{policy['id']}"))

    totals = f"CREATE OR REPLACE TABLE sales.nightly AS SELECT count(*) AS n FROM {NAME}"
    owner.sql(totals)
    open_up("sales.nightly")
    owner.sql(totals)
    assert reader.sql("FROM sales.nightly") == [["2"]]
    owner.sql(f"CREATE OR REPLACE TABLE sales.nightly AS SELECT email FROM {NAME}")
    assert reader.sql("FROM sales.nightly") == []

    for name in ("sales.source", "sales.target"):
        owner.sql(f"CREATE TABLE {name} AS SELECT 'secret' AS email")
        set_policy(embedded, masks={"email": "mask-alphanum"}, table=name)
    owner.sql("INSERT INTO sales.target FROM sales.source")
    open_up("sales.target")
    owner.sql("INSERT INTO sales.target FROM sales.source")
    assert reader.sql("SELECT DISTINCT email FROM sales.target") == [["xxxxxx"]]
