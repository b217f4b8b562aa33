//! Analytic models of MapReduce jobs.
