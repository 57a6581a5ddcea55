"""The benchmarks that run inside a Rust program. They are in src/, and check their own results."""

from statistics import median

import data
import planning
from measure import LIBRARY, expect, fresh_folder, link, print_table, progress, timed


def expressions() -> None:
    progress("expressions")
    rounds = timed(LIBRARY, "expressions", data.export(10_000, 1)).output
    lines = []
    for engine, times in rounds.items():
        ratio = median(theirs / own for own, theirs in zip(rounds["rowsync"], times, strict=True))
        lines.append((engine, round(median(times)), f"{ratio:.1f}x"))
    print_table(
        "Three expressions",
        ("Engine", "Nanoseconds a row", "Time against rowsync"),
        sorted(lines, key=lambda line: line[1]),
    )


def timer() -> None:
    progress("timer")
    rows, lines = 1_000_000, []
    folder = planning.prepare(rows, 1)
    for name, command, day in (("Plan", "plan", 1), ("First load", "run", 1), ("1% changed", "run", 2)):
        link(folder / "export.csv", data.export(rows, day))
        output = timed(LIBRARY, command, folder / "job.toml").output
        planning.expect_counts("rowsync", output["rows"], rows, day)
        expect("the timer has ticked", output["ticks"] > 0, True)
        lines.append((name, rows, output["seconds"], output["ticks"], f"{output['latest_ms']:.1f}"))
    print_table("A timer on the same runtime", ("Work", "Rows", "Seconds", "Ticks", "Latest tick, ms"), lines)


def aging() -> None:
    progress("aging")
    spans = timed(LIBRARY, "aging", fresh_folder("aging")).output
    header = ("Runs", "Median ms", "Slowest ms", "Most state, KiB", "Most files")
    lines = [
        (runs, f"{usual:.1f}", f"{slowest:.1f}", size // 1024, files) for runs, usual, slowest, size, files in spans
    ]
    print_table("State over 1,000 runs", header, lines)
