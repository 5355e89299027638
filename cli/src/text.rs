//! Keeps text from a user's file from acting as anything but text.

use std::borrow::Cow;

/// Spells out the characters that a terminal would obey, such as escapes and line breaks.
pub fn terminal(text: &str) -> Cow<'_, str> {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_obeyed = |c: char| c.is_control() || reorders(c);
    if !text.contains(is_obeyed) {
        return text.into();
    }
    text.chars().map(|c| if is_obeyed(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

/// A cell of CSV output. What a spreadsheet would run as a formula gets an apostrophe in front.
///
/// The output may also go to a terminal, so it is made safe for one too.
pub fn spreadsheet(text: &str) -> Cow<'_, str> {
    let text = terminal(text);
    let is_number = text.parse().is_ok_and(f64::is_finite);
    if text.trim_start().starts_with(['=', '+', '-', '@']) && !is_number {
        return format!("'{text}").into();
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_terminal_is_given_nothing_to_obey() {
        assert_eq!(terminal("a\u{1b}[2J\r\n\u{9b}\u{202e}é"), r"a\u{1b}[2J\r\n\u{9b}\u{202e}é");
    }

    #[test]
    fn a_spreadsheet_is_given_no_formula_and_numbers_stay_numbers() {
        let cells = ["=1+1", " @SUM(A1)", "-2+3", "+inf", "\t=1", "-1.5", "walk"].map(spreadsheet);
        assert_eq!(cells, ["'=1+1", "' @SUM(A1)", "'-2+3", "'+inf", r"\t=1", "-1.5", "walk"]);
    }
}
