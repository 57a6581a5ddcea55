//! `status`, `approve` and `forget`.

use std::path::{Path, PathBuf};

use rowsync::{Clock, Instant, PlanId, Result, Standing, SystemClock};
use serde::Serialize;
use serde_json::json;

use super::{Session, refuse};
use crate::args::Confirmed;
use crate::exit::Exit;
use crate::screen::{BOLD, PLAIN, Page, YELLOW};
use crate::show;

#[derive(Serialize)]
struct Scheduled {
    #[serde(flatten)]
    standing: Standing,
    next_due: Option<Instant>,
}

impl Session<'_> {
    pub(super) async fn status(&self, paths: &[PathBuf]) -> Exit {
        let mut exit = Exit::Done;
        for (at, path) in paths.iter().enumerate() {
            match self.standing(path).await {
                Ok(found) => {
                    let mut page = Page::default();
                    page.lines("", if at > 0 { "\n" } else { "" });
                    show::standing::standing(&mut page, &found.standing, found.next_due, SystemClock.now());
                    self.screen.either(&found, &page);
                }
                Err(error) => exit = exit.max(refuse(self.screen, &[path], error)),
            }
        }
        exit
    }

    async fn standing(&self, path: &Path) -> Result<Scheduled> {
        let file = self.load(path)?;
        let next_due = match file.job() {
            Ok(job) => job.next_due().await,
            Err(_) => None,
        };
        Ok(Scheduled { standing: file.pipeline().status().await?, next_due })
    }

    pub(super) async fn approve(&self, path: &Path, plan: &PlanId) -> Result<Exit> {
        let file = self.load(path)?;
        let was_blocked = file.pipeline().approve(plan).await?;
        let mut page = Page::default();
        page.add(BOLD, format_args!("{}: ", file.name())).line(PLAIN, format_args!("the plan {plan} is approved"));
        page.line(PLAIN, "  The next run applies it, unless the export has changed by then.");
        if !was_blocked {
            page.line(YELLOW, "  No recent run was blocked with this id. Unless `plan` gave it, check its spelling.");
        }
        self.screen.either(&json!({"job": file.name(), "approved": plan, "was_blocked": was_blocked}), &page);
        Ok(Exit::Done)
    }

    pub(super) async fn forget(&self, asked: &Confirmed) -> Result<Exit> {
        const EFFECT: &str = "The next run starts anew, removes no row, and appends again what has no key.";
        let file = self.load(&asked.job.path)?;
        let name = file.name();
        if !asked.yes
            && !self.screen.confirm(format_args!("Erase the state of {name:?}, and with it what can be undone?"))?
        {
            return Ok(Exit::Failed);
        }
        file.pipeline().forget().await?;
        let mut page = Page::default();
        page.add(BOLD, format_args!("{name}: ")).line(PLAIN, "its state is erased").lines("  ", EFFECT);
        self.screen.either(&json!({"job": name, "forgotten": true}), &page);
        Ok(Exit::Done)
    }
}
