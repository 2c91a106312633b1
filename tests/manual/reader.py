"""Follows a page of the manual from top to bottom, as its reader would."""

import doctest
import json
import os
import re
import socket
import sys
from pathlib import Path
from shlex import quote

import pytest
from harness.api import eventually
from harness.server import BASE_ENV, BINARY
from manual.addresses import foreign_addresses
from manual.examples import PROGRAMS, examples_in
from manual.shell import Shell

DEFAULT_ADDRESS = "127.0.0.1:8181"
STARTS_A_SERVER = re.compile(r"(carbon serve|\./run( serve)?)( --(?!help).*)?", re.DOTALL)


def fail(text):
    pytest.fail(text, pytrace=False)


def without_comments(text):
    """Where a quote follows, the `#` may be inside a string, so that stays."""
    return re.sub(r"""(?m)\s#\s(?:[^'"\n]|\b'\b)*$""", "", text)


class Reader:
    """Examples are picked by a piece of their text, as the page has it. What a test leaves, `finish` runs."""

    def __init__(self, page, folder):
        self.page, self.ahead, self.last = page, list(examples_in(page)), None
        self.replacements, self.unused, self.own_addresses = {}, set(), set()
        self.server = self.address = None
        self.folder, self.home = folder / "work", folder / "home"
        self.folder.mkdir()
        self.home.mkdir()
        # Otherwise curl exits with 0 on a refusal.
        (folder / ".curlrc").write_text("fail-with-body\nsilent\nshow-error\n")
        # A port that is ours and takes no connection. As the proxy, it stops HTTP to a host that `prepare` has missed.
        self.closed_port = socket.socket()
        self.closed_port.bind(("127.0.0.1", 0))
        nowhere = "http://{}:{}".format(*self.closed_port.getsockname())
        self.offline = {"http_proxy": nowhere, "https_proxy": nowhere, "no_proxy": "127.0.0.1"}
        self.tools = f"{Path(sys.executable).parent}:{os.environ['PATH']}:{os.environ['CARBON_SERVICES']}/bin"
        env = {"HOME": str(self.home), "PATH": f"{BINARY.parent}:{self.tools}", "CURL_HOME": str(folder)}
        env |= {"CARBON_URL": nowhere, "CARBON_LISTEN": "127.0.0.1:0", **BASE_ENV, **self.offline}
        self.shell = Shell(self.folder, folder / "runs", env)

    def stop(self):
        self.shell.stop()
        self.closed_port.close()

    # Setting the scene

    def use(self, server):
        """Makes it the reader's own server, with its data in the default folder."""
        data_dir = server.home / ".local/share/carbon"
        if not data_dir.exists():
            data_dir.parent.mkdir(parents=True, exist_ok=True)
            data_dir.symlink_to(server.data_dir)
        self.server = server
        self.export(HOME=server.home)
        self.point_at(server.url)

    def point_at(self, url):
        self.address = url.removeprefix("http://")
        self.own_addresses.add(self.address)
        self.export(CARBON_URL=url)

    def replace(self, placeholder, value):
        """In the examples from here on. An address of loopback in the value must be that of a server of this test."""
        self.replacements[placeholder] = str(value)
        self.unused.add(placeholder)
        self.own_addresses.update(re.findall(r"127\.0\.0\.1:\d+", str(value)))

    def leave_out(self, piece, *, because):
        """Only for what needs a cloud or Spark, or builds or tests Carbon itself. Gives the example's text."""
        assert because
        return self.take(piece).text

    def block(self, piece):
        """The text of a block that is no program, such as a file or an output, for the test to use or to check."""
        example = self.take(piece)
        if example.language in PROGRAMS:
            fail(f"{example}\nis a program, so run it")
        return self.prepare(example)

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def export(self, **variables):
        self.sh("export " + " ".join(f"{name}={quote(str(value))}" for name, value in variables.items()))

    def sh(self, command, status=0):
        """The output of a command of the test's own."""
        return self.expect(f"the test's own command: {command}", self.shell.run(command, may_fail=status != 0), status)

    def json(self, command):
        return json.loads(self.sh(command + " --json"))

    # Following the page

    def run(self, piece, **how):
        """Runs the examples up to the next one that has the piece, and gives what that one prints."""
        self.run_up_to(piece)
        return self.execute(self.ahead.pop(self.index_of(piece)), **how)

    def run_up_to(self, piece):
        for example in self.ahead[: self.index_of(piece)]:
            if example.language in PROGRAMS:
                self.ahead.remove(example)
                self.execute(example)

    def start(self, piece):
        """As `run`, for a command that goes on until it is interrupted. Gives its `Run`."""
        self.run_up_to(piece)
        example = self.ahead.pop(self.index_of(piece))
        return self.in_background(example, self.prepare(example))

    def finish(self):
        while self.ahead:
            example = self.ahead.pop(0)
            if example.language not in PROGRAMS:
                fail(f"{example}\nis not used: fence it as sh, sql or python, or take it with `block`")
            self.execute(example)
        if self.unused:
            fail(f"No example of {self.page.name} has used the replacement of {sorted(self.unused)}")

    def index_of(self, piece):
        for index, example in enumerate(self.ahead):
            if piece in example.text:
                return index
        fail(f"{self.page.name} has no example left with {piece!r}")

    def take(self, piece):
        found = [example for example in self.ahead if piece in example.text]
        if len(found) != 1:
            fail(f"{self.page.name} must have one example left with {piece!r}, and has {len(found)}")
        self.ahead.remove(found[0])
        return found[0]

    def prepare(self, example):
        text = example.text
        for placeholder, value in self.replacements.items():
            if placeholder in text:
                text = text.replace(placeholder, value)
                self.unused.discard(placeholder)
        text = text.replace(DEFAULT_ADDRESS, self.address or DEFAULT_ADDRESS)
        if foreign := foreign_addresses(without_comments(text), self.own_addresses):
            fail(f"{example}\nis not run, as it names {foreign}: replace that with a server that the test starts")
        return text

    def execute(self, example, status=0, typed=None):
        text = self.prepare(example)
        if example.language == "sql":
            text = f"carbon sql <<<{quote(text)}"
        elif example.language == "python":
            text = f"python -c {quote(text)}"
        elif STARTS_A_SERVER.fullmatch(command := without_comments(text).strip().removesuffix(" &")):
            return self.serve(example, command)
        run = self.shell.run(text, typed, may_fail=status != 0)
        self.last = example, run
        stdout = self.expect(example, run, status)
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        if example.shown is not None and not doctest.OutputChecker().check_output(example.shown, run.output, flags):
            fail(f"{example}\nprinted:\n{run.output}\nbut the page shows:\n{example.shown}")
        return stdout

    def in_background(self, example, command):
        run = self.shell.run(f"{without_comments(command).rstrip()} &")
        self.last = example, run
        return run

    def serve(self, example, command):
        """Waits for the server's greeting, as a person would. Later commands go to this server."""
        run = self.in_background(example, command)
        self.sh("serving=$!")
        is_running = 'jobs -pr | grep -x "$serving" || true'
        eventually(lambda: run.output, until=lambda _: run.stdout or not self.sh(is_running))
        if not (greeting := re.match(r"Carbon is serving at (\S+)", run.stdout)):
            fail(f"{example}\ndid not start a server:\n{run.output}")
        self.point_at(greeting[1])
        return run.stdout

    def stop_serving(self):
        """Stops the server that the page has started last."""
        self.sh('kill "$serving"; wait "$serving"')

    def expect(self, what, run, status):
        if run.status != status:
            outcome = "did not end" if run.status is None else f"exited with {run.status}, not {status}"
            fail(f"{what}\n{outcome}:\n{run.output}")
        return run.stdout
