#![doc = include_str!("../README.md")]

mod automap;
mod check;
mod diagnostic;
mod env;
mod eval;
mod fingerprint;
mod functions;
mod join;
mod lookup;
mod mapping;
mod program;
mod syntax;
#[cfg(feature = "proptest")]
pub mod testing;
mod transform;

pub use automap::{Automap, Unmatched, automap};
pub use diagnostic::{Diagnostic, Diagnostics, Place};
pub use env::{Env, Limits};
pub use functions::{Example, Function, Functions, Param};
pub use join::{Duplicates, Join, MatchRate, Missing, On};
pub use mapping::{Mapping, Rule};
pub use program::{JoinCount, Mapped, Program};
pub use secrecy::SecretString;
pub use syntax::column_ref;
pub use transform::{Transform, check_constant, constant};
