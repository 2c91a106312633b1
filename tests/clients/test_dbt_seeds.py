from datetime import date
from decimal import Decimal

PLAIN = 'zip,town,rent,opened\n01067,"Köln, it\'s",1250.5,2024-01-31\n10115,NULL,,2024-02-01\n'
ROWS = [("01067", "Köln, it's", 1250.5, date(2024, 1, 31)), ("10115", None, None, date(2024, 2, 1))]


def configure(dbt, **by_seed):
    dbt.write("seeds/seeds.yml", {"seeds": [{"name": name, "config": config} for name, config in by_seed.items()]})


def test_a_seed_gives_the_same_rows_however_it_was_saved(dbt, db):
    saved = {
        "plain": PLAIN,
        "windows": "\ufeff" + PLAIN.replace("\n", "\r\n") + ",,,\r\n\r\n",
        "old_mac": PLAIN.replace("\n", "\r").rstrip(),
        "german": "zip;town;rent;opened\n01067;Köln, it's;1.250,50;31.01.2024\n10115;null;;01.02.2024\n",
        "tabs": "zip\ttown\trent\topened\n01067\tKöln, it's\t1250.5\t2024-01-31\n10115\t\t\t2024-02-01\n",
        "american": PLAIN.replace("2024-01-31", "1/31/2024").replace("2024-02-01", "2/1/2024"),
    }
    for name, content in saved.items():
        dbt.write(f"seeds/{name}.csv", content)
    dbt.run()
    assert {name: list(db.sql(f"FROM marts.{name} ORDER BY zip")) for name in saved} == dict.fromkeys(saved, ROWS)


def test_an_ambiguous_seed_names_the_option_that_settles_it(dbt, db):
    dbt.write("seeds/s.csv", "day\n01/02/2024\n")
    assert "format_options" in dbt.fails("--date-format")
    configure(dbt, s={"meta": {"format_options": {"date_format": "%d/%m/%Y"}}})
    dbt.run()
    assert list(db.sql("FROM marts.s")) == [(date(2024, 2, 1),)]


def test_one_column_is_not_split_and_a_header_alone_is_a_table(dbt, db):
    dbt.write("seeds/tags.csv", "tag\na;b\nc;d\n")
    dbt.write("seeds/none.csv", "a,b\n")
    dbt.run()
    assert db.sql("FROM marts.tags").to_arrow().to_pydict() == {"tag": ["a;b", "c;d"]}
    assert db.sql("FROM marts.none").to_arrow().to_pydict() == {"a": [], "b": []}


def test_column_types_hold_exactly_or_the_old_rows_stay(dbt, db):
    dbt.write("seeds/s.csv", "id,price\n1,0.10\n")
    configure(dbt, s={"column_types": {"id": "text", "price": "numeric(5, 2)", "elsewhere": "int"}})
    assert "has no column elsewhere" in dbt.run()
    dbt.write("seeds/s.csv", "id,price\n2,0.20\n3,0.125\n")
    dbt.fails('line 3, column price: "0.125"')
    dbt.write("seeds/s.csv", "id,price\n2,0.20\n3\n")
    dbt.fails("line 3")
    configure(dbt, s={"column_types": {"id": "time"}})
    dbt.fails("id cannot be time")
    assert list(db.sql("FROM marts.s")) == [("1", Decimal("0.10"))]
