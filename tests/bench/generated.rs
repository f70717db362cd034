//! Pages of our own, the same on every run.

use crate::corpus::Page;

const VOCABULARY: &str = "harbour tide ferry lantern gravel orchard copper window market river signal meadow engine \
    letter winter bridge garden timber saddle kettle island pepper thread valley compass barley anchor marble cellar \
    willow carries follows measures gathers repairs crosses borrows shelters narrow quiet early golden distant plain \
    heavy bright the a of with under beside every and near from";

/// Filler words that depend only on the seed.
fn prose(seed: usize, length: usize) -> String {
    let vocabulary: Vec<&str> = VOCABULARY.split_whitespace().collect();
    let mut random = fastrand::Rng::with_seed(seed as u64);
    (0..length).filter_map(|_| random.choice(&vocabulary).copied()).collect::<Vec<_>>().join(" ")
}

fn repeat(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

/// The content between a site's menus and its footer.
pub fn in_site(title: &str, content: &str) -> String {
    let links = |seed, count| repeat(count, |n| format!("<li><a href=/section/{n}>{}</a>", prose(seed + n, 2)));
    format!(
        "<!doctype html><html lang=en><meta charset=utf-8><title>{title}</title>\
         <style>nav ul, footer ul {{ display: flex; flex-wrap: wrap; gap: 0 2em }}</style>\
         <header><form role=search action=/search><input type=search name=q aria-label=Search><button>Go</button></form>\
         <nav><ul>{}</ul></nav></header><main><h1>{title}</h1>{content}</main><footer><ul>{}</ul></footer>",
        links(9000, 40),
        links(9500, 60)
    )
}

pub fn article(sections: usize) -> String {
    repeat(sections, |n| {
        let paragraph = |at| {
            let seed = n * 100 + at * 3;
            format!(
                "<p>{} <a href=/topic/{seed}>{}</a> {}.</p>\n",
                prose(seed, 40),
                prose(seed + 1, 2),
                prose(seed + 2, 25)
            )
        };
        format!("<h2>{}</h2>\n{}", prose(n, 4), repeat(4, paragraph))
    })
}

pub fn product_name(number: usize) -> String {
    format!("Model {} {}", 100 + number, prose(number, 3))
}

pub fn products(count: usize) -> String {
    let card = |n| {
        let (name, about, price) = (product_name(n), prose(n + 500, 18), 12 + n * 7 % 90);
        format!(
            "<li><h3><a href=/product/{n}>{name}</a></h3> <p>{about}</p> <p>${price}.50</p> <button>Add to basket</button>\n"
        )
    };
    format!("<ul>{}</ul>", repeat(count, card))
}

pub fn order_name(number: usize) -> String {
    format!("K{}", 10_000 + number)
}

/// Ten elements a row. The Hold button changes its row and tells the server.
pub fn orders(count: usize) -> String {
    let row = |n| {
        let (name, goods, total) = (order_name(n), prose(n, 3), 20 + n * 13 % 400);
        format!(
            "<tr><td><a href=/order/{n}>{name}</a> <td>{goods} <td><b>${total}</b> <td>Open <td><button>Hold</button> <button>Ship</button>\n"
        )
    };
    let hold = "if (event.target.textContent !== 'Hold') return; const { cells } = event.target.closest('tr'); \
        fetch('/hold?order=' + cells[0].textContent.trim()).then(() => { cells[3].textContent = 'Suspended' })";
    format!(
        "<table onclick=\"{hold}\"><tr><th>Order <th>Goods <th>Total <th>State <th>Actions\n{}</table>",
        repeat(count, row)
    )
}

/// A page of about so many elements.
pub fn large(elements: usize) -> Page {
    page(&format!("elements-{elements}"), &orders(elements / 10))
}

pub fn page(name: &str, content: &str) -> Page {
    let text = regex::Regex::new("<[^>]*>").unwrap().replace_all(content, "");
    Page {
        name: name.to_owned(),
        html: in_site(name, content),
        main_content: Some(format!("{name}\n{text}")),
        kind: None,
    }
}

pub fn corpus() -> Vec<Page> {
    vec![
        page("short-article", &article(3)),
        page("long-article", &article(40)),
        page("small-shop", &products(24)),
        page("large-shop", &products(200)),
        page("short-table", &orders(30)),
        page("long-table", &orders(400)),
    ]
}
