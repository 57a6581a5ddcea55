"""80,000 rows into an emulated org that takes 200 ms over each request, against a plain loop of 200-row calls."""

import time
from concurrent.futures import ThreadPoolExecutor

from measure import BINARY, print_table, progress
from scenarios import traffic
from services import Services
from trial import Scenario, Trial

ROWS, LATENCY_MS = 80_000, 200
DAYS = {1: "First load", 2: "1% changed"}


def new_trial(name: str) -> Trial:
    return Trial(Scenario(name, ROWS, sink="salesforce"), ROWS, Services(), LATENCY_MS)


def loop(trial: Trial, day: int) -> tuple[float, list[int]]:
    start = time.perf_counter()
    cells = trial.services.upsert_all(trial.exports[day])
    seconds = time.perf_counter() - start
    requests, size = trial.services.ask("traffic")
    return seconds, [requests, cells, round(size / 1024)]


def report() -> None:
    progress("Salesforce with latency")
    trial, ours = new_trial("rowsync"), {}
    for day in DAYS:
        ours[day] = trial.run(BINARY, day)
        trial.check(day)

    # The two loops only wait, so they run side by side, each into an org of its own.
    trials = [new_trial(f"loop {day}") for day in DAYS]
    trials[1].run(BINARY, 1)
    with ThreadPoolExecutor() as pool:
        loops = list(pool.map(loop, trials, DAYS))

    lines = []
    for (day, name), trial, (seconds, sent) in zip(DAYS.items(), trials, loops, strict=True):
        trial.check(day)
        lines.append([f"{name}, **rowsync**", ours[day].seconds, *traffic(ours[day]), ""])
        lines.append([f"{name}, plain loop", seconds, *sent, f"{seconds / ours[day].seconds:.1f}x"])
    header = ("Run", "Seconds", "Requests", "Cells", "KiB sent", "Time against rowsync")
    print_table("80,000 rows into Salesforce, at 200 ms a request", header, lines)
