//! The error responses of the server: JSON for a program, and a page for a person.

use axum::Json;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use serde_json::json;

use crate::views::escape;

pub struct Refusal {
    status: StatusCode,
    message: String,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    /// Explains the refusal to a person who opened the address in a browser.
    pub fn into_page(self) -> Response {
        let page = format!(
            "<!doctype html><html lang=en><meta charset=utf-8><meta name=color-scheme content='light dark'>\
             <meta name=viewport content='width=device-width'><link rel=icon href=data:,><title>jlat</title>\
             <body style='font:16px/1.5 system-ui;margin:3em auto;padding:0 1em;max-width:36em'>\
             <h1>This address does not work</h1>\
             <p><code>jlat serve</code> prints a new address each time it starts. Open the one in its terminal.\
             <p><small>{}: {}</small>",
            self.status,
            escape::markup(self.message.split(';').next().unwrap_or_default()),
        );
        (self.status, Html(page)).into_response()
    }
}

impl<E: Into<anyhow::Error>> From<E> for Refusal {
    fn from(error: E) -> Self {
        let error: anyhow::Error = error.into();
        let is_clients = error.is::<QueryRejection>() || error.is::<PathRejection>();
        let status = if is_clients { StatusCode::BAD_REQUEST } else { StatusCode::INTERNAL_SERVER_ERROR };
        Self::new(status, if is_clients { error.to_string() } else { format!("{error:#}") })
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, Json(json!({"error": self.message}))).into_response()
    }
}
