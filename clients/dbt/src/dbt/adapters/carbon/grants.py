"""Compares a model's `grants` with those on its table."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from dbt_common.exceptions import DbtRuntimeError

SQL_NAMES = {
    "table_read_data": "select",
    "table_write_data": "modify",
    "table_read_properties": "browse",
    "table_write_properties": "alter",
    "table_drop": "drop",
    "catalog_manage_access": "manage",
    "catalog_manage_content": "all",
    "all privileges": "all",
}
MODIFY = {"insert", "update", "delete"}


class Grant(NamedTuple):
    """`kind` is role, group or user, or empty where a config leaves it to the name."""

    privilege: str
    kind: str
    name: str

    def meets(self, wanted: "Grant") -> bool:
        return wanted in (self, self._replace(kind=""))


def _grant(privilege: str, kind: str, name: str, tenant: str) -> Grant:
    privilege = privilege.strip().lower()
    if not re.fullmatch(r"[a-z_ ]+", privilege):
        raise DbtRuntimeError(f'"{privilege}" in grants is not a privilege')
    if kind in ("", "user") and name.startswith(f"{tenant}."):
        kind, name = "user", name.removeprefix(f"{tenant}.")
    return Grant(SQL_NAMES.get(privilege, privilege), kind, name)


def held(shown: Iterable[Mapping[str, str]], tenant: str) -> list[Grant]:
    """Of the rows of SHOW GRANTS, those on the object itself. Inherited ones are not the model's to manage."""
    return [
        _grant(row["privilege"], row["grantee_type"].replace("principal", "user"), row["grantee"], tenant)
        for row in shown
        if row["object_type"] in ("TABLE", "VIEW")
    ]


def wanted(config: Mapping[str, Iterable[str]], tenant: str) -> list[Grant]:
    grants = set()
    for privilege, grantees in config.items():
        for grantee in grantees:
            found = re.fullmatch(r'(?:(role|group|user) +)?(["`]?)(.*)\2', grantee.strip(), re.I | re.S)
            assert found
            grants.add(_grant(privilege, (found[1] or "").lower(), found[3], tenant))
    # Carbon gives the three only together, and refuses a part of them.
    for grant in list(grants):
        if (parts := {grant._replace(privilege=part) for part in MODIFY}) <= grants:
            grants = grants - parts | {grant._replace(privilege="modify")}
    return sorted(grants)
