//! Making a pool connects to nothing, so most of these URLs are only parsed.

use std::io::Write;
use std::process::Command;

use rowsync_postgres::{Database, PostgresSource};
use rowsync_test_postgres::Server;

use crate::rows;

#[tokio::test]
async fn a_parameter_that_would_be_ignored_is_refused_by_name_and_without_its_value() {
    for (parameter, said) in [
        ("channel_binding=require", "`channel_binding`"),
        ("target_session_attrs=read-write", "`target_session_attrs`"),
        ("sslpassword=secret", "`sslpassword`"),
        ("password=top&secret", "percent-encoded"),
    ] {
        let error = Database::url(format!("postgres://app@127.0.0.1/db?{parameter}")).pool().await.unwrap_err();
        assert_eq!(error.code(), "BAD_DATABASE_URL");
        assert!(error.to_string().contains(said) && !error.to_string().contains("secret"), "{error}");
    }
    Database::url("postgres://app:pw@127.0.0.1/db?sslmode=require&application_name=sync").pool().await.unwrap();
}

/// The test runs itself again, to have a `.pgpass` and a global subscriber of its own.
#[tokio::test]
async fn a_malformed_pgpass_line_is_not_logged() {
    if std::env::var_os("ROWSYNC_PGPASS_TEST").is_some() {
        tracing_subscriber::fmt().init();
        Database::url("postgres://app@127.0.0.1:5432/db").pool().await.unwrap();
        return tracing::warn!("still logging");
    }
    let mut file = tempfile::NamedTempFile::new().unwrap();
    writeln!(file, "127.0.0.1:5432:secret").unwrap();
    let mut again = Command::new(std::env::current_exe().unwrap());
    again.args(["a_malformed_pgpass_line", "--nocapture"]).env_clear().env("ROWSYNC_PGPASS_TEST", "1");
    let output = again.env("PGPASSFILE", file.path()).env("HOME", file.path()).output().unwrap();
    let log = String::from_utf8_lossy(&output.stdout);
    assert!(log.contains("still logging") && !log.contains("secret"), "{log}");
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_database_that_is_not_there_is_the_urls_fault() {
    let server = Server::start();
    let mut url = url::Url::parse(&server.url()).unwrap();
    url.set_path("absent");
    let error = rows(&PostgresSource::new(Database::url(url.as_str()), "SELECT 1")).await.unwrap_err();
    assert_eq!(error.code(), "BAD_DATABASE_URL");
}
