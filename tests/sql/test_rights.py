"""SQL reaches what its caller can reach."""

import pytest
from harness.api import eventually, exchange, ok
from harness.facts import add_check, findings
from harness.payloads import view_version
from harness.sizes import sizes
from harness.tenant import Bearer, id_of, ids_in, on_table

JOIN = "SELECT count(*) FROM sales.orders JOIN sales.salaries USING (id)"


@pytest.mark.also_on_minio
@pytest.mark.also_on_spark
def test_a_join_with_a_forbidden_table_is_refused(tenant, orders):
    tenant.table_with_rows("sales.salaries")
    analyst = tenant.holder_of("TABLE_READ_DATA", on=on_table("sales.orders"))
    assert analyst.sql("SELECT count(*) FROM sales.orders") == [["2"]]
    hidden = analyst.run(JOIN).fails("NOT_FOUND", "salaries")
    assert analyst.run(JOIN.replace("salaries", "nothings")).fails("NOT_FOUND") == hidden.replace(
        "salaries", "nothings"
    )
    assert "salaries" not in str(analyst.sql("SHOW TABLES FROM sales"))

    tenant.grant(analyst, "TABLE_READ_PROPERTIES", on_table("sales.salaries"))
    refused = analyst.run(JOIN)
    refused.fails("PERMISSION_DENIED", "may not read sales.salaries: it needs TABLE_READ_DATA")
    [event] = tenant.events(operation_id=refused.id, outcome="denied")
    assert event["object_id"] == id_of(ok(tenant.owner.load("sales.salaries")))
    assert analyst.sql("DESCRIBE sales.salaries")[0][0] == "id"

    tenant.grant(analyst, "TABLE_READ_DATA", on_table("sales.salaries"))
    assert analyst.sql(JOIN) == [["2"]]


@pytest.mark.also_on_minio
@pytest.mark.also_on_spark
def test_a_reader_changes_nothing(tenant, orders):
    reader = tenant.principal(roles=["reader"])
    for text, privilege in [
        ("INSERT INTO sales.orders VALUES (3)", "TABLE_WRITE_DATA"),
        ("UPDATE sales.orders SET id = 3 WHERE id = 1", "TABLE_WRITE_DATA"),
        ("DELETE FROM sales.orders", "TABLE_WRITE_DATA"),
        ("ALTER TABLE sales.orders ADD COLUMN note STRING", "TABLE_WRITE_PROPERTIES"),
        ("DROP TABLE sales.orders", "TABLE_DROP"),
        ("CREATE TABLE sales.copy AS SELECT * FROM sales.orders", "TABLE_CREATE"),
        ("CREATE SCHEMA mine", "NAMESPACE_CREATE"),
    ]:
        reader.run(text).fails("PERMISSION_DENIED", privilege)
    assert reader.sql("SELECT * FROM sales.orders ORDER BY id") == [["1"], ["2"]]
    assert not tenant.ledger(principal=reader.client_id)
    tenant.grant(reader, "TABLE_WRITE_DATA")
    reader.sql("INSERT INTO sales.orders VALUES (3)")
    assert ids_in(orders.refresh()) == [1, 2, 3]


@pytest.mark.also_on_spark
def test_a_warm_session_keeps_nothing_past_a_revocation(tenant, orders):
    analyst, query = tenant.principal(), "SELECT sum(id) FROM sales.orders"
    see, read = (tenant.grant(analyst, privilege) for privilege in ("TABLE_READ_PROPERTIES", "TABLE_READ_DATA"))
    assert analyst.sql(query) == analyst.sql(query) == [["3"]]
    tenant.revoke(read)
    analyst.run(query).fails("PERMISSION_DENIED", "TABLE_READ_DATA")
    assert analyst.sql("DESCRIBE sales.orders")[0][0] == "id"
    tenant.revoke(see)
    analyst.run("DESCRIBE sales.orders").fails("NOT_FOUND")
    analyst.run(query).fails("NOT_FOUND")
    assert analyst.sql("SHOW SCHEMAS") == []


def test_a_service_and_an_operator_write_under_their_own_names(tenant, orders):
    service, person = tenant.principal(roles=["editor"]), tenant.principal(roles=["reader"])
    tenant.grant(service, "ACT_AS")
    form = {"actor_token": service.token, "subject_token": person.token}
    acting = Bearer(tenant, ok(exchange(service.url, **form))["access_token"])
    service.sql("INSERT INTO sales.orders VALUES (3)")
    acting.run("INSERT INTO sales.orders VALUES (4)").fails("PERMISSION_DENIED", "both need TABLE_WRITE_DATA")
    tenant.grant(person, "TABLE_WRITE_DATA")
    acting.sql("INSERT INTO sales.orders VALUES (5)")
    tenant.operator.sql("INSERT INTO sales.orders VALUES (6)")
    stamps = [
        (each.summary["carbon.principal"], each.summary["carbon.acting-for"]) for each in orders.refresh().snapshots()
    ]
    assert stamps[1:] == [(service.client_id, None), (service.client_id, person.client_id), ("admin", None)]


@pytest.mark.also_on_spark
def test_a_session_outlives_its_callers_tokens_and_is_nobody_elses(own_server, engine):
    server = own_server("--token-seconds", "6", f"--{engine}-sessions", "2")
    tenant = server.tenant(engine=engine)
    tenant.table_with_rows()

    def workers_after(caller):
        assert caller.sql("SELECT count(*) FROM sales.orders") == [["2"]]
        return server.workers()

    a, b, c = (tenant.principal(roles=["reader"]) for _ in range(3))
    [of_a] = workers_after(a)
    last_used = Bearer(tenant, a.token)
    [of_b] = workers_after(b) - {of_a}
    eventually(lambda: last_used.api("GET").status_code, equals=401)
    assert workers_after(a) == {of_a, of_b}
    [of_c] = workers_after(c) - {of_a, of_b}
    eventually(server.workers, equals={of_a, of_c})


@pytest.mark.parametrize("engine", ["spark"])
@pytest.mark.also_on_spark
@sizes("count", 10, 50)
def test_alternating_callers_each_keep_their_session(own_server, engine, count):
    server = own_server()
    tenant = server.tenant(engine=engine)
    callers, seen = [tenant.principal() for _ in range(count)], []
    for _ in range(2):
        assert all(caller.sql("SELECT 1") == [["1"]] for caller in callers)
        seen.append(server.workers())
    assert (len(seen[0]), seen[1]) == (count, seen[0])


@pytest.mark.also_on_spark
def test_data_that_reads_like_a_refusal_is_not_taken_for_one(tenant, owner):
    text = (
        'HTTP 403 AccessDenied (Service: S3, Status Code: 403 {"error": {"message": "a", "type": "ForbiddenException"}}'
    )
    owner.sql("CREATE TABLE sales.logs AS SELECT :text AS line", parameters=[{"name": "text", "value": text}])
    failed = tenant.principal(roles=["reader"]).run("SELECT CAST(line AS INT) FROM sales.logs")
    assert failed.answer["status"]["error"]["error_code"] in ("BAD_REQUEST", "EXECUTION_FAILED")
    assert not tenant.events(outcome="denied")


@pytest.mark.also_on_spark
def test_user_is_the_caller_as_a_policy_names_them(tenant, owner, engine):
    words = ["user", "current_user", "session_user", "USER()", "current_user()", "session_user()"]
    words += ["current_role"] if engine == "duckdb" else []
    ada, service = tenant.principal("ada"), tenant.principal("app")
    tenant.grant(service, "ACT_AS")
    acting = Bearer(
        tenant, ok(exchange(service.url, actor_token=service.token, subject_token=ada.token))["access_token"]
    )
    for caller, name in [(ada, "ada"), (owner, "owner"), (acting, "ada"), (tenant.operator, "admin"), (ada, "ada")]:
        assert caller.sql("SELECT " + ", ".join(words)) == [[name] * len(words)]


@pytest.mark.also_on_spark
def test_user_is_the_caller_in_writes_views_and_checks_unless_a_column_has_that_name(tenant, owner, engine):
    ada = tenant.principal("ada", roles=["editor"])
    owner.sql("CREATE TABLE sales.notes AS SELECT 1 AS id, user AS who")
    ada.sql("INSERT INTO sales.notes VALUES (2, current_user)")
    version = view_version(**{engine: "SELECT id FROM notes WHERE who = user"})
    ok(owner.create_view("sales.mine", **{"view-version": version}))
    assert [caller.sql("SELECT id FROM sales.mine") for caller in (owner, ada)] == [[["1"]], [["2"]]]
    ok(add_check(ada, "sql", table="sales.notes", predicate="who = user"))
    assert findings(owner, "sales.notes") == {"sql": ("failed", 1, engine)}

    owner.sql("CREATE TABLE sales.staff AS SELECT 'bo' AS user, 'cook' AS current_role")
    assert ada.sql("SELECT user, current_role, current_user FROM sales.staff WHERE user = 'bo'") == [
        ["bo", "cook", "ada"]
    ]
    assert ada.sql("SELECT (SELECT s.user) FROM sales.staff s") == [["bo"]]
    ada.run("SELECT (SELECT user) FROM sales.staff").fails("BAD_REQUEST", "TABLE.user")


@pytest.mark.parametrize("engine", ["duckdb"])
def test_user_is_refused_where_it_would_not_be_the_caller(owner):
    create = "CREATE TABLE sales.notes (user VARCHAR DEFAULT {}) WITH ('format-version' = '3')"
    owner.run(create.format("user")).fails("BAD_REQUEST", "one fixed value")
    owner.sql(create.format("'nobody'"))
    owner.run("ALTER TABLE sales.notes ALTER user SET DEFAULT current_user()").fails("BAD_REQUEST", "one fixed value")
    owner.run("SELECT system.main.session_user()").fails("BAD_REQUEST", "no schema")


@pytest.mark.parametrize("engine", ["duckdb"])
def test_an_alias_named_user_is_never_taken_for_the_caller(owner):
    query = "SELECT n AS {0} FROM (VALUES ('a'), ('b')) AS t(n) {1} ORDER BY {0}"
    for clause, rows in [
        ("GROUP BY n HAVING {} = 'a'", [["a"]]),
        ("QUALIFY row_number() OVER (PARTITION BY {}) = 1", [["a"], ["b"]]),
        ("WHERE (SELECT {}) = 'a'", [["a"]]),
    ]:
        owner.run(query.format("user", clause.format("user"))).fails("BAD_REQUEST", "another alias")
        assert owner.sql(query.format("who", clause.format("who"))) == rows
    assert owner.sql(query.format("user", "WHERE user = 'a' GROUP BY user HAVING current_user = 'owner'")) == [["a"]]
    assert owner.sql("SELECT user() AS user") == [["owner"]]
    assert owner.sql("SELECT user FROM (VALUES ('a'), ('b')) AS t(user) GROUP BY user HAVING user = 'a'") == [["a"]]
