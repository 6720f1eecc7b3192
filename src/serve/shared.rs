//! What the routes and the thread that runs Julia have in common.

use tokio::sync::watch;

use super::runs::Runs;
use super::settings::SettingsFiles;
use super::status::ServiceStatus;

pub struct Shared {
    pub runs: Runs,
    pub settings: SettingsFiles,
    pub status: watch::Sender<ServiceStatus>,
}
