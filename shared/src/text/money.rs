//! Reads sums of money in text, as shops around the world write them.

use std::ops::Range;

/// Each sign with its currency, longer ones before those that they hold. A bare `$`, `¥` or `kr` may be of several.
#[rustfmt::skip]
const SIGNS: &[(&str, &str)] = &[
    ("US $", "USD"), ("US$", "USD"), ("CA$", "CAD"), ("C $", "CAD"), ("C$", "CAD"), ("AU $", "AUD"), ("AU$", "AUD"), ("A$", "AUD"),
    ("NZ$", "NZD"), ("HK$", "HKD"), ("NT$", "TWD"), ("MX$", "MXN"), ("R$", "BRL"), ("S$", "SGD"), ("$", "$"), ("€", "EUR"), ("£", "GBP"),
    ("¥", "¥"), ("￥", "¥"), ("円", "JPY"), ("元", "CNY"), ("₩", "KRW"), ("원", "KRW"), ("₹", "INR"), ("Rs.", "INR"), ("Rs", "INR"),
    ("₽", "RUB"), ("руб", "RUB"), ("₴", "UAH"), ("грн", "UAH"), ("₺", "TRY"), ("₫", "VND"), ("₪", "ILS"), ("฿", "THB"), ("₱", "PHP"),
    ("zł", "PLN"), ("Kč", "CZK"), ("Ft", "HUF"), ("lei", "RON"), ("Rp", "IDR"), ("RM", "MYR"), ("kr.", "kr"), ("kr", "kr"),
];
const CODES: &str = "USD EUR GBP JPY CNY KRW INR CAD AUD NZD CHF SEK NOK DKK PLN CZK BRL MXN ZAR SGD HKD AED SAR CLP \
                     ARS COP UYU TWD ISK HUF RON BGN UAH RUB ILS THB VND IDR MYR EGP NGN KES PKR KZT";
/// The currencies that share a sign, each after a language or a country that has it.
#[rustfmt::skip]
const SHARED_SIGNS: &[(&str, &[(&str, &str)])] = &[
    ("$", &[
        ("us", "USD"), ("ca", "CAD"), ("au", "AUD"), ("nz", "NZD"), ("mx", "MXN"), ("sg", "SGD"), ("hk", "HKD"),
        ("cl", "CLP"), ("ar", "ARS"), ("co", "COP"), ("uy", "UYU"), ("tw", "TWD"), ("en", "USD"),
    ]),
    ("¥", &[("ja", "JPY"), ("zh", "CNY")]),
    ("kr", &[("sv", "SEK"), ("no", "NOK"), ("nb", "NOK"), ("da", "DKK"), ("is", "ISK")]),
];

#[derive(Clone, Debug, PartialEq)]
pub struct Sum {
    pub span: Range<usize>,
    pub amount: f64,
    /// The upper end of a range.
    pub high: Option<f64>,
    /// A code, or a sign that several currencies share.
    pub currency: &'static str,
}

/// The code for a sum's currency. A sign that several share goes by the code that the page states, in its metadata or
/// else in its text, and last by its language. Without any of those it stays a sign.
pub fn code_of(currency: &str, stated: Option<&str>, text: &str, language: &str) -> String {
    let Some((_, sharers)) = SHARED_SIGNS.iter().find(|(sign, _)| *sign == currency) else {
        return currency.to_owned();
    };
    let is_sharer = |code: &str| sharers.iter().any(|(_, own)| *own == code);
    // A code that has a sign of its own is another currency, which the page converts from.
    let stated = stated.filter(|code| is_sharer(code) || !SIGNS.iter().any(|(_, own)| own == code));
    let named = || {
        let mut codes = text.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| is_sharer(word));
        codes.next().filter(|first| codes.all(|other| other == *first))
    };
    let language = language.to_lowercase();
    let spoken = || sharers.iter().find(|(place, _)| language.split(['-', '_']).any(|part| part == *place));
    let by_default = (currency == "$" && language.is_empty()).then_some("USD");
    stated.or_else(named).or_else(|| spoken().map(|(_, code)| *code)).or(by_default).unwrap_or(currency).to_owned()
}

pub fn sums_in(text: &str) -> Vec<Sum> {
    let (mut sums, mut from) = (Vec::<Sum>::new(), 0);
    while let Some(start) = text[from..].find(|c: char| c.is_ascii_digit()).map(|offset| from + offset) {
        let (end, amount) = number_at(text, start);
        let taken = sums.last().map_or(0, |sum| sum.span.end);
        let before =
            currency_before(&text[taken.min(start)..start]).map(|(length, currency)| (start - length..end, currency));
        let after = || currency_after(&text[end..]).map(|(length, currency)| (start..end + length, currency));
        let is_in_a_word = text[..start].ends_with(char::is_alphabetic);
        from = end;
        let Some((amount, (span, currency))) = amount.zip(before.or_else(|| after().filter(|_| !is_in_a_word))) else {
            continue;
        };
        from = span.end;
        match sums.last_mut() {
            Some(low)
                if low.high.is_none()
                    && low.amount < amount
                    && low.currency == currency
                    && joins_a_range(&text[low.span.end..span.start]) =>
            {
                (low.high, low.span.end) = (Some(amount), span.end);
            }
            _ => sums.push(Sum { span, amount, high: None, currency }),
        }
    }
    sums.into_iter().map(|sum| with_unsigned_end(text, sum)).collect()
}

fn joins_a_range(between: &str) -> bool {
    matches!(between.trim(), "-" | "–" | "—" | "~" | "to" | "bis")
}

/// `$10–20` and `10–20 €` have one sign for both ends.
fn with_unsigned_end(text: &str, sum: Sum) -> Sum {
    let is_dash = |c: char| matches!(c, '-' | '–' | '~');
    let rest = text[sum.span.end..].strip_prefix(is_dash).filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    if let Some((end, Some(high))) =
        rest.filter(|_| sum.high.is_none()).map(|rest| number_at(text, text.len() - rest.len()))
        && high > sum.amount
        && !text[end..].starts_with('%')
    {
        return Sum { high: Some(high), span: sum.span.start..end, ..sum };
    }
    let front = text[..sum.span.start].strip_suffix(is_dash).unwrap_or_default();
    let start = front.trim_end_matches(|c: char| c.is_ascii_digit() || c == ',' || c == '.').len();
    match amount_of(&front[start..]).filter(|low| *low < sum.amount && sum.high.is_none()) {
        Some(low) => Sum { amount: low, high: Some(sum.amount), span: start..sum.span.end, ..sum },
        None => sum,
    }
}

/// Where the number that starts there ends, and its value.
fn number_at(text: &str, start: usize) -> (usize, Option<f64>) {
    let digits = |at: usize| text[at..].bytes().take_while(u8::is_ascii_digit).count();
    let mut end = start + digits(start);
    let mut has_point = end - start > 3;
    while let Some(separator) = text[end..].chars().next() {
        let (next, is_point) = (end + separator.len_utf8(), matches!(separator, '.' | ','));
        let groups_thousands =
            matches!(separator, ' ' | '\u{a0}' | '\u{202f}' | '\'' | '’') && !has_point && digits(next) == 3;
        if !(groups_thousands || (is_point && digits(next) > 0)) {
            break;
        }
        (end, has_point) = (next + digits(next), has_point || is_point);
    }
    let amount = amount_of(&text[start..end]);
    // `199,-` has no cents.
    (if text[end..].starts_with(",-") || text[end..].starts_with(":-") { end + 2 } else { end }, amount)
}

/// The last point or comma is the decimal one, unless three digits follow it.
pub fn amount_of(number: &str) -> Option<f64> {
    let (whole, cents) = match number.rsplit_once(['.', ',']) {
        Some((whole, cents)) if cents.len() != 3 || whole == "0" => (whole, cents),
        _ => (number, "0"),
    };
    let whole: String = whole.chars().filter(char::is_ascii_digit).collect();
    (1..=12).contains(&whole.len()).then(|| format!("{whole}.{cents}").parse().ok()).flatten()
}

fn currencies() -> impl Iterator<Item = (&'static str, &'static str)> {
    SIGNS.iter().copied().chain(CODES.split(' ').map(|code| (code, code)))
}

/// The currency that ends this text, and how many bytes from its start to the end.
fn currency_before(text: &str) -> Option<(usize, &'static str)> {
    let front = text.trim_suffix(char::is_whitespace);
    let stands_alone = |sign: &str| {
        !(sign.starts_with(|c: char| c.is_ascii_alphabetic())
            && front[..front.len() - sign.len()].ends_with(char::is_alphabetic))
    };
    let (sign, currency) = currencies().find(|(sign, _)| front.ends_with(sign) && stands_alone(sign))?;
    Some((text.len() - front.len() + sign.len(), currency))
}

fn currency_after(text: &str) -> Option<(usize, &'static str)> {
    let rest = text.trim_prefix(char::is_whitespace);
    let (sign, currency) = currencies().find(|(sign, _)| rest.starts_with(sign))?;
    let after = &rest[sign.len()..];
    let leads_a_number = after.starts_with(|c: char| c.is_ascii_digit());
    let is_in_a_word = sign.ends_with(|c: char| c.is_ascii_alphabetic()) && after.starts_with(char::is_alphabetic);
    // A sign that has a number right after it, and none right before, belongs to that one.
    let is_nearer_the_next =
        after.starts_with([' ', '\u{a0}']) && after.trim_start().starts_with(|c: char| c.is_ascii_digit());
    let is_a_prefix = (text.starts_with('\n') && (matches!(sign, "$" | "£" | "¥") || is_nearer_the_next))
        || (is_nearer_the_next && rest == text && CODES.contains(sign));
    (!leads_a_number && !is_in_a_word && !is_a_prefix).then_some((text.len() - after.len(), currency))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prices_are_read_as_shops_write_them() {
        for (text, amount, high, currency) in [
            ("$1,299.00", 1299.0, None, "$"),
            ("ab 1.299,00 € inkl. MwSt", 1299.0, None, "EUR"),
            ("1 299 kr", 1299.0, None, "kr"),
            ("199,- kr.", 199.0, None, "kr"),
            ("₩39,000", 39_000.0, None, "KRW"),
            ("39,000원", 39_000.0, None, "KRW"),
            ("₹1,23,456", 123_456.0, None, "INR"),
            ("CHF 1'250.50", 1250.5, None, "CHF"),
            ("R$ 49,9", 49.9, None, "BRL"),
            ("US $7.50/ea", 7.5, None, "USD"),
            ("526EUR 14.86", 14.86, None, "EUR"),
            ("4.5 $19.99 120 sold", 19.99, None, "$"),
            ("$10.00 - $25.00", 10.0, Some(25.0), "$"),
            ("£10–25", 10.0, Some(25.0), "GBP"),
            ("10–25 €", 10.0, Some(25.0), "EUR"),
        ] {
            let found: Vec<_> = sums_in(text).into_iter().map(|sum| (sum.amount, sum.high, sum.currency)).collect();
            assert_eq!(found, [(amount, high, currency)], "{text}");
        }
    }

    #[test]
    fn a_shared_sign_is_the_currency_that_the_page_names() {
        assert_eq!(code_of("$", Some("CLP"), "", "en"), "CLP");
        assert_eq!(code_of("$", None, "Precios en ARS", "es"), "ARS");
        assert_eq!(code_of("$", None, "", "es-MX"), "MXN");
        assert_eq!(code_of("$", Some("EUR"), "USD or CAD", "en-CA"), "CAD");
        assert_eq!(code_of("$", None, "", "es"), "$");
        assert_eq!(code_of("¥", None, "", "zh-CN"), "CNY");
    }

    #[test]
    fn other_numbers_are_not_money() {
        assert_eq!(sums_in("3 krakens, 12 leisure hours, CARs 5, model X5 €, 2027"), []);
    }
}
