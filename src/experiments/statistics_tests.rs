//! Apart from `statistics.rs`, which the benchmarks compile without a test harness.

use super::Rounds;
use super::statistics::*;

#[test]
fn the_interval_is_welchs_on_logarithms() {
    // Both have a standard deviation of 0.1, so there are 4 degrees of freedom.
    let first = [-0.1_f64, 0.0, 0.1].map(f64::exp);
    let ratio = Ratio::of(&first, &first.map(|value| value / 2.0)).unwrap();
    let margin = (2.776 * (0.02_f64 / 3.0).sqrt()).exp();
    for (found, expected) in [(ratio.value, 0.5), (ratio.low, 0.5 / margin), (ratio.high, 0.5 * margin)] {
        assert!((found - expected).abs() < 1e-6, "{ratio:?}");
    }
    assert!((typical(&[1.0, 4.0]) - 2.0).abs() < 1e-12);
}

#[test]
fn a_verdict_needs_a_change_beyond_noise_that_is_worth_having() {
    let verdict = |first: &[f64], second: &[f64]| Ratio::of(first, second).map(Ratio::verdict);
    assert_eq!(verdict(&[2.0, 2.1, 1.9], &[1.0, 1.1, 0.9]), Some(Verdict::Faster));
    assert_eq!(verdict(&[1.0, 1.1, 0.9], &[2.0, 2.1, 1.9]), Some(Verdict::Slower));
    assert_eq!(verdict(&[1.0, 1.4, 0.8], &[0.9, 0.7, 1.1]), Some(Verdict::Same));
    assert_eq!(verdict(&[1.0; 50], &[0.98; 50]), Some(Verdict::Same));
    assert_eq!(verdict(&[0.0; 3], &[0.0; 3]), Some(Verdict::Same));
    assert_eq!(verdict(&[2.0], &[1.0]), None);
}

/// The verdict and the number of rounds, when each time has noise of about `noise` and now and then a stall.
fn simulate(random: &mut fastrand::Rng, ratio: f64, noise: f64) -> (Verdict, usize) {
    let mut time = |typical: f64| {
        let normal = (0..12).map(|_| random.f64()).sum::<f64>() - 6.0;
        typical * (noise * normal).exp() * if random.u8(..20) == 0 { 1.3 } else { 1.0 }
    };
    let (mut first, mut second, rounds) = (Vec::new(), Vec::new(), Rounds::default());
    loop {
        first.push(time(1.0));
        second.push(time(ratio));
        let found = Ratio::of(&first, &second).filter(|_| first.len() >= rounds.least);
        if let Some(found) = found.filter(|found| found.is_settled() || first.len() == rounds.most) {
            return (found.verdict(), first.len());
        }
    }
}

#[test]
fn stopping_early_keeps_false_verdicts_rare_and_finds_a_halving_quickly() {
    let mut random = fastrand::Rng::with_seed(5);
    for noise in [0.01, 0.05, 0.15] {
        let wrong = (0..2000).filter(|_| simulate(&mut random, 1.0, noise).0 != Verdict::Same).count();
        assert!(wrong < 80, "{wrong} of 2000 at a noise of {noise}");
    }
    let halvings: Vec<_> = (0..200).map(|_| simulate(&mut random, 0.5, 0.05)).collect();
    assert!(halvings.iter().all(|&(verdict, _)| verdict == Verdict::Faster));
    assert!(halvings.iter().map(|&(_, rounds)| rounds).sum::<usize>() < 200 * 4);
}
