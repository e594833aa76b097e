"""How many seeded mistakes `diff` finds: `python -m benchmarks.ports [PAIR or GROUP ...]`."""

import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import workbench as wb
from benchmarks.ports.seeded import Pair, pairs, score
from workbench.r.records import kept_in


def measure(pair: Pair, folder: Path, tally: Counter[str]) -> None:
    record = folder / "r.json"
    right = wb.diff_scripts(*pair.written(folder), record=record)
    tally.update({"ports": 1, "ports that pass": int(right.verdict.passed)})
    if not right.verdict.passed:
        print(f"{pair.name}: the right port fails\n{right}\n")
    # The last trial has two mistakes at once.
    for seeds in [*((seed,) for seed in pair.seeds), (pair.seeds[0], pair.seeds[-1])]:
        with kept_in(record, pair.name, source="record"):
            diff = wb.diff_scripts(*pair.written(folder, *seeds))
        at_line, caused = score(diff, *seeds)
        if len(seeds) > 1:
            tally.update({"doubles": 1, "both at their lines": at_line})
        else:
            named = bool(seeds[0].cause)
            tally.update({"mistakes": 1, "caught": not diff.verdict.passed, "at the line": at_line})
            tally.update({"with a usual cause": named, "given that cause": named and caused})
        if not at_line or (not caused and all(seed.cause for seed in seeds)):
            found = [(v.python_name, v.python.source, v.cause) for v, *_ in diff.findings]
            print(f"{pair.name}: {[seed.new for seed in seeds]} gave {diff.verdict}: {found}\n")


def main(wanted: list[str]) -> None:
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for pair in pairs().values():
        if not wanted or {pair.name, pair.group} & set(wanted):
            with tempfile.TemporaryDirectory() as folder:
                measure(pair, Path(folder), tallies[pair.group])
    for group, tally in tallies.items():
        print(f"{group}: " + ", ".join(f"{name} {count}" for name, count in tally.items()))


if __name__ == "__main__":
    main(sys.argv[1:])
