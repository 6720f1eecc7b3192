//! The addresses that the server answers. Their names are a promise: `docs/json.md` lists them.

use std::sync::Arc;

use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use serde_json::json;
use tokio_stream::StreamExt;
use tokio_stream::wrappers::WatchStream;

use super::guard::{Guard, guard};
use super::queries::{self, Parameters};
use super::refusal::Refusal;
use super::shared::Shared;
use super::status::Wish;
use crate::views::html;
use crate::views::report::SCHEMA;

type Reply = Result<Response, Refusal>;

pub fn router(shared: Arc<Shared>, checks: Guard) -> Router {
    Router::new()
        .route("/", get(async || Html(html::served())))
        .route("/api/status", get(status))
        .route("/api/events", get(events))
        .route("/api/start", post(async |shared| ask(shared, Wish::Start)))
        .route("/api/cancel", post(async |shared| ask(shared, Wish::Cancel)))
        .route("/api/runs", get(runs))
        .route("/api/runs/{id}/{query}", get(query))
        .route("/api/diff", get(diff))
        .fallback(async || Refusal::new(StatusCode::NOT_FOUND, "there is no such route"))
        .method_not_allowed_fallback(async || {
            Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "wrong method for this route")
        })
        .layer(middleware::from_fn_with_state(Arc::new(checks), guard))
        .with_state(shared)
}

async fn status(State(shared): State<Arc<Shared>>) -> Response {
    Json(shared.status.borrow().clone()).into_response()
}

async fn events(State(shared): State<Arc<Shared>>) -> Response {
    let events = WatchStream::new(shared.status.subscribe()).map(|status| Event::default().json_data(status));
    Sse::new(events).keep_alive(KeepAlive::default()).into_response()
}

fn ask(State(shared): State<Arc<Shared>>, wish: Wish) -> Reply {
    if shared.status.borrow().script.is_none() {
        return Err(Refusal::new(StatusCode::CONFLICT, "there is no script to run; start `jlat serve SCRIPT`"));
    }
    shared.status.send_modify(|status| status.ask(wish));
    Ok((StatusCode::ACCEPTED, Json(shared.status.borrow().clone())).into_response())
}

async fn runs(State(shared): State<Arc<Shared>>) -> Reply {
    answer(shared, |shared| Ok(json!({"schema": SCHEMA, "runs": shared.runs.summaries()}).to_string())).await
}

async fn query(
    State(shared): State<Arc<Shared>>,
    path: Result<Path<(String, String)>, PathRejection>,
    parameters: Result<Query<Parameters>, QueryRejection>,
) -> Reply {
    let (Path((id, query)), Query(parameters)) = (path?, parameters?);
    answer(shared, move |shared| queries::of_run(shared, &id, &query, &parameters)).await
}

async fn diff(State(shared): State<Arc<Shared>>, pair: Result<Query<queries::Pair>, QueryRejection>) -> Reply {
    let Query(pair) = pair?;
    answer(shared, move |shared| queries::diff(shared, &pair)).await
}

/// Reading a profile takes a while, so it is done off the thread that sends live status.
async fn answer(shared: Arc<Shared>, json: impl FnOnce(&Shared) -> Result<String, Refusal> + Send + 'static) -> Reply {
    let json = tokio::task::spawn_blocking(move || json(&shared)).await??;
    Ok(([(header::CONTENT_TYPE, "application/json")], json).into_response())
}
