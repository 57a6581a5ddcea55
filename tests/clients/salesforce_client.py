"""Drive the Salesforce emulator with simple-salesforce, a client that we did not write.

Usage: python salesforce_client.py http://127.0.0.1:PORT

It logs in, describes, upserts Accounts through Bulk API 2.0 and checks them, then
prints every Vendor_Record__c, which it leaves alone, as a JSON array in key order.
"""

import csv
import io
import json
import sys
from urllib.parse import urlsplit

import requests
from simple_salesforce import Salesforce


class ToEmulator(requests.adapters.HTTPAdapter):
    """Sends every request to the emulator, since the client insists on https."""

    def __init__(self, url):
        super().__init__()
        self.host = urlsplit(url).netloc

    def send(self, request, *args, **kwargs):
        url = urlsplit(request.url)._replace(scheme="http", netloc=self.host)
        request.url = url.geturl()
        return super().send(request, *args, **kwargs)


def connect(url):
    session = requests.Session()
    session.trust_env = False
    for scheme in ("http://", "https://"):
        session.mount(scheme, ToEmulator(url))
    return Salesforce(
        consumer_key="emulator",
        consumer_secret="emulator",
        domain="emulator.my",
        session=session,
    )


def expect(what, found, wanted):
    if found != wanted:
        sys.exit(f"{what}: found {found!r}, wanted {wanted!r}")


def select(org, soql):
    records = org.query_all(soql)["records"]
    return [{k: v for k, v in row.items() if k != "attributes"} for row in records]


def upsert_accounts(org):
    good = [
        {"Vendor_ID__c": "PY-1", "Name": 'Zoë "Z", Ltd'},
        {"Vendor_ID__c": "PY-2", "Name": "Acme"},
    ]
    nameless = {"Vendor_ID__c": "PY-3", "Name": ""}
    accounts = org.bulk2.Account
    [job] = accounts.upsert(records=[*good, nameless], external_id_field="Vendor_ID__c", wait=0)
    expect("rows processed", job["numberRecordsProcessed"], 3)

    failed = csv.DictReader(io.StringIO(accounts.get_failed_records(job["job_id"])))
    codes = [(row["Vendor_ID__c"], row["sf__Error"].split(":")[0]) for row in failed]
    expect("failed rows", codes, [("PY-3", "REQUIRED_FIELD_MISSING")])

    soql = "SELECT Vendor_ID__c, Name FROM Account WHERE Vendor_ID__c LIKE 'PY-%'"
    expect("accounts", select(org, f"{soql} ORDER BY Vendor_ID__c"), good)


def main(url):
    org = connect(url)
    fields = org.Vendor_Record__c.describe()["fields"]
    keys = [field["name"] for field in fields if field["externalId"]]
    expect("external ids", keys, ["Source_ID__c"])

    upsert_accounts(org)

    names = ", ".join(f["name"] for f in fields if f["custom"] or f["nameField"])
    rows = select(org, f"SELECT {names} FROM Vendor_Record__c ORDER BY Source_ID__c")
    print(json.dumps(rows))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
