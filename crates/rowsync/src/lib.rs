//! Keeps a Google Sheet or a Salesforce object in step with a table.

pub use rowsync_core::*;
pub use rowsync_engine::*;
pub use rowsync_expr as expr;
pub use rowsync_expr::{Join, Mapping, Rule, Transform};
#[cfg(feature = "files")]
pub use rowsync_files as files;
#[cfg(feature = "google")]
pub use rowsync_google as google;
#[cfg(any(feature = "google", feature = "salesforce"))]
pub use rowsync_http as http;
pub use rowsync_plan as plan;
#[cfg(feature = "postgres")]
pub use rowsync_postgres as postgres;
#[cfg(feature = "salesforce")]
pub use rowsync_salesforce as salesforce;
