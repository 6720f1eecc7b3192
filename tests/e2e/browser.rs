//! Headless Chromium, driven through chromedriver. Both are found on PATH, or through CHROMIUM and CHROMEDRIVER.

#![allow(dead_code, reason = "the tests of the service use the tabs")]

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Run, Running, wait_for};

pub const ENTER: &str = "\u{e007}";
pub const ESCAPE: &str = "\u{e00c}";
pub const DOWN: &str = "\u{e015}";

/// Long enough for a run of Julia on a busy machine.
const PATIENCE: Duration = Duration::from_secs(120);
const WHOLE_PAGE: &str = "`${location.hash} ${document.documentElement.innerText?.slice(0, 4000)}`";

/// WebDriver's key for a reference to an element.
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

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

pub struct Tab(Value);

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

    pub fn reload(&self) {
        self.send("refresh", json!({}));
    }

    pub fn back(&self) {
        self.send("back", json!({}));
    }

    /// Opens `url` in a new tab, which the later commands go to.
    pub fn open_tab(&self, url: &str) -> Tab {
        let tab = Tab(self.send("window/new", json!({"type": "tab"}))["handle"].take());
        self.switch_to(&tab);
        self.visit(url);
        tab
    }

    pub fn switch_to(&self, tab: &Tab) {
        self.send("window", json!({"handle": tab.0}));
    }

    /// Sets the width of the page, which may be less than that of any window.
    pub fn resize(&self, width: u32) {
        let params = json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false});
        self.send("goog/cdp/execute", json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": params}));
    }

    /// Waits until a JavaScript expression is truthy, and returns its value. A script error ends the wait.
    #[track_caller]
    pub fn until(&self, expression: &str) -> Value {
        let start = Instant::now();
        loop {
            let value = self.evaluate(&format!("({expression}) || null"));
            self.assert_no_console_error();
            if !value.is_null() {
                return value;
            }
            assert!(start.elapsed() < PATIENCE, "never true: {expression}\n{}", self.evaluate(WHOLE_PAGE));
            std::thread::sleep(Duration::from_millis(30));
        }
    }

    /// A promise is awaited.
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
        let found = self.until(&format!("{all}.find((it) => it.textContent.includes({text}))"));
        found[ELEMENT].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn click(&self, selector: &str, text: &str) {
        let element = self.find(selector, text);
        // The driver takes what is under the sticky header to be in sight.
        let script = "arguments[0].scrollIntoView({block: 'nearest'})";
        self.send("execute/sync", json!({"script": script, "args": [{ELEMENT: element}]}));
        self.send(&format!("element/{element}/click"), json!({}));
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

    /// The browser logs a request that failed, whether or not the page deals with it. Those are not counted.
    #[track_caller]
    pub fn assert_no_console_error(&self) {
        let log = self.send("se/log", json!({"type": "browser"}));
        let is_error = |entry: &&Value| entry["level"] == "SEVERE" && entry["source"] != "network";
        let errors: Vec<_> = log.as_array().unwrap().iter().filter(is_error).collect();
        assert!(errors.is_empty(), "{errors:#?}");
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = client().delete(&self.session).call();
    }
}
