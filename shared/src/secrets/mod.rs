//! Passwords, card numbers and codes: what names them, and how what they held is kept from leaving the browser.

mod strike;
mod words;

pub use self::strike::{Held, MASK, Secret, Thoroughness, strike, strike_data};
pub use self::words::{names_a_card, names_a_secret, says_only_code, spells_a_secret};

/// Digits of a card's length, from an issuer's range, that pass the Luhn check.
pub fn is_card_number(value: &str) -> bool {
    let digits: Option<Vec<u32>> =
        value.chars().filter(|c| !matches!(c, ' ' | '-' | '\u{a0}')).map(|c| c.to_digit(10)).collect();
    let Some(digits) = digits.filter(|digits| (13..=19).contains(&digits.len()) && (2..=6).contains(&digits[0])) else {
        return false;
    };
    let weigh = |(at, digit): (usize, &u32)| if at % 2 == 0 { *digit } else { digit * 2 % 10 + digit / 5 };
    digits.iter().rev().enumerate().map(weigh).sum::<u32>() % 10 == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_number_is_known_by_its_shape() {
        for number in ["4111 1111 1111 1111", "378282246310005", "5555-5555-5555-4444"] {
            assert!(is_card_number(number), "{number}");
        }
        for other in ["4111 1111 1111 1112", "9780306406157", "4111", "0000000000000000"] {
            assert!(!is_card_number(other), "{other}");
        }
    }
}
