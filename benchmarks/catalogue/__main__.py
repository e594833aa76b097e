"""`python -m benchmarks.catalogue`: every method at its defaults, from the worst gap to the best.

The gap is our time over that of the fastest peer. Peers keep their own accuracy, and the time of an
R backend includes passing the data. On a nearly collinear table, the same call on easy data of that
size is a peer too. Times are wall seconds; a quick call gets the best of several.
"""

import argparse
import math
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.catalogue import tables
from benchmarks.catalogue.rows import Row, catalogue_rows, listed_rows
from benchmarks.catalogue.timing import Checkout, Command, Python, Timing
from workbench.runtime.hashing import fingerprint

_LIMIT, _QUICK_LIMIT, _LONGEST_REMARK = 60, 10, 60


class Outcome(NamedTuple):
    row: Row
    ours: Timing
    command: Timing | None
    other: Timing | None
    peers: dict[str, Timing]

    @property
    def fastest(self) -> str:
        timed = [name for name, timing in self.peers.items() if timing.seconds]
        return min(timed, key=self.peers.__getitem__, default="")

    @property
    def rank(self) -> tuple[float, float]:
        """Rows without a gap come last, the slowest first."""
        seconds, peer = self.ours.seconds or 0.0, self.peers.get(self.fastest)
        return (-seconds / peer.seconds if peer and seconds else math.inf), -seconds


def measure(row: Row, ours: Checkout, other: Checkout | None, root: Path, limit: float) -> Outcome:
    def timed(
        checkout: Checkout | None, call: Python | Command | None, table: str = row.table
    ) -> Timing | None:
        if checkout is None or call is None:
            return None
        (folder := root / fingerprint(table)).mkdir(exist_ok=True)
        words = " ".join(call.words) if isinstance(call, Command) else "table.pickle"
        for name in tables.FILES:
            if name in words and not (folder / name).exists():
                tables.write(table, folder / name)
        timing = checkout.time(call, folder, limit)
        if row.huge:
            checkout.close()
        return timing

    own = timed(ours, row.call)
    if own.seconds is None and "binary" in own.remark and not row.table.startswith("binary"):
        return measure(row._replace(table=f"binary {row.table}"), ours, other, root, limit)
    if own.seconds is None:
        return Outcome(row, own, None, None, {})
    peers = {name: timed(ours, call) for name, call in row.peers.items()}
    if row.table.endswith(tables.SIZES["collinear"]):
        peers["easy data"] = timed(ours, row.call, tables.easy_like(row.table))
    return Outcome(row, own, timed(ours, row.command), timed(other, row.call), peers)


def _cell(timing: Timing | None) -> str:
    if timing is None:
        return ""
    if timing.over:
        return f"over {timing.seconds:g} s"
    remark = " ".join(timing.remark.replace("|", "/").split())[:_LONGEST_REMARK]
    if timing.seconds is None:
        return f"none ({remark})"
    memory = f"{timing.megabytes / 1000:.1f} GB" if timing.megabytes > 1000 else ""
    extras = ", ".join(filter(None, [memory, remark]))
    return f"{timing.seconds:.3g}" + (f" ({extras})" if extras else "")


def _ratio(ours: Timing, theirs: Timing | None) -> str:
    if not (theirs and theirs.seconds and ours.seconds) or (ours.over and theirs.over):
        return ""
    bound = "over " if ours.over else "under " if theirs.over else ""
    return f"{bound}{ours.seconds / theirs.seconds:.3g}"


def cells(outcome: Outcome) -> dict[str, str]:
    peer = outcome.peers.get(outcome.fastest)
    return {
        "Call": outcome.row.name,
        "Data": Path(outcome.row.table).name,
        "Seconds": _cell(outcome.ours),
        "Command line": _cell(outcome.command),
        "Fastest peer": f"{outcome.fastest}: {_cell(peer)}" if peer else "",
        "Gap": _ratio(outcome.ours, peer),
        "Other checkout": _cell(outcome.other),
        "Share of its time": _ratio(outcome.ours, outcome.other),
    }


def print_table(outcomes: list[Outcome]) -> None:
    lines = [cells(outcome) for outcome in sorted(outcomes, key=lambda outcome: outcome.rank)]
    headings = [name for name in lines[0] if any(line[name] for line in lines)]
    print(f"| {' | '.join(headings)} |\n|{'---|' * len(headings)}")
    for line in lines:
        print(f"| {' | '.join(line[name] for name in headings)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listed", action="store_true", help="time the fixed list of calls")
    parser.add_argument("--quick", action="store_true", help="that list, without its largest rows")
    parser.add_argument("--method", nargs="+", default=[""], help="parts of the calls' names")
    parser.add_argument("--size", nargs="+", choices=tables.SIZES, default=list(tables.SIZES))
    parser.add_argument("--alone", action="store_true", help="no other program or command line")
    parser.add_argument("--beside", type=Path, help="another checkout of the workbench")
    parser.add_argument("--colon", type=Path, help="the colon expression data, 62 by 2,000")
    parser.add_argument(
        "--limit", type=float, help=f"seconds for one cell ({_LIMIT}; {_QUICK_LIMIT} if quick)"
    )
    options = parser.parse_args()
    if options.beside and not (options.beside / "workbench" / "__init__.py").is_file():
        parser.error(f"{options.beside} is not a checkout of the workbench")
    listed = options.listed or options.quick
    parts = [part.replace("-", "").lower() for part in options.method]
    rows = [
        row._replace(peers={}, command=None) if options.alone else row
        for row in (listed_rows(options.colon) if listed else catalogue_rows(options.size))
        if any(part in row.name.replace("-", "").lower() for part in parts)
        and not (options.quick and row.huge)
    ]
    if not rows:
        parser.error("no call has such a name")
    limit = options.limit or (_QUICK_LIMIT if options.quick else _LIMIT)
    ours, other = Checkout(Path(__file__).parents[2]), options.beside and Checkout(options.beside)
    outcomes = []
    with tempfile.TemporaryDirectory() as root:
        try:
            for row in rows:
                outcomes.append(outcome := measure(row, ours, other, Path(root), limit))
                peers = [f"{name}: {_cell(timing)}" for name, timing in outcome.peers.items()]
                print(
                    row.name,
                    outcome.row.table,
                    _cell(outcome.ours),
                    *peers,
                    sep="; ",
                    file=sys.stderr,
                )
        finally:
            for checkout in filter(None, (ours, other)):
                checkout.close()
            # An interrupted run still shows what it has.
            if outcomes:
                print_table(outcomes)


if __name__ == "__main__":
    main()
