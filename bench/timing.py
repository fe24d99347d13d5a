"""Runs a work's contenders in turns, checks what they leave, and prints a row of results."""

import os
import shutil
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import pyarrow.parquet as pq
from deltalake import DeltaTable

from bench.engines import Contender, Engines

HEADER = "| Work | Wire | Prepared | `dredge sql` | Peers | Ratio (target) |\n| --- | --- | --- | --- | --- | --- |"


@dataclass
class Rivals:
    """Peers of one kind. The target is a multiple of the speed of the fastest."""

    target: float
    contenders: dict[str, Contender]


@dataclass
class Work:
    title: str
    # Each run gets its own copy of this table; with none, it makes the table.
    table: Path | None
    sql: str
    rivals: list[Rivals]
    # Fails unless a contender has left the right rows in a folder.
    check: Callable[[Path], None]
    # Says something of the table that Dredge left.
    remark: Callable[[Path], str] = lambda _: ""
    # Runs on each copy before the clock starts.
    prepare: Callable[[Path], None] = lambda _: None
    times: dict[str, list[float]] = field(default_factory=dict)

    def median(self, name: str) -> float:
        return statistics.median(self.times[name][1:])  # the first run warms up


class Referee:
    def __init__(self, engines: Engines, runs: int, without: list[str]) -> None:
        self.engines, self.runs, self.without = engines, runs, without
        self.serial = count()

    def copy(self, table: Path | None) -> Path:
        """Returns a new table in the served lake. No engine changes a file, so links will do."""
        fresh = self.engines.lake / f"t{next(self.serial)}"
        if table:
            shutil.copytree(table, fresh, copy_function=os.link)
        return fresh

    def clear(self) -> None:
        """Empties the served lake, for a work that is on all of it."""
        for table in self.engines.lake.iterdir():
            shutil.rmtree(table)

    def run(self, work: Work) -> None:
        ours = self.engines.dredge(work.sql)
        groups = [ours, *(rivals.contenders for rivals in work.rivals)]
        ours, *theirs = [{name: run for name, run in group.items() if name not in self.without} for group in groups]
        remark = ""
        for turn in range(1 + self.runs):
            for group in ours, *theirs:
                for name, contender in group.items():
                    # Repeating a peer that is far behind another would only take time.
                    if group is not ours and turn > 1 and work.median(name) > 2 * min(map(work.median, group)):
                        continue
                    table = self.copy(work.table)
                    work.prepare(table)
                    work.times.setdefault(name, []).append(timed(contender, table, syncs_itself=group is ours))
                    work.check(table)
                    if name == "wire" and turn == 0:
                        remark = work.remark(table)
                    shutil.rmtree(table)

        ratios = []
        for rivals, group in zip(work.rivals, theirs, strict=True):
            if group:
                ratio = min(map(work.median, group)) / work.median("wire")
                ratios.append(f"{ratio:.1f}x ({rivals.target:g}x{'' if ratio >= rivals.target else ', **missed**'})")
        cells = [work.title + remark, *(seconds(work.median(name)) if name in ours else "" for name in groups[0])]
        cells.append("; ".join(", ".join(f"{name} {seconds(work.median(name))}" for name in group) for group in theirs))
        print(f"| {' | '.join(cells)} | {'; '.join(ratios)} |", flush=True)


def seconds(value: float) -> str:
    return f"{value:.3g} s" if value >= 0.0995 else f"{value * 1000:.2g} ms"


def timed(contender: Contender, table: Path, syncs_itself: bool) -> float:
    before = set(table.rglob("*"))
    os.sync()
    start = time.perf_counter()
    contender(table)
    elapsed = time.perf_counter() - start
    if syncs_itself:
        return elapsed
    made = set(table.rglob("*")) - before
    start = time.perf_counter()
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(sync, made | {path.parent for path in made}))
    return elapsed + time.perf_counter() - start


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)


def data_files(table: Path) -> list[str]:
    """Returns the files that a contender left. One that keeps no log writes them under `bare`."""
    if (table / "bare").exists():
        return [str(file) for file in (table / "bare").rglob("*.parquet")]
    return DeltaTable(table).file_uris()


def row_count(table: Path) -> int:
    return sum(pq.read_metadata(file).num_rows for file in data_files(table))


def size(table: Path) -> int:
    return sum(map(os.path.getsize, data_files(table)))


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        raise AssertionError(f"found {found}, not {wanted}")
