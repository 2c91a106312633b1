"""What runs CI's stages, given a stand-in for ./run."""

import re
import subprocess

import pytest
from harness.server import ROOT


@pytest.mark.parametrize("failing", [None, "first", "idle", "last"])
def test_every_stage_runs_and_is_timed_and_any_that_fails_fails_the_whole(tmp_path, failing):
    (tmp_path / "run").write_text(f'#!/bin/sh\necho "$1 ran at $(nice)"\n[ "$1" != {failing} ]\n')
    (tmp_path / "run").chmod(0o755)
    script = """set -euo pipefail; root=$1; source "$2"
        start_stages; timed first; in_idle_time idle; wait_for_idle_stages; timed last"""
    run = subprocess.run(
        ["bash", "-c", script, "-", tmp_path, ROOT / "tools/stages.sh"], capture_output=True, text=True
    )
    assert "idle ran at 19" in run.stdout
    table = re.findall(r"\d+ +\d+  (\w+)  \./run (\w+)", run.stdout.partition("seconds")[2])
    assert table == [("FAILED" if name == failing else "passed", name) for name in ("first", "idle", "last")]
    assert run.returncode == (1 if failing else 0)


def test_an_interrupt_ends_the_run_even_if_the_stage_catches_it(tmp_path):
    (tmp_path / "run").write_text('#!/bin/sh\ntrap "exit 2" INT\necho "$1 ran"\nkill -INT 0\n')
    (tmp_path / "run").chmod(0o755)
    script = 'set -euo pipefail; root=$1; source "$2"; start_stages; timed first; timed last'
    command = ["env", "--default-signal=INT", "bash", "-c", script, "-", tmp_path, ROOT / "tools/stages.sh"]
    run = subprocess.run(command, capture_output=True, text=True, start_new_session=True)
    assert (run.returncode != 0, re.findall(r"(\w+) ran", run.stdout)) == (True, ["first"])
