"""The architecture check, the build and clang-tidy fail on planted violations."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness.server import ROOT


def check_with(tmp_path, file, line):
    shutil.copy(ROOT / "CMakeLists.txt", tmp_path)
    (tmp_path / "src/quality").mkdir(parents=True)
    (tmp_path / "src/quality/own.cc").write_text('run("INSERT INTO checks VALUES ($1)");\n')
    (tmp_path / "src" / file).parent.mkdir(exist_ok=True)
    (tmp_path / "src" / file).write_text(f"{line}\n")
    run = subprocess.run(
        [sys.executable, ROOT / "tools/check_architecture.py", tmp_path], capture_output=True, text=True
    )
    return run.returncode, run.stdout


@pytest.mark.parametrize(
    ("line", "allowed_in", "refused_in", "reason"),
    [
        ('#include "state/state.h"', "api", "access", "state/ comes later"),
        ('run("DELETE FROM checks WHERE tenant_id = $1");', "search", "state", "it belongs to quality/"),
        ('run("SELECT 1 FROM tables JOIN checks USING (tenant_id)");', "quality", "sql", "it belongs to quality/"),
        ('run("UPDATE demands SET lease_ms = $1");', "jobs", "policies", "only jobs/ has leases"),
        ('#include "mirror/store.h"', "api", "sql", "mirror/ comes later"),
        ('run("SELECT name FROM mirror_columns");', "mirror", "connections", "the mirror's tables"),
        ("#include <boost/asio/post.hpp>", "http", "api", "only http/"),
        ('auto prefix = "w_" + id.hex();', "tenancy", "tables", "composed only in tenancy/"),
        ('fmt::format("{}/w_{}", env, id.hex());', "tenancy", "storage", "composed only in tenancy/"),
        ('fmt::format("carbon-{}-w-{}", env, id.hex());', "tenancy", "cli", "composed only in tenancy/"),
    ],
)
def test_a_line_passes_in_its_own_folder_only(tmp_path_factory, line, allowed_in, refused_in, reason):
    assert check_with(tmp_path_factory.mktemp("lint"), f"{allowed_in}/x.cc", line)[0] == 0
    status, output = check_with(tmp_path_factory.mktemp("lint"), f"{refused_in}/x.cc", line)
    assert status == 1
    assert output.startswith(f"src/{refused_in}/x.cc:1: ")
    assert reason in output


@pytest.mark.parametrize(
    ("source", "compiles"),
    [
        ("src/api/admin/connections.cc", True),
        ("src/api/engine/routes.cc", False),
        ("src/connections/tables.cc", False),
        ("src/sql/statement_runner.cc", False),
        ("engine/duckdb/session.cc", False),
    ],
)
def test_the_build_keeps_the_mirror_off_the_path_of_queries(tmp_path, source, compiles):
    commands = json.loads((ROOT / "build/release/compile_commands.json").read_text())
    # It is compiled alone, or in a batch that includes it.
    [entry] = [each for each in commands if source in each["file"] + Path(each["file"]).read_text()]
    planted = tmp_path / "planted.cc"
    planted.write_text(f'#include "{ROOT / source}"\n#include "mirror/store.h"\n')
    compiler, *flags = shlex.split(entry["command"].split(" -o ")[0])
    run = subprocess.run([compiler, *flags, "-E", planted, "-o", tmp_path / "out"], capture_output=True, text=True)
    assert (run.returncode == 0, "may not include the mirror" in run.stderr) == (compiles, not compiles), run.stderr


@pytest.mark.parametrize(
    ("body", "check"),
    [
        ("int second() { return 2; }", None),
        ("int Second() { return 2; }", "readability-identifier-naming"),
        # These two look only at the file that they are given, not at what it includes.
        ("int second() { const int* none = nullptr; return *none; }", "clang-analyzer-core.NullDereference"),
        ("namespace other { struct Unused; } using other::Unused;", "misc-unused-using-decls"),
    ],
)
def test_clang_tidy_finds_a_fault_in_a_batch_and_names_its_source(tmp_path, body, check):
    (tmp_path / "a.cc").write_text("namespace {\nint first() { return 1; }\n}  // namespace\n")
    (tmp_path / "b.cc").write_text(f"namespace {{\n{body}\n}}  // namespace\n")
    (batch := tmp_path / "Unity/batch.cxx").parent.mkdir()
    batch.write_text('#include "../a.cc"\n#include "../b.cc"\n')
    entry = {"file": str(batch), "command": f"clang++ -std=c++23 -fno-color-diagnostics -o batch.o -c {batch}"}
    (tmp_path / "compile_commands.json").write_text(json.dumps([entry]))
    command = [sys.executable, ROOT / "tools/cached_tidy.py", tmp_path, tmp_path / "cache", tmp_path]
    for _ in range(2):  # only a pass is remembered
        run = subprocess.run(command, capture_output=True, text=True)
        found = re.findall(r"(\w+\.cc:\d+):\d+: error: .*\[([\w.-]+)", run.stdout)
        assert (run.returncode, found) == ((1, [("b.cc:2", check)]) if check else (0, [])), run.stdout + run.stderr
    (tmp_path / "c.cc").touch()
    run = subprocess.run(command, capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (1, f"clang-tidy: the build does not compile {tmp_path}/c.cc\n")
