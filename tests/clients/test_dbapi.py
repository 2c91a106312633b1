from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import carbon
import numpy as np
import pandas as pd
import pytest


def test_a_cursor_describes_counts_and_fetches(db):
    cursor = db.cursor()
    assert (cursor.execute("CREATE TABLE t (id INT, price DECIMAL(9,2), day DATE, s TEXT)").description) is None
    assert cursor.executemany("INSERT INTO t (id) VALUES (:id)", [{"id": n} for n in range(5)]).rowcount == 5
    assert cursor.execute("/* none */ DELETE FROM t WHERE id > 9").rowcount == 0
    with pytest.raises(carbon.ProgrammingError, match="no rows to fetch"):
        cursor.fetchall()
    assert cursor.execute('SELECT count(*) AS "Count" FROM t').fetchall() == [(5,)]

    cursor.execute("SELECT * FROM t ORDER BY id")
    assert [column[1] for column in cursor.description] == [carbon.NUMBER] * 2 + [carbon.DATETIME, carbon.STRING]
    assert cursor.description[0][1] != carbon.STRING
    assert (cursor.rowcount, cursor.fetchone()) == (5, (0, None, None, None))
    assert [[row[0] for row in rows] for rows in (cursor.fetchmany(2), list(cursor))] == [[1, 2], [3, 4]]
    assert (cursor.fetchone(), cursor.fetchall()) == (None, [])
    db.close()
    with pytest.raises(carbon.InterfaceError, match="closed"):
        cursor.execute("SELECT 1")


def test_a_rollback_is_never_faked(db):
    db.sql("CREATE TABLE t (id INT)")
    db.commit()
    with pytest.raises(carbon.DatabaseError, match="stop"):
        db.sql("BEGIN ATOMIC INSERT INTO t VALUES (1); SELECT error('stop'); END")
    db.rollback()
    assert list(db.sql("FROM t")) == []

    db.cursor().execute("INSERT INTO t VALUES (2)")
    with pytest.raises(carbon.NotSupportedError, match="Nothing was rolled back"):
        db.rollback()
    assert list(db.sql("FROM t")) == [(2,)]


def test_a_failed_executemany_says_what_has_committed(db):
    db.sql("CREATE TABLE t (id INT)")
    with pytest.raises(carbon.DataError, match="The 2 runs before this one have committed"):
        db.cursor().executemany("INSERT INTO t VALUES (:id)", [{"id": 1}, {"id": None}, {"id": "x"}])
    assert set(db.sql("FROM t")) == {(1,), (None,)}


def test_parameters_come_back_as_they_went(db):
    values = [
        *(None, True, 0, -(2**31), 2**31, -(2**63), 10**37, 0.1, 1e-300, float("-inf")),
        *(Decimal("-0.001"), Decimal("1E+5"), Decimal("0." + "1" * 38), Decimal(0)),
        *("", "'; DROP TABLE t; -- :p0 \\ \0 ☃", date(1, 1, 1), datetime(2024, 2, 29, 1, 2, 3, 4)),
        datetime(2024, 1, 1, tzinfo=timezone(timedelta(hours=5, minutes=30))),
        *(np.int64(7), np.float64(0.5), np.bool_(False), pd.Timestamp("2024-01-01", tz=UTC)),
    ]
    parameters = {f"p{number}": value for number, value in enumerate(values)}
    [row] = db.sql("SELECT " + ", ".join(f":{name}" for name in parameters), parameters)
    assert list(row) == values
    assert list(db.sql("SELECT unhex(:b), 1 = :none", {"b": b"\0\xff".hex(), "none": None})) == [(b"\0\xff", None)]


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"p": 10**38}, "38 digits"),
        ({"p": Decimal("NaN")}, "finite"),
        ({"p": pd.Timestamp(1)}, "000000001"),
        ({"p": b"x"}, "unhex"),
        ({"p": [1]}, "is a list"),
        ((1,), "by name"),
    ],
)
def test_a_parameter_that_cannot_travel_exactly_is_refused(db, parameters, words):
    with pytest.raises(carbon.DatabaseError, match=words):
        db.sql("SELECT :p", parameters)


@pytest.mark.parametrize("value", ["DATE '12000-01-01'", "TIME_NS '00:00:00.000000001'"])
def test_a_failed_fetch_does_not_pass_for_the_end_of_the_rows(db, value):
    cursor = db.cursor().execute(f"SELECT {value}")
    with pytest.raises(carbon.DataError, match="Python has no such value"):
        cursor.fetchall()
    with pytest.raises(carbon.ProgrammingError, match="earlier fetch failed"):
        cursor.fetchall()


@pytest.mark.filterwarnings("ignore:pandas only supports")
def test_pandas_reads_through_it_and_shows_its_errors(db):
    assert pd.read_sql("SELECT :n AS n", db, params={"n": 3}).to_dict("list") == {"n": [3]}
    with pytest.raises(Exception, match=r"sales\.missing does not exist"):
        pd.read_sql("FROM missing", db)
