"""Everyday SQL gives the same rows, and leaves the same tables, as on plain DuckDB.

Each file in corpus/ runs after data.sql, in the schema `shop`. Blank lines part its statements. Above one may stand:

    -- plain: SQL             what plain DuckDB runs in its place; a line for each statement, or `nothing`
    -- rows: (1, 'a'), ...    its rows, where plain DuckDB has nothing like it
    -- includes: 'a', 1       values in its only row, where the others differ from run to run
    -- refused: TERM => WORDS the term under "Refused on purpose" in docs/sql.md, and words of the error
"""

import re
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest

CORPUS = Path(__file__).parent / "corpus"
SUBJECTS = sorted(path for path in CORPUS.glob("*.sql") if path.name != "data.sql")
MANUAL = Path(__file__).parents[2] / "docs/sql.md"
DIRECTIVE = re.compile(r"^-- (plain|rows|includes|refused): (.*)\n", re.MULTILINE)
QUERY = re.compile(r"[\s(]*(SELECT|WITH|FROM|VALUES|TABLE|PIVOT|UNPIVOT|SUMMARIZE|SHOW|DESC|DESCRIBE)\b", re.IGNORECASE)
WRITE = re.compile(r"\b(INSERT|UPDATE|DELETE|MERGE)\b", re.IGNORECASE)
COMMENT = re.compile(r"--.*|/\*[\s\S]*?\*/")
RELATIONS = """SELECT table_schema, table_name, table_type FROM information_schema.tables
               WHERE table_schema NOT IN ('information_schema', 'sales') ORDER BY ALL"""


class MismatchError(Exception):
    pass


def statements_in(path):
    """Each one's text and directives. A paragraph of comments alone is a heading."""
    paragraphs = [each for each in path.read_text().split("\n\n") if COMMENT.sub("", each).strip()]
    return [(DIRECTIVE.sub("", each).strip(), DIRECTIVE.findall(each)) for each in paragraphs]


def is_ordered(query):
    while (outer := re.sub(r"\([^()]*\)", "", query)) != query:
        query = outer
    return "ORDER BY" in query.upper()


def comparable(value):
    """Without the last digits of a float, which depend on the order of a sum, and with a struct's fields in order."""
    match value:
        case float():
            return float(f"{value:.12g}")
        case dict():
            return comparable(list(value.items()))
        case list() | tuple():
            return [comparable(each) for each in value]
    return value


def rows_of(table):
    return comparable(list(zip(*(column.to_pylist() for column in table.columns), strict=True)))


def require_equal(what, ours, plain):
    if ours != plain:
        raise MismatchError(f"{what}:\n  Carbon: {ours}\n  plain:  {plain}")


def require_same_rows(what, ours, plain):
    """In any order."""
    surplus, missing = list(ours), []
    for row in plain:
        if row in surplus:
            surplus.remove(row)
        else:
            missing.append(row)
    require_equal(f"{what} that only one has", surplus, missing)


class Pair:
    """Carbon and plain DuckDB, side by side."""

    def __init__(self, owner):
        self.owner, self.duck = owner, duckdb.connect()
        self.duck.execute("SET TimeZone = 'UTC'; CREATE SCHEMA shop; USE shop")
        owner.sql("CREATE SCHEMA shop")

    def ours(self, text):
        done = self.owner.run(text, namespace=["shop"], format="ARROW_STREAM")
        if done.state != "SUCCEEDED":
            raise MismatchError(done.answer["status"])
        chunks = [pa.ipc.open_stream(chunk).read_all() for chunk in done.chunks()]
        columns = done.manifest["schema"]["columns"]
        return [column["name"] for column in columns], [row for chunk in chunks for row in rows_of(chunk)]

    def plain(self, text):
        table = self.duck.execute(text).to_arrow_table()
        return table.column_names, rows_of(table)

    def compare_tables(self, text=None):
        """All views, and the tables that the text names or else all."""
        _, relations = self.plain(RELATIONS)
        require_equal("tables", self.ours(RELATIONS)[1], relations)
        for schema, name, kind in relations:
            if not text or kind == "VIEW" or name.lower() in text.lower():
                query = f'FROM "{schema}"."{name}"'
                (our_columns, our_rows), (columns, rows) = self.ours(query), self.plain(query)
                require_equal(f"columns of {name}", our_columns, columns)
                require_same_rows(f"rows of {name}", our_rows, rows)

    def check_refusal(self, text, directive):
        term, words = directive.split(" => ")
        self.owner.run(text, namespace=["shop"]).fails("BAD_REQUEST", words)
        table = MANUAL.read_text().split("### Refused on purpose")[1].split("\n#")[0]
        assert any(term in row.split("|")[1] for row in table.splitlines() if "|" in row), f"the manual lacks {term}"
        self.compare_tables(text)

    def check(self, text, directives):
        given, bare = dict(directives), COMMENT.sub("", text)
        if "refused" in given:
            return self.check_refusal(text, given["refused"])
        if "includes" in given:
            _, [wanted] = self.plain(f"SELECT {given['includes']}")
            found = [[value for value in wanted if value in row] for row in self.ours(text)[1]]
            return require_equal("values", found, [wanted])
        is_query = QUERY.match(bare) and not WRITE.search(re.sub(r"'[^']*'", "", bare))
        in_its_place = [sql for kind, sql in directives if kind == "plain"]
        answers = [self.plain(sql) for sql in in_its_place or ([] if given else [text]) if sql != "nothing"]
        if "rows" in given:
            answers.append(self.plain(f"VALUES {given['rows']}"))
        names, rows = self.ours(text)
        if is_query and "rows" not in given:
            require_equal("columns", names, answers[-1][0])
        if is_query or "rows" in given or (WRITE.match(bare) and not given):
            (require_equal if is_ordered(bare) else require_same_rows)("rows", rows, answers[-1][1])
        if not is_query:
            self.compare_tables(text)


def test_the_corpus_has_300_statements():
    assert sum(len(statements_in(path)) for path in SUBJECTS) >= 300


@pytest.mark.parametrize("path", SUBJECTS, ids=lambda path: path.stem)
def test_carbon_agrees_with_plain_duckdb(server, path):
    pair, mismatches = Pair(server.tenant(engine="duckdb").owner), []
    for text, _ in statements_in(CORPUS / "data.sql"):
        pair.ours(text)
        pair.plain(text)
    for text, directives in statements_in(path):
        try:
            pair.check(text, directives)
        except (MismatchError, AssertionError, duckdb.Error) as error:
            mismatches.append(f"{text}\n{type(error).__name__}: {error}")
    if mismatches:
        pytest.fail("\n\n".join(mismatches), pytrace=False)
    pair.compare_tables()
