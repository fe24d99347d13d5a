"""Object stores on loopback ports: MinIO, Azurite and fake-gcs-server."""

import base64
import json
import os
import socket
import subprocess
import time
import urllib.request
from pathlib import Path
from typing import Any, Self

import boto3
from azure.storage.blob import BlobServiceClient

from peers import INSTALLED

ACCOUNT, SECRET = "dredge", base64.b64encode(b"not a secret").decode()

# With these no client looks further for credentials.
ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": ACCOUNT,
    "AWS_SECRET_ACCESS_KEY": SECRET,
    "AWS_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AZURE_STORAGE_ACCOUNT": ACCOUNT,
    "AZURE_STORAGE_KEY": SECRET,
}
os.environ.update(ENVIRONMENT)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Service:
    """A process that listens on a loopback port."""

    def start(self, port: int, log: Path, command: list[str | Path], **settings: str) -> None:
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("w") as output:
            self.process = subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | settings, cwd=log.parent)
        self.endpoint = f"http://127.0.0.1:{port}"
        while self.process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return
            time.sleep(0.05)
        raise RuntimeError(log.read_text())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()


class MinIO(Service):
    def __init__(self, home: Path) -> None:
        port = free_port()
        command: list[str | Path] = [INSTALLED / "minio/bin/minio", "server", "data", "--address", f"127.0.0.1:{port}"]
        settings = {"MINIO_ROOT_USER": ACCOUNT, "MINIO_ROOT_PASSWORD": SECRET, "MINIO_BROWSER": "off", "MINIO_UPDATE": "off"}
        self.start(port, home / "minio.log", [*command, "--certs-dir", "certs"], **settings)
        self.client: Any = boto3.client("s3", endpoint_url=self.endpoint)
        self.client.list_buckets()  # it waits out the start

    def bucket(self, name: str, **options: bool) -> str:
        """Makes a bucket, with versions if its name says so, and returns its URL for Dredge."""
        self.client.create_bucket(Bucket=name, **options)
        if name.startswith("versioned"):
            self.client.put_bucket_versioning(Bucket=name, VersioningConfiguration={"Status": "Enabled"})
        return f"s3://{name}?endpoint={self.endpoint}"

    def upload(self, folder: Path, bucket: str, prefix: str) -> None:
        for file in folder.rglob("*"):
            if file.is_file():
                self.client.put_object(Bucket=bucket, Key=f"{prefix}/{file.relative_to(folder)}", Body=file.read_bytes())

    def versions(self, bucket: str, prefix: str = "") -> list[dict[str, Any]]:
        pages = self.client.get_paginator("list_object_versions").paginate(Bucket=bucket, Prefix=prefix)
        return [version for page in pages for version in page.get("Versions", [])]

    def download_versions(self, bucket: str, folder: Path) -> Path:
        """Copies every version of every object, the present ones too."""
        for version in self.versions(bucket):
            file = folder / version["VersionId"] / version["Key"]
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(
                self.client.get_object(Bucket=bucket, Key=version["Key"], VersionId=version["VersionId"])["Body"].read()
            )
        return folder


def delta_rs_options(endpoint: str) -> dict[str, str]:
    return {"endpoint": endpoint, "allow_http": "true", "conditional_put": "etag"}


class Azurite(Service):
    def __init__(self, home: Path) -> None:
        port = free_port()
        flags = ["--blobPort", str(port), "--inMemoryPersistence", "--skipApiVersionCheck", "--disableTelemetry", "--silent"]
        program = INSTALLED / "azurite/node_modules/.bin/azurite-blob"
        self.start(port, home / "azurite.log", [program, *flags], AZURITE_ACCOUNTS=f"{ACCOUNT}:{SECRET}")
        self.client = BlobServiceClient(f"{self.endpoint}/{ACCOUNT}", {"account_name": ACCOUNT, "account_key": SECRET})

    def bucket(self, name: str) -> str:
        self.client.create_container(name)
        return f"abfss://{name}@{ACCOUNT}.dfs.core.windows.net?endpoint={self.endpoint}/{ACCOUNT}"


class FakeGCS(Service):
    def __init__(self, home: Path) -> None:
        port = free_port()
        flags = ["-scheme=http", "-host=127.0.0.1", f"-port={port}", "-backend=memory", f"-external-url=http://127.0.0.1:{port}"]
        self.start(port, home / "gcs.log", [INSTALLED / "gcs/fake-gcs-server", *flags, "-log-level=error"])

    def bucket(self, name: str) -> str:
        settings = json.dumps({"name": name, "versioning": {"enabled": name.startswith("versioned")}})
        urllib.request.urlopen(f"{self.endpoint}/storage/v1/b", settings.encode()).close()
        return f"gs://{name}?endpoint={self.endpoint}"
