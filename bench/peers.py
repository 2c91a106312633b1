"""The floor and the peers, each started on loopback."""

import getpass
import os
import subprocess
from pathlib import Path
from typing import Any

from harness.ports import free_port

from bench.catalogs import Catalog, Process

HERE = Path(__file__).parent


def program(name: str) -> Path:
    return Path(os.environ["CARBON_BENCH_TOOLS"], "bin", name)


def java_command(main: str, folder: Path) -> list[str | Path]:
    """Compiles a program of bench/reference into the folder."""
    java, jars = Path(os.environ["JAVA_HOME"], "bin"), os.environ["CARBON_REFERENCE_JARS"] + "/*"
    javac = [java / "javac", "-Xlint:all,-classfile,-path", "-Werror", "-proc:none", "-cp", jars, "-d", folder]
    subprocess.run([*map(str, javac), HERE / f"reference/{main}.java"], check=True)
    return [java / "java", "-cp", f"{folder}:{jars}", main]


class Started(Catalog):
    server: Process

    def stop(self) -> None:
        self.server.stop()

    def start(self, command: list[str | Path], folder: Path, path: str) -> None:
        self.server = Process(command, folder, self.addresses[0][1], path, {"AWS_REGION": "us-east-1"})
        self.process_ids = [self.server.process.pid]


class Floor(Started):
    """nginx, serving a file for each table's path."""

    def __init__(self, folder: Path, answers: dict[str, bytes]) -> None:
        port = free_port()
        super().__init__("nginx (floor)", f"http://127.0.0.1:{port}")
        for path, body in answers.items():
            file = folder / "files" / path.lstrip("/")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(body)
        large = max(map(len, answers.values())) > 32768
        temporary = "".join(
            f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (folder / "nginx.conf").write_text(f"""
            daemon off; user {getpass.getuser()}; worker_processes auto; pid {folder}/pid; error_log stderr;
            events {{}}
            http {{
              access_log off; sendfile {"on" if large else "off"}; keepalive_requests 100000000;
              open_file_cache max=1000; default_type application/json; {temporary}
              server {{ listen 127.0.0.1:{port} reuseport; root {folder}/files; }}
            }}""")
        self.start([program("nginx"), "-e", "stderr", "-p", folder, "-c", "nginx.conf"], folder, next(iter(answers)))


class Reference(Started):
    """Apache Iceberg's reference server: on SQLite and local files, or on PostgreSQL and MinIO."""

    def __init__(self, folder: Path, postgres: Any = None, minio: Any = None) -> None:
        port = free_port()
        super().__init__("reference server", f"http://127.0.0.1:{port}")
        # Its default for local files, Hadoop's, starts a process for each file that it writes.
        properties = {
            "uri": f"jdbc:sqlite:{folder}/catalog.db?journal_mode=WAL&synchronous=FULL&busy_timeout=30000",
            "warehouse": str(folder),
            "io-impl": "org.apache.iceberg.TestTables$LocalFileIO",
        }
        if postgres:
            properties = {
                "uri": f"jdbc:postgresql://127.0.0.1:{postgres.port}/{postgres.create_database()}?user=carbon",
                "clients": "16",
                "warehouse": f"s3://{minio.bucket}/reference",
                "io-impl": "org.apache.iceberg.aws.s3.S3FileIO",
                "s3.endpoint": minio.url,
                "s3.path-style-access": "true",
                "s3.access-key-id": minio.access_key_id,
                "s3.secret-access-key": minio.secret,
            }
        arguments = [f"{key}={value}" for key, value in {**properties, "jdbc.schema-version": "V1"}.items()]
        self.start([*java_command("Reference", folder), str(port), *arguments], folder, self.config_path)
        self.process_ids += [postgres.process.pid] if postgres else []


class Seaweed(Started):
    """SeaweedFS's catalog, on its own database and storage, which are all that it takes."""

    def __init__(self, folder: Path) -> None:
        port = free_port()
        super().__init__("SeaweedFS", f"http://127.0.0.1:{port}")
        ports = {
            f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        }
        flags = [f"-{name}={value}" for name, value in ports.items()]
        flags += ["-filer", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", f"-dir={folder}"]
        self.start([program("weed"), "server", *flags, f"-s3.port.iceberg={port}"], folder, "/v1/config")
        self.shell = [
            str(program("weed")),
            "shell",
            f"-master=127.0.0.1:{ports['master.port']}.{ports['master.port.grpc']}",
        ]
        self.folder = folder

    def enter(self) -> None:
        create = "s3tables.bucket -create -name warehouse -account admin\n"
        subprocess.run(
            self.shell,
            input=create,
            text=True,
            capture_output=True,
            check=True,
            timeout=60,
            env={"HOME": str(self.folder)},
        )
        super().enter()
