//! What waiting for the slowest of many tasks costs.

use std::collections::BTreeMap;

use mrsim_tasks::Skew;

fn normal_share_below(deviations: f64) -> f64 {
    0.5 * libm::erfc(-deviations / std::f64::consts::SQRT_2)
}

/// Where an increasing function reaches `target`, between two bounds.
fn solve([mut low, mut high]: [f64; 2], target: f64, function: impl Fn(f64) -> f64) -> f64 {
    for _ in 0..20 {
        let middle = (low + high) / 2.0;
        *if function(middle) < target { &mut low } else { &mut high } = middle;
    }
    (low + high) / 2.0
}

/// The mean of the largest of so many standard normal draws, by Blom's approximation.
pub(crate) fn largest_normal(count: f64) -> f64 {
    if count <= 1.0 {
        return 0.0;
    }
    solve([0.0, 8.0], (count - 0.375) / (count + 0.25), normal_share_below)
}

/// When the last task leaves slots that share a queue, in mean task times. `waves` is tasks over
/// slots, and `variation` a task's deviation over its mean.
pub(crate) fn last_finish(waves: f64, slots: f64, variation: f64) -> f64 {
    if waves <= 1.0 {
        return 1.0 + variation * largest_normal(waves * slots);
    }
    if slots <= 1.0 {
        return waves;
    }
    // Each slot is a renewal process. Only the renewals near the end are in doubt.
    let variation = variation.max(1e-6);
    let reach = (4.0 * variation * waves.sqrt()).min(12.0).ceil() + 1.0;
    let certain = (waves - reach - 1.0).floor().max(0.0);
    let finished_by = |time: f64| {
        let doubtful = (1..=2 * reach as u32 + 1).map(|later| certain + f64::from(later));
        let chance = |nth: f64| normal_share_below((time - nth) / (variation * nth.sqrt()));
        certain + doubtful.map(chance).sum::<f64>()
    };
    let last_start = solve([waves - 3.0, waves + 1.0], waves - 1.0 - 0.5 / slots, finished_by);
    // Those that started within a deviation before it may well end after it.
    let rivals = slots * (finished_by(last_start) - finished_by(last_start - variation));
    let lead = (largest_normal(1.0 + 2.0 * rivals) - 0.5).max(0.0);
    (last_start + 1.0 + variation * lead).max(waves)
}

/// The largest of so many tasks' shares, as a multiple of the mean.
pub(crate) fn heaviest(skew: &Skew, tasks: f64) -> f64 {
    match skew {
        Skew::Even => 1.0,
        Skew::Zipf(exponent) => {
            // The first terms of the sum, and an integral for the rest.
            let exact = tasks.min(16.0);
            let head: f64 = (1..=exact as u32).map(|rank| libm::pow(rank.into(), -exponent)).sum();
            let power = if *exponent == 1.0 { 1e-6 } else { 1.0 - exponent };
            let tail = (libm::pow(tasks + 0.5, power) - libm::pow(exact + 0.5, power)) / power;
            tasks / (head + tail)
        }
        Skew::Lognormal(sigma) => {
            libm::exp(sigma * (largest_normal(tasks) - sigma / 2.0)).min(tasks).max(1.0)
        }
        Skew::Weights(given) => {
            skew.weights(given.len().min(tasks as usize), || 0.0).into_iter().fold(1.0, f64::max)
        }
        Skew::Keys(keys) => {
            // Only the tasks with a hot key are visited, since there may be very many others.
            let mut shares = BTreeMap::<u64, f64>::new();
            for &(hash, share) in keys {
                *shares.entry(u64::from(hash) % (tasks as u64).max(1)).or_default() += share;
            }
            let hot: f64 = shares.values().sum();
            let most = shares.into_values().fold(0.0, f64::max);
            ((1.0 - hot).max(0.0) + most * tasks) / hot.max(1.0)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_heaviest_of_hot_keys_is_the_simulators() {
        let skew = Skew::Keys(vec![(1, 0.2), (5, 0.15), (2, 0.3)]);
        for tasks in 1..8 {
            let largest = skew.weights(tasks, || 0.0).into_iter().fold(0.0, f64::max);
            assert!((heaviest(&skew, tasks as f64) - largest).abs() < 1e-9, "{tasks} tasks");
        }
    }
}
