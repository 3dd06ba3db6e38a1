//! Cutting a line into fields, whatever separates them.

use std::borrow::Cow;

/// What ends a line's first field: a tab, a semicolon, a comma, or `None` for spaces. Spaces count
/// only after a number or a quoted field, and if nothing else follows them.
fn separator_of(line: &str) -> Option<char> {
    const SEPARATORS: [char; 3] = ['\t', ';', ','];
    let rest = match line.strip_prefix('"').and_then(|quoted| quoted.split_once('"')) {
        Some((_, rest)) => rest,
        None => line.trim_start_matches(|c: char| c.is_ascii_digit()),
    };
    if rest.len() < line.len() && rest.starts_with(' ') {
        return rest.trim_start_matches(' ').chars().next().filter(|c| SEPARATORS.contains(c));
    }
    rest.chars().find(|c| SEPARATORS.contains(c))
}

/// The fields of a line. With `aligned`, a run of tabs is one separator.
pub fn split(line: &str, aligned: bool) -> Vec<Cow<'_, str>> {
    let separator = separator_of(line);
    if line.contains('"') {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator.unwrap_or(' ') as u8).has_headers(false).buffer_capacity(256);
        let record = builder
            .from_reader(line.as_bytes())
            .into_records()
            .flatten()
            .next()
            .unwrap_or_default();
        let fields = record
            .iter()
            .map(|field| field.trim())
            .filter(|field| separator.is_some() || !field.is_empty());
        // A quote after a space does not open a field for the parser, and so is still there.
        return fields.map(|field| field.trim_matches('"').to_owned().into()).collect();
    }
    match separator {
        Some('\t') if aligned => line
            .split('\t')
            .map(str::trim)
            .filter(|field| !field.is_empty())
            .map(Cow::from)
            .collect(),
        Some(separator) => line.split(separator).map(|field| field.trim().into()).collect(),
        None => line.split_whitespace().map(Cow::from).collect(),
    }
}
