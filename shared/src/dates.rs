//! Dates as steps give them, and months as calendars name them.

use crate::text::fold::{fold, holds_words};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Date {
    /// Counted from January of the year 0.
    pub month: i32,
    pub day: u32,
}

impl Date {
    /// As in `2027-01-31`.
    pub fn parse(text: &str) -> Option<Self> {
        let parts: Vec<u32> = text.trim().split('-').map(|part| part.parse().ok()).collect::<Option<_>>()?;
        let [year @ 1000..=9999, month @ 1..=12, day @ 1..=31] = parts[..] else { return None };
        Some(Self { month: (year * 12 + month - 1) as i32, day })
    }

    /// Whether a field could show this for it, in any order of its parts.
    pub fn is_shown_by(self, text: &str, names: &MonthNames) -> bool {
        let (year, month, mut numbers) = ((self.month / 12) as u32, (self.month % 12) as u32, numbers_in(text));
        let mut take = |number| numbers.iter().position(|own| *own == number).map(|at| numbers.remove(at)).is_some();
        (take(year) || take(year % 100)) && take(self.day) && (take(month + 1) || names.first_in(text) == Some(month))
    }
}

fn numbers_in(text: &str) -> Vec<u32> {
    fold(text).split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

/// Each spelling of a month, with its number from 0.
pub struct MonthNames(pub Vec<(String, u32)>);

impl MonthNames {
    fn first_in(&self, text: &str) -> Option<u32> {
        let text = fold(text);
        let place = |(name, month): &(String, u32)| {
            let name = fold(name.trim_end_matches('.'));
            text.find(&name).filter(|_| holds_words(&text, &name)).map(|at| (at, *month))
        };
        self.0.iter().filter_map(place).min().map(|(_, month)| month)
    }

    /// The month that a calendar's heading names.
    pub fn month_of(&self, heading: &str) -> Option<i32> {
        let numbers = numbers_in(heading);
        let year = numbers.iter().find(|number| (1000..=9999).contains(*number))?;
        let month = self
            .first_in(heading)
            .or_else(|| numbers.iter().find(|number| (1..=12).contains(*number)).map(|number| number - 1))?;
        Some((year * 12 + month) as i32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_month_is_read_from_its_name_or_its_number() {
        let (names, date) = (
            MonthNames(vec![("März".into(), 2), ("11月".into(), 10), ("1月".into(), 0)]),
            Date::parse("2027-03-09").unwrap(),
        );
        assert_eq!(names.month_of("MÄRZ 2027 Mo Di"), Some(date.month));
        assert_eq!(names.month_of("2027年11月"), Some(date.month + 8));
        assert!(["09.03.2027", "9. März 2027", "3/9/27"].iter().all(|shown| date.is_shown_by(shown, &names)));
        assert!(["09.04.2027", "2027-03-03", ""].iter().all(|shown| !date.is_shown_by(shown, &names)));
    }
}
