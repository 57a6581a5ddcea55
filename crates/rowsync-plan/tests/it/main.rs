//! The planner used alone, with no runtime.

mod golden;
mod model;
mod properties;
mod state;
