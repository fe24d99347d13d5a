"""The running engines, and Dredge's three ways in."""

import re
import subprocess
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Self

import duckdb
import mysql.connector
from pyspark.sql import SparkSession

import peers.spark
from peers.dredge import BINARY, Server

# A contender does a work on the table in a folder.
Contender = Callable[[Path], object]


class Engines:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.lake = scratch / "lake"
        self.server = Server(self.lake, scratch / "home")
        self.binary_protocol = mysql.connector.connect(
            host="127.0.0.1", port=self.server.port, user="root", password=self.server.password, autocommit=True
        )
        self.duckdb = duckdb.connect(config={"preserve_insertion_order": False, "temp_directory": str(scratch / "duckdb")})
        self.server.execute(UNCHECKED_RETENTION)
        self.binary_protocol.cursor().execute(UNCHECKED_RETENTION)

    @cached_property
    def spark(self) -> SparkSession:
        return peers.spark.start(self.scratch / "spark", memory="8g")

    def stop_spark(self) -> None:
        """Makes way for a session with other settings."""
        if "spark" in vars(self):
            self.spark.stop()
            del self.spark

    def dredge(self, sql: str) -> dict[str, Contender]:
        """Runs a statement, in which {t} names the table, through each interface."""

        def prepared(table: Path) -> None:
            with self.binary_protocol.cursor(prepared=True) as cursor:
                cursor.execute(spelled(sql, table))
                if cursor.description:
                    cursor.fetchall()

        def command(table: Path) -> None:
            script = f"{UNCHECKED_RETENTION}; {spelled(sql, table)}"
            flags: list[str | Path] = ["--lake", self.lake, "--state", self.server.state, "-e", script]
            subprocess.run([BINARY, "sql", *flags], check=True, stdout=subprocess.DEVNULL)

        return {"wire": lambda table: self.server.query(spelled(sql, table)), "prepared": prepared, "dredge sql": command}

    def on_spark(self, sql: str) -> Contender:
        return lambda table: self.spark.sql(spelled(sql, table)).collect()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.binary_protocol.close()
        self.server.__exit__()


UNCHECKED_RETENTION = "SET spark.databricks.delta.retentionDurationCheck.enabled = false"


def named(table: Path) -> str:
    return f"delta.`{table}`"


def spelled(sql: str, table: Path) -> str:
    """{t} is the table, and {t-lookup} one beside it."""
    return re.sub(r"\{t(-\w+)?\}", lambda match: named(table.with_name(table.name + (match[1] or ""))), sql)
