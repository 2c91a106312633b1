"""Finds the examples in the manual's pages."""

import re
import subprocess
from dataclasses import dataclass

from harness.server import ROOT
from markdown_it import MarkdownIt

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SHELLS = ("sh", "bash", "shell")
PROGRAMS = ("sh", "sql", "python")


@dataclass(frozen=True)
class Example:
    """One shell command, or a whole block of another language. `shown` is the output that the page gives for it."""

    page: str
    line: int
    language: str
    text: str
    shown: str | None = None

    def __str__(self):
        return f"{self.page}:{self.line}: {self.text.rstrip()}"


def name_of_test(page):
    path = page.relative_to(ROOT).with_suffix("").as_posix().removeprefix("docs/")
    return "test_" + re.sub(r"\W", "_", path.lower())


def examples_in(page):
    name = page.relative_to(ROOT) if page.is_relative_to(ROOT) else page.name
    for token in MarkdownIt().parse(page.read_text()):
        if token.type not in ("fence", "code_block"):
            continue
        language = next(iter(token.info.split()), "")
        first_line = token.map[0] + (2 if token.type == "fence" else 1)
        lines = list(enumerate(token.content.splitlines(keepends=True), first_line))
        if token.content.startswith("$ "):
            yield from transcript(name, lines)
        elif language in SHELLS:
            while lines:
                if lines[0][1].strip()[:1] in ("", "#"):
                    del lines[0]
                else:
                    yield Example(name, lines[0][0], "sh", take_command(lines))
        else:
            yield Example(name, first_line, language, token.content)


def transcript(page, lines):
    """Commands after `$ `, each followed by its output."""
    while lines:
        line, command, shown = lines[0][0], take_command(lines).removeprefix("$ "), ""
        while lines and not lines[0][1].startswith("$ "):
            shown += lines.pop(0)[1]
        yield Example(page, line, "sh", command, shown)


def take_command(lines):
    """Removes lines until bash finds them complete. It only warns of a here-document that has no end."""
    text = ""
    while lines:
        text += lines.pop(0)[1]
        if (
            not text.endswith("\\\n")
            and not subprocess.run(["bash", "-n"], input=text, text=True, capture_output=True).stderr
        ):
            break
    return text
