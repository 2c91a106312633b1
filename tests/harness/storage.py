"""A vended key, used through a real S3 client."""

from dataclasses import dataclass
from functools import cached_property

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError


@dataclass
class Key:
    endpoint: str
    access_key_id: str
    secret_access_key: str
    session_token: str

    @classmethod
    def of(cls, config):
        return cls(
            *(config[f"s3.{name}"] for name in ("endpoint", "access-key-id", "secret-access-key", "session-token"))
        )

    def client(self, **options):
        return boto3.client(
            "s3",
            endpoint_url=self.endpoint,
            region_name="us-east-1",
            aws_access_key_id=self.access_key_id,
            aws_secret_access_key=self.secret_access_key,
            aws_session_token=self.session_token,
            config=Config(retries={"total_max_attempts": 1}, s3={"addressing_style": "path"}).merge(Config(**options)),
        )

    @cached_property
    def plain_client(self):
        return self.client()

    def attempt(self, call, location, name="Key", **arguments):
        """The status and S3's error code, which is None on success."""
        bucket, _, key = location.removeprefix("s3://").partition("/")
        try:
            answer = getattr(self.plain_client, call)(Bucket=bucket, **{name: key}, **arguments)
        except ClientError as error:
            answer = error.response
            self.plain_client.close()  # MinIO hangs up after a refusal, and the next request could be under way by then
        return answer["ResponseMetadata"]["HTTPStatusCode"], answer.get("Error", {}).get("Code")

    def get(self, file):
        return self.attempt("get_object", file)

    def put(self, file, body=b"x"):
        return self.attempt("put_object", file, Body=body)

    def delete(self, file):
        return self.attempt("delete_object", file)

    def list(self, prefix):
        return self.attempt("list_objects_v2", prefix, "Prefix")


ALLOWED = 200, None
DENIED = 403, "AccessDenied"
