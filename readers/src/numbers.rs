//! Numbers as programs and spreadsheets write them.

use anyhow::{Context, Result, ensure};

use crate::text::quoted;

/// Whether the text is a number, perhaps with marks between its thousands, or what programs write
/// for a missing one. `NAN` and `INF` are airports.
pub fn is_number(text: &str) -> bool {
    let is_missing = matches!(text, "#N/A" | "NA" | "NaN" | "nan" | "NULL" | "\\N");
    let is_failure = text.starts_with('#') && text.ends_with(['!', '?']);
    let has_digit = text.trim_start_matches(['-', '+']).starts_with(|c: char| c.is_ascii_digit());
    let bare = || text.replace(|c: char| c == ',' || c.is_whitespace(), "");
    is_missing || is_failure || has_digit && bare().parse::<f64>().is_ok()
}

/// Whether the `mark` may be a decimal one or stand between thousands, as in `1.200`.
fn is_ambiguous(text: &str, mark: char) -> bool {
    let parts = text.split_once(mark);
    parts.is_some_and(|(high, low)| matches!(high.parse(), Ok(1..1000)) && low.len() == 3)
}

/// Parses a whole number. It may be a float that has all its digits, such as `30.0` or `3.00e+01`,
/// or R's `1e+05`, but not one that may have been rounded, such as `1.08E+09`.
pub fn whole<T: std::str::FromStr>(text: &str, what: &str) -> Result<T> {
    let from_float = || {
        let digits = text.parse::<f64>().ok().filter(|x| x.abs() < 2_f64.powi(53))?.to_string();
        let mantissa = text.split(['e', 'E']).next()?;
        let is_exact = digits.len() < mantissa.len() || text.find("e+") == Some(1);
        digits.parse().ok().filter(|_| is_exact && !is_ambiguous(text, '.'))
    };
    let cause = || format!("{} is not {what}, a 64-bit integer with all its digits", quoted(text));
    text.parse().ok().or_else(from_float).with_context(cause)
}

/// Parses a weight, with a decimal point or comma.
pub fn weight(text: &str) -> Result<f32> {
    ensure!(!is_ambiguous(text, ','), "the comma in {text:?} may mark decimals or thousands");
    let exact = text.parse::<f64>().or_else(|_| text.replacen(',', ".", 1).parse()).ok();
    let weight = exact.filter(|&x| x == 0.0 || x as f32 > 0.0 && (x as f32).is_finite());
    let cause = || format!("{} is not a weight, a 32-bit float that is not negative", quoted(text));
    Ok(weight.with_context(cause)? as f32)
}
