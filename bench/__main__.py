import argparse
import tempfile
from pathlib import Path

from bench import deletes, erasure, governance, history, memory, queries, scale, sweep, writes
from bench.engines import Engines
from bench.lakes import Lakes
from bench.timing import HEADER, Referee
from peers import INSTALLED

WORKS = deletes.WORKS | history.WORKS | writes.WORKS | erasure.WORKS | queries.WORKS | governance.WORKS | scale.WORKS
LARGE = {"large": memory.large, "cluster": scale.cluster, "sweep": sweep.sweep}


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench ARGS=")
    parser.add_argument("names", nargs="*", help=f"of {', '.join(WORKS | LARGE)}; all but the last three by default")
    parser.add_argument("--rows", type=int, default=6_500_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--without", action="append", default=[], help="a contender to leave out, such as Spark")
    args = parser.parse_args()

    lakes = Lakes(INSTALLED / "lakes", args.rows, args.seed)
    print(HEADER)
    with tempfile.TemporaryDirectory(dir=INSTALLED) as scratch, Engines(Path(scratch)) as engines:
        referee = Referee(engines, args.runs, args.without)
        for name in args.names or WORKS:
            (WORKS | LARGE)[name](referee, lakes)


main()
