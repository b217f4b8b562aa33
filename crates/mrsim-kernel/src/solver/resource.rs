//! One resource's books: who uses it, and the virtual clock of those whom it paces.

use std::collections::VecDeque;

use mrsim_units::{Duration, Time};

use super::Running;
use super::precision::{ROUNDING, Tolerance};
use super::users::{User, Users};
use crate::heap::Heap;

/// The share of a resource's capacity that is left with so many users.
pub(crate) type Efficiency = Box<dyn Fn(usize) -> f64 + Send>;

/// Fields are in order of use: the first cache line serves every visit by a guest.
#[derive(Default)]
#[repr(C, align(64))]
pub(super) struct Resource {
    /// The capacity with today's number of users.
    pub capacity: f64,
    /// Weight × told rate, summed over guests.
    pub guest_load: f64,
    /// No guest was told a higher rate than this.
    pub fastest_guest: f64,
    /// Members, by the reading of the virtual clock at which they end.
    pub members: Heap,

    pub queued: bool,
    pub member_weight: f64,
    pub users: Users,
    efficiency: Option<Efficiency>,
    full_capacity: f64,
    pub work_done: f64,
    /// The rate of every member.
    pub level: f64,
    /// When the first member ends, and the earliest entry that the agenda has for that.
    pub due: Time,
    pub filed: Time,

    /// The work that a member there from the start had done by `clock_time`.
    clock: f64,
    clock_time: Time,
    /// No member has a lower cap than this.
    pub lowest_cap: f64,
    /// No member has less work in all than this.
    pub least_amount: f64,
    /// The level that all members were last told.
    announced: f64,
    /// The lowest and the highest rate that members were told, then or on joining.
    told: (f64, f64),
    /// Work done beyond, and short of, what was announced, less what the tolerance forgives.
    arrears: (f64, f64),
}

impl Resource {
    pub(super) fn new(capacity: f64, efficiency: Option<Efficiency>) -> Self {
        let (due, filed) = (Time::NEVER, Time::NEVER);
        Self { capacity, full_capacity: capacity, efficiency, due, filed, ..Self::default() }
    }

    pub(super) fn set_capacity(&mut self, capacity: f64) {
        (self.capacity, self.full_capacity) = (capacity, capacity);
        self.apply_efficiency();
    }

    #[inline]
    fn apply_efficiency(&mut self) {
        if let Some(efficiency) = &self.efficiency {
            let users = self.users.len();
            self.capacity = self.full_capacity * if users > 1 { efficiency(users) } else { 1.0 };
        }
    }

    /// Returns the user's place.
    #[inline]
    pub(super) fn add_user(&mut self, user: User) -> u32 {
        let place = self.users.add(user);
        self.apply_efficiency();
        place
    }

    #[inline]
    pub(super) fn remove_user(&mut self, place: u32) {
        self.users.remove(place);
        self.apply_efficiency();
        if self.users.len() == 0 {
            // Shed the rounding errors of the running sum.
            (self.guest_load, self.fastest_guest) = (0.0, 0.0);
        }
    }

    #[inline]
    pub(super) fn is_bottleneck(&self) -> bool {
        self.members.first().is_some()
    }

    #[inline]
    pub(super) fn is_overloaded(&self) -> bool {
        self.guest_load > self.capacity * (1.0 + ROUNDING)
    }

    /// The rate at which the members would use up what the guests leave.
    #[inline]
    pub(super) fn fair_level(&self) -> f64 {
        ((self.capacity - self.guest_load) / self.member_weight).max(0.0)
    }

    /// About the rate that the newest user could get here.
    #[inline]
    pub(super) fn offer(&self, weight: f64) -> f64 {
        let member_weight = if self.is_bottleneck() { self.member_weight } else { 0.0 };
        let from_what_is_left = (self.capacity - self.guest_load) / (member_weight + weight);
        from_what_is_left.max(self.capacity / (weight * self.users.len() as f64))
    }

    /// Notes that a guest's rate has changed.
    #[inline]
    pub(super) fn tell(&mut self, weight: f64, old_rate: f64, rate: f64) {
        self.guest_load += weight * (rate - old_rate);
        self.fastest_guest = self.fastest_guest.max(rate);
    }

    /// A resource with capacity to spare has nothing to settle.
    #[inline]
    pub(super) fn queue_if_unsettled(&mut self, id: u32, queue: &mut VecDeque<u32>) {
        if (self.is_bottleneck() | self.is_overloaded()) && !self.queued {
            self.queued = true;
            queue.push_back(id);
        }
    }

    /// Prepares for a new member, and returns the virtual clock.
    #[inline]
    pub(super) fn admit(&mut self, member: &Running, now: Time) -> f64 {
        let rate = member.told;
        if self.is_bottleneck() {
            self.told = (self.told.0.min(rate), self.told.1.max(rate));
            self.lowest_cap = self.lowest_cap.min(member.cap);
            self.least_amount = self.least_amount.min(member.amount);
        } else {
            (self.member_weight, self.lowest_cap, self.least_amount) =
                (0.0, member.cap, member.amount);
            (self.clock, self.clock_time, self.level, self.arrears) = (0.0, now, rate, (0.0, 0.0));
            self.note_announcement();
        }
        self.clock_at(now)
    }

    #[inline]
    pub(super) fn set_level(&mut self, level: f64, now: Time, tolerance: Tolerance) {
        let seconds = (now - self.clock_time).as_secs_f64();
        let (over, under) = self.arrears_per_second(tolerance);
        self.arrears = (
            (self.arrears.0 + over * seconds).max(0.0),
            (self.arrears.1 + under * seconds).max(0.0),
        );
        (self.clock, self.clock_time, self.level) = (self.clock_at(now), now, level);
    }

    #[inline]
    fn arrears_per_second(&self, tolerance: Tolerance) -> (f64, f64) {
        (
            self.level - self.announced * tolerance.lasting,
            self.announced - self.level * tolerance.lasting,
        )
    }

    /// Whether the other resources must hear of the level that was just set.
    #[inline]
    pub(super) fn must_announce(&self, tolerance: Tolerance) -> bool {
        if self.level > self.told.0 * tolerance.brief || self.level * tolerance.brief < self.told.1
        {
            return true;
        }
        // Nothing need bring the solver back here before the first member ends.
        let seconds = self.remaining(0, self.clock_time) / self.level;
        let too_much = |arrears: f64, per_second: f64| {
            per_second > 0.0
                && arrears + per_second * seconds > tolerance.arrears * self.least_amount
        };
        let (over, under) = self.arrears_per_second(tolerance);
        too_much(self.arrears.0, over) || too_much(self.arrears.1, under)
    }

    #[inline]
    pub(super) fn note_announcement(&mut self) {
        (self.announced, self.told) = (self.level, (self.level, self.level));
    }

    #[inline]
    fn clock_at(&self, now: Time) -> f64 {
        self.clock + self.level * (now - self.clock_time).as_secs_f64()
    }

    /// The work left to the member at this place.
    #[inline]
    pub(super) fn remaining(&self, place: u32, now: Time) -> f64 {
        f64::from_bits(self.members.entries()[place as usize].key) - self.clock_at(now)
    }

    /// When the first member ends.
    #[inline]
    pub(super) fn next_due(&self, now: Time) -> Time {
        if self.is_bottleneck() {
            now + Duration::from_secs_f64(self.remaining(0, now) / self.level)
        } else {
            Time::NEVER
        }
    }
}
