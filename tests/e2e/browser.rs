//! Headless Chromium, driven through chromedriver. Both are found on PATH, or through CHROMIUM and CHROMEDRIVER.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Run, Running, wait_for};

pub const ENTER: &str = "\u{e007}";
pub const ESCAPE: &str = "\u{e00c}";
pub const DOWN: &str = "\u{e015}";

const FLAGS: [&str; 8] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1280,900",
];

pub struct Browser {
    session: String,
    _driver: Running,
    _data: TempDir,
}

/// Leaves error statuses to the caller, and goes through no proxy.
pub fn client() -> ureq::Agent {
    ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into()
}

#[track_caller]
fn post(url: &str, body: Value) -> Value {
    let mut response = client().post(url).send_json(body).unwrap();
    let mut answer: Value = response.body_mut().read_json().unwrap();
    assert!(response.status().is_success(), "{url}: {}", answer["value"]["message"]);
    answer["value"].take()
}

impl Browser {
    pub fn open(url: &str) -> Self {
        let program = which::which(std::env::var_os("CHROMEDRIVER").unwrap_or("chromedriver".into()));
        let program = program.expect("these tests need Chromium and chromedriver (Debian: chromium, chromium-driver)");
        let driver = Command::new(program).arg("--port=0").start();
        let port = wait_for("chromedriver to listen", || {
            Some(driver.stdout().split_once("successfully on port ")?.1.split_once('.')?.0.to_owned())
        });
        let data = TempDir::new().unwrap();
        let mut flags = FLAGS.map(String::from).to_vec();
        flags.push(format!("--user-data-dir={}", data.path().display()));
        // Chromium's sandbox does not start for root.
        flags.extend(rustix::process::geteuid().is_root().then(|| "--no-sandbox".into()));
        let mut options = json!({"args": flags});
        if let Ok(binary) = std::env::var("CHROMIUM") {
            options["binary"] = binary.into();
        }
        let wanted = json!({"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}});
        let sessions = format!("http://127.0.0.1:{port}/session");
        let session = post(&sessions, json!({"capabilities": {"alwaysMatch": wanted}}));
        let session = format!("{sessions}/{}", session["sessionId"].as_str().unwrap());
        let browser = Self { session, _driver: driver, _data: data };
        browser.visit(url);
        browser
    }

    pub fn open_file(path: &Path) -> Self {
        Self::open(&format!("file://{}", path.display()))
    }

    #[track_caller]
    fn send(&self, command: &str, body: Value) -> Value {
        post(&format!("{}/{command}", self.session), body)
    }

    pub fn visit(&self, url: &str) {
        self.send("url", json!({"url": url}));
    }

    #[track_caller]
    pub fn evaluate(&self, expression: &str) -> Value {
        self.send("execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    /// The texts of the elements that match, as of now.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let texts = format!("[...document.querySelectorAll({})].map((it) => it.textContent)", json!(selector));
        serde_json::from_value(self.evaluate(&texts)).unwrap()
    }

    /// Waits for an element that matches and holds `text`. A script error ends the wait.
    #[track_caller]
    pub fn find(&self, selector: &str, text: &str) -> String {
        let (all, text) = (format!("[...document.querySelectorAll({})]", json!(selector)), json!(text));
        wait_for(&format!("{selector} with {text}"), || {
            let found = self.evaluate(&format!("{all}.find((it) => it.textContent.includes({text}))"));
            self.assert_no_console_error();
            Some(found.as_object()?.values().next()?.as_str()?.to_owned())
        })
    }

    #[track_caller]
    pub fn click(&self, selector: &str, text: &str) {
        self.send(&format!("element/{}/click", self.find(selector, text)), json!({}));
    }

    /// Types on the keyboard, wherever the focus is.
    pub fn press(&self, keys: &str) {
        let strokes = keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        let keyboard = json!({"type": "key", "id": "keyboard", "actions": strokes.collect::<Value>()});
        self.send("actions", json!({"actions": [keyboard]}));
    }

    pub fn answer_prompt(&self, text: &str) {
        self.send("alert/text", json!({"text": text}));
        self.send("alert/accept", json!({}));
    }

    #[track_caller]
    pub fn assert_no_console_error(&self) {
        let log = self.send("se/log", json!({"type": "browser"}));
        let errors: Vec<_> = log.as_array().unwrap().iter().filter(|entry| entry["level"] == "SEVERE").collect();
        assert!(errors.is_empty(), "{errors:#?}");
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = client().delete(&self.session).call();
    }
}
