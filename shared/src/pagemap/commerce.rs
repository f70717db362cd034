//! What a page sells, as a map gives it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::matching::{self, Verdict};
use super::{MapOptions, PageKind, TaskHint};
use crate::ids::NodeId;
use crate::text::markers::escape_line;
use crate::text::tokens::estimate_tokens;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Product {
    pub name: String,
    pub brand: Option<String>,
    pub price: Option<f64>,
    /// The upper end of a price range.
    pub price_high: Option<f64>,
    pub currency: Option<String>,
    /// As the page shows it. Absent where only the metadata has a price.
    pub price_text: Option<String>,
    pub former_price: Option<f64>,
    /// Out of five.
    pub rating: Option<f64>,
    pub availability: Option<String>,
    #[serde(rename = "ref")]
    pub open_ref: Option<u32>,
    pub add_ref: Option<u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Commerce {
    pub product: Option<Product>,
    pub cards: Vec<Product>,
    pub cards_omitted: usize,
    #[serde(rename = "match")]
    pub verdict: Option<Verdict>,
    /// The signs that the page is about one product, for its type.
    #[serde(skip)]
    pub(crate) product_signs: u32,
    /// The share of the text outside the site's chrome that lies in cards, in percent.
    #[serde(skip)]
    pub(crate) card_share: u32,
}

impl Product {
    pub fn line(&self) -> String {
        let price = match (&self.price_text, self.price) {
            (Some(text), _) => text.clone(),
            (None, Some(price)) => {
                format!("{price} {} (from metadata; none is shown)", self.currency.as_deref().unwrap_or_default())
            }
            (None, None) => "no price shown".to_owned(),
        };
        let facts = [
            Some(self.name.clone()),
            self.brand
                .as_ref()
                .filter(|brand| !self.name.to_lowercase().contains(&brand.to_lowercase()))
                .map(|brand| format!("by {brand}")),
            Some(price),
            self.former_price.map(|former| format!("was {former}")),
            self.rating.map(|rating| format!("{rating:.1}/5")),
            self.availability.clone(),
            self.open_ref.map(|number| format!("open [{number}]")),
            self.add_ref.map(|number| format!("add [{number}]")),
        ];
        escape_line(&facts.into_iter().flatten().collect::<Vec<_>>().join(" | ")).into_owned()
    }
}

impl Commerce {
    /// Drops what the page's type makes incidental, answers the wish, and cuts the cards to their share of the budget.
    pub(crate) fn keep_what_suits(&mut self, kind: PageKind, options: &MapOptions) {
        if kind != PageKind::Product {
            self.product = None;
        }
        if !options.with_refs {
            self.product
                .iter_mut()
                .chain(&mut self.cards)
                .for_each(|product| (product.open_ref, product.add_ref) = (None, None));
        }
        self.verdict = matching::best(self.product.iter().chain(&self.cards), &options.wish);
        let percent = match (kind, options.hint) {
            (_, Some(TaskHint::Cart | TaskHint::Search)) => 100,
            (PageKind::Listing | PageKind::SearchResults | PageKind::Checkout, _) => 40,
            _ => 8,
        };
        let mut room = options.content_tokens * percent / 100;
        let fits =
            |card: &&Product| room.checked_sub(estimate_tokens(&card.line()) + 2).map(|left| room = left).is_some();
        let kept = self.cards.iter().take_while(fits).count();
        self.cards_omitted = self.cards.len() - kept;
        self.cards.truncate(kept);
    }

    pub(crate) fn refs(&self) -> Vec<NodeId> {
        self.cards.iter().filter_map(|card| card.open_ref).map(NodeId).collect()
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines: Vec<String> = self.verdict.iter().flat_map(Verdict::lines).collect();
        lines.extend(self.product.iter().map(|product| format!("Product: {}", product.line())));
        lines.extend(self.cards.iter().map(|card| format!("- {}", card.line())));
        lines.extend(
            (self.cards_omitted > 0)
                .then(|| format!("({} more cards: name one in target_product)", self.cards_omitted)),
        );
        lines
    }
}
