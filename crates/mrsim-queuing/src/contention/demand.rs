//! What a task asks of cores, disks and links, summed from its steps.

use mrsim_tasks::{Phase, Step, Work};
use mrsim_units::{Bytes, Cycles};

/// Steps that run side by side, summed over all the times that a task repeats them.
#[derive(Debug, Clone, Copy)]
pub(super) struct Group {
    /// The phase of its first step.
    phase: Phase,
    /// Which kinds of work it has, a bit each.
    kinds: u8,
    pub repeats: f64,
    pub cycles: f64,
    /// The cycles of its longest thread.
    pub serial_cycles: f64,
    pub input: Bytes,
    pub read: Bytes,
    pub written: Bytes,
    pub output: Bytes,
}

impl Group {
    fn empty(phase: Phase) -> Self {
        let (input, read, written, output) = Default::default();
        let (repeats, cycles, serial_cycles) = (1.0, 0.0, 0.0);
        Self { phase, kinds: 0, repeats, cycles, serial_cycles, input, read, written, output }
    }

    fn add(&mut self, work: Work) {
        let (bit, total, size) = match work {
            Work::Compute(cycles, cores) => {
                self.cycles += cycles.0;
                self.serial_cycles += cycles.0 / cores;
                self.kinds |= 1;
                return;
            }
            Work::ReadInput(size) => (2, &mut self.input, size),
            Work::ReadLocal(size) => (4, &mut self.read, size),
            Work::WriteLocal(size) => (8, &mut self.written, size),
            Work::WriteOutput(size) => (16, &mut self.output, size),
            Work::Wait(_) | Work::Fetch => return,
        };
        *total += size;
        self.kinds |= if size > Bytes::ZERO { bit } else { 0 };
    }

    fn absorb(&mut self, other: &Self) {
        self.repeats += other.repeats;
        self.cycles += other.cycles;
        self.serial_cycles += other.serial_cycles;
        self.input += other.input;
        self.read += other.read;
        self.written += other.written;
        self.output += other.output;
    }
}

/// A task, as a few groups that follow one another.
#[derive(Debug, Clone, Default)]
pub(super) struct Demand(pub Vec<Group>);

impl Demand {
    /// `fixed` is the work of starting and wrapping up.
    pub(super) fn of(fixed: Cycles, steps: impl IntoIterator<Item = Step>) -> Self {
        let (mut groups, mut open) = (Vec::<Group>::new(), None);
        for step in [Step::compute(Phase::Start, fixed)].into_iter().chain(steps) {
            let mut group = open.take().unwrap_or(Group::empty(step.phase));
            group.add(step.work);
            let alike =
                |other: &&mut Group| (other.phase, other.kinds) == (group.phase, group.kinds);
            match groups.iter_mut().find(alike) {
                _ if step.with_next => open = Some(group),
                Some(earlier) => earlier.absorb(&group),
                None => groups.push(group),
            }
        }
        Self(groups)
    }

    pub(super) fn total(&self, part: impl Fn(&Group) -> Bytes) -> f64 {
        self.0.iter().map(|group| part(group).as_f64()).sum()
    }

    /// The bytes that it moves through a page cache for certain.
    pub(super) fn cached(&self, copies: f64) -> f64 {
        self.total(|group| group.input + group.written + group.output * copies)
    }
}
