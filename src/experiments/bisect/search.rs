//! Chooses which variants to compile, and reads the answer off their times.
//!
//! The time of the first k statements grows with k, and a slow statement is a step in that curve. The search halves
//! the stretch that rises most until each is one statement or too flat to matter.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::{Result, bail};
use serde::Serialize;

use crate::model::{MILLISECOND, Nanos};
use crate::rewrite::outline::Statement;

/// A stretch with a smaller share of the time than this is not divided further.
const LEAST_SHARE: f64 = 0.15;
/// This takes the place of `LEAST_SHARE` once slow statements explain over half of the time.
const LEAST_FURTHER_SHARE: f64 = 0.25;
/// A step this large is beyond noise, so its ends are not measured again.
const CERTAIN_SHARE: f64 = 0.65;
/// A statement counts as slow if it takes at least this many times the average.
const STANDS_OUT: f64 = 1.3;
/// If all statements together take less than this, the steps are too small to tell from noise.
const LEAST_TOTAL: Nanos = 50 * MILLISECOND;

pub enum Measured {
    Time(Nanos),
    /// The trial was stopped at this limit.
    Over(Nanos),
    /// Julia refused the variant, with this message.
    Invalid(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    /// The slow statements carry most of the time.
    Concentrated,
    /// Some statements are slow, but the others together carry more of the time.
    Mixed,
    Spread,
    /// There is too little time to divide.
    Quick,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Point {
    pub kept: usize,
    pub time: Nanos,
    /// Whether the trial was stopped at its limit, which `time` then holds.
    pub over: bool,
}

/// A range of statements, and the compile time that they add to that of the statements before them.
#[derive(Debug, Clone, PartialEq)]
pub struct Stretch {
    pub statements: Range<usize>,
    pub time: Nanos,
    pub over: bool,
}

#[derive(Debug)]
pub struct Answer {
    pub shape: Shape,
    /// Costliest first.
    pub slow: Vec<Stretch>,
    /// The measured points, from the variant with no statements to the whole function.
    pub curve: Vec<Point>,
    pub trials: usize,
    /// The trials ran out before the search ended.
    pub exhausted: bool,
}

struct Search<'a> {
    statements: &'a [Statement],
    /// The least time of each variant, and how often it was measured.
    points: BTreeMap<usize, (Point, usize)>,
    /// Places where a cut gives invalid code.
    barred: BTreeSet<usize>,
}

/// `measure(k)` compiles the function with only its first `k` statements.
pub fn search(
    statements: &[Statement],
    max_trials: usize,
    mut measure: impl FnMut(usize) -> Result<Measured>,
) -> Result<Answer> {
    let mut search = Search { statements, points: BTreeMap::new(), barred: BTreeSet::new() };
    let mut trials = 0;
    while let Some(kept) = search.next().filter(|_| trials < max_trials) {
        trials += 1;
        search.record(kept, measure(kept)?)?;
    }
    let slow = search.slow();
    let shape = match search.share(slow.iter().map(|stretch| stretch.time).sum()) {
        _ if search.total() < LEAST_TOTAL && !search.is_over() => Shape::Quick,
        _ if slow.is_empty() => Shape::Spread,
        share if share > 0.5 => Shape::Concentrated,
        _ => Shape::Mixed,
    };
    Ok(Answer { shape, slow, curve: search.curve(), trials, exhausted: search.next().is_some() })
}

impl Search<'_> {
    fn record(&mut self, kept: usize, measured: Measured) -> Result<()> {
        let point = match measured {
            Measured::Over(_) if kept == 0 => {
                bail!("even without its statements the function passes the time limit; raise `--trial-timeout`")
            }
            Measured::Time(time) => Point { kept, time, over: false },
            Measured::Over(time) => Point { kept, time, over: true },
            Measured::Invalid(message) if kept == 0 || kept == self.statements.len() => {
                bail!("Julia cannot define and compile the function again from its source:\n{message}")
            }
            // A macro may accept only certain statements in its block.
            Measured::Invalid(_) => {
                let parent = self.statements[kept].parent;
                self.barred.extend(parent.map_or(kept..kept + 1, |parent| parent + 1..self.statements[parent].end));
                self.points.remove(&kept);
                return Ok(());
            }
        };
        let (least, count) = self.points.entry(kept).or_insert((point, 0));
        *count += 1;
        if point.time < least.time {
            *least = point;
        }
        Ok(())
    }

    fn next(&self) -> Option<usize> {
        let all = self.statements.len();
        if let Some(end) = [all, 0].into_iter().find(|end| !self.points.contains_key(end)) {
            return Some(end);
        }
        if self.total() < LEAST_TOTAL && !self.is_over() {
            return None;
        }
        let is_unconfirmed = |kept: &usize| matches!(self.points[kept], (Point { over: false, .. }, 1));
        // The whole function is measured twice, because no later point can show that noise made its time too high.
        if is_unconfirmed(&all) {
            return Some(all);
        }
        self.large_stretches().into_iter().find_map(|Stretch { statements, time, .. }| {
            let ends = [statements.end, statements.start].into_iter().filter(|_| self.share(time) < CERTAIN_SHARE);
            self.middle(&statements).or_else(|| ends.into_iter().find(is_unconfirmed))
        })
    }

    /// A place to cut near the middle. One between outer statements is least likely to trouble a macro.
    fn middle(&self, within: &Range<usize>) -> Option<usize> {
        let places = (within.start + 1..within.end).filter(|kept| !self.barred.contains(kept));
        places.min_by_key(|&kept| {
            let distance = (2 * kept).abs_diff(within.start + within.end);
            let is_near = distance <= within.len() / 3;
            (if is_near { self.statements[kept].depth } else { usize::MAX }, distance)
        })
    }

    /// Noise only adds time, so no point is taken to be higher than a later one.
    fn curve(&self) -> Vec<Point> {
        let mut curve: Vec<Point> = self.points.values().map(|&(point, _)| point).collect();
        for index in (1..curve.len()).rev() {
            if curve[index].time < curve[index - 1].time {
                curve[index - 1] = Point { kept: curve[index - 1].kept, ..curve[index] };
            }
        }
        curve
    }

    fn total(&self) -> Nanos {
        self.points.values().next_back().map_or(0, |(whole, _)| whole.time) - self.curve()[0].time
    }

    fn is_over(&self) -> bool {
        self.points.values().next_back().is_some_and(|(whole, _)| whole.over)
    }

    fn share(&self, time: Nanos) -> f64 {
        time as f64 / self.total().max(1) as f64
    }

    /// The stretches between neighbouring points that matter, costliest first.
    fn large_stretches(&self) -> Vec<Stretch> {
        let between = |pair: &[Point]| Stretch {
            statements: pair[0].kept..pair[1].kept,
            time: pair[1].time - pair[0].time,
            over: pair[1].over,
        };
        let mut stretches: Vec<Stretch> = self.curve().windows(2).map(between).collect();
        stretches.sort_by_key(|stretch| Reverse(stretch.time));
        let mut explained = 0.0;
        stretches.retain(|stretch| {
            let (share, least) =
                (self.share(stretch.time), if explained > 0.5 { LEAST_FURTHER_SHARE } else { LEAST_SHARE });
            explained +=
                if self.middle(&stretch.statements).is_none() && self.stands_out(stretch) { share } else { 0.0 };
            share >= least
        });
        stretches
    }

    fn stands_out(&self, stretch: &Stretch) -> bool {
        let even_share = stretch.statements.len() as f64 / self.statements.len() as f64;
        self.share(stretch.time) >= (STANDS_OUT * even_share).min(CERTAIN_SHARE)
    }

    fn slow(&self) -> Vec<Stretch> {
        let is_timed = self.total() >= LEAST_TOTAL || self.is_over();
        self.large_stretches().into_iter().filter(|stretch| is_timed && self.stands_out(stretch)).collect()
    }
}

impl Answer {
    pub fn whole(&self) -> Point {
        self.curve[self.curve.len() - 1]
    }

    /// The `p` for which the time is closest to `statements^p`, by least squares on logarithms.
    pub fn exponent(&self) -> Option<f64> {
        let (empty, whole) = (self.curve[0].time, self.whole().time);
        let usable = self.curve.iter().filter(|point| !point.over && point.time - empty > (whole - empty) / 20);
        let logs: Vec<_> = usable.map(|point| ((point.kept as f64).ln(), ((point.time - empty) as f64).ln())).collect();
        let mean = logs.iter().map(|(x, _)| x).sum::<f64>() / logs.len() as f64;
        let slope = logs.iter().map(|(x, y)| (x - mean) * y).sum::<f64>();
        (logs.len() >= 3).then(|| slope / logs.iter().map(|(x, _)| (x - mean).powi(2)).sum::<f64>())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rewrite::outline::tests::outline;

    fn flat(count: usize) -> Vec<Statement> {
        outline(&format!("function f()\n{}end", "g()\n".repeat(count))).unwrap().statements
    }

    fn millis(time: f64) -> Measured {
        Measured::Time((time * 1e6) as Nanos)
    }

    fn slow(answer: &Answer) -> Vec<(usize, usize)> {
        answer.slow.iter().map(|stretch| (stretch.statements.start, stretch.statements.end)).collect()
    }

    #[test]
    fn one_slow_statement_in_a_thousand_takes_at_most_25_noisy_trials() {
        let (statements, mut random) = (flat(1000), fastrand::Rng::with_seed(4));
        for planted in (0..1000).step_by(9) {
            let measure = |kept: usize| {
                let time = 10.0 + 1.5 * kept as f64 + if kept > planted { 3000.0 } else { 0.0 };
                Ok(millis(time * (1.0 + 0.15 * random.f64())))
            };
            let answer = search(&statements, 40, measure).unwrap();
            assert_eq!((answer.shape, slow(&answer)), (Shape::Concentrated, vec![(planted, planted + 1)]));
            assert!(answer.trials <= 25, "{} trials for statement {planted}", answer.trials);
        }
    }

    #[test]
    fn two_slow_statements_are_both_named_and_a_minor_one_is_not_called_most() {
        let steps = |first: f64, second: f64| {
            let step = |kept: usize, at: usize, time: f64| if kept > at { time } else { 0.0 };
            let measure = |kept| Ok(millis(kept as f64 + step(kept, 20, first) + step(kept, 150, second)));
            search(&flat(200), 40, measure).unwrap()
        };
        let (both, minor) = (steps(1000.0, 1200.0), steps(100.0, 0.0));
        assert_eq!((both.shape, slow(&both)), (Shape::Concentrated, vec![(150, 151), (20, 21)]));
        assert_eq!((minor.shape, slow(&minor)), (Shape::Mixed, vec![(20, 21)]));
    }

    #[test]
    fn an_even_cost_blames_no_statement_and_gives_its_growth() {
        for (count, power) in [(6, 1), (1000, 1), (1000, 2)] {
            let measure = |kept| Ok(millis(10.0 + 4000.0 * (kept as f64 / count as f64).powi(power)));
            let answer = search(&flat(count), 40, measure).unwrap();
            assert_eq!((answer.shape, slow(&answer), answer.exhausted), (Shape::Spread, vec![], false));
            assert!((answer.exponent().unwrap() - f64::from(power)).abs() < 0.01);
        }
    }

    #[test]
    fn a_stall_in_one_trial_blames_no_statement() {
        for stalled in 1..12 {
            let mut trial = 0;
            let measure = |kept| {
                trial += 1;
                Ok(millis(4.0 * kept as f64 + if trial == stalled { 900.0 } else { 0.0 }))
            };
            assert_eq!(search(&flat(500), 40, measure).unwrap().shape, Shape::Spread);
        }
    }

    #[test]
    fn passing_the_limit_blames_a_statement_only_if_the_time_jumps_there() {
        let limited = |time: fn(usize) -> f64| {
            let over = Measured::Over;
            let measure = |kept| Ok(if time(kept) > 1e4 { over(10_000 * MILLISECOND) } else { millis(time(kept)) });
            search(&flat(1000), 40, measure).unwrap()
        };
        let endless = limited(|kept| if kept > 700 { f64::INFINITY } else { kept as f64 });
        assert_eq!((slow(&endless), endless.slow[0].over), (vec![(700, 701)], true));
        assert_eq!(limited(|kept| 40.0 * kept as f64).shape, Shape::Spread);
    }

    #[test]
    fn a_block_that_cannot_be_cut_is_blamed_whole() {
        let statements = outline("function f()\na\n@m begin\nb\nc\nd\nend\ne\nend").unwrap().statements;
        let measure = |kept| {
            Ok(if (2..5).contains(&kept) { Measured::Invalid("no".into()) } else { millis((kept / 5 * 900) as f64) })
        };
        assert_eq!(slow(&search(&statements, 40, measure).unwrap()), [(1, 5)]);
    }

    #[test]
    fn a_quick_function_and_too_few_trials_are_reported() {
        let quick = search(&flat(10), 40, |kept| Ok(millis(kept as f64))).unwrap();
        assert_eq!((quick.shape, quick.trials, slow(&quick)), (Shape::Quick, 2, vec![]));
        let cut_short = search(&flat(64), 6, |kept| Ok(millis(if kept > 3 { 900.0 } else { 0.0 }))).unwrap();
        assert_eq!((cut_short.exhausted, slow(&cut_short)), (true, vec![(0, 8)]));
    }
}
