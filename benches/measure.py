"""Time a process, check what it did, and print a table."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
WORK = HERE.parent / "target" / "bench"
BINARY = HERE.parent / "target" / "release" / "rowsync"
LIBRARY = BINARY.parent / "examples" / "rowsync-benches"


@dataclass
class Run:
    """One process, from its start to its exit."""

    seconds: float
    cpu_seconds: float
    peak_mib: float
    output: Any


def timed(*command: object) -> Run:
    """Run a command that prints JSON."""
    # A child of this process would count our memory in its peak. A child of GNU time does not.
    wrapped = ["time", "--format", "%U %S %M", *map(str, command)]
    start = time.perf_counter()
    done = subprocess.run(wrapped, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(wrapped[3:])} failed:\n{done.stdout[:2000]}{done.stderr}")
    user, system, peak_kib = map(float, done.stderr.split()[-3:])
    return Run(seconds, user + system, peak_kib / 1024, json.loads(done.stdout))


def expect(what: str, found: object, wanted: object) -> None:
    """End the benchmarks at a wrong result, so that its time is never printed."""
    if found != wanted:
        raise SystemExit(f"{what}: found {found!r:.500}, and expected {wanted!r:.500}")


def fresh_folder(name: str) -> Path:
    folder = WORK / "runs" / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def link(path: Path, target: Path) -> None:
    path.unlink(missing_ok=True)
    path.symlink_to(target)


def progress(message: str) -> None:
    print(time.strftime("%H:%M:%S"), message, file=sys.stderr)


def print_machine() -> None:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    machine = f"{os.cpu_count()} CPUs ({names[0] if names else platform.machine()})"
    print(f"Measured on {machine}, with Linux and Python {platform.python_version()}.\n")


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Whole numbers get separators, and fractions three places."""
    print(f"### {title}\n\n| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for row in rows:
        cells = (format(cell, {int: ",", float: ".3f"}.get(type(cell), "")) for cell in row)
        print(f"| {' | '.join(cells)} |")
    print(flush=True)
