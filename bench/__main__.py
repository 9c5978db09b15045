"""Times profio and its peers, and checks that their answers agree.

A wrong answer gives exit status 1. A missed target is only printed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.cases import browse, jobs, kernel, perf, pmclog, shapes, stacks
from bench.harness import Harness, Skip, need
from bench.measure import Failure

CASES = {
    "report": perf.run_report,
    "folded": perf.run_folded,
    "small": perf.run_small,
    "unwind": stacks.run_unwind,
    "saved": stacks.run_saved,
    "chains": stacks.run_chains,
    "browse": browse.run,
    "pmclog": pmclog.run,
    "symbolize": kernel.run_symbolize,
    "address": kernel.run_address,
    "kernel": kernel.run_report,
    "scaling": pmclog.run_scaling,
    "distinct": shapes.run_distinct,
    "processes": shapes.run_processes,
    "merge": shapes.run_merge,
    "sb1250": shapes.run_sb1250,
    "xlr": shapes.run_xlr,
    "bperf": shapes.run_bperf,
    "jobs": jobs.run,
    "huge": pmclog.run_huge,  # Last, since it may push the other inputs out of the page cache.
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}")
    parser.add_argument("--profio", type=Path, default="build/profio", help="the binary")
    parser.add_argument("--folder", type=Path, default="build/bench", help="keeps the inputs")
    parser.add_argument("--kernel", type=Path, default="build/kernel", help="from debian-kernel")
    parser.add_argument("--repeats", type=int, default=5, help="timed runs of each command")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the inputs' sizes")
    options = parser.parse_args()
    if unknown := [case for case in options.cases if case not in CASES]:
        parser.error(f"no case is called {unknown[0]}; there are {', '.join(CASES)}")
    if options.repeats < 1 or options.scale <= 0:
        parser.error("--repeats and --scale must be above 0")
    if not options.profio.is_file():
        parser.error(f"{options.profio} is missing; `make` builds it")
    return options


def main() -> int:
    options = parse_options()
    folder = options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    # profio unpacks gigabytes into TMPDIR, and /tmp may be small or in memory.
    os.environ["TMPDIR"] = tempfile.tempdir = str(folder)
    # No peer is to spend its time on the network, or to print in another language.
    os.environ.update(DEBUGINFOD_URLS="", LC_ALL="C")

    binary = options.profio.resolve()
    harness = Harness(binary, folder, options.kernel, options.repeats, options.scale)
    for case in options.cases or CASES:
        print(f"{case}...", file=sys.stderr)
        harness.results.case = case
        try:
            need("time")
            CASES[case](harness)
        except Skip as why:
            harness.results.skipped(str(why))
        except (Failure, subprocess.CalledProcessError, OSError, ValueError) as why:
            harness.results.fail(str(why))
    harness.results.show(options.repeats, options.scale)
    return int(harness.results.failed)


sys.exit(main())
