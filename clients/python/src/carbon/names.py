"""Names as people type them: levels joined by dots, and in backticks if they hold a dot or a backtick."""

import re
from collections.abc import Sequence

from carbon.errors import ProgrammingError

Name = str | Sequence[str]
LEVEL = r"`(?:[^`]|``)+`|[^.`]+"


def levels_of(name: Name) -> list[str]:
    if not isinstance(name, str):
        return list(name)
    if not re.fullmatch(rf"(?:{LEVEL})(?:\.(?:{LEVEL}))*", name):
        raise ProgrammingError(f'The name "{name}" has an empty level, or a backtick that is not closed')
    return [level[1:-1].replace("``", "`") if level[0] == "`" else level for level in re.findall(LEVEL, name)]


def dotted(levels: Sequence[str]) -> str:
    return ".".join(f"`{level.replace('`', '``')}`" if {".", "`"} & set(level) else level for level in levels)
