//! What a model asks the solver to do.

use smallvec::SmallVec;

/// Something with a capacity per second that activities share. Ids count up from zero.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceId(pub(crate) u32);

impl ResourceId {
    /// How many resources were added before this one.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An amount of work that uses several resources at once.
///
/// At rate `x` it takes `weight × x` of each resource's capacity. Rates are max-min fair: none
/// can rise unless a rate that is no larger falls.
#[derive(Debug, Clone, PartialEq)]
pub struct Activity {
    pub(crate) amount: f64,
    pub(crate) cap: f64,
    pub(crate) uses: SmallVec<[(ResourceId, f64); 8]>,
}

impl Activity {
    /// So much work, in any unit. It ends at once unless it gets a resource or a cap.
    #[inline]
    pub fn new(amount: f64) -> Self {
        debug_assert!(amount >= 0.0, "an amount must not be negative or NaN");
        Self { amount, cap: f64::INFINITY, uses: SmallVec::new() }
    }

    /// Takes `weight` of the resource's capacity for each unit of work. A weight of zero is no use.
    #[inline]
    pub fn using(&mut self, resource: ResourceId, weight: f64) -> &mut Self {
        if weight > 0.0 {
            self.uses.push((resource, weight));
        }
        self
    }

    /// Never runs faster than `rate`. Of several caps, the lowest holds.
    #[inline]
    pub fn capped(&mut self, rate: f64) -> &mut Self {
        self.cap = self.cap.min(rate);
        self
    }

    /// The amount of work.
    #[inline]
    pub fn amount(&self) -> f64 {
        self.amount
    }

    /// The highest rate that it may run at; infinite if it has no cap.
    #[inline]
    pub fn cap(&self) -> f64 {
        self.cap
    }

    /// The resources that it uses, with their weights.
    #[inline]
    pub fn uses(&self) -> &[(ResourceId, f64)] {
        &self.uses
    }
}
