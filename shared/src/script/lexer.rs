//! Cuts a script into lines of words, and fills parameters into those words.

use std::collections::BTreeMap;
use std::iter::Peekable;
use std::str::Chars;

use super::Fault;

/// The values of a saved job's parameters.
pub type Params = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq)]
pub enum Word {
    Bare(String),
    /// With what stands before its colon, as in `button:'Save'`.
    Quoted(Option<String>, String),
}

pub struct Lexer<'a> {
    rest: Peekable<Chars<'a>>,
    line: u32,
    /// Without them, a brace is a brace.
    params: Option<&'a Params>,
}

impl<'a> Lexer<'a> {
    pub fn new(script: &'a str, params: Option<&'a Params>) -> Self {
        Self { rest: script.trim_start_matches('\u{feff}').chars().peekable(), line: 1, params }
    }

    /// The next line that has words, with its number.
    pub fn next_line(&mut self) -> Result<Option<(u32, Vec<Word>)>, Fault> {
        let (mut words, mut number) = (Vec::new(), self.line);
        while let Some(&next) = self.rest.peek() {
            if next == '#' {
                while self.rest.next_if(|&c| c != '\n').is_some() {}
            } else if next.is_whitespace() {
                self.rest.next();
                self.line += u32::from(next == '\n');
                if next == '\n' && !words.is_empty() {
                    break;
                }
            } else {
                number = if words.is_empty() { self.line } else { number };
                let ahead: String = self.rest.clone().skip_while(|c| closer_of(*c).is_some()).take(8).collect();
                let is_url = matches!(&words[..], [.., Word::Bare(verb)] if super::parser::takes_url(verb, &ahead));
                words.push(self.word(is_url).map_err(|cause| Fault { line: number, cause })?);
            }
        }
        Ok((!words.is_empty()).then_some((number, words)))
    }

    fn word(&mut self, is_url: bool) -> Result<Word, String> {
        let mut bare = String::new();
        while let Some(c) = self.rest.next_if(|c| !c.is_whitespace()) {
            match closer_of(c) {
                Some(closer) if bare.is_empty() => {
                    return Ok(Word::Quoted(None, self.quoted(closer, Filling::of(is_url, ""))?));
                }
                Some(closer) if !is_url && bare.ends_with([':', '=']) => {
                    let prefix = bare[..bare.len() - 1].to_lowercase();
                    let text = self.quoted(closer, Filling::of(false, &prefix))?;
                    return Ok(Word::Quoted(Some(prefix), text));
                }
                _ if c == '{' && is_url => self.fill(&mut bare, Filling::Url)?,
                _ => bare.push(c),
            }
        }
        // A value that was filled in must not be taken for a word of the language.
        Ok(if is_url { Word::Quoted(None, bare) } else { Word::Bare(bare) })
    }

    /// A quote that more letters follow is an apostrophe. A word may span lines only if it has none, so that a
    /// forgotten quote cannot swallow the next step.
    fn quoted(&mut self, closer: char, filling: Filling) -> Result<String, String> {
        let unclosed = || format!("a quote is not closed. Inside a word, write it as \\{closer}");
        let (mut text, first_line, mut has_apostrophe) = (String::new(), self.line, false);
        loop {
            match self.rest.next().ok_or_else(unclosed)? {
                c if c == closer && self.rest.peek().is_none_or(|next| next.is_whitespace()) => break,
                '\\' => match self.rest.next_if(|c| "nt\\'\"{}".contains(*c)) {
                    Some('n') => text.push('\n'),
                    Some('t') => text.push('\t'),
                    escaped => text.push(escaped.unwrap_or('\\')),
                },
                '{' => self.fill(&mut text, filling)?,
                '\r' if self.rest.peek() == Some(&'\n') => {}
                c => {
                    self.line += u32::from(c == '\n');
                    has_apostrophe |= c == closer;
                    text.push(c);
                }
            }
        }
        if has_apostrophe && self.line > first_line { Err(unclosed()) } else { Ok(text) }
    }

    /// Adds what an opening brace stands for.
    fn fill(&mut self, text: &mut String, filling: Filling) -> Result<(), String> {
        let mut ahead = self.rest.clone();
        let name: String =
            std::iter::from_fn(|| ahead.next_if(|c| c.is_ascii_alphanumeric() || "_-".contains(*c))).collect();
        let Some(params) = self.params.filter(|_| !name.is_empty() && ahead.next() == Some('}')) else {
            text.push('{');
            return Ok(());
        };
        self.rest = ahead;
        let value =
            params.get(&name).ok_or_else(|| format!("there is no param {name:?}. For a plain brace, write \\{{"))?;
        match filling {
            // At a URL's start it is the site, or the whole address.
            Filling::Url if !text.is_empty() => {
                if [".", ".."].contains(&value.as_str()) {
                    return Err(format!("the value of {name} would lead to another path"));
                }
                text.extend(
                    url::form_urlencoded::byte_serialize(value.as_bytes())
                        .map(|piece| if piece == "+" { "%20" } else { piece }),
                );
            }
            Filling::Selector if !value.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) => {
                return Err(format!("in a selector, {name} may have only letters, digits, - and _"));
            }
            _ => text.push_str(value),
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Filling {
    Plain,
    Url,
    Selector,
}

impl Filling {
    fn of(is_url: bool, prefix: &str) -> Self {
        match prefix {
            "css" => Self::Selector,
            _ if is_url => Self::Url,
            _ => Self::Plain,
        }
    }
}

fn closer_of(opener: char) -> Option<char> {
    [('\'', '\''), ('"', '"'), ('‘', '’'), ('“', '”')].into_iter().find(|pair| pair.0 == opener).map(|pair| pair.1)
}
