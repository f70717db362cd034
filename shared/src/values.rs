//! Whether a field took the value that it was given, and which option a value names.

use crate::text::words::{runs_of_letters, single_spaced};
use serde::Deserialize;

use crate::text::fold::{fold, holds_words};

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Same,
    /// The same value in the field's own format, as a phone mask gives it.
    Reformatted,
    Different,
}

/// `decimal` is the decimal separator of the page's language.
pub fn compare(given: &str, shown: &str, decimal: char) -> Outcome {
    let same_value = match (Number::parse(given, decimal), Number::parse(shown, decimal)) {
        _ if given == shown => return Outcome::Same,
        (Some(given), Some(shown)) => given.is_kept_by(&shown),
        _ => is_masked_form(given, shown),
    };
    if same_value { Outcome::Reformatted } else { Outcome::Different }
}

/// A mask adds punctuation. It never adds or drops a letter or a digit.
fn is_masked_form(given: &str, shown: &str) -> bool {
    let (given, shown) = (given.to_lowercase(), shown.to_lowercase());
    let letters = |text: &str| runs_of_letters(text).collect::<String>();
    let is_digit_groups = given.chars().all(|c| c.is_ascii_digit() || " ()-/+".contains(c)) && !given.starts_with('-');
    let mut significant =
        given.chars().filter(|c| if is_digit_groups { c.is_ascii_digit() } else { !c.is_whitespace() });
    let mut rest = shown.chars();
    letters(&given) == letters(&shown) && significant.all(|wanted| rest.any(|found| found == wanted))
}

/// Whether a field could show this for what it was given, in any language.
pub fn resembles(given: &str, shown: &str) -> bool {
    ['.', ','].into_iter().any(|decimal| compare(given, shown, decimal) != Outcome::Different)
        || editor_holds(given, shown)
        || (!given.is_empty() && fold(shown).contains(&fold(given)) && !given.contains(char::is_numeric))
}

/// One number, with the sign or the unit that stands by it.
struct Number {
    is_negative: bool,
    whole: String,
    fraction: String,
    unit: String,
}

impl Number {
    fn parse(text: &str, decimal: char) -> Option<Self> {
        let (start, end) = (text.find(|c: char| c.is_ascii_digit())?, text.rfind(|c: char| c.is_ascii_digit())? + 1);
        let start = start
            - usize::from(text[..start].ends_with(['.', ',']) && !text[..start - 1].ends_with(char::is_alphabetic));
        let (front, digits, back) = (&text[..start], &text[start..end], &text[end..]);
        let unit: String =
            [front, back].concat().chars().filter(|c| !c.is_whitespace() && !"+-−.,".contains(*c)).collect();
        // `5k` is no 5, and `abc5` is text.
        let runs_into_letters =
            front.ends_with(|c: char| c.is_ascii_alphabetic()) || back.starts_with(|c: char| c.is_ascii_alphabetic());
        if runs_into_letters || unit.chars().count() > 4 || unit.contains(['(', ')']) {
            return None;
        }
        let is_grouped = |whole: &str| {
            let groups: Vec<&str> = whole.split(['.', ',', ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
            let is_digits = groups.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_digit()));
            // India groups by two before the last three.
            let is_regular = || {
                groups[0].len() <= 3
                    && !groups[0].starts_with('0')
                    && groups[groups.len() - 1].len() == 3
                    && groups[1..].iter().all(|group| (2..=3).contains(&group.len()))
            };
            is_digits && (groups.len() == 1 || is_regular())
        };
        let point = digits.rfind(['.', ',']).filter(|&at| {
            let (sign, is_money) = (char::from(digits.as_bytes()[at]), unit.contains(['$', '€', '£', '¥', '₩']));
            // Three digits after the only separator are thousands, unless the language or a leading zero says otherwise.
            let may_group =
                digits.len() - at == 4 && is_grouped(digits) && !digits.contains(if sign == '.' { ',' } else { '.' });
            !digits[..at].contains(sign) && (!may_group || (sign == decimal && !is_money))
        });
        let (whole, fraction) = point.map_or((digits, ""), |at| (&digits[..at], &digits[at + 1..]));
        (is_grouped(whole) && fraction.bytes().all(|byte| byte.is_ascii_digit())).then(|| Self {
            is_negative: front.contains(['-', '−']),
            whole: whole.replace(|c: char| !c.is_ascii_digit(), ""),
            fraction: fraction.trim_end_matches('0').to_owned(),
            unit: unit.to_lowercase(),
        })
    }

    /// Leading zeros are part of a postcode or an account, but not of an hour.
    fn is_kept_by(&self, shown: &Self) -> bool {
        let is_padded = self.whole.len().max(shown.whole.len()) <= 2
            && self.whole.trim_start_matches('0') == shown.whole.trim_start_matches('0');
        (self.whole == shown.whole || is_padded)
            && self.fraction == shown.fraction
            && self.is_negative == shown.is_negative
            && (self.unit.is_empty() || self.unit == shown.unit)
    }
}

/// Editors pad paragraphs with blank lines, fixed spaces and zero-width marks. Indentation must be as given.
pub fn editor_holds(given: &str, shown: &str) -> bool {
    fn lines(text: &str) -> Vec<(usize, Vec<&str>)> {
        let is_blank = |c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}');
        let line = |line| {
            (
                str::chars(line).take_while(|c| c.is_whitespace()).count(),
                line.split(is_blank).filter(|word| !word.is_empty()).collect(),
            )
        };
        text.lines().map(line).filter(|(_, words): &(usize, Vec<_>)| !words.is_empty()).collect()
    }
    lines(given) == lines(shown)
}

/// An editor that draws its own lines may wrap them, and draws only those in view.
pub fn drawn_editor_holds(given: &str, shown: &str, is_partial: bool) -> bool {
    let [all, part] = [given, shown].map(|text| text.replace(char::is_whitespace, ""));
    editor_holds(given, shown)
        || (is_partial && all.contains(&part))
        || (all == part && shown.lines().count() > given.lines().count())
}

/// What a page shows of one option of a list of its own making.
#[derive(Clone, Debug, Default)]
pub struct Traces {
    /// What the list's field or button shows, and the part of that which can be typed.
    pub value: String,
    pub typed: String,
    /// The folded texts of the widget, such as its chips.
    pub words: Vec<String>,
    /// How often the page names the option outside its lists.
    pub mentions: usize,
    pub is_offered: bool,
    pub is_selected: bool,
}

/// Whether a page has taken a choice. `others` are the labels of the options that were not chosen.
pub fn choice_holds(label: &str, others: &[String], before: &Traces, after: &Traces) -> bool {
    let (label, value) = (fold(label), fold(after.value.trim()));
    // Typed text that still filters an open list was not chosen from it.
    let is_only_typed = after.is_offered && !after.typed.is_empty() && after.value == after.typed;
    let is_another = |text: &str| others.iter().any(|other| fold(other) == text);
    let shows_it =
        (holds_words(&value, &label) && !is_another(&value) && !is_only_typed) || after.words.contains(&label);
    // A widget may show a code or a count for it.
    let is_new_value = after.value != before.value && !value.is_empty() && !is_another(&value) && !is_only_typed;
    let is_new_chip =
        |words: &String| !before.words.contains(words) && holds_words(&label, words) && !is_another(words);
    after.is_selected
        || shows_it
        || after.mentions > before.mentions
        || is_new_value
        || after.words.iter().any(is_new_chip)
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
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
    let plain = single_spaced;
    let label = plain(wanted);
    let rules: [&dyn Fn(&Choice) -> bool; 3] =
        [&|option| plain(&option.label) == label, &|option| option.value == wanted, &|option| {
            fold(&plain(&option.label)) == fold(&label)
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
        for (given, shown, decimal) in [
            ("5551234567", "(555) 123-4567", '.'),
            ("5551234567", "555.123.4567", '.'),
            ("555-123-4567", "555 123 4567", '.'),
            ("01022027", "01.02.2027", ','),
            ("ab1 2cd", "AB12CD", '.'),
            ("5", "5.00", '.'),
            ("5", "$5.00", '.'),
            ("5", "05", '.'),
            ("-5", "-$5.00", '.'),
            (".5", "0.50", '.'),
            ("1500", "1,500", '.'),
            ("1500", "1.500", ','),
            ("1500", "1.500,00 €", '.'),
            ("1500", "1 500 zł", ','),
            ("123456", "₹1,23,456", '.'),
            ("12.5", "12,50", ','),
            ("1,500", "1500", '.'),
        ] {
            assert_eq!(compare(given, shown, decimal), Outcome::Reformatted, "{given} as {shown}");
        }
        for (given, shown, decimal) in [
            ("1.5", "15", '.'),
            ("150", "1.50", '.'),
            ("150", "$1.50", '.'),
            ("150", "1,50 €", ','),
            ("150000", "R$ 1.500,00", ','),
            ("1500", "1.500", '.'),
            ("1500", "1,500", ','),
            ("01067", "1067", '.'),
            ("1067", "01067", '.'),
            ("-5", "5", '.'),
            ("5", "-5", '.'),
            ("5", "5k", '.'),
            ("5 kg", "5 lb", '.'),
            ("12345678901234567891", "12345678901234567000", '.'),
            ("O'Brien", "OBrien", '.'),
            ("abcdef", "abc", '.'),
            ("x", "", '.'),
        ] {
            assert_eq!(compare(given, shown, decimal), Outcome::Different, "{given} as {shown}");
        }
    }

    #[test]
    fn an_editor_must_keep_the_line_breaks() {
        assert!(editor_holds("one\ntwo  words", "one\n\ntwo\u{a0}words\n"));
        assert!(!editor_holds("one\ntwo", "one two"));
        assert!(!editor_holds("if a:\n  b()\nc()", "if a:\n  b()\n  c()"));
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
