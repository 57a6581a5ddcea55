"""Drives the emulator with gspread, a client that rowsync has no hand in.

gspread_client.py URL                     writes, appends, clears, resizes, deletes and reads
gspread_client.py URL SPREADSHEET_ID TAB  prints the tab's displayed values as JSON
"""

import argparse
import json
from urllib.parse import urlsplit

import gspread
import requests
from gspread.urls import SPREADSHEETS_API_V4_BASE_URL
from gspread.utils import InsertDataOption, ValueInputOption, ValueRenderOption


class ToEmulator(requests.adapters.HTTPAdapter):
    """Sends every request to the emulator, whichever host it names."""

    def __init__(self, url):
        super().__init__()
        self.base = urlsplit(url)

    def send(self, request, **options):
        parts = urlsplit(request.url)
        request.url = parts._replace(scheme=self.base.scheme, netloc=self.base.netloc).geturl()
        return super().send(request, **options)


def connect(url):
    session = requests.Session()
    session.trust_env = False
    for scheme in ("http://", "https://"):
        session.mount(scheme, ToEmulator(url))
    form = dict.fromkeys(("client_id", "client_secret", "refresh_token"), "emulator")
    reply = session.post(f"{url}/token", {"grant_type": "refresh_token", **form})
    reply.raise_for_status()
    session.headers["Authorization"] = f"Bearer {reply.json()['access_token']}"
    return gspread.Client(auth=None, session=session)


def expect(step, found, wanted):
    if found != wanted:
        raise SystemExit(f"{step}: expected {wanted!r}, found {found!r}")


def exercise(client):
    # gspread's own create goes through Drive, which is not emulated.
    made = client.http_client.request("post", SPREADSHEETS_API_V4_BASE_URL, json={})
    spreadsheet = client.open_by_key(made.json()["spreadsheetId"])
    tab = spreadsheet.add_worksheet("Ada's orders", rows=3, cols=4)

    tab.update([["id", "qty", "total"], ["007", 2]], "A1")
    tab.update_acell("C2", "=B2*10")
    expect("write", tab.get_all_values(), [["id", "qty", "total"], ["007", "2", "20"]])

    tab.append_row(["008", "3"], value_input_option=ValueInputOption.user_entered)
    tab.append_rows([["x", 4], ["y", 5]])
    tab.append_row(["z", 6], insert_data_option=InsertDataOption.insert_rows)
    expect("append", tab.col_values(1), ["id", "007", "8", "x", "y", "z"])

    tab.insert_row(["first", 1], index=2)
    formula = tab.acell("C3", value_render_option=ValueRenderOption.formula)
    expect("insert", formula.value, "=B3*10")

    tab.delete_rows(4, 5)
    tab.sort((2, "des"), range="A2:C5")
    expect("delete and sort", tab.col_values(1), ["id", "z", "y", "007", "first"])
    expect("records", tab.get_all_records()[2], {"id": 7, "qty": 2, "total": 20})

    tab.format("B2:B5", {"numberFormat": {"type": "CURRENCY"}})
    tab.format("A1:C1", {"textFormat": {"bold": True}})
    tab.update_note("A1", "the key")
    tab.freeze(rows=1)
    expect("format", tab.acell("B2").value, "$6.00")
    expect("note", tab.get_note("A1"), "the key")

    tab.resize(rows=3, cols=2)
    tab = spreadsheet.worksheet(tab.title)
    expect("resize", (tab.row_count, tab.col_count), (3, 2))

    tab.batch_clear(["B2:B3"])
    expect("clear a range", tab.get("A1:B3"), [["id", "qty"], ["z"], ["y"]])
    tab.clear()
    expect("clear", tab.get_all_values(), [[]])

    spreadsheet.del_worksheet(tab)
    expect("delete a tab", [it.title for it in spreadsheet.worksheets()], ["Sheet1"])


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("url")
    parser.add_argument("spreadsheet_id", nargs="?")
    parser.add_argument("tab", nargs="?", default="Sheet1")
    arguments = parser.parse_args()
    client = connect(arguments.url.rstrip("/"))
    if arguments.spreadsheet_id is None:
        exercise(client)
        print("ok")
    else:
        tab = client.open_by_key(arguments.spreadsheet_id).worksheet(arguments.tab)
        print(json.dumps(tab.get_all_values()))


if __name__ == "__main__":
    main()
