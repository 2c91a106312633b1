"""The ontology's routes, and the official MCP client."""

import asyncio
import json

import httpx2
import pyarrow as pa
import yaml
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from harness.api import message, ok

PEOPLE = """\
types:
  person:
    table: sales.people
    key: id
    title: name
    synonyms: [employee]
    properties: [id, name, city]
  team:
    table: sales.teams
    key: code
    description: Those who work together
    properties:
      code: code
      label: title
links:
  - {from: person, to: person, name: boss, reverse: reports, foreign_key: boss_id}
  - from: person
    to: team
    name: teams
    reverse: members
    through: {table: sales.memberships, from: person_id, to: team_code}
"""


def write(tenant, name, /, **columns):
    data = pa.table(columns)
    table = tenant.owner.catalog().create_table(name, data.schema)
    table.append(data)
    return table


def people(tenant):
    """Ada leads Bo and Cy, and Bo leads Di. Gives their table."""
    write(tenant, "sales.teams", code=["a", "b", "c"], title=["Apps", "Bits", "Cogs"])
    write(tenant, "sales.memberships", person_id=[1, 2, 2, 3], team_code=["a", "a", "b", "b"])
    names, cities = ["Ada", "Bo", "Cy", "Di"], ["Oslo", "Lima", "Oslo", None]
    table = write(tenant, "sales.people", id=[1, 2, 3, 4], name=names, city=cities, boss_id=[None, 1, 1, 2])
    ok(apply(tenant.owner, PEOPLE))
    return table


def apply(principal, model, **fields):
    text = model if isinstance(model, str) else yaml.safe_dump(model, sort_keys=False)
    return principal.api("PUT", "/ontology/model", {"yaml": text, **fields})


def agent(tenant, **fields):
    return tenant.principal(kind="agent", **{"roles": ["reader"], **fields})


def find(principal, objects=None, **fields):
    return principal.api("POST", "/ontology/objects", {"objects": objects, **fields})


def aggregate(principal, objects, **fields):
    return principal.api("POST", "/ontology/aggregate", {"objects": objects, **fields})


def keys(principal, objects, **fields):
    return [row[0] for row in ok(find(principal, objects, page_size=1000, **fields))["rows"]]


def schema_of(principal):
    """Each type's links."""
    types = ok(principal.api("GET", "/ontology/types"))["types"]
    return {each["name"]: sorted(link["name"] for link in each["links"]) for each in types}


def where(name, op, value=None):
    return {"property": name, "op": op} | ({} if value is None else {"value": value})


def mcp_url(tenant):
    return f"{tenant.server.url}/mcp/{tenant.name}"


def over_http(principal, **options):
    """A transport, with the principal's token unless `auth` is given."""
    headers = {} if "auth" in options else {"Authorization": f"Bearer {principal.token}"}
    http = httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False, **options)
    return streamable_http_client(mcp_url(principal.tenant), http_client=http)


def with_client(transport, work, mode="auto"):
    async def run():
        async with Client(transport, mode=mode) as client:
            return await work(client)

    return asyncio.run(run())


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


def metric(function, name):
    return {"function": function, "property": name}


def port(tenant):
    """Two ships of one owner weigh 100 and 7. The first has three calls, and one call has no ship. Gives the ships."""
    write(tenant, "sales.firms", id=[1], staff=[40])
    ships = write(tenant, "sales.hulls", id=[1, 2], name=["Ant", "Bee"], tons=[100, 7], firm=[1, 1])
    write(tenant, "sales.visits", id=[1, 2, 3, 4, 5], hull=[1, 1, 1, 2, None], quay=list("aabab"), fee=[1, 2, 3, 4, 5])
    types = {
        "owner": {"table": "sales.firms", "key": "id", "properties": ["id", "staff"]},
        "ship": {"table": "sales.hulls", "key": "id", "properties": ["id", "name", "tons"]},
        "call": {"table": "sales.visits", "key": "id", "properties": ["id", "quay", "fee"]},
    }
    links = [
        {"from": "call", "to": "ship", "name": "ship", "reverse": "calls", "foreign_key": "hull"},
        {"from": "ship", "to": "owner", "name": "owner", "reverse": "ships", "foreign_key": "firm"},
    ]
    ok(apply(tenant.owner, {"types": types, "links": links}))
    return ships


def add_ship(ships, key, name):
    ships.append(pa.table({"id": [key], "name": [name], "tons": [1], "firm": [1]}, ships.schema().as_arrow()))


def complaint(answer):
    """The first sentence of a refusal for what the data holds."""
    assert answer.status_code == 422, answer.text
    return message(answer).split(". ")[0]
