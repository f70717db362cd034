//! What a page says about itself to machines: JSON-LD, OpenGraph and other meta tags.

use serde_json::Value;

use crate::probe::vocabulary::{Key, Tag};
use crate::reader::tree::dom::Dom;
use crate::text::money;
use crate::text::words::{collapsed, shortened};

const MOST_JSON_BYTES: usize = 2 << 20;
/// Keys under which the things that a page is about stand.
const HOLDERS: [&str; 5] = ["@graph", "mainEntity", "itemListElement", "item", "hasVariant"];

#[derive(Default)]
pub struct Metadata {
    tags: Vec<(String, String)>,
    /// Each with whether it is an entry of a list, or the page's own subject.
    things: Vec<(Value, bool)>,
}

/// A product as the metadata states it.
#[derive(Clone, Default)]
pub struct Stated {
    pub name: Option<String>,
    pub brand: Option<String>,
    pub prices: Vec<f64>,
    pub currency: Option<String>,
    pub rating: Option<f64>,
    pub availability: Option<String>,
}

impl Metadata {
    pub fn of(dom: &Dom) -> Self {
        let mut metadata = Self::default();
        let mut pending = Vec::new();
        for node in dom.all().filter(|&node| dom.frame(node).key == dom.frames[0].key) {
            let name = [Key::Property, Key::Name, Key::Itemprop].into_iter().find_map(|key| dom.filled(node, key));
            match (dom.tag(node), name.zip(dom.filled(node, Key::Content))) {
                (Tag::Script, _) => {
                    // Raw line breaks in strings are a common fault that search engines forgive.
                    let json = dom.fact(node, Key::Value).filter(|json| json.len() <= MOST_JSON_BYTES);
                    pending.extend(
                        json.and_then(|json| serde_json::from_str(&json.replace(['\n', '\r', '\t'], " ")).ok())
                            .map(|thing| (thing, false)),
                    );
                }
                (_, Some((name, content))) => metadata.tags.push((name.to_lowercase(), collapsed(content))),
                _ => {}
            }
        }
        pending.reverse();
        while let Some((mut thing, is_listed)) = pending.pop() {
            if let Value::Array(items) = thing {
                pending.extend(items.into_iter().rev().map(|item| (item, is_listed)));
                continue;
            }
            for key in HOLDERS {
                pending.extend(thing.get_mut(key).map(|inner| (inner.take(), is_listed || key == "itemListElement")));
            }
            metadata.things.push((thing, is_listed));
        }
        metadata
    }

    pub fn tag(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.tags.iter().find(|(own, _)| own == name)).map(|(_, content)| content.as_str())
    }

    /// Whether the page's own subject is of one of these schema.org types.
    pub fn is_a(&self, types: &[&str]) -> bool {
        self.things.iter().any(|(thing, is_listed)| !is_listed && has_type(thing, types))
    }

    pub fn products(&self, listed: bool) -> impl Iterator<Item = Stated> {
        let is_product = move |(thing, is_listed): &&(Value, bool)| {
            *is_listed == listed && has_type(thing, &["Product", "ProductGroup", "Car", "Vehicle"])
        };
        self.things.iter().filter(is_product).map(|(thing, _)| stated(thing))
    }

    /// The page's own product: its JSON-LD with its variants, filled in from OpenGraph and microdata.
    pub fn product(&self) -> Stated {
        let from_tags = Stated {
            name: None,
            brand: self.tag(&["product:brand", "og:brand", "brand"]).map(str::to_owned),
            prices: self
                .tag(&["product:price:amount", "og:price:amount", "price"])
                .and_then(|price| number(&price.into()))
                .into_iter()
                .collect(),
            currency: self
                .tag(&["product:price:currency", "og:price:currency", "pricecurrency"])
                .map(str::to_uppercase),
            rating: self.tag(&["ratingvalue"]).and_then(|rating| rating.parse().ok()).filter(|rating| *rating <= 5.0),
            availability: self.tag(&["product:availability", "og:availability", "availability"]).and_then(availability),
        };
        self.products(false).chain([from_tags]).fold(Stated::default(), |all, one| Stated {
            name: all.name.or(one.name),
            brand: all.brand.or(one.brand),
            prices: [all.prices, one.prices].concat(),
            currency: all.currency.or(one.currency),
            rating: all.rating.or(one.rating),
            availability: all.availability.or(one.availability),
        })
    }

    /// Only short facts: a description is text that no visitor sees, and could say anything to an agent.
    pub fn notable(&self) -> Vec<(String, String)> {
        let stated = |key: &str| self.things.iter().find_map(|(thing, _)| name_of(thing.get(key)?));
        let facts = [
            ("site", self.tag(&["og:site_name"]).map(str::to_owned)),
            ("author", stated("author").or(self.tag(&["author"]).map(str::to_owned))),
            (
                "published",
                stated("datePublished")
                    .or(self.tag(&["article:published_time"]).map(str::to_owned))
                    .map(|time| time.chars().take(10).collect()),
            ),
        ];
        facts.into_iter().filter_map(|(name, value)| Some((name.to_owned(), shortened(value?, 40)))).collect()
    }
}

fn each(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn has_type(thing: &Value, types: &[&str]) -> bool {
    each(&thing["@type"])
        .iter()
        .filter_map(Value::as_str)
        .any(|own| types.contains(&own.rsplit('/').next().unwrap_or(own)))
}

fn name_of(value: &Value) -> Option<String> {
    let first = each(value).first()?;
    first.as_str().or(first["name"].as_str()).map(collapsed).filter(|name| !name.is_empty())
}

fn number(value: &Value) -> Option<f64> {
    let written = value.as_str().map(|text| text.trim_matches(|c: char| !c.is_ascii_digit()));
    value
        .as_f64()
        .or_else(|| written?.parse().ok().or_else(|| money::amount_of(written?)))
        .filter(|number| *number > 0.0)
}

fn availability(term: &str) -> Option<String> {
    let term = term.rsplit('/').next()?.to_lowercase().replace([' ', '_'], "");
    let known = [
        ("instock", "in stock"),
        ("outofstock", "out of stock"),
        ("soldout", "out of stock"),
        ("preorder", "pre-order"),
        ("backorder", "back order"),
        ("discontinued", "discontinued"),
    ];
    known.into_iter().find(|(own, _)| *own == term).map(|(_, words)| words.to_owned())
}

fn stated(product: &Value) -> Stated {
    let offers: Vec<&Value> = each(&product["offers"])
        .iter()
        .flat_map(|offer| [offer].into_iter().chain(each(&offer["offers"])).chain(each(&offer["priceSpecification"])))
        .collect();
    let first = |key: &str| offers.iter().find_map(|offer| offer[key].as_str());
    let rating = &product["aggregateRating"];
    Stated {
        name: name_of(&product["name"]),
        brand: name_of(&product["brand"]).map(|brand| shortened(brand, 40)),
        prices: offers
            .iter()
            .filter_map(|offer| number(&offer["price"]).or_else(|| number(&offer["lowPrice"])))
            .collect(),
        currency: first("priceCurrency").map(str::to_uppercase),
        rating: number(&rating["ratingValue"])
            .map(|value| value * 5.0 / number(&rating["bestRating"]).unwrap_or(5.0))
            .filter(|rating| *rating <= 5.0),
        availability: first("availability").and_then(availability),
    }
}
