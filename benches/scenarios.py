"""Each source, sink, action and store, and awkward shapes of data, through the binary and through the library."""

import re
from collections.abc import Sequence

from measure import BINARY, LIBRARY, Run, print_table, progress
from services import Services
from trial import Scenario, Trial

SMALL, REMOTE, LOCAL = 1_000, 20_000, 100_000
SCENARIOS = (
    Scenario("CSV to feed", LOCAL),
    Scenario("xlsx to feed", REMOTE, source="xlsx"),
    Scenario("Sheet to feed", REMOTE, source="sheet"),
    Scenario("Gmail to feed", REMOTE, source="gmail"),
    Scenario("Salesforce to feed", REMOTE, source="salesforce"),
    Scenario("Postgres to feed", LOCAL, source="postgres"),
    Scenario("State in Postgres", LOCAL, postgres_state=True),
    Scenario("CSV replace", LOCAL, sink="csv", action="replace", key=()),
    Scenario("Sheet upsert", REMOTE, sink="sheet"),
    Scenario("Sheet upsert, marking", REMOTE, sink="sheet", on_removed="mark"),
    Scenario("Sheet upsert, deleting", REMOTE, sink="sheet", on_removed="delete"),
    Scenario("Sheet update", REMOTE, sink="sheet", action="update"),
    Scenario("Sheet append by key", REMOTE, sink="sheet", action="append"),
    Scenario("Sheet append", REMOTE, sink="sheet", action="append", key=()),
    Scenario("Sheet replace", REMOTE, sink="sheet", action="replace", key=()),
    Scenario("Sheet, every row changed", REMOTE, sink="sheet", shape="rewritten"),
    Scenario("Sheet undo", REMOTE, sink="sheet", on_removed="delete", undoes=True),
    Scenario("Salesforce upsert", REMOTE, sink="salesforce"),
    Scenario("Salesforce by composite", REMOTE, sink="salesforce", target_keys='api = "composite"'),
    Scenario("Salesforce by collections", REMOTE, sink="salesforce", target_keys='api = "collections"'),
    Scenario("Salesforce upsert, deleting", REMOTE, sink="salesforce", on_removed="delete"),
    Scenario("Salesforce upsert, live", REMOTE, sink="salesforce", sync_keys='compare = "live"'),
    Scenario("Salesforce update", REMOTE, sink="salesforce", action="update"),
    Scenario("Salesforce append by key", REMOTE, sink="salesforce", action="append"),
    Scenario("Salesforce undo", REMOTE, sink="salesforce", sync_keys="undo = true", undoes=True),
    Scenario("200 columns", REMOTE, shape="wide"),
    Scenario("Long quoted non-ASCII text", REMOTE, shape="prose"),
    Scenario("A key of three columns", LOCAL, key=("Region Code", "Last Name", "Record ID")),
    Scenario("A million-row lookup table", LOCAL, joins_owners=True),
    Scenario("Every row changed", LOCAL, shape="rewritten"),
    Scenario("Rows reshuffled", LOCAL, shape="reshuffled"),
)


def runs(scenario: Scenario, rows: int, services: Services) -> list[list[Run]]:
    """The first load and the next day, or the undo of that day, by the binary and then by the library."""
    both = []
    for program in (BINARY, LIBRARY):
        trial = Trial(scenario, rows, services)
        first, last = trial.run(program, 1), trial.run(program, 2)
        trial.check(2)
        if scenario.undoes:
            last = trial.run(program, 2, ("undo", "--yes"))
            trial.check(1)
        both.append([first, last])
    return both


def traffic(run: Run) -> list[int]:
    """Requests, cells and KiB."""
    requests, size = run.output["traffic"]
    return [requests, run.output["totals"]["cells"], round(size / 1024)]


def report(only: str, sizes: Sequence[int] | None) -> None:
    services, times, sent = Services(), [], []
    for scenario in (scenario for scenario in SCENARIOS if re.search(only, scenario.name)):
        for rows in sizes or (SMALL, scenario.large):
            progress(f"{scenario.name}, {rows:,} rows")
            binary, library = runs(scenario, rows, services)
            figures = [
                (whole.seconds, embedded.output["seconds"], f"{whole.cpu_seconds:.2f}", round(whole.peak_mib))
                for whole, embedded in zip(binary, library, strict=True)
            ]
            times.append([scenario.name, rows, *figures[0], *figures[1]])
            if scenario.sink in ("sheet", "salesforce"):
                sent.append([scenario.name, rows, *traffic(binary[0]), *traffic(binary[1])])

    def header(first: str, *rest: str) -> list[str]:
        return ["Scenario", "Rows", f"First load: {first}", *rest, f"Next day: {first}", *rest]

    print_table("Scenarios: seconds and memory", header("binary", "library", "CPU", "MiB"), times)
    print_table("Scenarios: what is sent", header("requests", "cells", "KiB"), sent)
