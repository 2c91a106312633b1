"""Finds what an example might connect to, so that it runs only against servers that its test has started."""

import re

ENDS = r"""\s'"`,;)"""
NAMED = [
    # A bucket is not a host.
    rf"\b(?!s3a?://)[a-z][a-z0-9+]*://(?:[^{ENDS}/]*@)?([^{ENDS}/?]*)",
    r"\b((?:\d+(?:\.\d+){3}|localhost)(?::\d+)?)",
    r"(\[[0-9a-f]*:[0-9a-f]*:[0-9a-f:]*\](?::\d+)?)",
    # Tables have dotted names too, so a bare host is known by its ending.
    r"\b((?:[a-z0-9-]+\.)+(?:com|org|net|io|dev|cloud|internal|local|example|test|invalid)\b(?::\d+)?)(?![\w.-])",
    rf"""(?:--(?:[a-z-]*(?:url|host|endpoint)|upstream|listen)[ =]+|\b[A-Z_]*(?:URL|HOST|LISTEN)=)['"]?(?![^{ENDS}]*://)([^{ENDS}/]+)""",
    r"\b(8181)\b",
]


def foreign_addresses(text, own):
    """Those in the text that are not among `own`, each of which is HOST:PORT."""
    text = re.sub(r"--host (\S+) --port (\d+)", r"--host \1:\2", text.replace("\\\n", " "))
    found = {address for pattern in NAMED for address in re.findall(pattern, text)}
    if re.search(r"\bcarbon storage create\b", text) and "--endpoint" not in text:
        found.add("AWS, the default endpoint")
    if re.search(r"\b(curl|wget|psql|mysql)\s", text) and not found and "$CARBON_URL" not in text:
        found.add("an address that is not spelled out")
    return sorted(found - set(own))
