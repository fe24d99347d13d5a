"""Has Spark run `dredge worker` once for each slice of a job. All that it carries is sealed; see message.go."""

import contextlib
import os
import re
import socket
import struct
import subprocess
import sys
import threading
import time
from typing import IO

from pyspark import SparkContext, SparkFiles, TaskContext

HEAD = ">cI"
# A cluster that gives the job no executor for so many seconds has none to give.
PATIENCE = 600


def read(stream: IO[bytes]) -> "tuple[bytes, bytes]":
    kind, size = struct.unpack(HEAD, stream.read(struct.calcsize(HEAD)))
    data = stream.read(size)
    if len(data) < size:
        raise EOFError
    return kind, data


def write(stream: IO[bytes], kind: bytes, data: bytes) -> None:
    stream.write(struct.pack(HEAD, kind, len(data)))
    stream.write(data)
    stream.flush()


def work(binary: str, frames: "list[bytes]") -> bytes:
    task = TaskContext.get()
    settings = dict(os.environ, GOMAXPROCS=str(task.cpus() if task else 1))
    # Its input stays open, so that it learns of this process's end.
    command = [SparkFiles.get(binary), "worker"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=settings) as worker:
        assert worker.stdin
        assert worker.stdout
        for frame in frames:
            write(worker.stdin, b"D", frame)
        kind, answer = read(worker.stdout)
    if kind == b"F":
        raise RuntimeError(f"sealed:{answer.hex()}")
    return answer


def tasks(spark: SparkContext) -> "tuple[int, int]":
    """Counts those that are active, and those that are done."""
    tracker = spark.statusTracker()
    stage = tracker.getStageInfo(0)
    return (stage.numActiveTasks, stage.numCompletedTasks) if stage else (0, 0)


def main(address: str, binary: str) -> None:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(address)
    server, replies = connection.makefile("rb"), connection.makefile("wb")
    key, job, count = (read(server)[1] for _ in range(3))
    slices = [read(server)[1] for _ in range(int(count))]
    spark = SparkContext()
    spark.addFile(binary)
    shared, name = spark.broadcast(job), os.path.basename(binary)
    answers: list[tuple[bytes, bytes]] = []

    def run() -> None:
        try:
            results = spark.parallelize(slices, len(slices)).map(lambda part: work(name, [key, shared.value, part])).collect()
            answers.extend((b"D", result) for result in results)
        except Exception as error:
            sealed = re.search(r"sealed:([0-9a-f]+)", str(error))
            causes = [line.strip() for line in str(error).splitlines() if re.search("Error|Exception", line)] or [repr(error)]
            answers.append((b"F", bytes.fromhex(sealed[1])) if sealed else (b"E", "; ".join(causes[:3]).encode()))

    running, busy = threading.Thread(target=run, daemon=True), time.monotonic()
    running.start()
    # A write fails once the server has hung up, which is how it cancels.
    with contextlib.suppress(OSError):
        while running.is_alive() and time.monotonic() < busy + PATIENCE:
            active, done = tasks(spark)
            busy = time.monotonic() if active else busy
            write(replies, b"P", str(done).encode())
            running.join(0.25)
        for answer in answers or [(b"E", b"the cluster gave it no executor for ten minutes")]:
            write(replies, *answer)
    # The server looks for stray files once this process has ended, so no task may outlive it.
    while running.is_alive() or tasks(spark)[0]:
        spark.cancelAllJobs()
        time.sleep(0.25)
    spark.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
