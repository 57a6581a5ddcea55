//! The real binary, against the emulator.

mod commands;
mod desk;
mod guards;
mod init;
mod job_files;
mod privacy;
#[cfg(unix)]
mod process;
mod salesforce;
mod sheets;
mod sources;
