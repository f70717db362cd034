//! Whether a field took the value that it was given, and which option a value names.

use serde::Deserialize;

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Same,
    /// The same value in the field's own format, as a phone mask gives it.
    Reformatted,
    Different,
}

pub fn compare(given: &str, shown: &str) -> Outcome {
    let number = |text: &str| text.trim().parse::<f64>().ok();
    let kept = |text: &str, keep: fn(&char) -> bool| text.to_lowercase().chars().filter(keep).collect::<String>();
    let same_value = match (number(given), number(shown)) {
        _ if given == shown => return Outcome::Same,
        (Some(given), Some(shown)) => given == shown,
        _ => {
            let is_digit_groups =
                given.chars().all(|c| c.is_ascii_digit() || " ()-/+".contains(c)) && !given.starts_with('-');
            let significant = kept(given, if is_digit_groups { char::is_ascii_digit } else { |c| !c.is_whitespace() });
            let mut rest = shown.to_lowercase().chars().collect::<Vec<_>>().into_iter();
            // A mask adds punctuation. It never adds or drops a letter or a digit.
            kept(given, |c| c.is_alphanumeric()) == kept(shown, |c| c.is_alphanumeric())
                && significant.chars().all(|wanted| rest.any(|found| found == wanted))
        }
    };
    if same_value { Outcome::Reformatted } else { Outcome::Different }
}

/// Editors pad paragraphs with blank lines, fixed spaces and zero-width marks.
pub fn editor_holds(given: &str, shown: &str) -> bool {
    fn lines(text: &str) -> Vec<Vec<&str>> {
        let words = |line| str::split(line, |c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'));
        let lines = text.lines().map(|line| words(line).filter(|word| !word.is_empty()).collect::<Vec<_>>());
        lines.filter(|words| !words.is_empty()).collect()
    }
    lines(given) == lines(shown)
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Choice {
    pub label: String,
    pub value: String,
    pub selected: bool,
    pub disabled: bool,
}

#[derive(Debug, PartialEq)]
pub enum NoChoice {
    Unknown,
    Ambiguous,
    Disabled,
}

/// The option with that label, or else that value, or else that label in any case. Never a near miss.
pub fn choose(options: &[Choice], wanted: &str) -> Result<usize, NoChoice> {
    let plain = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let label = plain(wanted);
    let rules: [&dyn Fn(&Choice) -> bool; 3] =
        [&|option| plain(&option.label) == label, &|option| option.value == wanted, &|option| {
            plain(&option.label).to_lowercase() == label.to_lowercase()
        }];
    let matching = |rule: &dyn Fn(&Choice) -> bool| (0..options.len()).filter(|at| rule(&options[*at])).collect();
    let mut found: Vec<usize> =
        rules.into_iter().map(matching).find(|found: &Vec<_>| !found.is_empty()).ok_or(NoChoice::Unknown)?;
    found.retain(|at| !options[*at].disabled);
    let first = *found.first().ok_or(NoChoice::Disabled)?;
    // A list may repeat its commonest entries at the top.
    found.iter().all(|at| options[*at].value == options[first].value).then_some(first).ok_or(NoChoice::Ambiguous)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_may_format_but_not_alter() {
        for (given, shown) in
            [("5551234567", "(555) 123-4567"), ("555-123-4567", "555 123 4567"), ("5", "5.00"), ("ab1 2cd", "AB12CD")]
        {
            assert_eq!(compare(given, shown), Outcome::Reformatted, "{given}");
        }
        for (given, shown) in
            [("1.5", "15"), ("150", "1.50"), ("-5", "5"), ("O'Brien", "OBrien"), ("abcdef", "abc"), ("x", "")]
        {
            assert_eq!(compare(given, shown), Outcome::Different, "{given}");
        }
    }

    #[test]
    fn an_editor_must_keep_the_line_breaks() {
        assert!(editor_holds("one\ntwo  words", "one\n\ntwo\u{a0}words\n"));
        assert!(!editor_holds("one\ntwo", "one two"));
    }

    #[test]
    fn options_are_named_exactly() {
        let option =
            |label: &str, value: &str| Choice { label: label.into(), value: value.into(), ..Choice::default() };
        let sold_out = Choice { disabled: true, ..option("XL", "xl") };
        let options = [option("2", "1"), option("Guinea", "2"), option("Other", "a"), option("Other", "b"), sold_out];
        assert_eq!(choose(&options, "2"), Ok(0));
        assert_eq!(choose(&options, " guinea "), Ok(1));
        assert_eq!(choose(&options, "Guin"), Err(NoChoice::Unknown));
        assert_eq!(choose(&options, "Other"), Err(NoChoice::Ambiguous));
        assert_eq!(choose(&options, "xl"), Err(NoChoice::Disabled));
    }
}
