//! Checks that a run with cached code has the stdout and exit status of plain runs.

use anyhow::{Result, bail};
use serde::Serialize;

use super::children::Finished;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(tag = "verdict", rename_all = "kebab-case")]
pub enum Proof {
    /// Stdout and the exit status were those of the plain run.
    Same,
    /// Two plain runs differ from each other. The lines on which they agree were the same with the cache.
    Varies {
        steady_lines: usize,
        lines: usize,
    },
    NotTried,
}

/// `plain_again` is only called if the two runs differ. A cache that changes what plain runs agree on is an error.
pub fn prove(plain: &Finished, cached: &Finished, plain_again: impl FnOnce() -> Result<Finished>) -> Result<Proof> {
    if (plain.status, &plain.stdout) == (cached.status, &cached.stdout) {
        return Ok(Proof::Same);
    }
    let again = plain_again()?;
    if plain.status == again.status && plain.status != cached.status {
        let (plain, error) = (plain.status, cached.quoted_error());
        bail!("the script exits with {plain}, but with {} when it is cached{error}", cached.status);
    }
    let [first, second, cached] = [plain, &again, cached].map(|run| lines(&run.stdout));
    // Once the plain runs have different numbers of lines, nothing after their first difference lines up.
    let agreed = first.iter().zip(&second).take_while(|(first, second)| first == second).count();
    let comparable = if first.len() == second.len() { first.len().max(cached.len()) } else { agreed };
    let mut steady_lines = 0;
    for line in (0..comparable).filter(|&line| first.get(line) == second.get(line)) {
        if cached.get(line) != first.get(line) {
            let [plain, cached] = [&first, &cached].map(|lines| quote(lines.get(line).copied()));
            bail!("line {} of the script's output is {plain}, but {cached} when it is cached", line + 1);
        }
        steady_lines += 1;
    }
    Ok(Proof::Varies { steady_lines, lines: first.len() })
}

fn lines(output: &[u8]) -> Vec<&[u8]> {
    output.split_inclusive(|&byte| byte == b'\n').collect()
}

fn quote(line: Option<&[u8]>) -> String {
    let shown = |line| String::from_utf8_lossy(line).trim_end_matches('\n').chars().take(100).collect::<String>();
    line.map_or_else(|| "missing".into(), |line| format!("`{}`", shown(line)))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn run(status: i32, stdout: &str) -> Finished {
        Finished { status, stdout: stdout.into(), stderr: String::new(), time: Duration::ZERO }
    }

    fn verdict(plain: &str, cached: &str, again: &str) -> Result<Proof, String> {
        prove(&run(0, plain), &run(0, cached), || Ok(run(0, again))).map_err(|error| error.to_string())
    }

    #[test]
    fn equal_runs_need_no_third() {
        assert_eq!(prove(&run(3, "a\n"), &run(3, "a\n"), || bail!("ran again")).unwrap(), Proof::Same);
    }

    #[test]
    fn only_lines_that_plain_runs_agree_on_are_compared() {
        let varies = |steady_lines, lines| Ok(Proof::Varies { steady_lines, lines });
        assert_eq!(verdict("a\n1 s\nb\n", "a\n2 s\nb\n", "a\n3 s\nb\n"), varies(2, 3));
        assert_eq!(verdict("a\nx\nb\n", "a\nb\n", "a\nx\nx\nb\n").map_err(|_| ()), Err(()));
        assert_eq!(verdict("a\nx\nb\n", "a\nb\n", "a\ny\ny\nb\n"), varies(1, 3));
    }

    #[test]
    fn a_change_that_only_the_cache_makes_is_an_error() {
        let error = |line, plain, cached| {
            Err(format!("line {line} of the script's output is {plain}, but {cached} when it is cached"))
        };
        assert_eq!(verdict("1 s\nb\n", "2 s\nc\n", "3 s\nb\n"), error(2, "`b`", "`c`"));
        assert_eq!(verdict("a\n", "a\nb\n", "a\n"), error(2, "missing", "`b`"));
        let failed = prove(&run(0, "a\n"), &run(1, "a\n"), || Ok(run(0, "a\n"))).unwrap_err();
        assert_eq!(failed.to_string(), "the script exits with 0, but with 1 when it is cached");
    }
}
