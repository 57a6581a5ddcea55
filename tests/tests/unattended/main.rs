//! Jobs that run by themselves: schedules, `needs`, notifications and the row log.

mod mail;
mod needs;
mod notices;
mod privacy;
mod rig;
mod row_log;
mod schedules;
mod serving;
mod webhook;
