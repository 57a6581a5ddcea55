#![doc = include_str!("../README.md")]

mod emulator;
pub mod google;
mod key;
mod log;
mod mocks;
pub mod salesforce;
mod script;
mod server;
mod services;
mod wire;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use emulator::{Builder, Emulator};
pub use key::private_key_pem;
pub use log::Request;
pub use script::{Fault, When};
pub use services::Services;

/// Locks past poisoning, so that one failed assertion in a test does not hide behind a second panic.
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
