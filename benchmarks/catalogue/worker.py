"""Times Python expressions in `table`, with whichever checkout is on the path.

It reads one job from each line of its input, and answers in lines of JSON. It uses only public
names, so that it also runs on earlier releases.
"""

import itertools
import json
import os
import sys
import time
import warnings

import numpy as np
import pandas as pd

import workbench as wb

_MOST_REPEATS, _REPEAT_SECONDS = 7, 1.0
_WARM_ROWS, _WARM_COLUMNS = 200, 14


class Seconds(float):
    """The time that a peer measured for itself."""


def in_r(call, table):
    code = f'started <- Sys.time(); {call}; as.numeric(Sys.time() - started, units = "secs")'
    return Seconds(wb.run_r(code, x=table.to_numpy()).item())


def names_over(table):
    return {
        "wb": wb,
        "np": np,
        "load": lambda module: __import__(module, fromlist=["_"]),
        "in_r": in_r,
        "table": table,
        "columns": list(table.columns),
        "chain": list(itertools.pairwise(table.columns)),
        "groups": [row % 2 for row in range(len(table))],
    }


def _run(job, say):
    table = pd.read_pickle("table.pickle")
    eval(job["warm_up"], names_over(table.iloc[:_WARM_ROWS, :_WARM_COLUMNS]))
    names, spent = names_over(table), 0.0
    say(started=True)
    times = []
    while len(times) < _MOST_REPEATS and spent < _REPEAT_SECONDS:
        started = time.perf_counter()
        answer = eval(job["call"], names)
        spent += (seconds := time.perf_counter() - started)
        times.append(answer if isinstance(answer, Seconds) else seconds)
    error = getattr(getattr(answer, "run", None), "largest_error", 0)
    say(seconds=min(times), remark=f"error {error:.2g}" if error else "")


def main():
    warnings.simplefilter("ignore")
    # What the peers print must not reach the answers.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    def say(**fields):
        print(json.dumps(fields), file=answers, flush=True)

    for job in map(json.loads, sys.stdin):
        os.chdir(job["folder"])
        try:
            _run(job, say)
        except Exception as error:
            say(failure=f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    main()
