"""Materialized views in a tenant's namespace `sales`."""

from collections import Counter

from harness.api import eventually, ok
from harness.tenant import id_of

ORDERS = "SELECT * FROM (VALUES (1, 'EU', 10), (2, 'EU', 20), (3, 'US', 5)) AS v(id, region, amount)"
TOTALS = "SELECT region, count(*) AS n, sum(amount) AS total FROM orders GROUP BY region"


class Pipeline:
    """As the tenant's owner, unless another is given."""

    def __init__(self, tenant, principal=None, space="sales"):
        self.tenant, self.principal, self.space = tenant, principal or tenant.owner, space

    def by(self, principal):
        return Pipeline(self.tenant, principal, self.space)

    def run(self, text, **fields):
        return self.principal.run(text, namespace=[self.space], **fields)

    def sql(self, *texts, **fields):
        """The last one's rows."""
        for text in texts:
            statement = self.run(text, **fields)
            assert statement.state == "SUCCEEDED", f"{statement.answer['status']}: {text}"
        return statement.rows()

    def with_orders(self):
        self.sql(f"CREATE TABLE orders AS {ORDERS}")
        return self

    def create(self, name, query, clauses=""):
        assert self.sql(f"CREATE MATERIALIZED VIEW {name} {clauses} AS {query}")[0][0] == "full"

    def refresh(self, name, method=None, because=""):
        """EXPLAIN must have said the same. Gives the method."""
        [foreseen] = self.sql(f"EXPLAIN REFRESH MATERIALIZED VIEW {name}")
        [done] = self.sql(f"REFRESH MATERIALIZED VIEW {name}")
        assert (done[0], because in done[1]) == (method or done[0], True), done
        assert method is None or foreseen == done[:2]
        return done[0]

    def rows(self, query):
        """In no order. A name alone stands for all of that table."""
        return Counter(map(tuple, self.sql(query if " " in query else f"SELECT * FROM {query}")))

    def assert_equals(self, name, query):
        assert self.rows(name) == self.rows(query), query

    def path(self, name, rest=""):
        return f"/materialized-views/{id_of(ok(self.tenant.owner.load(f'{self.space}.{name}')))}{rest}"

    def get(self, name):
        return ok(self.principal.api("GET", self.path(name)))

    def runs(self, name):
        return ok(self.principal.api("GET", self.path(name, "/runs")))["runs"]

    def reaches(self, name, state):
        return eventually(lambda: self.get(name), 90, until=lambda view: view["state"] == state)

    def snapshots(self, name):
        return self.tenant.owner.metadata(f"{self.space}.{name}")["snapshots"]

    def statements(self):
        """How many the tenant has run."""
        [[count]] = self.tenant.server.sql(
            "SELECT count(*) FROM statements WHERE tenant_id = ?", self.tenant.record["id"].replace("-", "")
        )
        return count
