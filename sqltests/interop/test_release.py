"""A release, and an install from a clone, each run far from the checkout."""

import os
import platform
import shutil
import subprocess
import tarfile

from peers import ROOT


def run(*command, cwd, **settings):
    return subprocess.run(command, cwd=cwd, env=os.environ | settings, check=True, capture_output=True, text=True).stdout


def assert_works(binary, folder):
    assert run(binary, "--version", cwd=folder).startswith("dredge version 0.")
    assert "DEMO-1" in run(binary, "demo", "--dir", folder / "demo", cwd=folder)


def test_unpacked_release(tmp_path):
    target = "linux-" + {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
    run("make", "dist", f"PLATFORMS={target}", f"DIST={tmp_path}/dist", "VERSION=0.0.1", cwd=ROOT)
    assert run("sha256sum", "--check", "SHA256SUMS", cwd=tmp_path / "dist") == f"dredge-0.0.1-{target}.tar.gz: OK\n"
    with tarfile.open(tmp_path / f"dist/dredge-0.0.1-{target}.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    binary = tmp_path / f"dredge-0.0.1-{target}/dredge"
    assert subprocess.run(["ldd", binary], capture_output=True).returncode, "it is not static"
    assert_works(binary, tmp_path)


def test_install_from_a_clone(tmp_path):
    run("git", "clone", "--quiet", f"file://{ROOT}", "clone", cwd=tmp_path)
    run("make", "install", cwd=tmp_path / "clone", GOBIN=str(tmp_path / "bin"))
    shutil.rmtree(tmp_path / "clone")
    assert_works(tmp_path / "bin/dredge", tmp_path)
