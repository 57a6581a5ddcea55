//! A throwaway Postgres server on loopback, from Debian's `postgresql` package or the `PATH`. Every call blocks, and
//! panics if it fails.
#![cfg(unix)]

use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

const SETTINGS: &str = "-c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off -c shared_buffers=16MB";

/// A server with an empty database. It is killed and its files are removed on drop, or when the process dies.
pub struct Server {
    cluster: Cluster,
    port: u16,
    password: String,
    watchdog: Child,
}

impl Server {
    /// Creates a server and waits until it takes connections.
    pub fn start() -> Self {
        let cluster = Cluster::new();
        // Its input closes when the server is dropped, and also when this process is killed.
        let watchdog = (cluster.command("sh"))
            .args(["-c", r#"read _; "$0" stop -D data -m immediate; rm -rf "$1""#])
            .args([&cluster.bin.join("pg_ctl"), cluster.folder.path()])
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .expect("sh starts");
        let password = std::iter::repeat_with(fastrand::alphanumeric).take(24).collect();
        let mut server = Self { cluster, port: 0, password, watchdog };

        fs::write(server.cluster.folder.path().join("password"), &server.password).expect("the folder is writable");
        let options = "-D data -U postgres --auth=password --pwfile=password -E UTF8 --no-locale --no-sync";
        server.cluster.run("initdb", options.split(' ')).unwrap_or_else(|log| panic!("initdb failed: {log}"));
        // Someone else can take a free port before Postgres does.
        for tries_left in (0..3).rev() {
            server.port = TcpListener::bind("127.0.0.1:0").and_then(|free| free.local_addr()).expect("a port").port();
            match server.launch() {
                Ok(()) => break,
                Err(log) => assert!(tries_left > 0, "Postgres did not start: {log}"),
            }
        }
        server
    }

    /// The superuser's URL, password included. It stays the same after a restart.
    pub fn url(&self) -> String {
        format!("postgres://postgres:{}@127.0.0.1:{}/postgres", self.password, self.port)
    }

    /// Stops the server as a crash would: connections break, and what was committed stays.
    pub fn stop(&self) {
        if self.cluster.folder.path().join("data/postmaster.pid").exists() {
            let stopped = self.cluster.run("pg_ctl", ["stop", "-D", "data", "-m", "immediate"]);
            stopped.unwrap_or_else(|log| panic!("Postgres did not stop: {log}"));
        }
    }

    /// Stops the server if it is running, and starts it again.
    pub fn restart(&self) {
        self.stop();
        self.launch().unwrap_or_else(|log| panic!("Postgres did not start: {log}"));
    }

    fn launch(&self) -> Result<(), String> {
        self.cluster.run("pg_ctl", ["start", "-D", "data", "-l", "log", "-o", &format!("-p {} {SETTINGS}", self.port)])
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes the watchdog's input first.
        let _ = self.watchdog.wait();
    }
}

/// The server's programs and files.
struct Cluster {
    bin: PathBuf,
    folder: TempDir,
    /// The user and group to run as, since Postgres refuses to run as root.
    owner: Option<(u32, u32)>,
}

impl Cluster {
    fn new() -> Self {
        let bin = programs().expect("Postgres is not installed: apt-get install postgresql, or put initdb on the PATH");
        let folder = TempDir::with_prefix("rowsync-postgres-").expect("a temporary folder");
        let as_root = folder.path().metadata().expect("the folder exists").uid() == 0;
        let owner = as_root.then(|| (postgres_id("-u"), postgres_id("-g")));
        if let Some((user, group)) = owner {
            chown(folder.path(), Some(user), Some(group)).expect("root can give a folder away");
        }
        Self { bin, folder, owner }
    }

    fn command(&self, program: impl Into<PathBuf>) -> Command {
        let mut command = Command::new(program.into());
        command.current_dir(self.folder.path());
        if let Some((user, group)) = self.owner {
            command.uid(user).gid(group);
        }
        command
    }

    /// Runs one of Postgres's programs. The error is what it and the server printed.
    fn run<'a>(&self, program: &str, args: impl IntoIterator<Item = &'a str>) -> Result<(), String> {
        let output = self.command(self.bin.join(program)).args(args).output().map_err(|error| error.to_string())?;
        if output.status.success() {
            return Ok(());
        }
        let log = fs::read_to_string(self.folder.path().join("log")).unwrap_or_default();
        Err(format!("{}{log}", String::from_utf8_lossy(&output.stderr)))
    }
}

/// Debian's newest version, which is not on the `PATH`, or else what is.
fn programs() -> Option<PathBuf> {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let mut debian: Vec<_> = versions.map(|version| version.path().join("bin")).collect();
    debian.sort_by(|a, b| b.cmp(a));
    let path = env::var_os("PATH").unwrap_or_default();
    debian.into_iter().chain(env::split_paths(&path)).find(|bin| bin.join("initdb").exists())
}

fn postgres_id(which: &str) -> u32 {
    let output = Command::new("id").args([which, "postgres"]).output().expect("id runs");
    String::from_utf8_lossy(&output.stdout).trim().parse().expect("the package has made the user postgres")
}
