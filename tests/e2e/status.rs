//! Live status, seen through a small terminal emulator.

use std::fs::File;
use std::io::Read;
use std::sync::{Arc, Mutex};

use rustix::pty::{self, OpenptFlags};
use rustix::termios::{Winsize, tcsetwinsize};

use crate::support::{Sandbox, wait_for};

const ROWS: usize = 10;

/// It writes half lines while the status is up, and its generator waits for the test.
const SCRIPT: &str = r#"@generated function stuck(x)
    while !isfile("go") Libc.systemsleep(0.02) end
    :x
end
for i in 1:12 println("before ", i) end
print("half")
stuck(1)
println(" a line")
for i in 1:12 print("after "); sleep(0.04); println(stderr, i) end
"#;

/// Knows the escapes that the status line may use, and refuses any other.
struct Screen {
    /// With the rows that scrolled off the top.
    lines: Vec<Vec<char>>,
    cursor: (usize, usize),
    saved: (usize, usize),
    /// The last row that scrolls.
    bottom: usize,
}

impl Screen {
    fn after(output: &[u8]) -> Self {
        let mut screen = Self { lines: vec![Vec::new(); ROWS], cursor: (0, 0), saved: (0, 0), bottom: ROWS - 1 };
        let output = String::from_utf8_lossy(output);
        let mut chars = output.chars();
        while let Some(c) = chars.next() {
            match (c, if c == '\x1b' { chars.next() } else { None }) {
                ('\r', _) => screen.cursor.1 = 0,
                ('\n', _) | (_, Some('D')) => screen.line_feed(),
                (_, Some('7')) => screen.saved = screen.cursor,
                (_, Some('8')) => screen.cursor = screen.saved,
                (_, Some('[')) => {
                    let Some(end) = chars.as_str().find(|c: char| c.is_alphabetic()) else { break };
                    screen.control(&chars.by_ref().take(end + 1).collect::<String>());
                }
                (_, Some(other)) => panic!("unknown escape {other}"),
                (c, None) => {
                    let column = screen.cursor.1;
                    let row = screen.row(screen.cursor.0);
                    row.resize(row.len().max(column + 1), ' ');
                    row[column] = c;
                    screen.cursor.1 += 1;
                }
            }
        }
        screen
    }

    fn row(&mut self, row: usize) -> &mut Vec<char> {
        let at = self.lines.len() - ROWS + row;
        &mut self.lines[at]
    }

    fn line_feed(&mut self) {
        if self.cursor.0 == self.bottom {
            self.lines.insert(self.lines.len() - ROWS + self.bottom + 1, Vec::new());
        } else {
            self.cursor.0 = (self.cursor.0 + 1).min(ROWS - 1);
        }
    }

    fn control(&mut self, sequence: &str) {
        let (numbers, letter) = sequence.split_at(sequence.len() - 1);
        let numbers: Vec<usize> = numbers.split(';').flat_map(str::parse).collect();
        match (letter, &numbers[..]) {
            ("A", []) => self.cursor.0 = self.cursor.0.saturating_sub(1),
            ("H", &[row, column]) => self.cursor = (row - 1, column - 1),
            ("K", [2]) => self.row(self.cursor.0).clear(),
            ("r", []) => (self.bottom, self.cursor) = (ROWS - 1, (0, 0)),
            ("r", &[1, bottom]) => (self.bottom, self.cursor) = (bottom - 1, (0, 0)),
            _ => panic!("unknown escape [{sequence}; under NO_COLOR there is no colour either"),
        }
    }

    fn text(&self) -> Vec<String> {
        self.lines.iter().map(String::from_iter).collect()
    }
}

#[test]
fn the_status_names_what_is_compiling_and_leaves_the_scripts_output_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("main.jl", SCRIPT);
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let mut display = File::from(pty::openpt(flags).unwrap());
    pty::unlockpt(&display).unwrap();
    tcsetwinsize(&display, Winsize { ws_row: ROWS as u16, ws_col: 90, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
    let terminal = || pty::ioctl_tiocgptpeer(&display, flags).unwrap();
    // The timeout ends the run if the test fails before it lets the generator go.
    let mut jlat = (sandbox.jlat(&["profile", "--timeout", "300", "main.jl"]))
        .envs([("TERM", "xterm"), ("NO_COLOR", "1")])
        .stdout(terminal())
        .stderr(terminal())
        .spawn()
        .unwrap();
    let output = Arc::new(Mutex::new(Vec::new()));
    let screen = || Screen::after(&output.lock().unwrap());
    let (sink, mut buffer) = (output.clone(), [0; 4096]);
    let reader = std::thread::spawn(move || {
        while let Ok(length @ 1..) = display.read(&mut buffer) {
            sink.lock().unwrap().extend(&buffer[..length]);
        }
    });

    let names_the_generator = |line: &String| line.ends_with("in @generated expansion of stuck(::Int64)");
    let status = wait_for("the status", || screen().text().pop().filter(names_the_generator));
    sandbox.write("go", "");
    assert!(jlat.wait().unwrap().success());
    reader.join().unwrap();
    assert!(status.starts_with("jlat: ") && status.contains(" s · main.jl:7 · "), "{status}");

    let numbered = |word: &'static str| (1..=12).map(move |i| format!("{word} {i}"));
    let expected: Vec<_> = numbered("before").chain(["half a line".into()]).chain(numbered("after")).collect();
    let lines = screen().text();
    assert_eq!(lines[..expected.len()], expected);
    assert!(lines[expected.len() + 1].starts_with("── jlat: main.jl"), "{lines:#?}");
    assert!(!lines.iter().any(|line| line.contains(" s · ")), "{lines:#?}");
    assert_eq!(screen().bottom, ROWS - 1);
}
