"""The built-in store's calls, as boto3 and PyArrow make them."""

import base64
import hashlib
import io
import random
import zlib
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet as pq
import pytest
from botocore.exceptions import ClientError

BUCKET = "lakehouse"
MIB = 1024 * 1024
ODD_NAMES = ["a b", "a+b", "100%", "%2F", "%2e%2e", "day=2030-01-31", "*", "東京", "<a>&\"'", "a?b#c", "..a", "a\\b"]


class Folder:
    """A client's view of what lies below one prefix."""

    def __init__(self, key, prefix):
        self.s3, self.prefix = key.client(), prefix

    def at(self, name):
        return {"Bucket": BUCKET, "Key": self.prefix + name}

    def put(self, name, body=b"x", **options):
        return self.s3.put_object(**self.at(name), Body=body, **options)

    def get(self, name, **options):
        return self.s3.get_object(**self.at(name), **options)["Body"].read()

    def delete(self, name):
        return self.s3.delete_object(**self.at(name))

    def pages(self, prefix="", **options):
        paginator = self.s3.get_paginator("list_objects_v2")
        return list(paginator.paginate(Bucket=BUCKET, Prefix=self.prefix + prefix, **options))

    def names(self, prefix="", **options):
        keys = [entry["Key"] for page in self.pages(prefix, **options) for entry in page.get("Contents", [])]
        return [key.removeprefix(self.prefix) for key in keys]

    def upload(self, name, *bodies):
        """Sends parts. Gives the arguments that name the upload, and the list that completes it."""
        upload = {**self.at(name), "UploadId": self.s3.create_multipart_upload(**self.at(name))["UploadId"]}
        parts = [
            {"PartNumber": number, "ETag": self.s3.upload_part(**upload, PartNumber=number, Body=body)["ETag"]}
            for number, body in enumerate(bodies, start=1)
        ]
        return upload, {"Parts": parts}


@pytest.fixture
def data(store):
    return Folder(store.write_key, f"{store.prefix}/data/")


def refusal(call, *arguments, **options):
    with pytest.raises(ClientError) as caught:
        call(*arguments, **options)
    return caught.value.response["ResponseMetadata"]["HTTPStatusCode"], caught.value.response["Error"]["Code"]


def crc32(body):
    return base64.b64encode(zlib.crc32(body).to_bytes(4)).decode()


@pytest.mark.parametrize("size", [0, 1, 3 * MIB + 1])
def test_an_object_is_a_plain_file_with_one_etag_everywhere(server, data, size):
    body = random.Random(size).randbytes(size)
    etag = data.put("f", body)["ETag"]
    assert etag == f'"{hashlib.md5(body).hexdigest()}"'
    head, got = data.s3.head_object(**data.at("f")), data.s3.get_object(**data.at("f"))
    [listed] = data.pages()[0]["Contents"]
    assert head["ETag"] == got["ETag"] == listed["ETag"] == etag
    assert head["ContentLength"] == listed["Size"] == size
    assert head["LastModified"] == listed["LastModified"].replace(microsecond=0)
    assert got["Body"].read() == body
    assert (server.data_dir / "store" / BUCKET / data.prefix / "f").read_bytes() == body


def test_a_key_opens_its_own_table_only(store):
    own = Folder(store.write_key, f"{store.prefix}/")
    [metadata] = own.names("metadata/")
    assert own.get(metadata)
    for prefix in (f"{store.sibling_prefix}/", f"{store.prefix}0/", store.prefix):
        other = Folder(store.write_key, prefix)
        for call in (other.get, other.put, other.delete, other.upload, other.names):
            assert refusal(call, metadata) == (403, "AccessDenied")
    for prefix in ("", store.prefix):
        assert refusal(Folder(store.write_key, prefix).names) == (403, "AccessDenied")


def test_a_read_key_changes_nothing(store, data):
    data.put("f", b"kept")
    upload, parts = data.upload("f", b"new")
    reader = Folder(store.read_key, data.prefix)
    for call in (reader.put, reader.delete, reader.upload):
        assert refusal(call, "f") == refusal(call, "absent") == (403, "AccessDenied")
    assert refusal(reader.s3.upload_part, **upload, PartNumber=1, Body=b"x") == (403, "AccessDenied")
    assert refusal(reader.s3.complete_multipart_upload, **upload, MultipartUpload=parts) == (403, "AccessDenied")
    assert refusal(reader.s3.abort_multipart_upload, **upload) == (403, "AccessDenied")
    batch = reader.s3.delete_objects(Bucket=BUCKET, Delete={"Objects": [{"Key": data.prefix + "f"}]})
    assert [error["Code"] for error in batch["Errors"]] == ["AccessDenied"]
    assert reader.names() == ["f"]
    assert reader.get("f") == b"kept"


def test_ranges_and_conditions_select_what_is_read(data):
    body = random.Random(1).randbytes(MIB)
    etag = data.put("f", body)["ETag"]
    assert data.get("f", Range="bytes=2-4") == body[2:5]
    assert data.get("f", Range="bytes=7-") == body[7:]
    tail = data.s3.get_object(**data.at("f"), Range="bytes=-3")
    assert (tail["ContentRange"], tail["Body"].read()) == (f"bytes {MIB - 3}-{MIB - 1}/{MIB}", body[-3:])
    assert refusal(data.get, "f", Range=f"bytes={MIB}-") == (416, "InvalidRange")
    assert data.get("f", IfMatch=etag) == data.get("f", IfNoneMatch='"other"') == body
    assert refusal(data.get, "f", IfMatch='"other"') == (412, "PreconditionFailed")
    assert refusal(data.get, "f", IfNoneMatch=etag) == (304, "304")
    assert refusal(data.get, "absent") == (404, "NoSuchKey")


@pytest.mark.concurrent
def test_one_of_many_conditional_writers_wins(data):
    def attempt(number):
        try:
            data.put("f", str(number).encode(), IfNoneMatch="*")
        except ClientError as error:
            return error.response["Error"]["Code"]
        return "won"

    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(attempt, range(8)))
    assert sorted(outcomes) == ["PreconditionFailed"] * 7 + ["won"]
    assert data.get("f") == str(outcomes.index("won")).encode()


@pytest.mark.parametrize(
    ("option", "digest"),
    [
        ("ContentMD5", lambda body: base64.b64encode(hashlib.md5(body).digest()).decode()),
        ("ChecksumSHA1", lambda body: base64.b64encode(hashlib.sha1(body).digest()).decode()),
        ("ChecksumSHA256", lambda body: base64.b64encode(hashlib.sha256(body).digest()).decode()),
        ("ChecksumCRC32", crc32),
    ],
)
def test_data_that_does_not_match_its_checksum_is_not_stored(data, option, digest):
    data.put("f", b"sent", **{option: digest(b"sent")})
    assert refusal(data.put, "f", b"damaged", **{option: digest(b"sent")}) == (400, "BadDigest")
    assert data.get("f") == b"sent"


def test_partition_names_of_any_kind_are_kept_as_typed(data):
    names = [f"{name}/{name}" for name in ODD_NAMES]
    for name in names:
        data.put(name, name.encode())
        assert data.get(name) == name.encode()
        assert data.names(name) == [name]
    assert data.names(PaginationConfig={"PageSize": 5}) == sorted(names, key=str.encode)
    deleted = data.s3.delete_objects(Bucket=BUCKET, Delete={"Objects": [{"Key": data.prefix + n} for n in names]})
    assert [entry["Key"] for entry in deleted["Deleted"]] == [data.prefix + name for name in names]
    assert data.names() == []


@pytest.mark.parametrize("name", ["../x", "./x", "a//x", "a/..", "a\0x", "a\nx", "x/" * 512 + "x"])
def test_a_key_that_is_no_plain_path_is_refused(data, name):
    data.put("x" * 255)
    for call in (data.put, data.get, data.delete, data.upload):
        assert refusal(call, name) == (400, "InvalidArgument")
    assert refusal(data.names, name + "/") == (400, "InvalidArgument")
    assert data.names() == ["x" * 255]


def test_a_name_is_a_file_or_a_folder_and_never_both(data):
    data.put("file")
    data.put("folder/file")
    for name in ("file/x", "file/x/y", "file/", "folder"):
        assert refusal(data.put, name, b"") == (409, "KeyConflict")
        assert refusal(data.get, name) == (404, "NoSuchKey")
        data.delete(name)
    assert data.names() == ["file", "folder/file"]


def test_a_listing_folds_and_pages_in_byte_order(data):
    names = ["a-b", "a.c", "a/1", "a/2/3", "a0", "b/1"]
    for name in names:
        data.put(name)
    assert data.names(PaginationConfig={"PageSize": 1}) == names
    assert data.names(StartAfter=data.prefix + "a/1") == names[3:]
    pages = data.pages(Delimiter="/", PaginationConfig={"PageSize": 2})
    groups = [[group["Prefix"].removeprefix(data.prefix) for group in page.get("CommonPrefixes", [])] for page in pages]
    assert groups == [[], ["a/"], ["b/"]]
    assert [page["KeyCount"] for page in pages] == [2, 2, 1]


def test_a_batch_delete_answers_for_each_key(server, store, data):
    data.put("f")
    [theirs] = (server.data_dir / "store" / BUCKET / store.sibling_prefix / "metadata").iterdir()
    outside = f"{store.sibling_prefix}/metadata/{theirs.name}"
    climbing = f"{store.prefix}/{'../' * len(store.prefix.split('/'))}{outside}"
    keys = [data.prefix + "f", outside, climbing, data.prefix + "absent"]
    answer = data.s3.delete_objects(Bucket=BUCKET, Delete={"Objects": [{"Key": key} for key in keys]})
    assert [entry["Key"] for entry in answer["Deleted"]] == [keys[0], keys[3]]
    assert {e["Key"]: e["Code"] for e in answer["Errors"]} == {outside: "AccessDenied", climbing: "InvalidArgument"}
    assert data.names() == []
    assert theirs.exists()


def test_parts_become_an_object_only_on_completion(data):
    upload, parts = data.upload("f", b"one ", b"two")
    complete = data.s3.complete_multipart_upload
    backwards, wrong = parts["Parts"][::-1], [{"PartNumber": 1, "ETag": parts["Parts"][1]["ETag"]}]
    assert refusal(complete, **upload, MultipartUpload={"Parts": backwards}) == (400, "InvalidPartOrder")
    assert refusal(complete, **upload, MultipartUpload={"Parts": wrong}) == (400, "InvalidPart")
    assert refusal(complete, **upload, MultipartUpload=parts, ChecksumCRC32=crc32(b"other")) == (400, "BadDigest")
    assert refusal(complete, **(upload | data.at("other")), MultipartUpload=parts) == (404, "NoSuchUpload")
    assert data.names() == []
    etag = complete(**upload, MultipartUpload=parts, ChecksumCRC32=crc32(b"one two"))["ETag"]
    assert data.get("f", IfMatch=etag) == b"one two"
    assert complete(**upload, MultipartUpload=parts)["ETag"] == etag


def test_an_upload_can_be_conditional_and_can_be_aborted(data):
    data.put("f", b"kept")
    upload, parts = data.upload("f", b"new")
    complete = data.s3.complete_multipart_upload
    assert refusal(complete, **upload, MultipartUpload=parts, IfNoneMatch="*") == (412, "PreconditionFailed")
    data.s3.abort_multipart_upload(**upload)
    assert refusal(data.s3.upload_part, **upload, PartNumber=2, Body=b"x") == (404, "NoSuchUpload")
    assert refusal(complete, **upload, MultipartUpload=parts) == (404, "NoSuchUpload")
    assert data.get("f") == b"kept"


def test_boto3_transfers_a_large_file_in_parallel_parts(data):
    body, received = random.Random(2).randbytes(20 * MIB), io.BytesIO()
    data.s3.upload_fileobj(io.BytesIO(body), **data.at("f"))
    data.s3.download_fileobj(**data.at("f"), Fileobj=received)
    assert data.s3.head_object(**data.at("f"))["ETag"].endswith('-3"')
    assert received.getvalue() == body


def test_other_calls_are_not_mistaken_for_plain_ones(data):
    data.put("f", b"kept")
    data.put("source", b"other")
    upload, _ = data.upload("f")
    s3, target = data.s3, data.at("f")
    refusals = [
        refusal(s3.copy_object, **target, CopySource=data.at("source")),
        refusal(s3.upload_part_copy, **upload, PartNumber=1, CopySource=data.at("source")),
        refusal(s3.put_object_tagging, **target, Tagging={"TagSet": []}),
        refusal(s3.delete_object_tagging, **target),
        refusal(s3.get_object_acl, **target),
        refusal(s3.list_parts, **upload),
        refusal(s3.delete_object, **target, VersionId="1"),
        refusal(s3.delete_object, **target, IfMatch='"other"'),
        refusal(s3.delete_objects, Bucket=BUCKET, Delete={"Objects": [{"Key": target["Key"], "VersionId": "1"}]}),
        refusal(data.put, "f", WriteOffsetBytes=4),
        refusal(data.put, "f", ServerSideEncryption="AES256"),
        refusal(s3.list_objects, Bucket=BUCKET, Prefix=data.prefix),
        refusal(s3.delete_bucket, Bucket=BUCKET),
    ]
    assert refusals == [(501, "NotImplemented")] * len(refusals)
    assert data.get("f") == b"kept"


@pytest.fixture
def arrow(store, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    key = store.write_key
    return pyarrow.fs.S3FileSystem(
        access_key=key.access_key_id,
        secret_key=key.secret_access_key,
        session_token=key.session_token,
        endpoint_override=store.endpoint,
        region="us-east-1",
        request_timeout=60,
    )


@pytest.mark.parametrize("rows", [10, 3_000_000])
def test_pyarrow_writes_and_reads_parquet(arrow, data, rows):
    table = pa.table({"id": pa.array(range(rows), pa.int64())})
    path = f"{BUCKET}/{data.prefix}day=2030-01-31/f.parquet"
    pq.write_table(table, path, filesystem=arrow, compression="none", use_dictionary=False)
    with arrow.open_input_file(path) as file:
        assert pq.read_table(file).equals(table)


def test_pyarrow_sees_files_and_folders(arrow, data):
    root, kinds = f"{BUCKET}/{data.prefix}", pyarrow.fs.FileType
    for name in ODD_NAMES:
        with arrow.open_output_stream(f"{root}{name}/f") as file:
            file.write(name.encode())
        assert data.get(f"{name}/f") == name.encode()
    found = arrow.get_file_info(pyarrow.fs.FileSelector(root, recursive=True))
    assert {info.path for info in found if info.is_file} == {f"{root}{name}/f" for name in ODD_NAMES}

    arrow.delete_file(f"{root}a b/f")
    assert arrow.get_file_info(f"{root}a b/f").type == kinds.NotFound
    assert arrow.get_file_info(f"{root}a b").type == kinds.Directory
    arrow.delete_dir_contents(root)
    assert data.names() == [""]


def test_segments_longer_than_a_files_name_work_as_any_other(server, store, data):
    long = "東" * 100
    names = sorted(
        ["a", long + "/f", long + "/g", long + "-", long[:90], "x" * 253 + "...", "x" * 506 + "..", "x" * 255]
    )
    for name in names:
        data.put(name, name.encode())
    assert [data.get(name).decode() for name in names] == names
    assert data.names(PaginationConfig={"PageSize": 2}) == names
    assert data.names(long + "/") == [long + "/f", long + "/g"]
    [page] = data.pages(long[:95], Delimiter="/")
    assert page["CommonPrefixes"] == [{"Prefix": f"{data.prefix}{long}/"}]
    for name in names:
        data.delete(name)
    assert not server.path_of(f"s3://lakehouse/{store.prefix}/data").exists()
