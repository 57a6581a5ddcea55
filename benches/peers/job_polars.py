"""Map, hash and diff a CSV with Polars. Usage: INPUT REGIONS OLD_STATE NEW_STATE."""

import json
import sys
import time
from pathlib import Path

import polars as pl


def run(source: Path, regions: Path, old_state: Path, new_state: Path) -> dict[str, int]:
    types = {"Amount": pl.Decimal(18, 2), "Quantity": pl.Int64()}
    mapped = (
        pl.scan_csv(source, infer_schema=False, schema_overrides=types)
        .join(pl.scan_csv(regions, infer_schema=False), on="Region Code", how="left")
        .select(
            key=pl.col("Record ID").str.strip_chars(),
            name=pl.col("First Name") + " " + pl.col("Last Name"),
            email=pl.col("Email").str.strip_chars().str.to_lowercase(),
            company=pl.col("Company"),
            status=pl.col("Status").str.to_uppercase(),
            amount=pl.col("Amount"),
            total=pl.col("Amount") * pl.col("Quantity"),
            signup=pl.col("Signup Date").str.to_date("%m/%d/%Y", cache=False),
            active=pl.col("Active") == "Y",
            region=pl.col("Region Name"),
        )
    )
    # The built-in hash is 64-bit and is not stable across Polars versions.
    new = mapped.select("key", hash=pl.struct(pl.all()).hash()).collect(engine="streaming")
    keys = new["key"]
    # Distinct hashes prove distinct keys; compare the strings only on a collision.
    unique = keys.hash().n_unique() == new.height or keys.n_unique() == new.height
    if not unique or (keys.fill_null("") == "").any():
        raise SystemExit("blank or duplicate key")

    old = pl.scan_ipc(old_state) if old_state.exists() else new.clear().lazy()
    matches = (
        new.lazy().join(old, on="key", suffix="_old").select(pl.len(), (pl.col("hash") != pl.col("hash_old")).sum())
    )
    matched, updated = matches.collect(engine="streaming").row(0)
    new.write_ipc(new_state)
    return {
        "created": new.height - matched,
        "updated": updated,
        "unchanged": matched - updated,
        "removed": old.select(pl.len()).collect().item() - matched,
    }


if __name__ == "__main__":
    start = time.perf_counter()
    counts = run(*map(Path, sys.argv[1:]))
    print(json.dumps({**counts, "seconds": time.perf_counter() - start}))
