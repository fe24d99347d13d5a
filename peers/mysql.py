"""A MySQL server in a process of its own: the reference for what SQL means."""

import getpass
import socket
import subprocess
import time
from pathlib import Path
from typing import Self

import pymysql

from peers import INSTALLED

CLIENT, SERVER = INSTALLED / "mysql/bin/mysql", INSTALLED / "mysqld/bin/mysqld"


class MySQL:
    """Serves a new data folder on a free loopback port. root has no password."""

    def __init__(self, home: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port: int = probe.getsockname()[1]
        home.mkdir(parents=True, exist_ok=True)
        command = [str(SERVER), "--no-defaults", f"--user={getpass.getuser()}", f"--datadir={home}/data"]
        subprocess.run([*command, "--initialize-insecure"], check=True, capture_output=True)
        flags = ["--bind-address=127.0.0.1", f"--port={self.port}", "--socket=s", "--mysqlx=OFF", "--skip-log-bin"]
        flags += ["--local-infile", "--innodb-buffer-pool-size=2G", f"--log-error={home}/server.log"]
        self.process = subprocess.Popen([*command, *flags])
        while self.process.poll() is None:
            try:
                self.connection = pymysql.connect(
                    host="127.0.0.1", port=self.port, user="root", autocommit=True, local_infile=True
                )
                return
            except pymysql.OperationalError:
                time.sleep(0.1)
        raise RuntimeError((home / "server.log").read_text())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()
        self.process.kill()
        self.process.wait()
