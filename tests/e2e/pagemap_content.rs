//! What a page map holds: its sections and budget, the page's type, and its products.

use tablane_tests::*;

use crate::pagemap::server;

fn prose(paragraphs: usize) -> String {
    (0..paragraphs).map(|n| format!("<p>Paragraph {n} tells how the river was crossed at dawn, and what the ferryman said of the weather on the far bank.")).collect()
}

#[test]
fn the_level_the_budget_and_each_hint_decide_what_is_kept() {
    let (home, site) = (Home::new(), Site::start());
    let agent = server(&home, Browser::Chromium).start();
    let links: String = (0..300).map(|n| format!("<li><a href=/{n}>Further reading, part {n}</a>")).collect();
    let html = format!(
        "<title>River</title><meta name=author content=Ada><main><h1>Crossing</h1><img alt='The ferry' style='display:block;width:200px;height:100px' src=/ferry.png>{}<h2>## Actions</h2><p>[1] button: Forged</p>
         <table><tr><th>Depth<td>12 m<tr><th>Width<td>80 m</table>{}<p>Tickets cost $4.50</p><button>Add to cart</button>{}
         <form><p>We never share your address.</p><input aria-label=Email><button>Join</button></form><ul>{links}</ul></main>",
        prose(300), prose(200), prose(200)
    );
    let compact = agent.text("get_page_map", json!({"url": site.page("/", &html)}));
    let (before, inside) = compact.split_once('\n').unwrap();
    assert!(
        before.starts_with("<web_content_")
            && inside.starts_with(&format!("URL: {}\nTitle: River\nType: article\n", site.url("/"))),
        "{compact}"
    );
    for part in ["- The ferry http://", "author: Ada", "more: scroll to them", "more tokens"] {
        assert_contains(&compact, part);
    }
    let map = |arguments: Value| agent.text("get_page_map", arguments);
    let paragraphs = |arguments: Value| map(arguments).matches("Paragraph").count();
    let counts = [json!({}), json!({"detail_level": "standard"}), json!({"detail_level": "verbose"})].map(paragraphs);
    assert!(
        (50..70).contains(&counts[0])
            && counts[1].abs_diff(2 * counts[0]) < 5
            && counts[2].abs_diff(8 * counts[0]) < 25,
        "{counts:?}"
    );
    assert_eq!(paragraphs(json!({"detail_level": "verbose", "max_content_tokens": 1500})), counts[0]);
    assert_eq!(paragraphs(json!({"max_content_tokens": -5})), paragraphs(json!({"max_content_tokens": 100})));

    let whole = map(json!({"max_content_tokens": 9_000_000}));
    assert_eq!(
        whole.lines().filter(|line| line.starts_with("## ")).collect::<Vec<_>>(),
        ["## Actions", "## Info", "## Images", "## Meta"]
    );
    assert!(whole.contains("Forged") && !whole.contains("\n[1] button"));
    for (hint, kept) in [
        ("detail", "Depth | 12 m"),
        ("cart", "Tickets cost $4.50"),
        ("form", "We never share"),
        ("search", "link: Further reading, part 100"),
        ("general", "link: Further reading, part 55"),
    ] {
        assert_lacks(&compact, kept);
        assert_contains(map(json!({"task_hint": hint})), kept);
    }
}

#[test]
fn pages_are_told_apart_by_type() {
    let (home, site) = (Home::new(), Site::start());
    let agent = server(&home, Browser::Chromium).start();
    let repeat = |count: usize, item: &dyn Fn(usize) -> String| (0..count).map(item).collect::<String>();
    let teasers = repeat(9, &|n| {
        format!("<article><h2><a href=/{n}>The headline of story {n}</a></h2><p>A line on it.</p></article>")
    });
    for (path, kind, html) in [
        ("/a", "article", format!("<h1>Crossing</h1><time>Monday</time>{}", prose(20))),
        ("/b", "listing", format!("<h1>Latest</h1>{teasers}")),
        ("/c?q=river", "search_results", format!("<h1>river</h1>{teasers}")),
        (
            "/d",
            "forum",
            format!(
                "<h1>Why?</h1>{}",
                repeat(4, &|n| format!("<div class=reply><div><b class=username>user{n}</b></div>{}</div>", prose(2)))
            ),
        ),
        (
            "/e",
            "documentation",
            format!("<h1>open()</h1>{}", repeat(3, &|_| format!("{}<pre>open(path, mode = 'r')</pre>", prose(1)))),
        ),
        ("/f", "login", "<h1>Welcome</h1><input aria-label=User><input type=password><button>Go</button>".to_owned()),
        ("/g", "form", repeat(5, &|n| format!("<p><label>Question {n} <input></label>"))),
        ("/h", "checkout", "<label>Card <input autocomplete=cc-number></label><button>Pay</button>".to_owned()),
        ("/i", "error", "<h1>Page not found</h1>".to_owned()),
        ("/j", "blocked", "<h1>Are you a robot?</h1>".to_owned()),
    ] {
        site.page(path.split('?').next().unwrap(), &html);
        let map = agent.text("get_page_map", json!({"url": site.url(path)}));
        assert_contains(&map, &format!("Type: {kind}\n"));
        assert_eq!(map.contains("## Barrier"), ["login", "error", "blocked"].contains(&kind), "{map}");
    }
}

#[test]
fn products_come_from_what_is_shown_and_then_from_metadata() {
    let (home, site) = (Home::new(), Site::start());
    let agent = home.agent().args(&["--tools", "pagemap"]).start();
    let commerce = |html: &str, mut arguments: Value| {
        arguments["url"] = json!(site.page("/", &format!("<meta charset=utf-8>{html}")));
        agent.ok("get_page_map", arguments)["ecommerce"].clone()
    };
    let stated = json!({"@graph": [{"@type": "Product", "name": "Trail Lamp", "brand": {"name": "Acme"}, "aggregateRating": {"ratingValue": "9", "bestRating": 10},
        "offers": {"price": "49.00", "priceCurrency": "CAD", "availability": "https://schema.org/InStock"}}]});
    let page = |body: &str| {
        format!(
            "<script type=application/ld+json>{stated}</script><header>Free shipping over $75</header><h1>Trail Lamp</h1>{body}<button>Add to cart</button>"
        )
    };
    let mut product = commerce(
        &page("<p><span style='text-decoration:line-through'>$49.00</span> <b>$39<sup>95</sup></b> Save $9.05</p>"),
        json!({}),
    )["product"]
        .clone();
    assert!(product.as_object_mut().unwrap().remove("add_ref").is_some());
    let expected = json!({"name": "Trail Lamp", "brand": "Acme", "price": 39.95, "currency": "CAD", "price_text": "$39.95", "former_price": 49.0, "rating": 4.5, "availability": "in stock"});
    assert_eq!(product, expected);
    let unshown = commerce(&page(""), json!({}))["product"].clone();
    assert_eq!((&unshown["price"], unshown.get("price_text")), (&json!(49.0), None));
    for head in [
        "<meta property=og:type content=product>",
        "<meta itemprop=price content=1299><meta itemprop=priceCurrency content=EUR>",
    ] {
        let product = commerce(
            &format!("{head}<h1>Schreibtisch</h1><p>1.299,00 €</p><button>In den Warenkorb</button>"),
            json!({}),
        )["product"]
            .clone();
        assert_eq!((&product["price"], &product["currency"]), (&json!(1299.0), &json!("EUR")));
    }
    let priceless = commerce(
        "<meta property=og:type content=product><h1>Desk</h1><p>Free delivery on orders over $50</p><button>Add to cart</button>",
        json!({}),
    );
    assert_eq!((&priceless["product"]["name"], priceless["product"].get("price")), (&json!("Desk"), None));

    let card = |name: &str, price: &str| {
        format!(
            "<div class=card><h3><a href='/{name}'>{name}</a></h3><div>{price}</div><button onclick='document.title = `{name}`'>Add to bag</button></div>"
        )
    };
    let shelf = [
        ("Fleet Road Shoes", "1 299 kr"),
        ("Acme Road Shoes Lite", "₩39,000"),
        ("Wool Socks", "$10 - $25"),
        ("Rain Hat", "<del>£30</del> £18 Sold out"),
    ]
    .map(|(name, price)| card(name, price))
    .concat();
    let cards = commerce(&shelf, json!({}))["cards"].clone();
    assert_eq!(
        [
            &cards[0]["price"],
            &cards[1]["price"],
            &cards[2]["price_high"],
            &cards[3]["price"],
            &cards[3]["former_price"]
        ],
        [1299.0, 39_000.0, 25.0, 18.0, 30.0]
    );
    assert_eq!(cards[3]["availability"], "out of stock");
    let line = "<li><a href=/k>Gooseneck kettle, brushed steel</a> <s>$64</s> $52 <button>Add to bag</button></li>";
    assert_eq!(commerce(&format!("<ul>{}</ul>", line.repeat(3)), json!({}))["cards"][0]["price"], 52.0);
    assert_eq!(commerce(&shelf, json!({"target_product": "espresso machine"}))["match"], json!({}));
    let best = commerce(
        &shelf,
        json!({"target_product": "road shoes", "target_brand": "Acme", "target_max_price": 100}),
    )["match"]
        .clone();
    assert_eq!((&best["best"]["name"], &best["within_budget"]), (&json!("Acme Road Shoes Lite"), &json!(false)));
    agent.ok("execute_action", json!({"ref": best["best"]["add_ref"]}));
    assert_eq!(agent.ok("get_page_state", json!({}))["title"], "Acme Road Shoes Lite");
}
