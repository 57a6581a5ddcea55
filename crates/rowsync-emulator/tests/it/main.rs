//! The emulators, tested over real HTTP.

mod salesforce;
