//! Carries the read of a look that skipped rows over to the whole page.

use super::paging::{Passage, Remainder};
use crate::reader::text::outline::{Line, Outline};

/// What is left of a read of `part`, as passages of `whole`. `None` if they differ in lines that were shown.
pub fn carry_over(left: &Remainder, part: &Outline, whole: &Outline) -> Option<Remainder> {
    let are_same = |(own, other): &(&Line, &Line)| part.slice(own.span) == whole.slice(other.span);
    // One line more than differs, which gives the new ones their place.
    let before = part.lines.iter().zip(&whole.lines).take_while(are_same).count().saturating_sub(1);
    let (own, others) = (&part.lines[before..], &whole.lines[before..]);
    let after = own.get(1..)?.iter().rev().zip(others.get(1..)?.iter().rev()).take_while(are_same).count();
    let (old, new) = (&own[..own.len() - after], &others[..others.len() - after]);
    let replaced = old.first()?.span.start..old.last()?.span.end;
    let is_replaced = |passage: &Passage| replaced.contains(&passage.span.start);
    if left.passages().filter(is_replaced).map(|passage| passage.span.range().len()).sum::<usize>() != replaced.len() {
        return None;
    }
    let growth = whole.text.len().checked_sub(part.text.len())?;
    let carried = |passage: Passage| match passage.span.start {
        start if start == replaced.start => new.iter().map(Passage::of).collect(),
        _ if is_replaced(&passage) => Vec::new(),
        start if start < replaced.start => vec![passage],
        _ => vec![Passage { span: passage.span.shifted(growth), ..passage }],
    };
    Some(Remainder::new(left.passages().flat_map(carried)))
}
