"""The ontology's queries on each engine, against SQL and against a model."""

import random
from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from harness.api import ok
from harness.ontology import (
    agent,
    aggregate,
    apply,
    call,
    find,
    keys,
    metric,
    over_http,
    schema_of,
    where,
    with_client,
    write,
)
from harness.policies import set_policy
from harness.tenant import Principal, on_table

JOINED = "shop.orders o JOIN shop.customers c ON c.id = o.customer_id JOIN shop.products p ON p.id = o.product_id"
COUNT = {"function": "count"}
REVENUE = {"function": "sum", "property": "amount", "name": "revenue"}


def of(kind, *condition):
    return {"type": kind, "where": where(*condition)}


def follow(source, link, **more):
    return {"from": source, "follow": link, **more}


def buyers(category):
    return follow(of("product", "category", "eq", category), "buyers")


def bought(condition):
    return f"(SELECT customer_id FROM shop.orders o JOIN shop.products p ON p.id = o.product_id WHERE {condition})"


QUESTIONS = {
    "What is the revenue by country from customers who bought a Small kettle?": (
        "aggregate",
        {
            "objects": follow(follow(of("product", "name", "eq", "Small kettle"), "buyers"), "orders"),
            "metrics": [REVENUE],
            "group_by": ["customer.country"],
        },
        f"SELECT country, sum(amount) FROM {JOINED} WHERE c.id IN {bought("p.name = 'Small kettle'")} GROUP BY 1"
        " ORDER BY 1",
    ),
    "How many orders has each status?": (
        "aggregate",
        {"objects": {"type": "order"}, "group_by": ["status"]},
        "SELECT status, count(*) FROM shop.orders GROUP BY 1 ORDER BY 1",
    ),
    "What was delivered each month of the first half year, and to how many customers?": (
        "aggregate",
        {
            "objects": {
                "type": "order",
                "where": {"and": [where("status", "eq", "delivered"), where("ordered_on", "lt", "2025-07-01")]},
            },
            "metrics": [REVENUE, {"function": "distinct", "property": "customer.id"}],
            "group_by": [{"property": "ordered_on", "bucket": "month"}],
        },
        "SELECT CAST(date_trunc('month', ordered_on) AS DATE), sum(amount), count(DISTINCT customer_id)"
        " FROM shop.orders"
        " WHERE status = 'delivered' AND ordered_on < DATE '2025-07-01' GROUP BY 1 ORDER BY 1",
    ),
    "Who are the five best customers?": (
        "aggregate",
        {
            "objects": {"type": "order"},
            "metrics": [REVENUE],
            "group_by": ["customer.name"],
            "order_by": ["revenue desc"],
            "limit": 5,
        },
        f"SELECT c.name, sum(amount) FROM {JOINED} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5",
    ),
    "Which customers have never returned anything?": (
        "find_objects",
        {
            "objects": {
                "subtract": [{"type": "customer"}, follow(of("order", "status", "eq", "returned"), "customer")]
            },
            "select": ["id", "name"],
        },
        "SELECT id, name FROM shop.customers WHERE id NOT IN (SELECT customer_id FROM shop.orders"
        " WHERE status = 'returned') ORDER BY 1",
    ),
    "How many bought lighting and also have an open order, by country?": (
        "aggregate",
        {
            "objects": {"intersect": [buyers("lighting"), follow(of("order", "status", "eq", "open"), "customer")]},
            "group_by": ["country"],
        },
        f"SELECT country, count(*) FROM shop.customers WHERE id IN {bought("category = 'lighting'")}"
        f" AND id IN {bought("status = 'open'")} GROUP BY 1 ORDER BY 1",
    ),
    "Which products are tents, or were returned from Japan?": (
        "find_objects",
        {
            "objects": {
                "union": [
                    of("product", "name", "contains", "TENT"),
                    follow(
                        follow(
                            of("customer", "country", "eq", "JP"), "orders", where=where("status", "eq", "returned")
                        ),
                        "product",
                    ),
                ]
            },
            "select": ["name", "price"],
            "order_by": ["price desc"],
        },
        f"SELECT name, price FROM shop.products WHERE name LIKE '%tent%' OR id IN (SELECT p.id FROM {JOINED}"
        " WHERE country = 'JP' AND status = 'returned') ORDER BY price DESC, id",
    ),
    "What are the cheapest, dearest and mean order of each category in Germany and France?": (
        "aggregate",
        {
            "objects": of("order", "customer.country", "in", ["DE", "FR"]),
            "metrics": [
                {"function": "min", "property": "amount"},
                {"function": "max", "property": "amount"},
                {"function": "average", "property": "quantity"},
            ],
            "group_by": ["product.category"],
        },
        f"SELECT category, min(amount), max(amount), avg(quantity) FROM {JOINED} WHERE country IN ('DE', 'FR')"
        " GROUP BY 1 ORDER BY 1",
    ),
    "What are the latest large orders, with who and what?": (
        "find_objects",
        {
            "objects": of("order", "amount", "gte", 700.5),
            "select": ["id", "customer.name", "product.name", "ordered_on"],
            "order_by": ["ordered_on desc"],
            "limit": 7,
        },
        f"SELECT o.id, c.name, p.name, ordered_on FROM {JOINED} WHERE amount >= 700.5 ORDER BY 4 DESC, 1 LIMIT 7",
    ),
    "How many things were sold to each year's new customers, by quarter?": (
        "aggregate",
        {
            "objects": {"type": "order"},
            "metrics": [{"function": "sum", "property": "quantity"}],
            "group_by": [
                {"property": "customer.joined_on", "bucket": "year"},
                {"property": "ordered_on", "bucket": "quarter"},
            ],
        },
        "SELECT CAST(date_trunc('year', joined_on) AS DATE), CAST(date_trunc('quarter', ordered_on) AS DATE),"
        f" sum(quantity) FROM {JOINED} GROUP BY 1, 2 ORDER BY 1, 2",
    ),
}


def test_the_official_client_answers_ten_questions_as_sql_does(tenant, owner, server):
    made = server.cli_json("demo", "--tenant", tenant.name)[-1]
    helper = Principal(tenant, made["client_id"], made["client_secret"])

    async def ask(client):
        for question, (tool, arguments, sql) in QUESTIONS.items():
            page, rows = await call(client, tool, **arguments, page_size=20), []
            while rows.extend(page["rows"]) or "next" in page:
                page = await call(client, tool, cursor=page["next"])
            expected = owner.sql(sql)
            assert len(expected) > 1, question
            assert [[str(cell) for cell in row] for row in rows] == expected, question
        return await call(client, "get_object", type="customer", key=7)

    assert with_client(over_http(helper), ask)["object"]["email"] == "customer7@example.com"


@pytest.mark.also_on_spark
def test_values_keep_their_meaning_and_stay_values(tenant, owner):
    moments = [datetime(2024, 12, 31, 23, 30), datetime(2025, 1, 5, 23, 59), datetime(2025, 1, 6), None]
    texts = ["x'); DROP TABLE t; --", ":v0 $1 ? \\", "100%_É", None]
    columns = {
        "id": [1, 2, 2**62, 4],
        'a "b`.c': texts,
        "ratio": [0.5, float("nan"), -1.0, None],
        "ok": [True, False, True, None],
    }
    columns |= {"at": moments, "zoned": [each and each.replace(tzinfo=UTC) for each in moments]}
    columns |= {
        "price": [Decimal("1.10"), Decimal("2.25"), None, None],
        "place": [{"city": "Oslo"}, None, {"city": None}, None],
    }
    write(tenant, "sales.odd", **columns)
    names = {"select": 'a "b`.c', "city": "place.city"} | {
        name: name for name in ("ratio", "ok", "at", "zoned", "price")
    }
    ok(apply(owner, {"types": {"from": {"table": "sales.odd", "key": "id", "properties": {"id": "id", **names}}}}))
    helper = agent(tenant)
    first = [1, texts[0], "Oslo", 0.5, True, "2024-12-31T23:30:00", "2024-12-31T23:30:00Z", "1.10"]
    assert ok(find(helper, "from", limit=1))["rows"] == [first]
    big = str(2**62)
    for condition, expected in [
        *((where("select", "eq", text), [key]) for text, key in zip(texts[:3], (1, 2, big), strict=True)),
        (where("select", "contains", "%_é"), [big]),
        (where("select", "starts_with", "%"), []),
        (where("ratio", "gt", 0), [1]),
        (where("ok", "ne", True), [2]),
        ({"not": where("ok", "eq", True)}, [2, 4]),
        (where("id", "in", [big, 2]), [2, big]),
        (where("id", "not_in", []), [1, 2, 4, big]),
        (where("price", "lt", 2.251), [1, 2]),
        (where("zoned", "gte", "2025-01-06T01:00:00+01:00"), [big]),
        (where("at", "lt", "2025-01-01"), [1]),
        (where("city", "is_null"), [2, 4, big]),
    ]:
        assert keys(helper, {"type": "from", "where": condition}) == expected, condition
    assert "give it as text" in find(helper, {"type": "from", "where": where("at", "gte", 2025)}).text
    weeks = ok(aggregate(helper, "from", group_by=[{"property": "zoned", "bucket": "week"}]))["rows"]
    assert weeks == [["2024-12-30", 2], ["2025-01-06", 1], [None, 1]]
    hours = ok(aggregate(helper, "from", group_by=[{"property": name, "bucket": "hour"} for name in ("at", "zoned")]))
    assert (hours["columns"], hours["rows"][0]) == (
        ["at_hour", "zoned_hour", "count"],
        ["2024-12-31T23:00:00", "2024-12-31T23:00:00Z", 1],
    )


@pytest.mark.parametrize("product", ["postgres"])
def test_a_link_joins_a_foreign_table_with_an_iceberg_one(tenant, owner, origin):
    write(tenant, "sales.orders", id=[1, 2, 3], customer_id=[1, 1, 2], total=[5, 6, 7])
    origin.sql(
        "CREATE TABLE notes (no INT PRIMARY KEY, about INT REFERENCES customers, spot POINT);"
        " INSERT INTO notes VALUES (9, 2)"
    )
    origin.refresh()
    draft = tenant.carbon("ontology", "propose", "sales", "crm")
    ok(apply(owner, draft))
    helper = agent(tenant)
    tenant.grant(helper, "TABLE_READ_DATA", {"connection": "crm"})
    assert schema_of(helper) == {"order": ["customer"], "customer": ["notes", "orders"], "note": ["customer"]}
    answer = ok(aggregate(helper, "order", group_by="customer.city", metrics={"function": "sum", "property": "total"}))
    assert (answer["rows"], [source["live"] for source in answer["sources"]]) == (
        [["Lima", 7], ["Oslo", 11]],
        [False, True],
    )
    assert keys(helper, follow(follow("note", "customer"), "orders")) == [3]

    origin.sql("ALTER TABLE customers DROP COLUMN city")
    failed = find(helper, "customer")
    assert (failed.status_code, any(word in failed.text for word in ("crm", "customers", "city"))) == (422, False)
    origin.refresh()
    assert "property city" in ok(helper.api("GET", "/ontology/types/customer"))["broken"]


class Graph:
    """Random tables, and what remains of them for a caller. Types have the key (k) or (k, j)."""

    def __init__(self, rng, tenant):
        self.rng, self.types, self.rows, self.links = rng, ["a", "b", "c", "d"], {}, []
        self.key = {name: ["k", "j"] if name == "c" else ["k"] for name in self.types}
        for name in self.types:
            self.rows[name] = [
                {"k": n // len(self.key[name]), "j": n % 2, "v": self.maybe(4), "g": self.maybe(3)} for n in range(14)
            ]
        pairs = [
            *zip(self.types, self.types[1:] + self.types[:1], strict=True),
            *(rng.choices(self.types, k=2) for _ in range(3)),
        ]
        for number, (source, target) in enumerate(pairs):
            link = {"from": source, "to": target, "name": f"f{number}", "reverse": f"r{number}"}
            to_key = [f"to{number}{part}" for part in self.key[target]]
            if number % 3 == 2:
                from_key, holder = [f"of{part}" for part in self.key[source]], f"link{number}"
                self.rows[holder] = [{"v": self.maybe(4), "g": self.maybe(3)} for _ in range(25)]
                link["through"] = {"table": f"sales.{holder}", "from": from_key, "to": to_key}
            else:
                from_key, holder, link["foreign_key"] = [], source, to_key
            for row in self.rows[holder]:
                row.update({column: self.maybe(2 if column.endswith("j") else 9) for column in from_key + to_key})
            self.links.append(link)
        for name, rows in self.rows.items():
            write(
                tenant,
                f"sales.{name}",
                **{column: pa.array([row[column] for row in rows], pa.int64()) for column in rows[0]},
            )
        types = {
            name: {"table": f"sales.{name}", "key": self.key[name], "properties": ["k", "j", "v", "g"]}
            for name in self.types
        }
        ok(apply(tenant.owner, {"types": types, "links": self.links}))

    def maybe(self, count):
        return None if self.rng.random() < 0.15 else self.rng.randrange(count)

    def restrict(self, tenant):
        """Gives a new agent, and sets what it sees."""
        rng, group = self.rng, self.rng.randrange(3)
        helper, self.seen, self.masked = agent(tenant, roles=[], attributes={"g": group}), {}, {}
        for policy in ok(tenant.owner.api("GET", "/policies"))["policies"]:
            ok(tenant.owner.api("DELETE", f"/policies/{policy['id']}"))
        for name, rows in self.rows.items():
            privilege = "TABLE_READ_DATA" if name == "a" or rng.random() < 0.85 else "TABLE_READ_PROPERTIES"
            tenant.grant(helper, privilege, on_table(f"sales.{name}"))
            hides, self.masked[name] = (
                rng.random() < 0.5,
                rng.choice([None, None, None, "v", rng.choice(list(rows[0]))]),
            )
            masks = {self.masked[name]: "mask-to-fixed-value"} if self.masked[name] else {}
            if hides or masks:
                set_policy(tenant, "g IS DISTINCT FROM attribute('g')" if hides else None, masks, table=f"sales.{name}")
            if privilege == "TABLE_READ_DATA":
                self.seen[name] = [row | dict.fromkeys(masks, 0) for row in rows if not hides or row["g"] != group]
        return helper

    def pairs(self, link):
        """The places of the rows that it joins, or None if it cannot be followed."""
        source, target, through = link["from"], link["to"], link.get("through")
        holder = through["table"][6:] if through else source
        to_key = through["to"] if through else link["foreign_key"]
        used = [(target, self.key[target]), (holder, to_key), (source, self.key[source] if through else [])]
        if any(
            name not in self.seen or self.masked[name] in columns
            for name, columns in [*used, (holder, through["from"] if through else [])]
        ):
            return None

        def places(name, row, columns):
            return [
                at
                for at, other in enumerate(self.seen[name])
                if [other[part] for part in self.key[name]] == [row[c] for c in columns]
            ]

        return {
            (near, far)
            for at, row in enumerate(self.seen[holder])
            for near in (places(source, row, through["from"]) if through else [at])
            for far in places(target, row, to_key)
        }

    def hops(self, to):
        """Each way of arriving at the type: from which, by which name, and between which rows."""
        usable = [(link, pairs) for link in self.links if (pairs := self.pairs(link)) is not None]
        forwards = [(link["from"], link["name"], pairs) for link, pairs in usable if link["to"] == to]
        return forwards + [
            (link["to"], link["reverse"], {(b, a) for a, b in pairs}) for link, pairs in usable if link["from"] == to
        ]

    def random_set(self, name, depth):
        """A set of the type, and the places of its rows."""
        rng, form = self.rng, self.rng.choice(["follow"] * 4 + ["union", "intersect", "subtract"]) if depth else None
        objects, places = {"type": name}, set(range(len(self.seen[name])))
        if form == "follow" and (hops := self.hops(name)):
            source, link, pairs = rng.choice(hops)
            inner, starts = self.random_set(source, depth - 1)
            objects, places = follow(inner, link), {far for near, far in pairs if near in starts}
        elif form and form != "follow":
            (one, first), (other, second) = self.random_set(name, depth - 1), self.random_set(name, depth - 1)
            objects, places = (
                {form: [one, other]},
                {"union": first | second, "intersect": first & second, "subtract": first - second}[form],
            )
        if rng.random() < 0.4:
            bound, negated = rng.randrange(4), rng.random() < 0.5
            condition = where("v", "lte", bound)
            passing = {
                at for at, row in enumerate(self.seen[name]) if (row["v"] is not None and row["v"] <= bound) != negated
            }
            return objects | {"where": {"not": condition} if negated else condition}, places & passing
        return objects, places


@pytest.mark.parametrize(
    ("engine", "agents", "queries"),
    [
        ("duckdb", 3, 8),
        pytest.param("duckdb", 8, 12, marks=pytest.mark.long),
        pytest.param("spark", 3, 5, marks=pytest.mark.long),
    ],
)
def test_random_graphs_grants_policies_and_paths_match_a_model(tenant, engine, agents, queries):
    rng = random.Random(13 if engine == "duckdb" else 14)
    graph, sizes, refusals = Graph(rng, tenant), Counter(), 0
    for _ in range(agents):
        helper = graph.restrict(tenant)
        usable = [link for link in graph.links if graph.pairs(link) is not None]
        sides = [(link[end], link[key]) for link in usable for end, key in (("from", "name"), ("to", "reverse"))]
        visible = [name for name in graph.types if name in graph.seen]
        assert schema_of(helper) == {name: sorted(link for end, link in sides if end == name) for name in visible}
        for link in graph.links:
            if link not in usable:
                refusals += 1
                assert find(helper, follow(link["from"], link["name"])).status_code in (400, 404)
        for _ in range(queries):
            name = rng.choice(visible)
            objects, places = graph.random_set(name, 3)
            found = ok(find(helper, objects))["rows"]
            assert Counter(map(tuple, found)) == Counter(
                tuple(graph.seen[name][at][c] for c in "kjvg") for at in places
            ), objects
            sizes[len(places)] += 1
            to_one = [link for link in usable if link["from"] == name and "foreign_key" in link]
            if link := to_one and rng.choice(to_one):
                far = {near: graph.seen[link["to"]][far]["v"] for near, far in graph.pairs(link)}
                path = link["name"] + ".v"
                counts = ok(aggregate(helper, objects, group_by=path, metrics=[COUNT, metric("count", path)]))["rows"]
                assert {v: count for v, count, _ in counts} == Counter(far.get(at) for at in places), (objects, link)
                reached = {end: far[at] for at, end in graph.pairs(link) if at in places and far[at] is not None}
                assert {v: count for v, _, count in counts if count} == Counter(reached.values()), (objects, link)
    assert refusals
    assert len(sizes) > 4


@pytest.mark.also_on_spark
def test_a_key_of_two_parts_joins_by_both_and_one_with_a_null_is_like_no_other(tenant, owner):
    write(tenant, "sales.shelves", hall=[1, 1, 2, 2], no=[1, 2, None, None])
    write(tenant, "sales.boxes", id=[1, 2, 3, 4], hall=[1, 1, 2, 2], shelf=[1, 1, 1, None])
    types = {"shelf": {"table": "sales.shelves", "key": ["hall", "no"], "properties": ["hall", "no"]}}
    types["box"] = {"table": "sales.boxes", "key": "id", "properties": ["id"]}
    link = {"from": "box", "to": "shelf", "name": "shelf", "reverse": "boxes", "foreign_key": ["hall", "shelf"]}
    ok(apply(owner, {"types": types, "links": [link]}))
    shelved = follow("shelf", "boxes")
    assert keys(owner, shelved) == keys(owner, follow(follow(shelved, "shelf"), "boxes")) == [1, 2]
    assert keys(owner, {"subtract": ["box", shelved]}) == [3, 4]
    assert ok(aggregate(owner, "shelf"))["rows"] == [[4]]


def test_binary_keys_come_back_as_they_are_asked_for_and_a_repeated_pair_links_once(tenant, owner):
    write(tenant, "sales.seals", code=[b"\x01#", b"\xd3]\xb7"])
    write(tenant, "sales.boxes", id=[1, 2])
    write(tenant, "sales.sealed", box=[1, 1], seal=[b"\xd3]\xb7"] * 2)
    types = {"seal": {"table": "sales.seals", "key": "code", "properties": ["code"]}}
    types["box"] = {"table": "sales.boxes", "key": "id", "properties": ["id"]}
    link = {"from": "box", "to": "seal", "name": "seal", "reverse": "boxes", "cardinality": "many-to-one"}
    link["through"] = {"table": "sales.sealed", "from": "box", "to": "seal"}
    ok(apply(owner, {"types": types, "links": [link]}))
    assert ok(find(owner, "box", select=["id", "seal.code"]))["rows"] == [[1, "d35db7"], [2, None]]
    assert ok(owner.api("POST", "/ontology/object", {"type": "seal", "key": "0123"}))["object"] == {"code": "0123"}
