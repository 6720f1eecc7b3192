//! `jlat serve`: the page and a JSON API over the stored runs, and a script that is profiled again on each save.
//!
//! One thread, in `runner`, runs Julia and polls files. It shares a `ServiceStatus` with the routes: they put a request
//! to start or cancel a run there, and it puts its progress there.

mod guard;
mod inputs;
mod queries;
mod refusal;
mod routes;
mod runner;
mod runs;
mod settings;
mod shared;
mod status;
mod watched;

use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use tokio::sync::watch;

use crate::session::Catcher;
use guard::Guard;
pub use runner::Job;
use runs::Runs;
use shared::Shared;
use status::{ServiceStatus, Wish};

/// A port that is bound, but not answered yet.
pub struct Server {
    listener: TcpListener,
    guard: Guard,
}

impl Server {
    /// Binds a port of 127.0.0.1. Port 0 asks for any free one.
    pub fn bind(port: u16) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .with_context(|| format!("cannot listen on port {port} (choose another with `--port`)"))?;
        listener.set_nonblocking(true)?;
        Ok(Self { guard: Guard::new(listener.local_addr()?.port())?, listener })
    }

    /// The address of the page, with the token that every request needs.
    pub fn url(&self) -> String {
        self.guard.url()
    }

    /// Serves the runs under `root` until a signal asks jlat to stop. Any worker is gone when it returns.
    pub fn run(self, root: PathBuf, job: Option<Job>, on_ready: impl FnOnce() -> Result<()>) -> Result<()> {
        let status = watch::Sender::new(ServiceStatus::new(job.as_ref().map(|job| job.script.display().to_string())));
        let shared = Arc::new(Shared { runs: Runs::new(root), settings: Default::default(), status: status.clone() });
        let _catcher = Catcher::new(move |_| status.send_modify(|status| status.ask(Wish::Quit)))?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        on_ready()?;
        let served = std::thread::scope(|scope| {
            scope.spawn(|| runner::run(job.as_ref(), &shared));
            let served = runtime.block_on(async {
                let listener = tokio::net::TcpListener::from_std(self.listener)?;
                let mut status = shared.status.subscribe();
                tokio::select! {
                    served = axum::serve(listener, routes::router(shared.clone(), self.guard)) => served,
                    _ = status.wait_for(|status| status.wish == Some(Wish::Quit)) => Ok(()),
                }
            });
            shared.status.send_modify(|status| status.ask(Wish::Quit));
            served
        });
        runtime.shutdown_background();
        Ok(served?)
    }
}
