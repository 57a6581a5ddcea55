//! The emulators, tested over real HTTP.

mod google;
mod salesforce;
mod server;
