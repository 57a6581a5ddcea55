#![doc = include_str!("../README.md")]

mod database;
mod error;
mod source;
mod store;

pub use database::Database;
pub use source::PostgresSource;
pub use sqlx::{self, PgPool};
pub use store::PostgresStore;
