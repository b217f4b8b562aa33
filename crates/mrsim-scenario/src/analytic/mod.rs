//! Estimates and prices of a scenario.

impl crate::Scenario {
    pub(crate) fn profile_files(&self) -> Vec<std::path::PathBuf> {
        Vec::new()
    }
}
