//! Any web page can send requests to a local port, so this lets through only those of whoever started the server.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::refusal::Refusal;

/// No route reads a body. This allows for clients that send `{}` with every POST.
const MAX_BODY_BYTES: usize = 4096;
const TOKEN_BYTES: usize = 16;

pub struct Guard {
    port: u16,
    token: String,
}

impl Guard {
    pub fn new(port: u16) -> Result<Self> {
        let mut random = [0; TOKEN_BYTES];
        getrandom::fill(&mut random).map_err(|error| anyhow!("cannot make a random token: {error}"))?;
        Ok(Self { port, token: format!("{:032x}", u128::from_le_bytes(random)) })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    fn check(&self, request: &Parts) -> Result<(), Refusal> {
        let values = |name| request.headers.get_all(name).into_iter().map(|value| value.to_str().unwrap_or_default());
        // This stops DNS rebinding: a site that points its own name at 127.0.0.1 still sends that name as the host.
        let mut hosts = values(header::HOST).chain(request.uri.authority().map(|authority| authority.as_str()));
        if !hosts.next().is_some_and(|host| self.is_own(host)) || !hosts.all(|host| self.is_own(host)) {
            return Err(Refusal::new(StatusCode::FORBIDDEN, "foreign Host; use the address that `jlat serve` printed"));
        }
        if !values(header::ORIGIN).all(|origin| origin.strip_prefix("http://").is_some_and(|host| self.is_own(host))) {
            return Err(Refusal::new(StatusCode::FORBIDDEN, "foreign Origin; only jlat's own page may call this API"));
        }
        let in_query = request.uri.query().unwrap_or_default().split('&').filter_map(|it| it.strip_prefix("token="));
        let given = values(header::AUTHORIZATION).filter_map(|it| it.strip_prefix("Bearer ")).chain(in_query).next();
        if !given.is_some_and(|given| self.is_token(given)) {
            let message = "missing or wrong token; use the address that `jlat serve` printed";
            return Err(Refusal::new(StatusCode::UNAUTHORIZED, message));
        }
        Ok(())
    }

    fn is_own(&self, host: &str) -> bool {
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        matches!(name, "127.0.0.1" | "localhost") && port == self.port.to_string()
    }

    /// Compares in constant time, so that timing does not tell how much of a guess was right.
    fn is_token(&self, given: &str) -> bool {
        let differences = given.bytes().zip(self.token.bytes()).fold(0, |differences, (a, b)| differences | (a ^ b));
        given.len() == self.token.len() && differences == 0
    }
}

pub async fn guard(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let (request, body) = request.into_parts();
    let admitted = async {
        guard.check(&request)?;
        let too_large = Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "the body is too large; no route needs one");
        let declared =
            request.headers.get(header::CONTENT_LENGTH).and_then(|it| it.to_str().ok()?.parse::<usize>().ok());
        let fits =
            declared.is_none_or(|length| length <= MAX_BODY_BYTES) && to_bytes(body, MAX_BODY_BYTES).await.is_ok();
        if fits { Ok(()) } else { Err(too_large) }
    };
    let mut response = match admitted.await {
        Ok(()) => next.run(Request::from_parts(request, Body::empty())).await,
        Err(refusal) if wants_page(&request) => refusal.into_page(),
        Err(refusal) => refusal.into_response(),
    };
    let headers = [
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
        (header::REFERRER_POLICY, "no-referrer"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn wants_page(request: &Parts) -> bool {
    let accepted = request.headers.get(header::ACCEPT).and_then(|it| it.to_str().ok()).unwrap_or_default();
    request.uri.path() == "/" && accepted.contains("text/html")
}
