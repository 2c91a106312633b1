"""What one whom a policy restricts can write through the door, and what the keyed hash keeps from them."""

import hashlib

import pytest
from harness.api import FORBIDDEN, message, ok, refusal
from harness.facts import label
from harness.lake import modes
from harness.payloads import set_properties
from harness.policies import NAME, analyst, rows_of, set_policy

ROWS = [["1", "EU", "a@x.org", "10"], ["2", "US", "b@x.org", "20"], ["3", "EU", "c@x.org", "30"]]


def create(owner, options=""):
    owner.sql(f"CREATE TABLE {NAME} (id INT, region STRING, email STRING, n INT) {options}")
    owner.sql(f"INSERT INTO {NAME} VALUES " + ", ".join("({}, '{}', '{}', {})".format(*row) for row in ROWS))


def restricted_editor(tenant, options=""):
    create(tenant.owner, options)
    set_policy(tenant, "region = attribute('region')", {"email": "mask-alphanum"}, name="regions")
    return analyst(tenant, "EU", role="editor")


def stored(owner):
    return owner.sql(f"SELECT * FROM {NAME} ORDER BY id")


@pytest.fixture
def embedded(server):
    return server.tenant(engine="duckdb")


@pytest.mark.parametrize(
    "options", [modes("merge-on-read", 2), modes("copy-on-write", 3), "PARTITIONED BY (email, region)"]
)
def test_writes_reach_the_rows_that_they_see_and_keep_masked_values(embedded, options):
    editor, owner = restricted_editor(embedded, options), embedded.owner
    assert editor.sql(f"UPDATE {NAME} SET n = n + length(replace(email, 'x', ''))") == [["2"]]
    assert editor.sql(f"UPDATE {NAME} SET n = 0 WHERE email = 'a@x.org' OR id = 2") == [["0"]]
    editor.sql(f"INSERT INTO {NAME} VALUES (4, 'EU', 'd@x.org', 40)")
    editor.sql(
        f"MERGE INTO {NAME} AS t USING (VALUES (1), (2), (3)) AS s(id) ON t.id = s.id"
        " WHEN MATCHED AND t.id = 1 THEN UPDATE SET n = t.n * 2 WHEN MATCHED THEN UPDATE SET n = -t.n"
        " WHEN NOT MATCHED THEN INSERT VALUES (s.id + 3, 'EU', NULL, 0)"
    )
    expected = [["1", "EU", "a@x.org", "24"], ROWS[1], ["3", "EU", "c@x.org", "-32"], ["4", "EU", "d@x.org", "40"]]
    assert stored(owner) == [*expected, ["5", "EU", None, "0"]]
    editor.sql(f"BEGIN ATOMIC DELETE FROM {NAME} WHERE id > 3; UPDATE {NAME} SET n = 7; END")
    assert [list(map(str, row)) for row in rows_of(owner)] == [[*ROWS[0][:3], "7"], ROWS[1], [*ROWS[2][:3], "7"]]
    assert editor.sql(f"DELETE FROM {NAME}") == [["2"]]
    assert stored(owner) == [ROWS[1]]
    embedded.assert_stamped(NAME, owner, editor)


def test_all_else_is_refused_and_changes_nothing(embedded):
    editor, owner = restricted_editor(embedded, "PARTITIONED BY (region)"), embedded.owner
    version, merge = owner.metadata(NAME), f"MERGE INTO {NAME} AS t USING (FROM {NAME}) AS s ON t.id = s.id"
    for text, words in [
        (f"INSERT INTO {NAME} VALUES (4, 'EU', '', 0), (5, 'US', '', 0)", "would hide from you"),
        (f"INSERT INTO {NAME} (id) VALUES (4)", "would hide from you"),
        (f"UPDATE {NAME} SET region = 'US' WHERE id = 1", "would hide from you"),
        (f"{merge} WHEN MATCHED THEN UPDATE SET region = NULL", "would hide from you"),
        (f"{merge} + 9 WHEN NOT MATCHED THEN INSERT VALUES (9, 'US', '', 0)", "would hide from you"),
        (f"UPDATE {NAME} SET email = 'mine'", "it is masked by the policy regions"),
        (f"UPDATE {NAME} SET email = email", "it is masked"),
        (f"{merge} WHEN MATCHED THEN UPDATE SET *", "it is masked"),
        (f"INSERT OVERWRITE {NAME} FROM {NAME}", "may not overwrite"),
        (f"INSERT OVERWRITE {NAME} PARTITION (region = 'EU') VALUES (1, '', 0)", "may not overwrite"),
        (f"INSERT OVERWRITE {NAME} PARTITION (region) FROM {NAME}", "may not overwrite"),
        (f"CREATE OR REPLACE TABLE {NAME} AS FROM {NAME}", "may not replace"),
        (f"CREATE OR REPLACE TABLE {NAME} (id INT)", "may not replace"),
        (f"ALTER TABLE {NAME} ALTER COLUMN email SET NOT NULL", "may not alter"),
        (f"OPTIMIZE {NAME} WHERE email = 'a@x.org'", "may not rewrite"),
        (f"REPAIR TABLE {NAME}", "may not rewrite"),
        (f"ALTER TABLE {NAME} CREATE BRANCH mine", "restricted there"),
        (f"RESTORE TABLE {NAME} TO VERSION AS OF {version['current-snapshot-id']}", "restricted there"),
    ]:
        editor.run(text).fails("PERMISSION_DENIED", words)
    analyst(embedded, "EU").run(f"DELETE FROM {NAME}").fails("PERMISSION_DENIED", "TABLE_WRITE_DATA")
    assert refusal(editor.commit(NAME, set_properties({"a": "b"}))) == FORBIDDEN
    assert owner.metadata(NAME) == version
    assert len(embedded.server.files(version["location"] + "/data")) == 2


def test_a_write_does_not_land_under_a_policy_that_it_has_not_met(race):
    race.sql("CREATE TABLE t AS SELECT * FROM range(3) AS r(id)")
    policy = set_policy(race.tenant, "id < 2", table=race.name())
    editor = race.tenant.principal(roles=["editor"])

    def narrow():
        ok(race.owner.api("PATCH", f"/policies/{policy['id']}", {"row_filter": "id = 0"}))

    race.overtaken("DELETE FROM t", narrow, by=editor).fails("PERMISSION_DENIED", "has changed while it ran")
    assert race.ids() == [0, 1, 2]
    assert race.overtaken("DELETE FROM t", "INSERT INTO t VALUES (5)", by=editor).state == "SUCCEEDED"
    assert race.ids() == [1, 2, 5]


@pytest.mark.also_on_spark
def test_a_keyed_hash_joins_within_the_tenant_and_nowhere_else(server, tenant, engine):
    def digests(of):
        create(of.owner)
        of.owner.sql(f"CREATE TABLE sales.visits AS SELECT email, id, CAST(email AS BINARY) AS raw FROM {NAME}")
        of.owner.sql("INSERT INTO sales.visits VALUES (NULL, NULL, NULL)")
        set_policy(of, masks={"email": "keyed-hash", "id": "keyed-hash"})
        set_policy(of, masks=dict.fromkeys(("email", "id", "raw"), "keyed-hash"), table="sales.visits")
        reader = of.principal(roles=["reader"])
        query = f"SELECT c.email, c.id FROM {NAME} c JOIN sales.visits v ON c.email = v.email AND c.id = v.id"
        found = reader.sql(query + " AND lower(hex(v.raw)) = v.email ORDER BY n")
        assert sorted(found) == sorted([email, str(key)] for key, _, email, _ in rows_of(reader))
        assert reader.sql("SELECT count(email), count(id), count(raw), count(*) FROM sales.visits") == [list("3334")]
        return found

    own = digests(tenant)
    assert len({email for email, _ in own}) == 3
    assert hashlib.sha256(b"a@x.org").hexdigest() not in str(own)
    assert not {email for email, _ in own} & {email for email, _ in digests(server.tenant(engine="duckdb"))}
    other = {"duckdb": "spark", "spark": "duckdb"}[engine]
    if other == "duckdb":
        ok(tenant.operator.api("PATCH", "", {"engine": other}))
        assert tenant.principal(roles=["reader"]).sql(f"SELECT email, id FROM {NAME} ORDER BY n") == own


def test_nobody_can_have_a_guess_hashed(embedded):
    tenant, owner = embedded, embedded.owner
    create(owner)
    ok(label(owner, NAME, column="email", tags=["pii"]))
    rules = {"tag": "pii", "masks": [{"action": "keyed-hash"}], "except_roles": ["admin"]}
    ok(owner.api("POST", "/policies", {"on": {"namespace": ["sales"]}, **rules}))
    editor = tenant.principal(roles=["editor"])
    tenant.grant(editor, "TABLE_DROP")
    [[digest]] = editor.sql(f"SELECT email FROM {NAME} WHERE id = 1")

    editor.run(f"INSERT INTO {NAME} VALUES (9, 'EU', 'a@x.org', 0)").fails("PERMISSION_DENIED", "confirm a guess")
    editor.sql(f"INSERT INTO {NAME} (id) VALUES (9)")
    editor.sql("CREATE TABLE sales.guess AS SELECT 'a@x.org' AS email")
    assert refusal(label(editor, "sales.guess", column="email", tags=["pii"])) == FORBIDDEN
    editor.sql(f"CREATE TABLE sales.mixed AS SELECT if(id = 1, email, 'a@x.org') AS email FROM {NAME} WHERE id < 3")
    assert sorted(editor.sql("FROM sales.mixed")) == sorted([[digest], ["a@x.org"]])

    ok(owner.create_namespace("free"))
    editor.sql("CREATE TABLE free.guess AS SELECT 'a@x.org' AS email")
    ok(label(editor, "free.guess", column="email", tags=["pii"]))
    assert "keyed hash" in message(editor.rename("free.guess", "sales.moved"))
    editor.sql("CREATE TABLE sales.carried AS FROM free.guess")
    assert editor.sql("FROM sales.carried") == [[None]]

    owner.sql(f"DROP TABLE {NAME}")
    editor.run(f"CREATE TABLE {NAME} AS SELECT 'a@x.org' AS email").fails("PERMISSION_DENIED", "keyed hash")
    assert "keyed hash" in message(editor.rename("sales.guess", NAME))
    ok(label(owner, "sales.guess", column="email", tags=["pii"]))
    assert editor.sql("FROM sales.guess") == [[digest]]


@pytest.mark.only_on("sqlite")
def test_a_keyed_hash_outlasts_the_master_key(own_server):
    server = own_server()
    tenant = server.tenant(engine="duckdb")
    create(tenant.owner)
    set_policy(tenant, masks={"email": "keyed-hash"})
    reader, query = tenant.principal(roles=["reader"]), f"SELECT email FROM {NAME} ORDER BY id"
    before = reader.sql(query)
    server.cli_json("master-key", "rotate", "--end-tokens")
    server.crash_and_restart()
    reader.sign_in()
    assert reader.sql(query) == before


def test_neither_a_default_nor_the_history_shows_a_masked_value(embedded):
    owner, editor = embedded.owner, embedded.principal(roles=["editor"])
    owner.sql(f"CREATE TABLE {NAME} (note STRING, email STRING DEFAULT 'secret') WITH ('format-version' = 3)")
    owner.sql("CREATE TABLE sales.made AS SELECT 'secret' AS email")
    for name in (NAME, "sales.made"):
        set_policy(embedded, masks={"email": "mask-alphanum"}, table=name)
    editor.sql(f"INSERT INTO {NAME} VALUES ('', 'secret'), ('', DEFAULT)")
    editor.sql("SELECT 'harmless'")
    assert owner.sql(f"SELECT email FROM {NAME}") == [["secret"]] * 2
    copied = f'UPDATE {NAME} SET note = (SELECT max("default") FROM (DESCRIBE {NAME}))'
    editor.run(copied).fails("PERMISSION_DENIED", "The default of email is masked")
    auditor = embedded.principal(roles=["reader", "auditor"])
    for part in ("columns", "statements"):
        assert ["secret" in str(each.sql(f"FROM information_schema.{part}")) for each in (owner, auditor)] == [
            True,
            False,
        ]
    assert "harmless" in str(auditor.sql("FROM information_schema.statements"))
