#![doc = include_str!("../README.md")]

mod args;
mod commands;
mod exit;
mod progress;
mod screen;
mod show;
mod signals;

use std::process::ExitCode;

use clap::Parser;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::args::Args;
use crate::exit::Exit;
use crate::screen::Screen;

fn main() -> ExitCode {
    let args = Args::parse();
    trace(args.common.verbose);
    let screen = Screen::new(args.common.json);
    let exit = match tokio::runtime::Runtime::new() {
        Ok(runtime) => {
            let exit = runtime.block_on(commands::dispatch(args, &screen));
            // A source may still be reading ahead of a preview that has shown enough.
            runtime.shutdown_background();
            exit
        }
        Err(error) => {
            screen.error(format_args!("no threads could be started: {error}"));
            Exit::Failed
        }
    };
    if screen.has_failed() { exit.max(Exit::Failed) } else { exit }.into()
}

fn trace(verbosity: u8) {
    let level = match verbosity {
        0 => return,
        1 => LevelFilter::INFO,
        2 => LevelFilter::DEBUG,
        _ => LevelFilter::TRACE,
    };
    // Other crates' events can hold URLs, queries and mail.
    let ours = Targets::new().with_target("rowsync", level);
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_writer(std::io::stderr))
        .with(ours)
        .init();
}
