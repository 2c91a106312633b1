"""One bash for a whole page, so that variables and background jobs last from one command to the next."""

import itertools
import os
import pty
import select
import signal
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from shlex import quote

COMMAND_SECONDS = 120


@dataclass
class Run:
    """`status` is None for a command that has not ended."""

    folder: Path
    status: int | None = None

    @property
    def stdout(self):
        return (self.folder / "stdout").read_text()

    @property
    def output(self):
        return self.stdout + (self.folder / "stderr").read_text()


class Shell:
    def __init__(self, work_folder, run_folder, env):
        self.run_folders = (run_folder / str(number) for number in itertools.count())
        self.keyboard, self.terminal = pty.openpty()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        self.bash = subprocess.Popen(
            ["bash", "-euo", "pipefail"], cwd=work_folder, env=env, start_new_session=True, **pipes
        )

    def run(self, command, typed=None, may_fail=False):
        """`typed` is what the command reads from a terminal. Unless it `may_fail`, a failure ends the shell."""
        run = Run(next(self.run_folders))
        run.folder.mkdir(parents=True)
        (run.folder / "command").write_text(command)
        if typed:
            os.write(self.keyboard, typed.encode())
        script, stdout, stderr = (quote(str(run.folder / name)) for name in ("command", "stdout", "stderr"))
        line = f"source {script} <{os.ttyname(self.terminal) if typed else os.devnull} >{stdout} 2>{stderr}"
        self.bash.stdin.write(f"{line} && echo 0 || echo $?\n" if may_fail else f"{line}; echo 0\n")
        if select.select([self.bash.stdout], [], [], COMMAND_SECONDS)[0]:
            run.status = int(self.bash.stdout.readline() or self.bash.wait())
        return run

    def stop(self):
        """With the jobs that it has started, which are its process group."""
        with suppress(ProcessLookupError):
            os.killpg(self.bash.pid, signal.SIGKILL)
        self.bash.communicate()
        os.close(self.keyboard)
        os.close(self.terminal)
