"""Filters that look the reader up in another table."""

import pytest
from harness.api import BAD_REQUEST, FORBIDDEN, message, ok, refusal
from harness.facts import edges
from harness.policies import NAME, builds, customers, ids_of, set_policy, try_policy
from harness.storage import DENIED
from harness.tenant import on_table

FILTER = "region IN (SELECT region FROM acl.regions WHERE person = current_user())"


@pytest.fixture
def ada(tenant, owner):
    """She may read the customers, and nothing else."""
    customers(tenant, 1, 2, 3, 4)
    ok(owner.create_namespace("acl"))
    owner.sql("CREATE TABLE acl.regions (person STRING, region STRING)")
    owner.sql("INSERT INTO acl.regions VALUES ('ada', 'EU'), ('ada', 'EU'), ('ada', NULL), ('bo', 'US')")
    set_policy(tenant, FILTER, name="mapped", max_staleness_seconds=600)
    reader = tenant.principal("ada")
    tenant.grant(reader, "TABLE_READ_DATA", on_table(NAME))
    return reader


def sees(reader):
    """Through the door and in the projection."""
    ids = [int(key) for [key] in reader.sql(f"SELECT id FROM {NAME} ORDER BY id")]
    assert ids_of(reader) == ids
    return ids


@pytest.mark.also_on_spark
def test_a_change_there_holds_from_the_next_statement(tenant, owner, ada):
    assert sees(ada) == [1, 3]
    assert sees(tenant.principal("cy", roles=["reader"])) == []
    owner.sql("INSERT INTO acl.regions VALUES ('ada', 'US')")
    assert sees(ada) == [1, 2, 3, 4]
    owner.sql("DELETE FROM acl.regions WHERE region = 'EU'")
    assert sees(ada) == [2, 4]
    built = len(builds(tenant))
    assert (sees(ada), len(builds(tenant))) == ([2, 4], built)
    ada.run("SELECT * FROM acl.regions").fails("NOT_FOUND")
    ada.run(f"SELECT r.* FROM {NAME}, acl.regions r").fails("NOT_FOUND")


def test_the_policy_keeps_its_table_whatever_takes_the_name(tenant, owner, ada):
    owner.sql("ALTER TABLE acl.regions RENAME COLUMN region TO area")
    ok(owner.rename("acl.regions", "acl.people"))
    owner.sql("CREATE TABLE acl.regions AS SELECT 'ada' AS person, 'US' AS region")
    assert sees(ada) == [1, 3]
    shown = ok(owner.api("GET", "/policies/mapped"))
    assert shown["row_filter_text"] == "region IN (SELECT area FROM acl.people WHERE person = current_user())"
    for form in ("row_filter_text", "row_filter"):
        assert ok(owner.api("PATCH", "/policies/mapped", {"row_filter": shown[form]})) == shown
    ok(owner.drop("acl.people"))
    ada.run(f"SELECT id FROM {NAME}").fails("PERMISSION_DENIED", "mapping table of the policy mapped has been dropped")
    assert refusal(ada.load(NAME)) == FORBIDDEN
    assert "has been dropped" in ok(owner.api("GET", "/policies/mapped"))["misfit"]


def test_only_an_access_manager_decides_who_may_write_it(tenant, owner, ada):
    editor = tenant.principal("bo", roles=["editor"])
    grab = "INSERT INTO acl.regions VALUES ('bo', 'EU')"
    editor.run(grab).fails("PERMISSION_DENIED", "a grant on the table itself")
    editor.run("ALTER TABLE acl.regions RENAME COLUMN person TO p").fails("PERMISSION_DENIED", "mapping table")
    assert editor.key("acl.regions").put(owner.metadata("acl.regions")["location"] + "/data/x", b"") == DENIED
    assert sees(editor) == [2, 4]
    for privilege in ("CATALOG_MANAGE_CONTENT", "TABLE_WRITE_DATA"):
        tenant.grant(editor, privilege, on_table("acl.regions"))
    for refused in (editor.rename("acl.regions", "sales.regions"), editor.drop("acl.regions")):
        assert (refusal(refused), "CATALOG_MANAGE_ACCESS" in message(refused)) == (FORBIDDEN, True)
    editor.sql(grab)
    assert sees(editor) == [1, 2, 3, 4]
    ok(owner.api("PATCH", "/policies/mapped", {"except_roles": ["admin", "ingest"]}))
    tenant.principal(roles=["ingest"]).sql("DELETE FROM acl.regions")
    assert sees(editor) == []


def test_its_author_must_manage_and_read_it(tenant, owner, ada):
    customers(tenant, 1, name="sales.own")
    manager = tenant.holder_of("CATALOG_MANAGE_ACCESS", on=on_table("sales.own"))
    body = {"on": on_table("sales.own"), "row_filter": FILTER}
    assert "There is no table acl.regions" in message(manager.api("POST", "/policies", body))
    for privilege in ("TABLE_READ_PROPERTIES", "CATALOG_MANAGE_ACCESS"):
        tenant.grant(manager, privilege, on_table("acl.regions"))
        assert refusal(manager.api("POST", "/policies", body)) == FORBIDDEN
    tenant.grant(manager, "TABLE_READ_DATA", on_table("acl.regions"))
    ok(manager.api("POST", "/policies", body))


def test_a_lookup_that_could_mislead_is_refused(tenant, owner, ada):
    owner.sql("CREATE VIEW acl.shown AS SELECT * FROM acl.regions")
    inner = "(SELECT region FROM acl.regions"
    for text, words in [
        (f"region NOT IN {inner})", "cannot stand after NOT"),
        (f"NOT (id = 1 AND region IN {inner}))", "cannot stand after NOT"),
        (f"id IN {inner})", "is a long, and the mapping table's region is a string"),
        (f"region IN {inner} WHERE person IN {inner}))", "cannot have another inside it"),
        (f"region IN {inner} WHERE nobody = 'x')", 'no column "nobody"'),
        (f"region IN {inner} r JOIN acl.shown s ON true)", "one column from one table"),
        (f"region IN {inner} WHERE is_member('nobody'))", "nobody"),
        ("region IN (SELECT region FROM acl.shown)", "cannot be a mapping table"),
        ("region IN (SELECT region FROM regions)", "with its namespace"),
    ]:
        refused = try_policy(tenant, text)
        assert (refused.status_code // 100, words in message(refused)) == (4, True), message(refused)
    assert refusal(try_policy(tenant, " OR ".join([f"region IN {inner})"] * 11))) == BAD_REQUEST
    set_policy(tenant, "region in (select distinct R.Region from ACL.Regions as r where r.person = current_user)")
    assert sees(ada) == [1, 3]


def test_long_lists_and_writers(server):
    tenant = server.tenant(engine="duckdb")
    owner = tenant.owner
    owner.sql(f"CREATE TABLE {NAME} AS SELECT CAST(i AS INT) AS id, 'n' || i AS name FROM range(50000) AS r(i)")
    owner.sql("CREATE TABLE sales.ids AS SELECT 'ada' AS person, i * 7 AS id, 'n' || i AS name FROM range(5000) r(i)")
    owner.sql("INSERT INTO sales.ids VALUES ('ada', 5000000000, NULL)")
    own = "FROM sales.ids WHERE person = current_user())"
    set_policy(tenant, f"id IN (SELECT id {own} OR name IN (SELECT name {own}")
    ada = tenant.principal("ada", roles=["editor"])
    assert sees(ada) == [n for n in range(50000) if n < 5000 or (n % 7 == 0 and n < 35000)]
    ada.sql(f"INSERT INTO {NAME} VALUES (7, 'again')")
    ada.run(f"INSERT INTO {NAME} VALUES (8, 'hidden')").fails("PERMISSION_DENIED", "would hide from you")
    ada.sql(f"CREATE TABLE sales.copy AS FROM {NAME}")
    assert list(edges(owner, "sales.copy")) == [(NAME, "sales.copy")]
    owner.sql("INSERT INTO sales.ids SELECT 'ada', -i, NULL FROM range(100000) AS r(i)")
    ada.run(f"SELECT count(*) FROM {NAME}").fails("RESOURCE_EXHAUSTED", "more than 100000 values")
