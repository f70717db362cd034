//! Finds a page's own product and the cards of others. What a visitor sees wins over the metadata.

use super::metadata::Stated;
use super::prices::{Meaning, Sighting};
use super::{Commerce, Product, Survey, Zone, first_best, matching, mentions, weigh};
use crate::probe::vocabulary::{Key, Tag};
use crate::reader::semantics::roles::Role;
use crate::reader::tree::dom::{Index, ROOT};
use crate::text::money;
use crate::text::words::shortened;

const MOST_CARD_BYTES: u32 = 1500;
const LEAST_TITLE_LIKENESS: usize = 35;
const MOST_NAME_BYTES: usize = 120;
#[rustfmt::skip]
const BUYING: &[&str] = &[
    "to cart", "to bag", "to basket", "to trolley", "buy now", "buy it now", "pre-order", "quick add", "warenkorb", "au panier", "al carrito",
    "a la cesta", "ao carrinho", "al carrello", "winkelwagen", "varukorg", "do koszyka", "в корзину", "カートに", "购物车", "장바구니",
];
const SOLD_OUT: &[&str] =
    &["sold out", "out of stock", "currently unavailable", "ausverkauft", "épuisé", "agotado", "품절", "売り切れ"];
const IN_STOCK: &[&str] = &["in stock", "auf lager", "en stock", "i lager", "в наличии", "在庫あり"];

pub fn is_buying(name: &str) -> bool {
    mentions(&name.to_lowercase(), BUYING)
}

pub fn find(survey: &Survey, sightings: &[Sighting]) -> Commerce {
    let (page, dom) = (&survey.snapshot.page, &survey.snapshot.page.dom);
    let stated = survey.metadata.product();
    let title = title_of(survey, &stated);
    let words = dom
        .all()
        .filter(|&node| page.visibility[node].seen)
        .flat_map(|node| dom.text(node).split(|c: char| !c.is_alphabetic()));
    let codes = words.filter(|word| word.len() == 3 && word.bytes().all(|byte| byte.is_ascii_uppercase()));
    let shop =
        Shop { survey, sightings, currency: stated.currency.as_deref(), codes: codes.collect::<Vec<_>>().join(" ") };
    let mut cards: Vec<Index> = sightings
        .iter()
        .filter(|price| price.meaning != Meaning::Other)
        .filter_map(|price| {
            // A sum among other words is a price only where there is something to buy.
            let card = shop.card_around(price.node, title)?;
            (price.stands_alone || shop.buy_button(card, &|_| true).is_some()).then_some(card)
        })
        .collect();
    cards.sort_unstable();
    cards.dedup();
    // What holds other cards is their list.
    let holds_next = |(at, card): &(usize, &Index)| cards.get(at + 1).is_some_and(|next| dom.contains(**card, *next));
    let cards: Vec<Index> =
        cards.iter().enumerate().filter(|entry| !holds_next(entry)).map(|(_, card)| *card).collect();
    let is_outside_cards = |node: Index| {
        cards.partition_point(|card| *card <= node).checked_sub(1).is_none_or(|at| !dom.contains(cards[at], node))
    };

    let listed: Vec<Stated> = survey.metadata.products(true).chain(survey.metadata.products(false)).collect();
    let mut commerce =
        Commerce { cards: cards.iter().filter_map(|&card| shop.card(card, &listed)).collect(), ..Commerce::default() };
    let mut seen = rustc_hash::FxHashSet::default();
    commerce.cards.retain(|card| seen.insert((card.name.clone(), card.price_text.clone())));
    let content: u32 = dom
        .all()
        .filter(|&node| !dom.is_element(node) && survey.zones[node] != Zone::Chrome)
        .map(|node| page.totals[node].text)
        .sum();
    commerce.card_share = (cards.iter().map(|&card| u64::from(page.totals[card].text)).sum::<u64>() * 100
        / u64::from(content.max(1))) as u32;
    (commerce.product, commerce.product_signs) = shop.own_product(title, &stated, &is_outside_cards);
    commerce
}

/// The heading that names the page's product: the one most like the page's stated name, or else the first `h1`.
fn title_of(survey: &Survey, stated: &Stated) -> Option<Index> {
    let (page, dom) = (&survey.snapshot.page, &survey.snapshot.page.dom);
    let names = [stated.name.as_deref(), survey.metadata.tag(&["og:title"]), Some(&dom.frames[0].title)];
    let names: Vec<Vec<String>> = names.into_iter().flatten().map(matching::words).collect();
    let likeness = |node: Index| {
        let own = matching::words(&survey.text(node, 300));
        let dice = |name: &Vec<String>| {
            200 * own.iter().filter(|word| name.contains(word)).count() / (own.len() + name.len()).max(1)
        };
        names.iter().map(dice).max().unwrap_or(0)
    };
    let most_like = |tag| {
        let headings = dom.all().filter(|&node| dom.tag(node) == tag && page.totals[node].text > 0).take(30);
        let scored =
            headings.map(|node| (likeness(node), node)).filter(|(percent, _)| *percent >= LEAST_TITLE_LIKENESS);
        scored.max_by_key(|&(percent, node)| (percent, std::cmp::Reverse(node))).map(|(_, node)| node)
    };
    most_like(Tag::H1).or_else(|| most_like(Tag::H2)).or(survey.snapshot.layout.main.title)
}

struct Shop<'a> {
    survey: &'a Survey<'a>,
    sightings: &'a [Sighting],
    currency: Option<&'a str>,
    /// The words of the page that may be currency codes.
    codes: String,
}

impl Shop<'_> {
    fn within(&self, root: Index) -> &[Sighting] {
        let from = |node| self.sightings.partition_point(|price| price.node < node);
        &self.sightings[from(root)..from(self.survey.snapshot.page.dom.end(root))]
    }

    /// The nearest repeated block around a price that names something.
    fn card_around(&self, price: Index, title: Option<Index>) -> Option<Index> {
        let (snapshot, dom) = (self.survey.snapshot, &self.survey.snapshot.page.dom);
        let is_small = |&up: &Index| {
            snapshot.page.totals[up].text <= MOST_CARD_BYTES && title.is_none_or(|title| !dom.contains(up, title))
        };
        let is_card = |&up: &Index| snapshot.records.is_record(up) && self.name_in(up).is_some();
        dom.ancestors(price)
            .take(16)
            .take_while(is_small)
            .find(is_card)
            .filter(|&card| self.survey.zones[card] != Zone::Chrome)
    }

    /// A card's name, and the link that opens it.
    fn name_in(&self, card: Index) -> Option<(String, Option<Index>)> {
        let (snapshot, page, dom) = (self.survey.snapshot, &self.survey.snapshot.page, &self.survey.snapshot.page.dom);
        let is_name = |text: &String| {
            text.chars().filter(|c| c.is_alphabetic()).count() >= 3 && !is_buying(text) && rating_in(text).is_none()
        };
        let is_priceless = |node: Index| self.within(node).is_empty();
        let links = || {
            page.controls(card).filter(|&node| {
                page.roles[node] == Role::Link && dom.fact(node, Key::Href).is_some_and(|href| !href.starts_with('#'))
            })
        };
        let is_titled = |&node: &Index| {
            page.roles[node] == Role::Heading
                || dom.is(node, Key::Itemprop, "name")
                || (dom.is_element(node) && dom.hinted(node, &["title", "name"]))
        };
        let titles =
            dom.subtree(card).filter(is_titled).filter(|&node| page.totals[node].text > 0 && is_priceless(node));
        let titled = titles
            .map(|node| (self.survey.text(node, MOST_NAME_BYTES), node))
            .filter(|(text, _)| is_name(text))
            .take(3)
            .reduce(|a, b| if b.0.len() > a.0.len() * 2 { b } else { a });
        if let Some((name, node)) = titled.filter(|_| page.totals[card].controls > 0) {
            let own = links().find(|&link| dom.contains(link, node) || dom.contains(node, link));
            return Some((name, own.or(links().next())));
        }
        // A link around the whole card begins with the name.
        let name_of = |link: Index| match self.within(link).first() {
            Some(price) => dom
                .subtree(link)
                .take_while(|&node| node < price.node)
                .filter(|&node| page.totals[node].text > 0 && !dom.is_element(node))
                .map(|node| self.survey.text(node, MOST_NAME_BYTES))
                .max_by_key(String::len)
                .unwrap_or_default(),
            None => shortened(snapshot.name(link).into_owned(), MOST_NAME_BYTES),
        };
        let linked = links().take(12).map(|link| (name_of(link), Some(link))).filter(|(name, _)| is_name(name));
        let linked = first_best(linked, |(name, _)| name.len());
        let first_words = || {
            dom.subtree(card)
                .filter(|&node| !dom.is_element(node))
                .map(|node| self.survey.text(node, MOST_NAME_BYTES))
                .find(is_name)
        };
        linked.or_else(|| self.buy_button(card, &|_| true).and_then(|_| first_words()).map(|name| (name, None)))
    }

    fn buy_button(&self, root: Index, may_be: &dyn Fn(Index) -> bool) -> Option<Index> {
        let snapshot = self.survey.snapshot;
        let is_it = |&node: &Index| {
            let name = snapshot.name(node);
            may_be(node)
                && self.survey.zones[node] != Zone::Chrome
                && (is_buying(&name) || (root != ROOT && ["add", "buy"].contains(&&*name.to_lowercase())))
        };
        snapshot.page.controls(root).find(is_it)
    }

    fn card(&self, card: Index, listed: &[Stated]) -> Option<Product> {
        let (name, link) = self.name_in(card)?;
        let prices = self.within(card);
        let current =
            first_best(prices.iter().filter(|price| price.meaning == Meaning::Price), |price| price.font_size);
        let stated = listed
            .iter()
            .take(500)
            .find(|stated| stated.name.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(&name)))
            .cloned();
        let product = Product {
            name,
            open_ref: self.reference(link),
            add_ref: self.reference(self.buy_button(card, &|_| true)),
            ..Product::default()
        };
        Some(self.described(
            product,
            self.survey.snapshot.page.dom.subtree(card),
            current.or(prices.first()),
            prices,
            &stated.unwrap_or_default(),
        ))
    }

    /// With how many signs there are that the page is about it.
    fn own_product(
        &self,
        title: Option<Index>,
        stated: &Stated,
        is_own: &dyn Fn(Index) -> bool,
    ) -> (Option<Product>, u32) {
        let (survey, page) = (self.survey, &self.survey.snapshot.page);
        let Some(name) = title
            .map(|title| survey.text(title, 2 * MOST_NAME_BYTES))
            .or(stated.name.clone())
            .or(survey.metadata.tag(&["og:title"]).map(str::to_owned))
        else {
            return (None, 0);
        };
        let anchor = title.unwrap_or(survey.snapshot.layout.main.root);
        // How much text a visitor passes between the title and a node.
        let mut passed = vec![0_u32; page.dom.nodes.len()];
        page.dom.all().for_each(|node| {
            passed[node] = passed[node - 1] + if page.dom.is_element(node) { 0 } else { page.totals[node].text }
        });
        let distance =
            |node: Index| passed[node].abs_diff(passed[anchor]) as f32 * if node < anchor { 3.0 } else { 1.0 };
        let is_stated = |price: &Sighting| stated.prices.iter().any(|own| (own - price.sum.amount).abs() < 0.005);
        let score = |price: &Sighting| {
            let signs = [
                (price.stands_alone, 4.0),
                (price.is_labelled, 3.0),
                (is_stated(price), 2.5),
                (survey.zones[price.node] != Zone::Chrome, 4.0),
            ];
            weigh::<f32>(&signs) + (price.font_size / 4.0).min(9.0) - (1.0 + distance(price.node) / 100.0).log2() * 1.5
        };
        let candidates = self.sightings.iter().filter(|price| {
            // With no title to measure from, only a price that the metadata confirms is known to be this product's.
            price.meaning == Meaning::Price
                && is_own(price.node)
                && (price.stands_alone || price.is_labelled)
                && (title.is_some() || is_stated(price))
        });
        let scored = candidates.map(|price| (score(price), price)).filter(|(score, _)| *score >= LEAST_PRICE_SCORE);
        let current = first_best(scored, |(score, _)| *score).map(|(_, price)| price);
        let button =
            self.buy_button(ROOT, &|node| is_own(node) && node > anchor).or_else(|| self.buy_button(ROOT, is_own));
        let at = current.map_or(0, |price| self.sightings.partition_point(|other| other.node < price.node));
        let beside = &self.sightings[at.saturating_sub(2)..self.sightings.len().min(at + 4)];
        let beside = &beside[beside.iter().take_while(|price| !is_own(price.node)).count()..];
        let beside = &beside[..beside.iter().take_while(|price| is_own(price.node)).count()];
        let summary = anchor..page.dom.nodes.len().min(passed.partition_point(|bytes| {
            *bytes <= passed[button.unwrap_or(anchor).max(anchor)].min(passed[anchor] + 3000) + 400
        }));
        let mut product = self.described(
            Product { name, add_ref: self.reference(button), ..Product::default() },
            summary,
            current,
            beside,
            stated,
        );
        if current.is_none() {
            (product.price, product.currency) =
                (stated.prices.first().copied(), stated.currency.clone().filter(|_| !stated.prices.is_empty()));
        }
        let is_declared = (1..=3).contains(
            &survey.metadata.products(false).filter_map(|one| one.name).collect::<rustc_hash::FxHashSet<_>>().len(),
        ) || survey.metadata.is_a(&["ProductGroup"]);
        let signs = [
            (is_declared, 2),
            (
                survey
                    .metadata
                    .tag(&["og:type"])
                    .is_some_and(|kind| kind.ends_with("product") || kind.ends_with("item")),
                2,
            ),
            (!stated.prices.is_empty(), 1),
            (current.is_some_and(|price| distance(price.node) < 1500.0), 1),
            (
                button.is_some()
                    || (current.is_some()
                        && page.controls(ROOT).any(|node| is_own(node) && is_buying(&survey.snapshot.name(node)))),
                2,
            ),
            (title.is_some() && current.is_none() && product.availability.as_deref() == Some("out of stock"), 3),
        ];
        (Some(product), weigh(&signs))
    }

    fn reference(&self, node: Option<Index>) -> Option<u32> {
        node.and_then(|node| self.survey.snapshot.id(node)).map(|id| id.0)
    }

    fn described(
        &self,
        product: Product,
        nodes: std::ops::Range<Index>,
        current: Option<&Sighting>,
        beside: &[Sighting],
        stated: &Stated,
    ) -> Product {
        let (page, dom) = (&self.survey.snapshot.page, &self.survey.snapshot.page.dom);
        let seen = || nodes.clone().take(3000).filter(|&node| page.visibility[node].seen);
        let words = |node: Index| {
            dom.filled(node, Key::AriaLabel)
                .or(dom.filled(node, Key::Alt))
                .or(dom.filled(node, Key::Title))
                .unwrap_or(dom.text(node))
        };
        let text = seen()
            .map(words)
            .filter(|words| words.len() < 200)
            .flat_map(str::split_whitespace)
            .collect::<Vec<_>>()
            .join(" ")
            .to_lowercase();
        let is_brand = |&node: &Index| {
            (1..=40).contains(&page.totals[node].text)
                && dom.is_element(node)
                && (dom.is(node, Key::Itemprop, "brand") || dom.hinted(node, &["brand", "vendor"]))
        };
        let is_former = |other: &&Sighting| {
            other.meaning == Meaning::Former
                && current.is_some_and(|price| {
                    other.sum.amount > price.sum.amount && other.sum.currency == price.sum.currency
                })
        };
        let shown_stock = [(IN_STOCK, "in stock"), (SOLD_OUT, "out of stock")].into_iter().find(|(phrases, _)| {
            mentions(&text.replace("back in stock", "").replace("not in stock", "sold out"), phrases)
        });
        Product {
            brand: stated.brand.clone().or_else(|| seen().find(is_brand).map(|node| self.survey.text(node, 40))),
            price: current.map(|price| price.sum.amount),
            price_high: current.and_then(|price| price.sum.high),
            currency: current.map(|price| {
                let stated = stated.currency.as_deref().or(self.currency);
                money::code_of(price.sum.currency, stated, &self.codes, dom.language(price.node))
            }),
            price_text: current.map(|price| price.written.clone()),
            former_price: beside.iter().find(is_former).map(|former| former.sum.amount),
            rating: rating_in(&text).or(stated.rating),
            availability: shown_stock.map(|(_, words)| words.to_owned()).or(stated.availability.clone()),
            ..product
        }
    }
}

/// A sum that scores less is too far from the title, or too little like a price, to be the product's.
const LEAST_PRICE_SCORE: f32 = 6.0;

/// The first "4.5 out of 5", "4.5/5" or "4.5 stars".
fn rating_in(text: &str) -> Option<f64> {
    let front = [" out of 5", " of 5", "/5", " / 5", " stars", " von 5", " sur 5", "★"]
        .iter()
        .filter_map(|words| text.find(words))
        .min()?;
    let before = text[..front].trim_end();
    let number = &before[before.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == ',').len()..];
    number.replace(',', ".").parse().ok().filter(|rating| (0.1..=5.0).contains(rating))
}
