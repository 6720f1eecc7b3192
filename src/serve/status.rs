//! What the server is doing: the body of `/api/status` and of each event.

use serde::Serialize;

use crate::views::report::SCHEMA;

#[derive(Debug, Clone, Default, Serialize)]
pub struct ServiceStatus {
    schema: u32,
    pub script: Option<String>,
    pub state: State,
    /// One line about the run that is under way.
    pub progress: Option<String>,
    /// The id of the last run of the script that this server saved.
    pub last_run: Option<String>,
    /// The id of the newest stored run, whoever made it.
    pub newest_run: Option<String>,
    /// The end of what the last run printed.
    pub output: String,
    /// The end of what the run that is under way has printed.
    pub live_output: Option<String>,
    /// Why the last attempt left no run.
    pub error: Option<String>,
    pub watched_files: usize,
    /// Why a `jlat.toml` cannot be used.
    pub settings_error: Option<String>,
    /// A counter that grows whenever a `jlat.toml` changes. It tells the page to fetch the findings again.
    pub settings_revision: u64,
    #[serde(skip)]
    pub wish: Option<Wish>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    #[default]
    Idle,
    /// A run is about to start.
    Waiting,
    Running,
}

/// What a client, a save or a signal asks the runner to do next. Each wish ends a run that is under way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wish {
    Start,
    Cancel,
    Quit,
}

impl ServiceStatus {
    pub fn new(script: Option<String>) -> Self {
        let (state, wish) = if script.is_some() { (State::Waiting, Some(Wish::Start)) } else { (State::Idle, None) };
        Self { schema: SCHEMA, script, state, wish, ..Self::default() }
    }

    pub fn ask(&mut self, wish: Wish) {
        if self.wish != Some(Wish::Quit) {
            self.wish = Some(wish);
        }
        if self.state != State::Running {
            self.rest();
        }
    }

    /// Notes that no run is under way. The state is never `Idle` while a run is to come, so a client that starts one
    /// can wait for `Idle`.
    pub fn rest(&mut self) {
        self.state = if self.wish == Some(Wish::Start) { State::Waiting } else { State::Idle };
        (self.progress, self.live_output) = (None, None);
    }
}
