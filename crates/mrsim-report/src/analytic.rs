//! Views of estimates and prices.
