"""Generate two days of a vendor export, in several shapes. A file is made once, and kept.

Day 2 is day 1 with 1% of the rows changed, 0.2% removed and 0.2% added. Keys are in no order.
"""

import csv
from collections.abc import Callable
from pathlib import Path

import duckdb
import xlsxwriter  # type: ignore[import-untyped]
from measure import WORK, progress


def pick(salt: int, *choices: str) -> str:
    """SQL for one of the choices, decided by the row's number `n`."""
    quoted = ", ".join("'" + choice.replace("'", "''") + "'" for choice in choices)
    return f"[{quoted}][{between(salt, 1, len(choices))}]"


def between(salt: int, low: int, high: int) -> str:
    return f"({low} + hash(n * 256 + {salt}) % {high - low + 1})::INT"


FIRST_NAME = pick(1, "James", "Mary", "Robert", "Patricia", "Wei", "Aisha", "Carlos", "Yuki", "Olga", "Mohammed")
DOMAIN = pick(2, "example.com", "Example.org", "EXAMPLE.NET", "mail.example.com")
BRAND = pick(3, "Acme", "Globex", "Initech", "Umbrella", "Hooli", "Vandelay", "Contoso", "Northwind", "Fabrikam")
SUFFIX = pick(4, " LLC", " Group", " Industries", " Partners", ", Inc.")
NOTE = pick(5, "Renewal due next quarter", 'Said "call back later", no date given', "Moved.\nConfirm before invoicing.")
VENDOR = {
    "Record ID": "printf('V-%08d', n)",
    "First Name": FIRST_NAME,
    "Last Name": pick(
        6, "Smith", "Johnson", "Williams", "Chen", "Patel", "Okafor", "O'Brien", "Ivanova", "García", "Müller"
    ),
    "Email": f"printf(if({between(7, 1, 20)} = 1, ' %s.%d@%s ', '%s.%d@%s'), {FIRST_NAME}, n, {DOMAIN})",
    "Company": f"{BRAND} || if(is_changed, ' Holdings', {SUFFIX})",
    "Status": pick(8, "active", "Pending", "closed", "On Hold", "Trial"),
    "Amount": f"printf('%d.%02d', {between(9, 1, 9999)}, {between(10, 0, 99)})",
    "Quantity": between(11, 1, 20),
    "Signup Date": f"concat_ws('/', {between(12, 1, 12)}, {between(13, 1, 28)}, {between(14, 2015, 2024)})",
    "Active": pick(15, "Y", "Y", "Y", "Y", "N"),
    "Region Code": f"printf('R%03d', {between(16, 0, 499)})",
    "Notes": f"if({between(17, 1, 25)} = 1, {NOTE}, NULL)",
}
PROSE = pick(18, 'Größe, "Maß" und Gewicht.\n', "Заказ отправлен, ждём ответа. ", '請求書は「月末」に"送付"、確認。')
COLUMNS = {
    "wide": VENDOR | {f"Field {number}": between(number + 20, 1, 99_999) for number in range(13, 201)},
    "prose": VENDOR | {"Notes": f"repeat({PROSE}, {between(19, 20, 60)}) || n"},
}


def made(name: str, make: Callable[[str], object]) -> Path:
    path = WORK / "data" / name
    if not path.exists():
        progress(f"generating {name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"draft-{name}")
        make(str(draft))
        draft.rename(path)
    return path


def from_query(name: str, query: str) -> Path:
    return made(name, lambda path: duckdb.execute(f"SET enable_progress_bar = false; COPY ({query}) TO ?", [path]))


def export(rows: int, day: int, shape: str = "plain") -> Path:
    """The shapes are plain, wide, prose, rewritten and reshuffled. The shape `changes` has only what differs."""
    columns = ", ".join(f'{value} AS "{name}"' for name, value in COLUMNS.get(shape, VENDOR).items())
    changed = "false" if day == 1 else "true" if shape == "rewritten" else "n % 100 = 0"
    present = f"n < {rows}" if day == 1 else f"n >= {rows} OR n % 500 <> 1"
    if shape == "changes":
        present = f"n >= {rows} OR is_changed"
    order = f"hash(n * 256 + {255 if shape == 'reshuffled' and day == 2 else 0})"
    numbers = f"SELECT range AS n, {changed} AS is_changed FROM range({rows + rows // 500})"
    query = f"SELECT {columns} FROM ({numbers} WHERE {present} ORDER BY {order})"
    return from_query(f"{shape}-{rows}-day{day}.csv", query)


def counts(rows: int, day: int) -> dict[str, int]:
    """What a run should find in the plain export of that day."""
    created, updated, removed = (rows, 0, 0) if day == 1 else (rows // 500, rows // 100, rows // 500)
    unchanged = 0 if day == 1 else rows - updated - removed
    return {"created": created, "updated": updated, "unchanged": unchanged, "removed": removed}


def regions() -> Path:
    columns = """printf('R%03d', n) AS "Region Code", printf('Sales Region %03d', n) AS "Region Name" """
    return from_query("regions.csv", f"SELECT {columns} FROM range(500) AS numbers(n)")


def owners() -> Path:
    """A lookup table with a row for each of a million keys."""
    columns = f"""{VENDOR["Record ID"]} AS "Record ID", 'Owner of ' || "Record ID" AS Owner"""
    return from_query("owners.csv", f"SELECT {columns} FROM range(1000000) AS numbers(n) ORDER BY hash(n)")


def read(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def workbook(source: Path) -> Path:
    def make(path: str) -> None:
        with xlsxwriter.Workbook(path, {"strings_to_urls": False}) as book:
            tab = book.add_worksheet()
            for number, row in enumerate(read(source)):
                tab.write_row(number, 0, row)

    return made(source.with_suffix(".xlsx").name, make)
