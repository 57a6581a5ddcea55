//! Mail, against an SMTP server that the `mailin` crate implements.

use std::io::{self, BufRead, BufReader};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use mailin::{Action, AuthMechanism, Handler, Response, SessionBuilder, response};
use rowsync::http::Secret;
use rowsync::notify::{Mail, When};
use rowsync::{Error, Remedy, Status};

use crate::rig::Rig;

pub const PASSWORD: &str = "hunter2-of-the-mail";

/// The recipients and the text of all that was delivered.
#[derive(Clone, Default)]
pub struct Server {
    port: u16,
    delivered: Arc<Mutex<(Vec<String>, Vec<u8>)>>,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), ..Self::default() };
        let handler = server.clone();
        std::thread::spawn(move || listener.incoming().for_each(|stream| drop(stream.map(|it| handler.talk(it)))));
        server
    }

    fn talk(&self, mut stream: std::net::TcpStream) -> io::Result<()> {
        let mut builder = SessionBuilder::new("localhost");
        builder.enable_auth(AuthMechanism::Plain).insecure_enable_plaintext_auth();
        let mut session = builder.build(stream.peer_addr()?.ip(), self.clone());
        session.greeting().write_to(&mut stream)?;
        let (mut lines, mut line) = (BufReader::new(stream.try_clone()?), Vec::new());
        while lines.read_until(b'\n', &mut line)? > 0 {
            let reply = session.process(&std::mem::take(&mut line));
            reply.write_to(&mut stream)?;
            if reply.action == Action::Close {
                break;
            }
        }
        Ok(())
    }

    pub fn mail(&self, password: &str, to: &[&str]) -> Mail {
        Mail::new(format!("smtp://sync:{password}@127.0.0.1:{}", self.port), "Sync <sync@example.com>", to).unwrap()
    }

    fn recipients(&self) -> Vec<String> {
        self.delivered.lock().unwrap().0.clone()
    }

    /// Without the soft line breaks of quoted-printable.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.delivered.lock().unwrap().1).replace("=\r\n", "")
    }
}

impl Handler for Server {
    fn auth_plain(&mut self, _: &str, user: &str, password: &str) -> Response {
        match (user, password) {
            ("sync", PASSWORD) => response::AUTH_OK,
            _ => Response::custom(535, format!("{password} is not the password")),
        }
    }

    fn rcpt(&mut self, to: &str) -> Response {
        if to.starts_with("left") { response::NO_MAILBOX } else { response::OK }
    }

    fn data_start(&mut self, _: &str, _: &str, _: bool, to: &[String]) -> Response {
        self.delivered.lock().unwrap().0.extend_from_slice(to);
        response::OK
    }

    fn data(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.delivered.lock().unwrap().1.extend(bytes);
        Ok(())
    }
}

#[tokio::test]
async fn everyone_gets_the_status_and_the_counts() {
    let (server, rig) = (Server::start(), Rig::new("vendors"));
    rig.export(&[["a", "1"], ["b", "many"]]);
    let mail = server.mail(PASSWORD, &["ops@example.com", "Desk <desk@example.com>"]);
    assert_eq!(rig.job().notify(mail, When::Always).run().await.warnings, []);
    assert_eq!(server.recipients(), ["ops@example.com", "desk@example.com"]);
    let text = server.text();
    for part in [
        "Subject: [rowsync] vendors: partial\r\n",
        "Content-Type: text/plain",
        "Auto-Submitted: auto-generated",
        "2 read, 1 created, 1 rejected",
        "1 row for NOT_A_NUMBER in \"Amount\"",
        "What to do: correct the rejected rows",
    ] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
}

#[tokio::test]
async fn a_name_with_line_breaks_stays_in_the_subject() {
    let (server, rig) = (Server::start(), Rig::new("north\r\nCc: desk@example.com"));
    rig.job().notify(server.mail(PASSWORD, &["ops@example.com"]), When::Always).run().await;
    assert!(server.text().contains("Subject: [rowsync] north  Cc: desk@example.com: synced\r\n"), "{}", server.text());
    assert_eq!(server.recipients(), ["ops@example.com"]);
}

#[tokio::test]
async fn an_address_that_is_gone_does_not_cost_the_others_their_mail() {
    let server = Server::start();
    let mail = server.mail(PASSWORD, &["left@example.com", "ops@example.com"]);
    let report = Rig::new("j").job().notify(mail, When::Always).run().await;
    assert_eq!(server.recipients(), ["ops@example.com"]);
    assert_eq!(report.warnings[0].code(), "SMTP_REFUSED");
    assert!(report.warnings[0].to_string().contains("left@example.com"), "{}", report.warnings[0]);
}

#[tokio::test]
async fn a_refused_login_is_reported_without_the_password() {
    let (server, rig) = (Server::start(), Rig::new("j"));
    let report = rig.job().notify(server.mail("last-years-password", &["ops@example.com"]), When::Always).run().await;
    assert_eq!((report.status, report.warnings[0].remedy()), (Status::Synced, Remedy::Reconnect));
    assert!(!format!("{report:?}").contains("last-years"), "{report:?}");
}

#[tokio::test]
async fn the_url_is_read_only_by_a_check_or_to_send() {
    let unset = Secret::lazy(|| Err(Error::fix_job("NO_SECRET", "SMTP_URL is not set")));
    let mail = Mail::new(unset, "sync@example.com", ["ops@example.com"]).unwrap();
    let job = Rig::new("j").job().notify(mail, When::Failure);
    assert_eq!(job.run().await.warnings, []);
    assert_eq!(job.check().await.errors[0].code(), "NO_SECRET");
}

#[test]
fn bad_addresses_are_refused_at_once() {
    for to in [&[][..], &["ops"], &["a@example.com, b@example.com"]] {
        assert_eq!(Mail::new("smtp://localhost", "sync@example.com", to).unwrap_err().code(), "BAD_ADDRESS");
    }
}
