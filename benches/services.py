"""The emulator and a throwaway Postgres server, both on loopback, and a plain Salesforce client."""

import json
import subprocess
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import data
from measure import LIBRARY, expect

OBJECT = "Vendor_Record__c"
# The columns that go to Salesforce. The first three are text at both ends, and are the ones that are read back.
FIELDS = {
    "Record ID": "Source_ID__c",
    "Company": "Name",
    "Status": "Status__c",
    "Amount": "Amount__c",
    "Signup Date": "Signup__c",
    "Active": "Active__c",
}


class Services:
    """A process that serves them until this object is dropped. Its orders are in src/services.rs."""

    def __init__(self) -> None:
        self.process = subprocess.Popen([LIBRARY, "services"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.url = self.spreadsheet = self.token = ""

    def ask(self, order: str, argument: object = None) -> Any:
        assert self.process.stdin and self.process.stdout
        print(json.dumps({order: argument}, default=str), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def restart(self, latency_ms: int = 0) -> None:
        """Replace the emulator with an empty one."""
        self.url, self.spreadsheet, self.token = self.ask("restart", latency_ms)

    def upsert_all(self, export: Path) -> int:
        """Send every row to Salesforce, 200 to a call, on one connection. Returns the number of cells."""
        header, *rows = data.read(export)
        connection = HTTPConnection(self.url.removeprefix("http://"))
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        for start in range(0, len(rows), 200):
            records = [record(dict(zip(header, row, strict=True))) for row in rows[start : start + 200]]
            body = json.dumps({"allOrNone": False, "records": records}, separators=(",", ":"))
            connection.request("PATCH", f"/services/data/v66.0/composite/sobjects/{OBJECT}/Source_ID__c", body, headers)
            results = json.load(connection.getresponse())
            expect("saved records", sum(result["success"] for result in results), len(records))
        connection.close()
        return len(rows) * len(FIELDS)


def record(row: dict[str, str]) -> dict[str, object]:
    month, day, year = map(int, row["Signup Date"].split("/"))
    typed = {
        "Amount": float(row["Amount"]),
        "Signup Date": f"{year}-{month:02}-{day:02}",
        "Active": row["Active"] == "Y",
    }
    cells = row | typed
    return {"attributes": {"type": OBJECT}} | {field: cells[column] for column, field in FIELDS.items()}
