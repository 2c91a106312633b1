"""A program on Iceberg's Java library, which answers requests as tests/engines/Requests.java describes."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from harness.api import TOKENS

SOURCES = Path(__file__).parents[1] / "engines"


class Java:
    """Compiles and starts `program`, a path below tests/engines. One thread at a time may ask."""

    def __init__(self, principal, program, *options):
        url, credential = principal.tenant.server.engine_url, f"{principal.client_id}:{principal.secret}"
        properties = {"uri": f"{url}/api/iceberg", "oauth2-server-uri": url + TOKENS, "credential": credential}
        properties |= {"io.manifest.cache-enabled": "true", "rest-metrics-reporting-enabled": "false"}
        jars = f"{os.environ['CARBON_SPARK_JARS']}/*:{os.environ['SPARK_HOME']}/jars/*"
        source, self.classes = SOURCES / program, tempfile.TemporaryDirectory()
        paths = ["-cp", jars, "-sourcepath", f"{source.parent}:{SOURCES}", "-d", self.classes.name]
        subprocess.run(["javac", "-proc:none", *paths, source], check=True)
        command = ["java", *options, "-cp", f"{self.classes.name}:{jars}", source.stem]
        command += map("=".join, properties.items())
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)

    def ask(self, table, request, mode="client"):
        print(json.dumps({"table": table, "mode": mode, **request}), file=self.process.stdin)
        answer = json.loads(self.process.stdout.readline())
        assert "error" not in answer, f"{answer['error']}\n{table}, planned by the {mode}: {request}"
        return answer

    def stop(self):
        self.process.communicate()
        self.classes.cleanup()
