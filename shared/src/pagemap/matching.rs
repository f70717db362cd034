//! Picks the product that best fits what the agent is looking for.

use crate::text::words::runs_of_letters;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Product, first_best};

/// The share of the wished name's words that a product must have, and the same where its brand is the wished one.
const LEAST_SHARE: f64 = 0.6;
const LEAST_SHARE_WITH_BRAND: f64 = 0.3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Wish {
    pub product: Option<String>,
    pub brand: Option<String>,
    pub max_price: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    /// Absent when nothing on the page fits.
    pub best: Option<Product>,
    /// Absent without a limit, or without a price.
    pub within_budget: Option<bool>,
    /// False if the best fit is not of the wished brand.
    pub same_brand: Option<bool>,
}

impl Verdict {
    pub fn lines(&self) -> Vec<String> {
        let Some(best) = &self.best else {
            return vec!["Best match: none; nothing on this page fits the target.".to_owned()];
        };
        let budget = self.within_budget.map(|within| if within { " | within budget" } else { " | OVER budget" });
        let brand = (self.same_brand == Some(false)).then_some(" | not the target brand");
        vec![format!("Best match: {}{}{}", best.line(), budget.unwrap_or_default(), brand.unwrap_or_default())]
    }
}

pub fn words(text: &str) -> Vec<String> {
    let plain = |word: &str| word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word).to_owned();
    runs_of_letters(&text.to_lowercase()).map(plain).collect()
}

/// Scripts without spaces have no word edges to match on.
fn has(own: &[String], word: &str) -> bool {
    own.iter().any(|own| own == word || (!word.is_ascii() && own.contains(word)))
}

/// `None` if nothing was wished for.
pub fn best<'a>(products: impl Iterator<Item = &'a Product>, wish: &Wish) -> Option<Verdict> {
    let (name, brand) =
        (words(wish.product.as_deref().unwrap_or_default()), words(wish.brand.as_deref().unwrap_or_default()));
    if name.is_empty() && brand.is_empty() && wish.max_price.is_none() {
        return None;
    }
    let judge = |product: &'a Product| {
        let own = words(&format!("{} {}", product.name, product.brand.as_deref().unwrap_or_default()));
        let same_brand = (!brand.is_empty()).then(|| brand.iter().all(|word| has(&own, word)));
        let found = name.iter().filter(|word| has(&own, word)).count() as f64;
        let share = if name.is_empty() { f64::from(same_brand != Some(false)) } else { found / name.len() as f64 };
        // Model 15 is not model 14, however alike the other words are.
        let has_numbers = name
            .iter()
            .filter(|word| word.contains(|c: char| c.is_ascii_digit()))
            .all(|word| own.concat().contains(&**word));
        let within_budget = wish.max_price.zip(product.price).map(|(most, price)| price <= most);
        let score = share
            + 0.3 * f64::from(same_brand == Some(true))
            + 0.1 * found / own.len().max(1) as f64
            + 0.02 * f64::from(within_budget == Some(true));
        let fits = has_numbers && share >= if same_brand == Some(true) { LEAST_SHARE_WITH_BRAND } else { LEAST_SHARE };
        fits.then(|| (score, Verdict { best: Some(product.clone()), within_budget, same_brand }))
    };
    let best = first_best(products.filter_map(judge), |(score, _)| *score);
    Some(best.map_or(Verdict { best: None, within_budget: None, same_brand: None }, |(_, verdict)| verdict))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pick(product: &str, brand: &str, max_price: Option<f64>) -> (Option<String>, Option<bool>) {
        let offer = |name: &str, brand: &str, price| Product {
            name: name.into(),
            brand: Some(brand.into()),
            price: Some(price),
            ..Product::default()
        };
        let shelf = [
            offer("Case for Trail Phone 14", "Holdall", 15.0),
            offer("Trail Phone 14", "Acme", 600.0),
            offer("Road Shoes", "Fleet", 90.0),
            offer("Road Shoes Lite", "Acme", 70.0),
        ];
        let verdict =
            best(shelf.iter(), &Wish { product: Some(product.into()), brand: Some(brand.into()), max_price }).unwrap();
        (verdict.best.map(|best| best.name), verdict.within_budget)
    }

    #[test]
    fn the_closest_name_wins_and_the_budget_is_flagged() {
        assert_eq!(pick("trail phone 14", "", Some(500.0)), (Some("Trail Phone 14".into()), Some(false)));
        assert_eq!(pick("road shoe", "", Some(100.0)), (Some("Road Shoes".into()), Some(true)));
    }

    #[test]
    fn the_brand_strengthens_a_weak_name() {
        assert_eq!(pick("light running shoes", "", None).0, None);
        assert_eq!(pick("light running shoes", "Acme", None).0.unwrap(), "Road Shoes Lite");
    }

    #[test]
    fn another_model_is_no_match() {
        assert_eq!(pick("Trail Phone 15", "Acme", None), (None, None));
    }
}
