"""A standalone Spark cluster on loopback ports: a master, and workers of one core each."""

import contextlib
import os
import signal
import sys
from pathlib import Path
from typing import Self

import pyspark

from peers.stores import Service, free_port

HOME = Path(pyspark.__file__).parent
os.environ.update(SPARK_HOME=str(HOME), SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)


class Daemon(Service):
    def __init__(self, home: Path, name: str, *arguments: str) -> None:
        self.port, self.home = free_port(), home
        flags = ["--host", "127.0.0.1", "--port", str(self.port), "--webui-port", str(free_port())]
        command: list[str | Path] = ["setsid", HOME / "bin/spark-class", f"org.apache.spark.deploy.{name}", *flags, *arguments]
        options = "-Dspark.master.rest.enabled=false -XX:TieredStopAtLevel=1"
        self.start(self.port, home / "daemon.log", command, SPARK_LOCAL_DIRS=str(home / "local"), SPARK_DAEMON_JAVA_OPTS=options)

    def kill(self) -> None:
        """Ends the daemon and its executors at once, as the loss of a machine does."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


class Cluster:
    def __init__(self, home: Path, memory: str = "1g") -> None:
        self.home, self.memory = home, memory
        self.master = Daemon(home / "master", "master.Master")
        self.url = f"spark://127.0.0.1:{self.master.port}"
        self.workers: list[Daemon] = []
        self.add_worker()
        self.add_worker()

    def add_worker(self) -> None:
        home = self.home / f"worker-{len(self.workers)}"
        self.workers.append(
            Daemon(home, "worker.Worker", "--cores", "1", "--memory", self.memory, "--work-dir", str(home / "work"), self.url)
        )

    def flags(self) -> list[str]:
        """Returns those with which Dredge uses the cluster."""
        settings = ["spark.ui.enabled=false", "spark.driver.host=127.0.0.1", f"spark.local.dir={self.home}/driver"]
        return ["--spark", self.url, *(f"--spark-conf={setting}" for setting in settings)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for daemon in *self.workers, self.master:
            daemon.kill()
