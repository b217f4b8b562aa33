//! Random streams that are named by purpose and keyed by subject.
//!
//! A draw depends only on the seed, the purpose and the key, never on what else was drawn. So two
//! runs that differ in one policy still give each task the same luck.
//!
//! ```
//! use mrsim_kernel::random::Seed;
//!
//! let noise = |task| Seed(7).stream("noise", [task, 0]).lognormal(0.1);
//! assert_eq!(noise(1), noise(1));
//! assert_ne!(noise(1), noise(2));
//! ```

use rand::{RngExt, SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Exp1, StandardNormal};

/// The number from which every draw of a run follows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Seed(pub u64);

impl Seed {
    /// The stream for one `purpose` and one subject.
    pub fn stream(self, purpose: &str, key: [u64; 2]) -> Stream {
        let words = [self.0, name_key(purpose), key[0], key[1]].map(u64::to_le_bytes);
        Stream(ChaCha8Rng::from_seed(std::array::from_fn(|byte| words[byte / 8][byte % 8])))
    }
}

/// A key for a subject that has a name (FNV-1a, which no release of Rust can change).
pub fn name_key(name: &str) -> u64 {
    name.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

/// A sequence of draws that is the same on every platform.
#[derive(Debug)]
pub struct Stream(ChaCha8Rng);

impl Stream {
    /// 64 random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0.random()
    }

    /// Uniform in `[0, 1)`.
    #[inline]
    pub fn uniform(&mut self) -> f64 {
        self.0.random()
    }

    /// Uniform in `0..count`.
    ///
    /// # Panics
    /// If `count` is zero.
    #[inline]
    pub fn below(&mut self, count: usize) -> usize {
        self.0.random_range(0..count)
    }

    /// Normal with mean 0 and deviation 1.
    pub fn normal(&mut self) -> f64 {
        self.0.sample(StandardNormal)
    }

    /// Exponential with mean 1.
    pub fn exponential(&mut self) -> f64 {
        self.0.sample(Exp1)
    }

    /// A factor with mean 1, whose logarithm has deviation `sigma`.
    pub fn lognormal(&mut self, sigma: f64) -> f64 {
        libm::exp(sigma * (self.normal() - sigma / 2.0))
    }

    /// Puts the items in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        items.shuffle(&mut self.0);
    }
}
