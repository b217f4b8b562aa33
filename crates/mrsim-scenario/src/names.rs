//! Names as people spell them.

/// A name without its case, spaces, hyphens and underscores.
fn essence(name: &str) -> String {
    name.chars()
        .filter(|c| !matches!(c, ' ' | '-' | '_' | '(' | ')'))
        .flat_map(char::to_lowercase)
        .collect()
}

/// The value whose name is `wanted` in any ordinary spelling, or else what to write instead.
pub(crate) fn pick<'a, T>(
    what: &str,
    wanted: &str,
    choices: impl IntoIterator<Item = (&'a str, T)>,
) -> Result<T, String> {
    let mut choices: Vec<_> = choices.into_iter().collect();
    let exact = choices.iter().position(|(name, _)| *name == wanted);
    match exact.or_else(|| choices.iter().position(|(name, _)| essence(name) == essence(wanted))) {
        Some(found) => Ok(choices.swap_remove(found).1),
        None => Err(format!(
            "there is no {what} {wanted:?}; {}",
            suggest(wanted, choices.iter().map(|(name, _)| *name))
        )),
    }
}

/// The nearest of the known names if one is near, or else the list of them.
pub(crate) fn suggest<'a>(wanted: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_LISTED: usize = 40;
    let known: Vec<_> = known.into_iter().collect();
    let wanted = essence(&wanted.chars().take(100).collect::<String>());
    let likeness = |name: &str| strsim::normalized_damerau_levenshtein(&essence(name), &wanted);
    match known
        .iter()
        .map(|&name| (likeness(name), name))
        .filter(|&(alike, _)| alike >= 0.5)
        .max_by(|a, b| a.0.total_cmp(&b.0))
    {
        Some((_, name)) => format!("did you mean `{name}`?"),
        None if known.is_empty() => "the scenario has none".to_owned(),
        None if known.len() > MOST_LISTED => format!("use one such as {}", known[..3].join(", ")),
        None => format!("use one of {}", known.join(", ")),
    }
}
