//! The solver against a slow twin that solves everything again at each event.

use mrsim_kernel::{Activity, Precision, ResourceId, Simulation};
use mrsim_units::{Duration, Time};
use proptest::{collection::vec, option, prelude::*, test_runner::RngSeed};

#[derive(Debug, Clone)]
struct Work {
    start: f64,
    amount: f64,
    cap: Option<f64>,
    uses: Vec<(usize, f64)>,
    abort_after: Option<f64>,
}

#[derive(Debug, Clone)]
struct Case {
    /// Each resource's capacity, and how much each further user costs it.
    resources: Vec<(f64, f64)>,
    work: Vec<Work>,
}

fn efficiency(crowding: f64, users: usize) -> f64 {
    1.0 / (1.0 + crowding * (users as f64 - 1.0))
}

/// Whole numbers make ties, which are the hard part; near ties are the rest of it.
fn quantity() -> impl Strategy<Value = f64> {
    prop_oneof![(1..4).prop_map(f64::from), 1.0..1.02, 0.1..10.0]
}

fn cases(most_work: usize, crowding: f64) -> impl Strategy<Value = Case> {
    vec((quantity(), prop_oneof![Just(0.0), Just(crowding)]), 1..10).prop_flat_map(
        move |resources| {
            let uses = vec((0..resources.len(), prop_oneof![Just(1.0), quantity()]), 1..5);
            let work = (
                0..40,
                quantity(),
                option::weighted(0.3, quantity()),
                uses,
                option::weighted(0.1, 0.1..20.0),
            );
            let work = work.prop_map(|(start, amount, cap, uses, abort_after)| Work {
                start: f64::from(start),
                amount,
                cap: cap.map(|cap| cap / 8.0),
                uses,
                abort_after,
            });
            vec(work, 1..most_work)
                .prop_map(move |work| Case { resources: resources.clone(), work })
        },
    )
}

/// Raises all rates together, and freezes each as it meets its cap or fills a resource.
fn fair_rates(case: &Case, active: &[usize]) -> Vec<f64> {
    let weights_on =
        |resource, id: usize| case.work[id].uses.iter().filter(move |used| used.0 == resource);
    let mut rates = vec![None; case.work.len()];
    loop {
        let level_of = |resource: usize| {
            let (capacity, crowding) = case.resources[resource];
            let users = active.iter().flat_map(|&id| weights_on(resource, id)).count();
            let (mut left, mut weight) = (capacity * efficiency(crowding, users), 0.0);
            for &id in active {
                for used in weights_on(resource, id) {
                    rates[id].map_or_else(|| weight += used.1, |rate: f64| left -= used.1 * rate);
                }
            }
            left / weight
        };
        let levels: Vec<f64> = (0..case.resources.len()).map(level_of).collect();
        let limit = |id: usize| {
            let work = &case.work[id];
            work.uses
                .iter()
                .map(|used| levels[used.0])
                .fold(work.cap.unwrap_or(f64::INFINITY), f64::min)
        };
        let open = active.iter().copied().filter(|&id| rates[id].is_none());
        match open.min_by(|&a, &b| limit(a).total_cmp(&limit(b))) {
            Some(id) => rates[id] = Some(limit(id)),
            None => return rates.into_iter().map(Option::unwrap_or_default).collect(),
        }
    }
}

fn slow_twin(case: &Case) -> Vec<f64> {
    let mut left: Vec<f64> = case.work.iter().map(|work| work.amount).collect();
    let mut ends = vec![f64::INFINITY; left.len()];
    let abort_at =
        |id: usize| case.work[id].start + case.work[id].abort_after.unwrap_or(f64::INFINITY);
    let mut now = 0.0;
    while ends.contains(&f64::INFINITY) {
        let active: Vec<_> =
            (0..left.len()).filter(|&id| case.work[id].start <= now && ends[id] > now).collect();
        let rates = fair_rates(case, &active);
        let starts = case.work.iter().map(|work| work.start).filter(|&start| start > now);
        let stops = active.iter().map(|&id| abort_at(id).min(now + left[id] / rates[id]));
        let next = starts.chain(stops).fold(f64::INFINITY, f64::min);
        for id in active {
            left[id] -= rates[id] * (next - now);
            if left[id] < 1e-10 || abort_at(id) <= next {
                ends[id] = next;
            }
        }
        now = next;
    }
    ends
}

enum Event {
    Start(usize),
    Abort(usize),
    End(usize),
}

/// The end of each piece of work, and the highest load that any resource ever had.
fn simulate(case: &Case, precision: Precision) -> (Vec<f64>, f64) {
    let mut sim = Simulation::new(precision);
    let add = |&(capacity, crowding)| {
        sim.add_contended_resource(capacity, move |users| efficiency(crowding, users))
    };
    let resources: Vec<ResourceId> = case.resources.iter().map(add).collect();
    for (id, work) in case.work.iter().enumerate() {
        sim.schedule(Time::at(Duration::from_secs_f64(work.start)), Event::Start(id));
    }
    let (mut running, mut ends, mut peak) =
        (vec![None; case.work.len()], vec![f64::NAN; case.work.len()], 0.0);
    while let Some(event) = sim.step() {
        match event {
            Event::Start(id) => {
                let work = &case.work[id];
                let mut activity = Activity::new(work.amount);
                for &(resource, weight) in &work.uses {
                    activity.using(resources[resource], weight);
                }
                running[id] = Some(
                    sim.start(activity.capped(work.cap.unwrap_or(f64::INFINITY)), Event::End(id)),
                );
                work.abort_after
                    .map(|delay| sim.schedule_in(Duration::from_secs_f64(delay), Event::Abort(id)));
            }
            Event::Abort(id) if running[id].and_then(|activity| sim.abort(activity)).is_none() => {}
            Event::Abort(id) | Event::End(id) => ends[id] = sim.now().as_secs_f64(),
        }
        let mut loads = vec![0.0; resources.len()];
        for (work, activity) in case.work.iter().zip(&running) {
            let rate = activity.map_or(0.0, |activity| sim.rate(activity));
            work.uses.iter().for_each(|&(resource, weight)| loads[resource] += weight * rate);
        }
        for ((load, &id), &(capacity, crowding)) in
            loads.iter().zip(&resources).zip(&case.resources)
        {
            peak = f64::max(
                peak,
                load / (capacity * efficiency(crowding, sim.users(id).count().max(1))),
            );
        }
    }
    (ends, peak)
}

/// The most work that any resource did in a busy period, as a share of what it could have done.
fn fullest_busy_period(case: &Case, ends: &[f64]) -> f64 {
    let mut by_start: Vec<_> = case.work.iter().zip(ends).collect();
    by_start.sort_by(|a, b| a.0.start.total_cmp(&b.0.start));
    let mut fullest = 0.0_f64;
    for (resource, &(capacity, _)) in case.resources.iter().enumerate() {
        let mut periods: Vec<(f64, f64, f64)> = Vec::new();
        for &(work, &end) in &by_start {
            for used in work.uses.iter().filter(|used| used.0 == resource) {
                match periods.last_mut().filter(|period| work.start < period.1) {
                    Some(period) => {
                        *period = (period.0, period.1.max(end), period.2 + used.1 * work.amount)
                    }
                    None => periods.push((work.start, end, used.1 * work.amount)),
                }
            }
        }
        fullest = periods
            .iter()
            .map(|(from, to, done)| done / (capacity * (to - from)))
            .fold(fullest, f64::max);
    }
    fullest
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn exact_matches_the_slow_twin_and_overloads_nothing(case in cases(30, 0.05)) {
        let (ends, peak) = simulate(&case, Precision::Exact);
        prop_assert!(peak < 1.0 + 1e-8, "load {peak}");
        for (end, expected) in ends.iter().zip(slow_twin(&case)) {
            prop_assert!((end - expected).abs() < 1e-6 * expected, "{end} is not {expected}");
        }
    }

    #[test]
    fn fast_stays_within_half_a_percent_of_capacity(mut case in cases(200, 0.0)) {
        case.work.iter_mut().for_each(|work| work.abort_after = None);
        let (fast, exact) = (simulate(&case, Precision::Fast).0, simulate(&case, Precision::Exact).0);
        let fullest = fullest_busy_period(&case, &fast);
        prop_assert!(fullest <= 1.005, "load {fullest}");
        let makespan = |ends: &[f64]| ends.iter().copied().fold(0.0, f64::max);
        prop_assert!((makespan(&fast) / makespan(&exact) - 1.0).abs() < 0.005);
    }
}
