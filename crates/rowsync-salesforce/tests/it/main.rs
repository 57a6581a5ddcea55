//! The sink and the source against the emulator.

mod login;
mod rig;
mod settings;
mod source;
