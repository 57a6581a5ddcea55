//! The Google sources and sink against the emulator.

mod actions;
mod conformance;
mod cost;
mod faults;
mod formulas;
mod gmail;
mod gspread;
mod login;
mod moves;
mod outside;
mod refusals;
mod rig;
mod source;
mod staff;
mod values;
