//! A vendor e-mails each day's orders, and every delivery is added to a Sheet once.

use std::time::Duration;

use rowsync::google::{GmailSource, Google, SheetSink};
use rowsync::{Input, MemoryStore, Pipeline, Result, Status};
use rowsync_emulator::Emulator;
use rowsync_emulator::google::Mail;
use rowsync_examples::print_table;

const SENDER: &str = "reports@vendor.example";

#[tokio::main]
async fn main() -> Result<()> {
    let emulator = Emulator::start().await;
    let (google, book) = (Google::emulator(emulator.url())?, emulator.google().create_spreadsheet("Orders"));
    let send = |sender, csv| emulator.google().deliver(Mail::new(sender, "Daily orders").attach("orders.csv", csv));

    let mail = GmailSource::new(google.clone(), SENDER).query("subject:\"Daily orders\"");
    let input = Input::new(mail).max_age(Duration::from_secs(26 * 3600));
    let pipeline = Pipeline::new(input, SheetSink::new(google, book.id()).tab("Orders"))
        .append()
        .state(MemoryStore::new(), "orders");

    send(SENDER, "Order,Item\n1001,Chalk\n");
    println!("{}", pipeline.run().await?);

    // Two deliveries arrive before the next run, and so does mail from someone else.
    send(SENDER, "Order,Item\n1002,Paper\n");
    send("offers@other.example", "Order,Item\n9999,Not ours\n");
    send(SENDER, "Order,Item\n1003,=Glue\n");
    println!("{}", pipeline.run().await?);
    assert_eq!(pipeline.run().await?.status, Status::Unchanged);

    let rows = book.tab("Orders").text();
    print_table("The Sheet", &rows);
    assert_eq!(rows[1..], [["1001", "Chalk"], ["1002", "Paper"], ["1003", "=Glue"]]);
    Ok(())
}
