"""An error has a fitting code, a place in the text, and advice."""

import pytest

BEFORE = "/* ñ 😀 */ \n\t-- é\u00a0\n /* 日本 */ "

# The place is at the mark.
MISTAKES = [
    ("SELECT 'é', ^uper('a')", "BAD_REQUEST", 'did you mean "upper"'),
    ("SELECT 'é' FROM ^rang(3)", "BAD_REQUEST", 'did you mean "range"'),
    ("SELECT 'é', :n, ^idd FROM t", "BAD_REQUEST", "idd"),
    ("SELECT 'é', `id` FROM t VERSION AS OF 'main' AS a WHERE ^idd = 1", "BAD_REQUEST", "idd"),
    ("SELECT 'é' FROM v, t WHERE ^nothing", "BAD_REQUEST", "nothing"),
    ("SELECT 'é' FROM t WHERE id = ^:missing", "BAD_REQUEST", ":missing has no value"),
    ("SELECT 'é😀' FROM t WHERE id = 1 ^2", "BAD_REQUEST", "syntax error"),
    ("SELECT 'é' FROM t JOIN ^tt ON true", "NOT_FOUND", "did you mean"),
    ("DELETE /* é */ FROM ^tt", "NOT_FOUND", "did you mean"),
    ("INSERT OVERWRITE /* é */ ^tt VALUES (1)", "NOT_FOUND", "did you mean"),
    ("INSERT OVERWRITE t SELECT 'é' || ^idd FROM t", "BAD_REQUEST", "idd"),
    ("CREATE VIEW w AS SELECT 'é', ^idd FROM t", "BAD_REQUEST", "idd"),
    ("CREATE TABLE w (a INT COMMENT 'é') USING ^delta", "BAD_REQUEST", "USING iceberg"),
    ("BEGIN ATOMIC SELECT 'é';\nSELECT 'ü', ^idd FROM t; END", "BAD_REQUEST", "idd"),
    ("BEGIN ATOMIC SELECT 'é'; ^DROP TABLE t; END", "BAD_REQUEST", "by itself"),
    ("BEGIN ATOMIC SELECT 'é'; ^GRANT SELECT ON t TO a; END", "BAD_REQUEST", "by itself"),
    ("BEGIN ATOMIC SELECT 'é';^", "BAD_REQUEST", "END"),
    ("DROP TABLE t ^CASCADE", "BAD_REQUEST", "drop each"),
    ("DROP TABLE ^tt", "NOT_FOUND", "did you mean"),
    ("OPTIMIZE t ^ZORDER BY (id)", "BAD_REQUEST", "sort order"),
    ("OPTIMIZE t WHERE 'é' = ^idd", "BAD_REQUEST", "idd"),
    ("GRANT ^SELCT ON t TO a", "BAD_REQUEST", "such as SELECT"),
    ("COMMENT ON TABLE ^tt IS 'é'", "NOT_FOUND", "did you mean"),
    ("RESTORE TABLE t TO ^7", "BAD_REQUEST", "VERSION AS OF"),
    ("^BEGIN", "BAD_REQUEST", "BEGIN ATOMIC"),
    ("^USE sales", "BAD_REQUEST", "namespace"),
    ("^CREATE TEMP TABLE a (b INT)", "BAD_REQUEST", "WITH"),
    ("^SET TIME ZONE 'UTC'", "BAD_REQUEST", "time_zone"),
    ("^VACUUM t", "BAD_REQUEST", "carbon table maintain"),
]


def test_a_mistake_has_its_place_after_any_text(lake):
    lake.sql("CREATE TABLE t (id INT)", "CREATE VIEW v AS SELECT 'ü' AS name FROM t")
    wrong = {}
    for marked, code, words in MISTAKES:
        lines = (BEFORE + marked).partition("^")[0].split("\n")
        failed = lake.run(BEFORE + marked.replace("^", ""), parameters=[{"name": "n", "value": "ñ"}])
        message = failed.fails(code, words)
        if not message.endswith(f"(line {len(lines)}, column {len(lines[-1]) + 1})"):
            wrong[marked] = message
    assert wrong == {}


@pytest.mark.also_on_spark
@pytest.mark.parametrize(
    "statement",
    [
        "SELECT no_such_function(1)",
        "SELECT * FROM no_such_function(1)",
        "CREATE TEMPORARY VIEW v AS SELECT 1",
        "CREATE TABLE sales.t (id INT) USING delta",
        "ALTER VIEW sales.v AS SELECT 1",
        "DROP SCHEMA sales CASCADE",
        "DROP TABLE sales.orders PURGE",
        "COMMIT",
        "SELEC 1",
    ],
)
def test_a_missing_feature_or_a_typing_mistake_is_never_a_matter_of_permission(owner, orders, statement):
    owner.run(statement).fails("BAD_REQUEST")


@pytest.mark.also_on_spark
def test_only_the_embedded_engine_commits_a_block(owner, engine):
    done = owner.run("BEGIN ATOMIC SELECT 1; END")
    assert done.rows() == [["1"]] if engine == "duckdb" else done.fails("BAD_REQUEST", "Spark cannot")
