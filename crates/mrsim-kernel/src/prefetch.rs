//! A hint to the processor's cache.

/// Starts to load a value into the cache, without waiting for it. It changes no result.
///
/// See [`Simulation::foresee`](crate::Simulation::foresee).
#[inline]
pub fn prefetch<T: ?Sized>(value: &T) {
    const LINE: usize = 64;
    let start = std::ptr::from_ref(value).cast::<u8>();
    let slack = LINE.saturating_sub(align_of_val(value));
    for offset in (0..size_of_val(value) + slack).step_by(LINE) {
        branches::prefetch_read_data::<u8, 0>(start.wrapping_add(offset));
    }
}
