"""Files as people save them: each gives the table that a clean one gives, or a message that names the cause."""

import bz2
import csv
import gzip
import io
import json
import random
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
import zstandard
from harness.loads import contents, counts, load, loaded, parquet

CLEAN = """id,name,zip,amount,day,seen,ok
1,Ann Lee,01234,1234.5,2024-01-15,2024-01-15 09:30:00,true
2,"Müller, Björn",99501,17.25,2024-02-29,2024-02-29 23:59:59,false
3,"O'Neil ""Bob""\",00501,-3.1,2023-12-01,2023-12-01 00:00:01,true
4,,10001,,2024-03-04,2024-03-04 12:00:00,false
"""
TYPES = {"id": "BIGINT", "name": "STRING", "zip": "STRING", "amount": "DOUBLE", "day": "DATE"}
TYPES |= {"seen": "TIMESTAMP_NTZ", "ok": "BOOLEAN"}
ROWS = [
    ["1", "Ann Lee", "01234", "1234.5", "2024-01-15", "2024-01-15T09:30:00", "true"],
    ["2", "Müller, Björn", "99501", "17.25", "2024-02-29", "2024-02-29T23:59:59", "false"],
    ["3", 'O\'Neil "Bob"', "00501", "-3.1", "2023-12-01", "2023-12-01T00:00:01", "true"],
    ["4", None, "10001", None, "2024-03-04", "2024-03-04T12:00:00", "false"],
]
HEADER, *LINES = CLEAN.splitlines()
# More than the part of a file by which types are first chosen.
MANY = 150_000


@pytest.fixture
def engine():
    return "duckdb"


def saved(change=lambda column, text: text, **dialect):
    out = io.StringIO()
    names, *rows = csv.reader(io.StringIO(CLEAN))
    cells = [[change(name, text) if text else text for name, text in zip(names, row, strict=True)] for row in rows]
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows([names, *cells])
    return out.getvalue()


def with_dates(form):
    def change(column, text):
        return date.fromisoformat(text[:10]).strftime(form) + text[10:] if column in ("day", "seen") else text

    return saved(change)


def with_amounts(write, **dialect):
    return saved(lambda column, text: write(float(text)) if column == "amount" else text, **dialect)


def german(amount):
    return f"{amount:,}".translate(str.maketrans(",.", ".,"))


def test_a_file_as_people_save_it_gives_the_table_of_a_clean_one(owner):
    files = {
        "clean": CLEAN,
        "byte order mark": "\ufeff" + CLEAN,
        "windows": saved(lineterminator="\r\n"),
        "old mac": saved(lineterminator="\r"),
        "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
        "no last line end": CLEAN.rstrip(),
        "semicolons": saved(delimiter=";"),
        "semicolons and mixed line ends": saved(delimiter=";").replace("\n", "\r\n", 2),
        "tabs": saved(delimiter="\t"),
        "bars": saved(delimiter="|"),
        "all quoted": saved(quoting=csv.QUOTE_ALL),
        "spaces after commas": saved(delimiter="\t").replace("Müller, Björn", '"Müller, Björn"').replace("\t", ", "),
        "spaces after names": CLEAN.replace(HEADER, HEADER.replace(",", " ,")),
        "title": "Sales, 2024\n\n" + CLEAN,
        "title in a sheet": "Sales,,,,,,\n,,,,,,\n" + CLEAN,
        "title of two lines": '"Sales\nby day",,,,,,\r\n' + saved(lineterminator="\r\n"),
        "title with semicolons": "Sales, 2024\n" + saved(delimiter=";"),
        "details of an export": "Exported:,2024-05-01\nBy:,the shop\n" + CLEAN,
        "sep line": "sep=;\n" + saved(delimiter=";"),
        "empty rows": "\n\n" + "\n".join([HEADER, "", LINES[0], "   ", ",,,,,,", *LINES[1:], ",,", "", ""]),
        "empty last column": CLEAN.replace("\n", ",\n"),
        "empty first column": "," + CLEAN.replace("\n", "\n,")[:-1],
        "decimal commas": with_amounts(lambda amount: str(amount).replace(".", ","), delimiter=";"),
        "points between thousands": with_amounts(german, delimiter=";"),
        "commas between thousands": with_amounts(lambda amount: f"{amount:,}"),
        "exponents": with_amounts(lambda amount: f"{amount:E}"),
        "NA": CLEAN.replace("10001,", "10001,NA"),
        "capital truths": saved(lambda column, text: text.upper() if column == "ok" else text),
        "T in times": saved(lambda column, text: text.replace(" ", "T") if column == "seen" else text),
        **{form: with_dates(form) for form in ("%d/%m/%Y", "%-m/%-d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y")},
    }
    for name, text in files.items():
        statement = load(owner, text, mode="replace")
        assert statement.state == "SUCCEEDED", (name, statement.answer["status"])
        assert contents(owner) == (TYPES, ROWS), name
        assert bool(statement.manifest["notes"]) == name.startswith(("title", "details", "sep")), name


def test_compressed_and_encoded_files_give_the_same_table(owner):
    raw = CLEAN.encode()
    assert loaded(owner, gzip.compress(raw[:50]) + gzip.compress(raw[50:]), "a.CSV.GZ") == (TYPES, ROWS)
    assert loaded(owner, zstandard.compress(raw), "a.csv.zst") == (TYPES, ROWS)
    assert loaded(owner, bz2.compress(saved(delimiter="\t").encode()), "a.tsv.bz2") == (TYPES, ROWS)
    for encoding in ("windows-1252", "utf-16"):
        load(owner, CLEAN.encode(encoding), mode="replace").fails("BAD_REQUEST", "--encoding windows-1252")
        assert loaded(owner, CLEAN.encode(encoding), encoding=encoding) == (TYPES, ROWS)
    assert loaded(owner, "price\n5 €\n".encode("cp1252"), encoding="windows-1252")[1] == [["5 €"]]
    load(owner, gzip.compress(raw * 500)[:-40], "a.csv.gz", mode="replace").fails("BAD_REQUEST", "cut off")
    load(owner, b"PK\3\4", "book.xlsx", mode="replace").fails(
        "BAD_REQUEST", "book.xlsx: Carbon does not read workbooks"
    )
    load(owner, "", mode="replace").fails("BAD_REQUEST", "a.csv: It is empty")


def test_values_stay_as_they_are_written(owner):
    columns = {
        "long_id": ("STRING", ["12345678901234567890123", "1"]),
        "id": ("BIGINT", ["9007199254740993", "-9223372036854775808"]),
        "phone": ("STRING", ["+4912345", "+15550100"]),
        "address": ("STRING", ["192.168.100.200", "10.100.200.123"]),
        "gene": ("STRING", ["1E5", "2310009E13"]),
        "hex": ("STRING", ["0x1F", "1_000"]),
        "country": ("STRING", ["NA", "null"]),
        "padded": ("STRING", [" a", "b "]),
        "real": ("DOUBLE", ["0.30000000000000004", "NaN"]),
        "version": ("STRING", ["1.2.10", "2.0.11"]),
        "short_year": ("STRING", ["1/2/24", "3/4/25"]),
        "nanoseconds": ("STRING", ["2024-01-01 00:00:00.123456789", "2024-01-01 00:00:01.000000001"]),
        "lines": ("STRING", ["a\r\nb", "=1+1"]),
    }
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([columns, *zip(*(v for _, v in columns.values()), strict=True)])
    types, rows = loaded(owner, out.getvalue())
    assert types == {name: kind for name, (kind, _) in columns.items()}
    assert rows == sorted(map(list, zip(*(values for _, values in columns.values()), strict=True)), key=str)

    assert loaded(owner, "n\n1234567890123456.78\n") == ({"n": "DECIMAL(38,18)"}, [["1234567890123456.78" + "0" * 16]])
    assert loaded(owner, "at\n2024-01-01T12:00:00+02:00\n") == ({"at": "TIMESTAMP"}, [["2024-01-01T10:00:00Z"]])
    assert loaded(owner, 'a,b\n"",\nx,y\n')[1] == [["x", "y"]]
    assert loaded(owner, 'a,b,c\n"",,1\n')[1] == [["", None, "1"]]
    assert loaded(owner, "a,b\n NA ,1\n x,2\n", null="NA", trim=True)[1] == [["x", "2"], [None, "1"]]


def test_what_is_ambiguous_names_the_option_that_settles_it(owner):
    cases = [
        ("day\n01/02/2024\n", "day or the month first", {"date_format": "%d/%m/%Y"}, [["2024-02-01"]]),
        ('n\n"1,234"\n', "--decimal", {"decimal": "."}, [["1234"]]),
        ("k;n\na;1.234\n", "--decimal", {"decimal": ","}, [["a", "1234"]]),
        ("1,a\n2,b\n", "--header", {"header": False}, [["1", "a"], ["2", "b"]]),
        ("land,2023\nNO,5\n", "--header", {"header": True}, [["NO", "5"]]),
        ("Pets\nname,kind\nRex,dog\n", "--skip 1", {"skip": 1}, [["Rex", "dog"]]),
        ("Made by,shop,\na,b,c\nx,y,z\n", "--skip", {"skip": 1}, [["x", "y", "z"]]),
        ('a,b\n1,"say \\"hi\\""\n', "--escape", {"escape": "\\"}, [["1", 'say "hi"']]),
        ("n\n1\n2\n3\nC4\n", "--type n=string", {"types": {"n": "string"}}, [["1"], ["2"], ["3"], ["C4"]]),
    ]
    for text, words, options, rows in cases:
        load(owner, text, mode="replace").fails("BAD_REQUEST", words)
        assert loaded(owner, text, **options)[1] == rows
    # Another column can settle it, and so can the delimiter.
    assert loaded(owner, "a,b\n01/02/2024,31/01/2024\n")[1] == [["2024-02-01", "2024-01-31"]]
    assert loaded(owner, "a;b\n1.234;0,5\n")[1] == [["1234", "0.5"]]
    assert loaded(owner, "k,n\na,1.234\n")[1] == [["a", "1.234"]]


def test_a_numbers_mark_is_settled_by_the_spelling_of_its_own_file(owner):
    for kind in ("decimal(9,2)", "int"):
        load(owner, "k,n\na,1.125\n", types={"n": kind}).fails("BAD_REQUEST", "line 2, column n")
    assert loaded(owner, "k,n\na,1.125\n", types={"n": "decimal(9,3)"})[1] == [["a", "1.125"]]
    for text in ('k,tags,w\na,"1,2",1.250\n', 'k,w\na,1.250\nb,"1,5"\n', "k;w\na;1.250\nb;1,5\nc;1.5\n"):
        load(owner, text, mode="replace").fails("BAD_REQUEST", "--decimal")
    assert "read as decimal marks" in load(owner, 'k,tags\na,"1,2"\n', mode="replace").manifest["notes"][0]

    german = {"de.csv": "k;n\na;1,5\n"}
    for other in ({"en.csv": "k,n\nb,1.125\n"}, {"j.jsonl": '{"k": "b", "n": 1.125}'}):
        assert loaded(owner, german | other)[1] == [["a", "1,5"], ["b", "1.125"]]
    load(owner, german | {"b.csv": "k;n\nb;1.125\n"}, mode="replace").fails("BAD_REQUEST", "--decimal")
    days = {"a.csv": "day\n13/02/2024\n", "b.csv": "day\n01/02/2024\n"}
    load(owner, days, mode="replace").fails("BAD_REQUEST", "--date-format %d/%m/%Y")

    whole = "k;n\n" + "a long text;1\n" * MANY
    load(owner, whole + "b;1,234\n", mode="replace").fails("BAD_REQUEST", "--decimal")
    assert counts(load(owner, whole + "b;1,234\nc;0,5\n", mode="replace"))["rows_loaded"] == MANY + 2
    assert owner.sql("SELECT max(n) FROM sales.t") == [["1.234"]]


def test_what_stays_text_against_its_looks_gets_a_note(owner):
    [units, missing, total] = load(owner, "k,weight,sex\na,12 kg,NA\nTotal,7 kg,f\n").manifest["notes"]
    assert 'weight is text, since values such as "12 kg"' in units
    assert "--null NA" in missing
    assert "looks like a total" in total
    spaced = "a b\n1 x\n"
    assert "--delimiter ' '" in load(owner, spaced, mode="replace").manifest["notes"][-1]
    assert loaded(owner, spaced, delimiter=" ")[1] == [["1", "x"]]
    assert "in quotes" in load(owner, '{"year": "1565"}', "a.json", mode="replace").manifest["notes"][0]
    [serial] = load(owner, "due_date,n\n45306,45306\n", mode="replace").manifest["notes"]
    assert "due_date has numbers such as 45306" in serial


def test_a_bad_row_fails_with_its_file_line_and_column_and_nothing_is_written(owner):
    start = 'Title\n\nid,note,n\n1,"two\n\nlines",5\n\n  \n2,b,6\n3,c,7\n'
    for row, words in {
        "4,d,x": 'line 11, column n: "x" is not of the type BIGINT',
        "Total,,18": "line 11, column id",
        "4,d": "line 11, column n: The row has fewer values",
        "4,d,8,9": "line 11: The row has more values",
        '4,"d"e,8': "line 11, column note: A quote is not closed",
        '4,"d,8': "Line 11: A quote is not closed",
    }.items():
        for end in ("\n", "\r\n"):
            files = {"good.csv": "id,note,n\n8,z,9\n", "bad.csv": f"{start}{row}\n5,e,9\n".replace("\n", end)}
            assert "bad.csv" in load(owner, files).fails("BAD_REQUEST", words)
    assert owner.names_in("sales") == []


def test_late_rows_widen_a_type_or_fail_with_their_line(owner):
    rows = "".join(f"{number},{number},,01/02/2024\n" for number in range(MANY))
    statement = load(owner, f"id,n,later,day\n{rows}007,0.5,2024-01-31,13/02/2024\r\n")
    assert counts(statement)["rows_loaded"] == MANY + 1
    assert owner.sql("SELECT typeof(id), typeof(n), max(later), min(day), sum(n) FROM sales.t GROUP BY ALL") == [
        ["VARCHAR", "DOUBLE", "2024-01-31", "2024-02-01", str(sum(range(MANY)) + 0.5)]
    ]
    rows = "id,n\n" + rows.replace(",,01/02/2024", "")
    for last, words in {"1,x": f"line {MANY + 2}, column n", "1,2,3": f"line {MANY + 2}: The row has more"}.items():
        load(owner, gzip.compress(f"{rows}{last}\n".encode()), "a.csv.gz", mode="replace").fails("BAD_REQUEST", words)
    load(owner, rows.encode() + b"1,\xe9\n", mode="replace").fails("BAD_REQUEST", f"Line {MANY + 2} is not UTF-8")
    assert loaded(owner, rows + "1,2\r\n3,4\n")[0] == {"id": "BIGINT", "n": "BIGINT"}
    assert owner.sql("SELECT count(*) FROM sales.t") == [[str(MANY + 2)]]


def test_random_texts_come_back_as_they_were_written(owner):
    chance = random.Random(23)
    pieces = ["a", "é", "😀", ",", ";", "\t", '"', "\n", " ", "\\", "#", "'", "|", "0"]
    for delimiter, end in ((",", "\n"), (";", "\r\n"), ("\t", "\n"), (",", "\r\n")):
        texts = [["x" + "".join(chance.choices(pieces, k=chance.randrange(6))) for _ in "ab"] for _ in range(300)]
        rows = [[str(number), *row] for number, row in enumerate(texts)]
        out = io.StringIO()
        csv.writer(out, delimiter=delimiter, lineterminator=end).writerows([["id", "a", "b"], *rows])
        assert loaded(owner, out.getvalue())[1] == sorted(rows, key=str)


def test_json_in_any_arrangement_gives_the_same_table(owner):
    def value(column, text):
        return json.loads(text) if text and column in ("id", "amount", "ok") else text

    objects = [{name: value(name, text) for name, text in zip(TYPES, row, strict=True)} for row in ROWS]
    lines = [json.dumps(each) for each in objects]
    assert loaded(owner, "\ufeff" + json.dumps(objects, indent=2), "a.json") == (TYPES, ROWS)
    assert loaded(owner, "\r\n \r\n".join(lines), "a.jsonl") == (TYPES, ROWS)
    assert loaded(owner, gzip.compress("\r".join(lines).encode()), "a.json.gz") == (TYPES, ROWS)
    assert loaded(owner, "".join(json.dumps(each, indent=1) for each in objects), "a.json") == (TYPES, ROWS)


def test_json_keeps_its_numbers_its_nesting_and_its_late_keys(owner):
    first = '{"big": 12345678901234567890123, "exact": 1234567890123456.78, "text": "5", "mixed": "a", "a/b": "",'
    first += ' "in": {"day": "01/02/2024", "n": [9007199254740993], "any": [1, "x"]}}\n'
    types, rows = loaded(owner, first + '{"mixed": {"k": 1}}\n' * 30_000 + '{"late": true}\n', "a.jsonl")
    assert types == {
        **{"big": "STRING", "exact": "DECIMAL(38,18)", "text": "STRING", "mixed": "STRING", "a/b": "STRING"},
        **{"in": "STRUCT<day: STRING, n: ARRAY<BIGINT>, any: ARRAY<STRING>>", "late": "BOOLEAN"},
    }
    inner = '{"day":"01/02/2024","n":["9007199254740993"],"any":["1","x"]}'
    assert rows[0] == ["12345678901234567890123", "1234567890123456.78" + "0" * 16, "5", "a", "", inner, None]
    assert rows[1][3] == '{"k":1}'

    for text, words in {
        '{"a": 1}\n\n{"a": \n{"a": 3}': "line 3: It is not valid JSON",
        '{"a": 1}\n[2]': "line 2: It is no object",
        '{"a": 1, "a": 2}': "line 1: It has a key twice",
        '{"a": 1}\n{"A": 2}': "differ in letter case",
        '{"a": {"n": 18446744073709551615}}': "line 1, column a",
        '[{"a": 1}, {"a": 2}, {"a": 3}, {"a": "x"}]': "row 4, column a",
        '[{"a": 1}, {"a": 2}': "cut off",
        '[{"a": 1},\n': "cut off",
        '[{"a": 1} {"a": 2}]': "Malformed JSON",
        '{"a": [9007199254740993, 1.5]}': "line 1, column a",
        '{"a": [{"b": [0.12345678901234567891]}]}': "line 1, column a",
        '{"a": [{"b": {"x": 1, "x": 2}}]}': "line 1, column a",
        '[{"a": 1},]': "no value follows a comma",
    }.items():
        load(owner, text, "a.json", mode="replace").fails("BAD_REQUEST", words)


def test_nested_json_that_fits_is_loaded_whole(owner):
    text = '{"id": 1, "a": [{"b": [0.30000000000000004, 2, null], "c/d": {"e": 1e-7}}, null, {}]}\n{"id": 2, "a": null}'
    first = '{"b":["0.30000000000000004","2",null],"c/d":{"e":"1e-07"}}'
    assert loaded(owner, text, "a.jsonl")[1] == [["1", f'[{first},null,{{"b":null,"c/d":null}}]'], ["2", None]]


def test_parquet_keeps_its_types(owner):
    time = datetime(2024, 2, 29, 12, 0, 0, 5, UTC)
    written = pa.table(
        {
            "id": pa.array([2**64 - 1], pa.uint64()),
            "price": pa.array([Decimal("1.50")], pa.decimal128(9, 2)),
            "at": pa.array([time], pa.timestamp("ns", "UTC")),
            "local": pa.array([time.replace(tzinfo=None)], pa.timestamp("ns")),
            "code": ["2024-01-01"],
            "tags": [["a", None]],
            "nothing": [None],
        }
    )
    assert counts(load(owner, parquet(written), "a.snappy.parquet"))["rows_loaded"] == 1
    read = owner.catalog().load_table("sales.t").scan().to_arrow()
    assert read.to_pylist() == written.to_pylist()

    fine = parquet(pa.table({"at": pa.array([1000, 1001], pa.timestamp("ns"))}))
    load(owner, fine, "a.parquet", mode="replace").fails("BAD_REQUEST", "row 2, column at")
    assert loaded(owner, fine, "a.parquet", types={"at": "string"})[1][1] == ["1970-01-01 00:00:00.000001001"]
    wide = parquet(pa.table({"n": pa.array([Decimal(10) ** 40], pa.decimal256(50, 0))}))
    load(owner, wide, "a.parquet", mode="replace").fails("BAD_REQUEST", "more than 38 digits")
    load(owner, fine[:-20], "a.parquet", mode="replace").fails("BAD_REQUEST", "a.parquet")


def test_parquet_loses_no_zone_and_no_name_in_silence(owner):
    owner.sql("CREATE TABLE sales.t (local TIMESTAMP, instant TIMESTAMPTZ)")
    times = pa.array([None, datetime(2024, 1, 1, tzinfo=UTC)], pa.timestamp("us", "Europe/Berlin"))
    load(owner, parquet(pa.table({"local": times})), "a.parquet", mode="append").fails(
        "BAD_REQUEST", "row 2, column local"
    )
    assert counts(load(owner, parquet(pa.table({"instant": times})), "a.parquet", mode="append"))["rows_loaded"] == 2
    notes = load(owner, parquet(pa.table({"X": [1], "x": [2]})), "a.parquet", mode="replace").manifest["notes"]
    assert [note[-16:] for note in notes] == ["it is called x_1"]


def test_an_int96_time_is_never_cut(owner):
    def old_style(**columns):
        return parquet(pa.table(columns), use_deprecated_int96_timestamps=True)

    def shown(content):
        assert counts(load(owner, content, "a.parquet", mode="replace"))["rows_loaded"] == 2
        return owner.catalog().load_table("sales.t").scan().to_arrow().to_pydict()

    ends = [datetime(1, 1, 1), datetime(9999, 12, 31, 23, 59, 59, 999999)]
    far = {"far": ends, "all": [[{"at": ends[1], "n": 1}, None], []], "some": [ends, None]}
    by_name = pa.array([[("a", ends[0])], []], pa.map_(pa.string(), pa.timestamp("us")))
    expected = far | {"by_name": by_name.to_pylist()}
    assert shown(old_style(**far, by_name=by_name)) == expected
    fine = pa.array([1000, -1], pa.timestamp("ns"))
    texts = ["1970-01-01 00:00:00.000001", "1969-12-31 23:59:59.999999999"]
    mixed = old_style(**far, by_name=by_name, fine=fine, inner=pa.StructArray.from_arrays([fine], ["at"]))
    assert shown(mixed) == expected | {"fine": texts, "inner": [{"at": text} for text in texts]}

    assert "fine has times finer" in load(owner, mixed, "a.parquet", mode="replace").manifest["notes"][0]
    as_time = load(owner, mixed, "a.parquet", mode="replace", types={"fine": "timestamp_ntz"})
    as_time.fails("BAD_REQUEST", "row 2, column fine")


def test_a_struct_is_appended_by_the_names_of_its_fields(owner):
    def append(value):
        return load(owner, parquet(pa.table({"s": [value]})), "a.parquet", mode="append")

    owner.sql("CREATE TABLE sales.t (s STRUCT(a BIGINT, b STRING))")
    assert counts(append({"b": "y", "a": 2}))["rows_loaded"] == 1
    append({"a": 1, "c": 2}).fails("BAD_REQUEST", "row 1, column s")
    append({"c": 2}).fails("BAD_REQUEST", "none of the fields of the column")
    assert owner.sql("SELECT s.a, s.b FROM sales.t") == [["2", "y"]]
