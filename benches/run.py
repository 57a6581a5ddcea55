#!/usr/bin/env python3
"""Run rowsync's benchmarks and print their tables as Markdown.

The peers, the release build and the data all go under target/. Progress goes to standard error.
"""

import argparse
import os
import subprocess
import sys

from measure import HERE, WORK, print_machine

PARTS = ("planning", "expressions", "timer", "salesforce", "scenarios", "aging")


def enter_venv() -> None:
    """Start this script again in a virtual environment that has the peers."""
    venv = WORK / "venv"
    python = venv / "bin" / "python"
    if sys.prefix != str(venv):
        if not python.exists():
            subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        install = ["-m", "pip", "install", "--quiet", "-r", str(HERE / "requirements.txt")]
        subprocess.run([python, *install], check=True, stdout=sys.stderr)
        os.execv(python, [str(python), *sys.argv])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--rows", type=int, nargs="+", help="the sizes for planning and scenarios")
    parser.add_argument("--only", default="", metavar="REGEX", help="the scenarios whose names match")
    parser.add_argument("--no-build", action="store_true", help="use the programs in target/release as they are")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")

    enter_venv()
    if not args.no_build:
        packages = ["-p", "rowsync-cli", "-p", "rowsync-benches", "--features", "rowsync-benches/peers"]
        targets = ["--bin", "rowsync", "--example", "rowsync-benches"]
        subprocess.run(["cargo", "build", "--release", *packages, *targets], cwd=HERE, check=True)

    # These import packages that only the virtual environment has.
    import embedded
    import latency
    import planning
    import scenarios

    parts = {
        "planning": lambda: planning.report(args.rows or planning.SIZES),
        "expressions": embedded.expressions,
        "timer": embedded.timer,
        "salesforce": latency.report,
        "scenarios": lambda: scenarios.report(args.only, args.rows),
        "aging": embedded.aging,
    }
    print_machine()
    for part in args.parts or PARTS:
        parts[part]()


if __name__ == "__main__":
    main()
