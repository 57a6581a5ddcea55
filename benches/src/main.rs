//! The parts of the benchmarks that run inside a Rust program. `run.py` calls them, and each prints JSON.

mod aging;
mod expressions;
mod job;
#[cfg(feature = "peers")]
mod peers;
mod services;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// One thread runs every future, so that any work which blocks it shows in the timer.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let figures = match arguments[..] {
        [command @ ("run" | "plan" | "undo"), file, ref flags @ ..] => job::measure(command, file, flags).await?,
        ["expressions", export] => expressions::measure(export)?,
        ["aging", folder] => aging::measure(folder.as_ref()).await?,
        ["services"] => return services::serve().await,
        _ => return Err("run the benchmarks with benches/run.py".into()),
    };
    println!("{figures}");
    Ok(())
}
