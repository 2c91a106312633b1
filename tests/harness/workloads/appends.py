"""A one-row append as an engine makes it, but with its files put straight into storage, past any fault there."""

import io

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.io import InputFile, OutputFile
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.manifest import (
    DataFile,
    DataFileContent,
    FileFormat,
    ManifestEntry,
    ManifestEntryStatus,
    write_manifest,
    write_manifest_list,
)
from pyiceberg.partitioning import UNPARTITIONED_PARTITION_SPEC
from pyiceberg.schema import Schema
from pyiceberg.typedef import Record

from harness.payloads import SCHEMA, append

COLUMNS = Schema.model_validate(SCHEMA)


def store(server, location, content):
    if minio := server.minio:
        minio.client.put_object(Bucket=minio.bucket, Key=location.split("/", 3)[3], Body=content)
    else:
        server.path_of(location).parent.mkdir(parents=True, exist_ok=True)
        server.path_of(location).write_bytes(content)


def stored(server, location):
    if minio := server.minio:
        return minio.client.get_object(Bucket=minio.bucket, Key=location.split("/", 3)[3])["Body"].read()
    return server.path_of(location).read_bytes()


class Buffer(io.BytesIO):
    def close(self):
        """Keeps the bytes."""


class MemoryFile(InputFile, OutputFile):
    def __init__(self, location):
        super().__init__(location)
        self.buffer = Buffer()

    def __len__(self):
        return len(self.buffer.getvalue())

    def exists(self):
        return True

    def create(self, overwrite=False):
        return self.buffer

    def open(self, seekable=True):
        return io.BytesIO(self.buffer.getvalue())

    def to_input_file(self):
        return self


class Appender:
    """Safe to share between threads. It must have prepared every snapshot of the tables that it is given."""

    def __init__(self, server):
        self.server, self.manifests = server, {None: []}

    def prepare(self, metadata):
        """Gives the commit. Its row holds its snapshot's id. Raises OSError if the disk is full."""
        commit = append(metadata)
        snapshot = commit["updates"][0]["snapshot"]
        id, parent, sequence = snapshot["snapshot-id"], snapshot.get("parent-snapshot-id"), snapshot["sequence-number"]
        data = MemoryFile(f"{metadata['location']}/data/{id}.parquet")
        manifest = MemoryFile(f"{metadata['location']}/metadata/{id}-m0.avro")
        listing = MemoryFile(snapshot["manifest-list"])

        pq.write_table(pa.table([[id]], schema=schema_to_pyarrow(COLUMNS)), data.create())
        file = DataFile.from_args(
            content=DataFileContent.DATA,
            file_path=data.location,
            file_format=FileFormat.PARQUET,
            partition=Record(),
            record_count=1,
            file_size_in_bytes=len(data),
        )
        with write_manifest(2, UNPARTITIONED_PARTITION_SPEC, COLUMNS, manifest, id, "null") as writer:
            writer.add(ManifestEntry.from_args(status=ManifestEntryStatus.ADDED, snapshot_id=id, data_file=file))
        added = writer.to_manifest_file()
        added.sequence_number = added.min_sequence_number = sequence
        self.manifests[id] = [added, *self.manifests[parent]]
        with write_manifest_list(2, listing, id, parent, sequence, "null") as writer:
            writer.add_manifests(self.manifests[id])
        for each in (data, manifest, listing):
            store(self.server, each.location, each.buffer.getvalue())
        return commit
