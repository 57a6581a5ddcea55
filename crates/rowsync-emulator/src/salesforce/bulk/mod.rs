//! Bulk API 2.0 ingest.

mod csv;
mod job;
mod work;

use std::time::SystemTime;

use serde_json::{Value, json};

use self::job::{Job, Mishaps, State};
use super::error::ApiError;
use super::usage::DAY;
use super::{Org, id, json_body, require_type, since};
use crate::wire::{Call, Reply};

pub(super) struct Bulk {
    pub polls: u32,
    pub size_limit: usize,
    pub gzip: bool,
    pub next: Mishaps,
    jobs: Vec<Job>,
    created: usize,
}

impl Bulk {
    pub fn new() -> Self {
        Self { polls: 3, size_limit: 100_000_000, gzip: true, next: Mishaps::default(), jobs: Vec::new(), created: 0 }
    }

    pub fn infos(&self) -> Vec<Value> {
        self.jobs.iter().map(Job::info).collect()
    }

    pub fn batches(&self) -> usize {
        self.jobs.iter().map(|job| job.work.total.div_ceil(work::BATCH_ROWS)).sum()
    }

    pub fn forget_jobs(&mut self) {
        self.jobs.clear();
    }

    fn upload(&self, job: &mut Job, call: &Call) -> Result<Reply, ApiError> {
        require_type(call, "text/csv")?;
        if job.state != State::Open {
            Err(wrong_state(job, "take data"))
        } else if job.upload.is_some() {
            Err(ApiError::bad("INVALIDJOBSTATE", format!("Found multiple contents for job: <{}>", job.id)))
        } else if !self.gzip && call.header("content-encoding").is_some() {
            Err(ApiError::new(415, "UNSUPPORTED_MEDIA_TYPE", "Job data cannot be compressed"))
        } else if call.body.len() > self.size_limit {
            Err(ApiError::bad(
                "EXCEEDED_MAX_SIZE_REQUEST",
                format!("Job data is larger than {} bytes", self.size_limit),
            ))
        } else {
            job.upload = Some(call.body.clone());
            Ok(Reply::empty(201))
        }
    }
}

impl Org {
    pub(super) fn ingest(&mut self, call: &Call, version: u32, below: &[&str]) -> Result<Reply, ApiError> {
        match (call.method.as_str(), below) {
            ("POST", []) => {
                let id = id::make("750", self.bulk.created);
                let job = Job::open(&self.store, id, json_body(call)?, version, call.now)?;
                let reply = Reply::json(200, &job.settings());
                self.bulk.created += 1;
                self.bulk.jobs.push(job);
                Ok(reply)
            }
            ("GET", []) => {
                let listed = call.param("jobType").is_none_or(|kind| kind == "V2Ingest");
                let jobs = self.bulk.jobs.iter().filter(|_| listed);
                let records: Vec<_> = jobs.map(Job::settings).collect();
                Ok(Reply::json(200, &json!({"done": true, "records": records, "nextRecordsUrl": null})))
            }
            (method, []) => Err(ApiError::wrong_method(method)),
            (method, [id, below @ ..]) => {
                let id = id::to_18(id);
                let place = self.bulk.jobs.iter().position(|job| Some(&job.id) == id.as_ref());
                let place = place.ok_or_else(ApiError::not_found)?;
                let mut job = self.bulk.jobs.remove(place);
                let reply = self.serve_job(&mut job, call, below);
                if method != "DELETE" || reply.is_err() {
                    self.bulk.jobs.insert(place, job);
                }
                reply
            }
        }
    }

    fn serve_job(&mut self, job: &mut Job, call: &Call, below: &[&str]) -> Result<Reply, ApiError> {
        match (call.method.as_str(), below) {
            ("PUT", ["batches"]) => self.bulk.upload(job, call),
            ("PATCH", []) => self.change_state(job, call),
            ("GET", []) => {
                if job.is_running() {
                    job.poll(self, call.now);
                }
                Ok(Reply::json(200, &job.info()))
            }
            ("GET", [_]) if job.state == State::Open || job.is_running() => Err(wrong_state(job, "give results")),
            ("GET", [name]) => {
                let file = job.work.results(job.task.dialect, name).ok_or_else(ApiError::not_found)?;
                Ok(Reply::bytes(200, "text/csv", file))
            }
            ("DELETE", []) if matches!(job.state, State::Open | State::InProgress) => {
                Err(wrong_state(job, "be deleted"))
            }
            ("DELETE", []) => Ok(Reply::empty(204)),
            (method, [] | [_]) => Err(ApiError::wrong_method(method)),
            _ => Err(ApiError::not_found()),
        }
    }

    fn change_state(&mut self, job: &mut Job, call: &Call) -> Result<Reply, ApiError> {
        match json_body::<Value>(call)?["state"].as_str() {
            Some("UploadComplete") if job.state == State::Open => {
                job.close(&self.store, self.bulk.polls, std::mem::take(&mut self.bulk.next));
            }
            Some("Aborted") if job.state == State::Open || job.is_running() => job.state = State::Aborted,
            state => return Err(wrong_state(job, &format!("become {}", state.unwrap_or("null")))),
        }
        job.changed = call.now;
        Ok(Reply::json(200, &job.summary()))
    }

    /// A job goes on without its client, and is forgotten a week after it ends.
    pub(super) fn finish_overdue_jobs(&mut self, now: SystemTime) {
        self.finish_jobs(now, |job| job.is_overdue(now));
        self.bulk.jobs.retain(|job| since(job.changed, now) < DAY * 7);
        for job in &mut self.bulk.jobs {
            if job.state == State::Open && since(job.changed, now) >= DAY {
                job.state = State::Aborted;
            }
        }
    }

    pub(super) fn finish_jobs(&mut self, now: SystemTime, due: impl Fn(&Job) -> bool) {
        let mut jobs = std::mem::take(&mut self.bulk.jobs);
        for job in jobs.iter_mut().filter(|job| job.is_running() && due(job)) {
            job.finish(self, now);
        }
        self.bulk.jobs = jobs;
        self.automation.begin_transaction();
    }
}

fn wrong_state(job: &Job, wish: &str) -> ApiError {
    ApiError::bad("INVALIDJOBSTATE", format!("A job in state {:?} cannot {wish}", job.state))
}
