"""One job between any source and any sink: its job file, its runs, and the check of its target."""

import json
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from uuid import uuid4

import data
from measure import Run, expect, fresh_folder, link, timed
from services import FIELDS, OBJECT, Services

Row = tuple[str, ...]
SENDER = "reports@vendor.example"
ORG = 'domain = "https://acme.my.salesforce.com"\nclient_id = { env = "SF_ID" }\nclient_secret = { env = "SF_SECRET" }'
SOURCES = {
    "csv": '[source]\ncsv = "export.csv"\ndate_order = "mdy"',
    "xlsx": '[source]\nxlsx = "export.xlsx"',
    "sheet": '[source.sheet]\nspreadsheet = "SPREADSHEET"\ntab = "Source"',
    "gmail": f'[source.gmail]\nfrom = "{SENDER}"',
    "salesforce": f'[source.salesforce]\n{ORG}\nquery = "SELECT {", ".join(FIELDS.values())} FROM {OBJECT}"',
    "postgres": '[source.postgres]\nurl = { file = "database" }\nquery = "TABLE export"',
}
SINKS = {
    "changes": '[target.changes]\npath = "changes.jsonl"',
    "csv": '[target.csv]\npath = "copy.csv"',
    "sheet": '[target.sheet]\nspreadsheet = "SPREADSHEET"\ntab = "Target"',
    "salesforce": f'[target.salesforce]\n{ORG}\nobject = "{OBJECT}"',
}
REMOVALS = {"keep": '"keep"', "delete": '"delete"', "mark": """{ mark = { Gone = "'yes'" } }"""}


@dataclass(frozen=True)
class Scenario:
    name: str
    large: int
    source: str = "csv"
    sink: str = "changes"
    shape: str = "plain"
    action: str = "upsert"
    key: Row = ("Record ID",)
    on_removed: str = "keep"
    target_keys: str = ""
    sync_keys: str = ""
    joins_owners: bool = False
    postgres_state: bool = False
    undoes: bool = False


@lru_cache(maxsize=2)
def table(export: Path) -> list[Row]:
    return [tuple(row) for row in data.read(export)]


class Trial:
    """A scenario at one size, with an empty target and no state."""

    def __init__(self, scenario: Scenario, rows: int, services: Services, latency_ms: int = 0) -> None:
        self.scenario, self.services = scenario, services
        self.name = uuid4().hex
        self.folder = fresh_folder(scenario.name)
        self.exports = {day: data.export(rows, day, scenario.shape) for day in (1, 2)}
        self.header = table(self.exports[1])[0]
        ends = {scenario.source, scenario.sink}
        self.columns = [*FIELDS][:3] if "salesforce" in ends else [*self.header]
        self.columns += ["Owner"] * scenario.joins_owners + ["Gone"] * (scenario.on_removed == "mark")
        services.restart(latency_ms)
        self.flags = ["--emulator", services.url] if ends & {"sheet", "gmail", "salesforce"} else []
        if scenario.postgres_state:
            self.flags += ["--state", services.ask("postgres")]
        if scenario.sink == "sheet":
            services.ask("fill", ["Target", self.write("header.csv", ",".join(self.columns))])

    def write(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name

    def job(self, day: int) -> Path:
        scenario = self.scenario
        names = FIELDS if scenario.sink == "salesforce" else {column: column for column in self.header}
        pairs = [*FIELDS.items()] if scenario.source == "salesforce" else [(to, of) for of, to in names.items()]
        # An update adds no rows, so an upsert loads them.
        action = "upsert" if (scenario.action, day) == ("update", 1) else scenario.action
        lines = [f'name = "{self.name}"', SOURCES[scenario.source], SINKS[scenario.sink], scenario.target_keys]
        lines += ["[sync]", f'action = "{action}"', scenario.sync_keys]
        if scenario.key:
            lines += [f"key = {[names[column] for column in scenario.key]}"]
            lines += [f"on_removed = {REMOVALS[scenario.on_removed]}"]
        lines += ["[map]", *(f'"{to}" = "[{of}]"' for to, of in pairs)]
        if scenario.joins_owners:
            lines += ['Owner = "owner.[Owner]"', '[[join]]\nname = "owner"\non = "Record ID"']
            lines += [f"csv = '{data.owners()}'"]
        return self.write("job.toml", "\n".join(lines).replace("SPREADSHEET", self.services.spreadsheet))

    def deliver(self, export: Path) -> None:
        """Put an export where the source reads it."""
        match self.scenario.source:
            case "csv":
                link(self.folder / "export.csv", export)
            case "xlsx":
                link(self.folder / "export.xlsx", data.workbook(export))
            case "sheet":
                self.services.ask("fill", ["Source", export])
            case "gmail":
                self.services.ask("mail", [SENDER, export])
            case "salesforce":
                self.services.upsert_all(export)
            case "postgres":
                url = self.write("database", self.services.ask("postgres")).read_text()
                columns = ", ".join(f'"{column}" text' for column in self.header)
                load = (
                    f"DROP TABLE IF EXISTS export; CREATE TABLE export ({columns}); COPY export FROM STDIN CSV HEADER"
                )
                subprocess.run(["psql", url, "-c", load], input=export.read_bytes(), capture_output=True, check=True)

    def run(self, program: Path, day: int, command: Sequence[str] = ("run",)) -> Run:
        """The output is the run's report, with what reached the emulator as its `traffic`."""
        self.deliver(self.exports[day])
        self.services.ask("traffic")
        run = timed(program, command[0], self.job(day), *command[1:], "--json", *self.flags)
        expect(f"{self.scenario.name}: the status", run.output["status"], "synced")
        run.output["traffic"] = self.services.ask("traffic")
        return run

    def check(self, day: int) -> None:
        """Compare the target with what it should hold after that day."""
        found, wanted = sorted(self.held()), sorted(self.owed(day))
        expect(f"{self.scenario.name}: the target's rows", len(found), len(wanted))
        for row, wanted_row in zip(found, wanted, strict=True):
            if row != wanted_row:
                expect(f"{self.scenario.name}: a row", row, wanted_row)

    def held(self) -> Iterable[Row]:
        match self.scenario.sink:
            case "csv":
                return map(tuple, data.read(self.folder / "copy.csv")[1:])
            case "sheet":
                rows = self.services.ask("read", "Target")[1:]
                return (tuple(row + [""] * (len(self.columns) - len(row))) for row in rows)
            case "salesforce":
                fields = [FIELDS[column] for column in self.columns]
                records = self.services.ask("query", f"SELECT {', '.join(fields)} FROM {OBJECT}")
                return (tuple(record[field] for field in fields) for record in records)
        with (self.folder / "changes.jsonl").open(encoding="utf-8") as feed:
            changes = (json.loads(line)["cells"] for line in feed)
            return {
                cells["Record ID"]: tuple([cells[name] or "" for name in self.columns]) for cells in changes
            }.values()

    def owed(self, day: int) -> Iterable[Row]:
        scenario = self.scenario
        old, new = ({row[0]: row for row in table(self.exports[which])[1:]} for which in (1, day))
        if scenario.action == "replace" or scenario.on_removed == "delete" or day == 1:
            rows = [*new.values()]
        elif scenario.action == "append":
            rows = [*(new | old).values()] if scenario.key else [*old.values(), *new.values()]
        elif scenario.action == "update":
            rows = [new.get(key, row) for key, row in old.items()]
        else:
            rows = [*(old | new).values()]
        if scenario.joins_owners:
            return ((*row, f"Owner of {row[0]}") for row in rows)
        if scenario.on_removed == "mark":
            return ((*row, "" if row[0] in new else "yes") for row in rows)
        places = [self.header.index(column) for column in self.columns]
        return rows if len(places) == len(self.header) else (tuple(row[place] for place in places) for row in rows)
