"""The planning job, as a whole process, against the same job in Polars, DuckDB and plain Python."""

import json
import os
import shutil
import sys
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from pathlib import Path
from statistics import median

import data
from measure import BINARY, HERE, Run, expect, fresh_folder, link, print_table, progress, timed

SIZES = (10_000, 1_000_000, 10_000_000)
PEERS = ("Polars", "DuckDB", "Python")


def prepare(rows: int, day: int) -> Path:
    """A folder with the job and that day's export, and with nothing else."""
    folder = fresh_folder("planning")
    shutil.copy(HERE / "job.toml", folder)
    link(folder / "regions.csv", data.regions())
    link(folder / "export.csv", data.export(rows, day))
    return folder


def mapped(row: Sequence[str]) -> list[object]:
    """What the job should make of a row."""
    key, first, last, email, company, status, amount, quantity, signup, active, region, _ = row
    month, day, year = map(int, signup.split("/"))
    texts = [key, f"{first} {last}", email.strip().lower(), company, status.upper()]
    numbers = [f"{(Decimal(amount) * int(times)).normalize():f}" for times in ("1", quantity)]
    return [*texts, *numbers, date(year, month, day).isoformat(), active == "Y", f"Sales Region {region[1:]}"]


def run_rowsync(rows: int, day: int, kept: Path) -> Run:
    """Day 1 starts from nothing and leaves its state in `kept`. Day 2 starts from a copy of that."""
    folder = prepare(rows, day)
    if day == 2:
        shutil.copytree(kept / "rowsync", folder / ".rowsync")
    os.sync()
    run = timed(BINARY, "run", folder / "job.toml", "--json")
    expect_counts("rowsync", run.output["rows"], rows, day)
    with (folder / "changes.jsonl").open("rb") as feed:
        if day == 1:
            expect("the feed's lines", sum(1 for _ in feed), rows)
            shutil.rmtree(kept / "rowsync", ignore_errors=True)
            (folder / ".rowsync").rename(kept / "rowsync")
        else:
            wanted = map(mapped, data.read(data.export(rows, day, "changes"))[1:])
            expect("the feed", [list(json.loads(line)["cells"].values()) for line in feed], list(wanted))
    return run


def run_peer(peer: str, rows: int, day: int, kept: Path) -> Run:
    folder = prepare(rows, day)
    states = (folder / "none", kept / peer) if day == 1 else (kept / peer, folder / "state")
    os.sync()
    script = HERE / "peers" / f"job_{peer.lower()}.py"
    run = timed(sys.executable, script, folder / "export.csv", folder / "regions.csv", *states)
    expect_counts(peer, run.output, rows, day)
    return run


def expect_counts(program: str, found: dict[str, int], rows: int, day: int) -> None:
    wanted = data.counts(rows, day)
    expect(f"{program}'s counts", {name: found[name] for name in wanted}, wanted)


def turns(peer: str, rows: int, day: int) -> int:
    """Runs that take long are repeated less."""
    if rows > 1_000_000:
        return 3 if (peer, day) == ("Polars", 2) else 1
    if peer == "Python" and rows > 100_000:
        return 3 if day == 2 else 1
    return 9 if day == 2 else 3


def compare(rows: int, day: int, kept: Path) -> list[list[object]]:
    """The programs take turns. Each run of a peer is paired with rowsync's run of that round."""
    progress(f"planning {rows:,} rows, day {day}")
    ours: list[Run] = []
    theirs: dict[str, list[Run]] = {peer: [] for peer in PEERS}
    while due := [peer for peer in PEERS if len(ours) < turns(peer, rows, day)]:
        ours.append(run_rowsync(rows, day, kept))
        for peer in due:
            theirs[peer].append(run_peer(peer, rows, day, kept))
    lines = [["**rowsync**", rows, *figures(ours), ""]]
    for peer, runs in theirs.items():
        ratio = median(run.seconds / own.seconds for own, run in zip(ours, runs, strict=False))
        lines.append([peer, rows, *figures(runs), f"{ratio:.1f}x"])
    return lines


def figures(runs: Sequence[Run]) -> list[object]:
    seconds, cpu_seconds = median(run.seconds for run in runs), median(run.cpu_seconds for run in runs)
    return [len(runs), seconds, f"{cpu_seconds:.2f}", round(max(run.peak_mib for run in runs))]


def report(sizes: Sequence[int]) -> None:
    first_load, next_day = [], []
    for rows in sizes:
        kept = fresh_folder("states")
        first_load += compare(rows, 1, kept)
        next_day += compare(rows, 2, kept)
    header = ("Program", "Rows", "Runs", "Seconds", "CPU seconds", "Peak MiB", "Time against rowsync")
    print_table("The planning job, with 1% changed", header, next_day)
    print_table("The planning job, first load", header, first_load)
