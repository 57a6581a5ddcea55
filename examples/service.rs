//! A web service in which each tenant plans, approves, runs and watches the sync of its roster to its own Sheet.
//!
//! It calls itself and exits, unless it is given `--stay`. A real one would authenticate the tenant, read rows with
//! `PostgresSource`, and keep state in `PostgresStore::namespace`.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{FromRequestParts, Path};
use axum::http::{StatusCode, request::Parts};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use rowsync::google::{Google, SheetSink};
use rowsync::http::reqwest;
use rowsync::{Error, MemorySource, MemoryStore, OnRemoved, Pipeline, PlanId, Remedy, Report, Standing};
use rowsync_emulator::Emulator;
use serde_json::{Value, json};

type Tenants = Arc<HashMap<&'static str, Pipeline>>;

/// The pipeline of the tenant that the path names.
struct Tenant(Pipeline);

impl FromRequestParts<Tenants> for Tenant {
    type Rejection = StatusCode;

    async fn from_request_parts(parts: &mut Parts, tenants: &Tenants) -> Result<Self, StatusCode> {
        let name = Path::<String>::from_request_parts(parts, tenants).await.map_err(|_| StatusCode::BAD_REQUEST)?;
        tenants.get(name.as_str()).cloned().map(Self).ok_or(StatusCode::NOT_FOUND)
    }
}

/// An error holds no secret, so the tenant may see it.
struct Refusal(Error);

impl<E: Into<Error>> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = match self.0.remedy() {
            Remedy::Retry => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::UNPROCESSABLE_ENTITY,
        };
        (status, Json(self.0)).into_response()
    }
}

async fn plan(Tenant(pipeline): Tenant) -> Result<Json<Report>, Refusal> {
    Ok(Json(pipeline.plan().await?))
}

async fn approve(Tenant(pipeline): Tenant, Json(plan): Json<PlanId>) -> Result<Json<Value>, Refusal> {
    pipeline.approve(&plan).await?;
    Ok(Json(json!({ "approved": plan })))
}

/// If the client hangs up, the run is dropped, which is safe: the next one finishes its work.
async fn run(Tenant(pipeline): Tenant) -> Result<Json<Report>, Refusal> {
    Ok(Json(pipeline.run().await?))
}

async fn status(Tenant(pipeline): Tenant) -> Result<Json<Standing>, Refusal> {
    Ok(Json(pipeline.status().await?))
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let emulator = Emulator::start().await;
    let (google, store) = (Google::emulator(emulator.url())?, Arc::new(MemoryStore::new()));
    let pupils = |count| (1..=count).map(|id| [format!("P-{id}"), format!("Pupil {id}")]);
    let [north, south] = ["north", "south"].map(|name| {
        let (roster, book) =
            (MemorySource::new(["Id", "Name"], pupils(40)), emulator.google().create_spreadsheet(name));
        let pipeline = Pipeline::new(roster.clone(), SheetSink::new(google.clone(), book.id()).tab("Roster"));
        (roster, book, pipeline.upsert_by("Id").on_removed(OnRemoved::Delete).state(store.clone(), name))
    });
    let service = Router::new()
        .route("/{tenant}/plan", get(plan))
        .route("/{tenant}/approve", post(approve))
        .route("/{tenant}/run", post(run))
        .route("/{tenant}/status", get(status))
        .with_state(Arc::new(HashMap::from([("north", north.2), ("south", south.2)])));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    let serving = tokio::spawn(axum::serve(listener, service).into_future());
    if std::env::args().any(|argument| argument == "--stay") {
        println!("Try: curl {url}/north/plan");
        return Ok(serving.await??);
    }

    let client = reqwest::Client::builder().no_proxy().build()?;
    let (get, post) = (|path| client.get(format!("{url}{path}")), |path| client.post(format!("{url}{path}")));
    assert_eq!(call(post("/north/run")).await?["rows"]["created"], 40);
    assert_eq!(call(post("/south/run")).await?["rows"]["created"], 40);

    // Half of one roster leaves, which takes a person's approval.
    north.0.set_rows(pupils(20));
    assert_eq!(call(post("/north/run")).await?["status"], "blocked");
    let plan = call(get("/north/plan")).await?;
    call(post("/north/approve").json(&plan["plan"])).await?;
    assert_eq!(call(post("/north/run")).await?["rows"]["removed"], 20);
    assert_eq!(call(get("/north/status")).await?["runs"][2]["status"], "synced");
    assert_eq!([north.1, south.1].map(|book| book.tab("Roster").text().len()), [21, 41]);
    Ok(())
}

async fn call(request: reqwest::RequestBuilder) -> reqwest::Result<Value> {
    let reply = request.send().await?.error_for_status()?;
    let (path, body) = (reply.url().path().to_owned(), reply.json::<Value>().await?);
    println!("{path}: {}", body["message"].as_str().unwrap_or("ok"));
    Ok(body)
}
