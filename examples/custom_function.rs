//! A function of your own, which expressions call like any other.

use rowsync::expr::{Function, Functions, Param};
use rowsync::files::CsvSource;
use rowsync::salesforce::{Org, SalesforceSink};
use rowsync::{Kind, Mapping, Pipeline, Problem, Result, Value};
use rowsync_emulator::Emulator;

/// Arguments arrive converted to their parameters' types, or blank. A `Problem` rejects the row.
fn tier(arguments: &[Value<'_>]) -> Result<Value<'static>, Problem> {
    match arguments {
        [Value::Number(spend)] if spend.is_sign_negative() => {
            Err(Problem::new("NEGATIVE_SPEND", format!("a spend of {spend} has no tier")))
        }
        [Value::Number(spend)] => Ok(if *spend >= 10_000.into() { "Gold" } else { "Standard" }.into()),
        _ => Ok(Value::Blank),
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let emulator = Emulator::start().await;
    let export = CsvSource::from_bytes("Id,Company,Spend\nV-1,Acme,\"12,500.00\"\nV-2,Globex,80\nV-3,Initech,-5\n");
    let vendors = SalesforceSink::new(Org::emulator(emulator.url())?, "Vendor_Record__c");
    let tier = Function::new("tier", [Param::number("spend")], Some(Kind::Text), tier);
    let mapping = Mapping::new()
        .field("Source_ID__c", "[Id]")
        .field("Name", "[Company]")
        .field("Status__c", "upper(tier([Spend]))");

    let pipeline = Pipeline::new(export, vendors).functions(Functions::default().with(tier)).mapping(mapping);
    let report = pipeline.upsert_by("Source_ID__c").run().await?;

    println!("{report}\n{}", report.rejects[0]);
    let records = emulator.salesforce().records("Vendor_Record__c");
    assert!(records.iter().map(|record| &record["Status__c"]).eq(["GOLD", "STANDARD"]));
    assert_eq!(report.rejects[0].code, "NEGATIVE_SPEND");
    Ok(())
}
