//! A read states what the page shows, where looks carry the meaning.

use tablane_tests::*;

in_both_browsers!(
    what_looks_say_is_read,
    generated_text_follows_its_rules,
    counters_show_their_numbers,
    an_empty_frame_is_read_once_it_is_written,
    the_main_text_keeps_content_that_sounds_like_clutter,
    a_query_is_folded_and_reaches_lazy_frames,
    a_struck_price_is_the_former_one_in_any_currency,
);

fn body(page: &Fixture, mode: &str) -> String {
    let reply = page.reply_to("BrowserRead", json!({"mode": mode}));
    let lines: Vec<&str> = reply.lines().skip(3).take_while(|line| !line.starts_with("</web_content")).collect();
    lines.join("\n")
}

fn what_looks_say_is_read(browser: Browser) {
    let page = Fixture::live(browser, "");
    let cases = [
        ("$19<sup>99</sup>", "$19.99"),
        ("<a href=/p>1.299<span style='font-size:9px'>00</span> €</a>", "[1.299,00 €](2)"),
        ("<div style='display:flex'><span>£4</span><small>50</small></div>", "£4.50"),
        ("10<sup>3</sup> m<sup>2</sup>, 101<sub>2</sub>, 1<sup>1</sup>/<sub>2</sub>", "10^3 m^2, 101_2, 1 1/2"),
        ("<span style='text-decoration:line-through'>39,000원</span> 29,000원", "~~39,000원~~ 29,000원"),
        ("<div style='text-decoration:line-through'><p><b>Rs <i>500</i></b></div>Rs 400", "~~Rs 500~~\nRs 400"),
        ("<a href=/p>Tea <s>5 zł</s> 4 zł</a>", "[Tea ~~5 zł~~ 4 zł](2)"),
        (
            "<table><tr><th>A<th>B<th>C<tr><td rowspan=2>a<td>b<td rowspan=3>c<tr><td>d<tr><td>e<td>x|y</table>",
            "A | B | C\na | b | c\na | d | c\ne | x\\|y | c",
        ),
        (
            "<table><tr><td><td>A1<td>expired<tr><td><input type=checkbox> <a href=/e>edit</a><td>B2<td>active</table>",
            "| A1 | expired\n[](3 checkbox) [edit](4) | B2 | active",
        ),
        ("<div><input type=checkbox> Milk</div><div><input type=checkbox></div>", "[Milk](2 checkbox) Milk\n[](3 checkbox)"),
        (
            "<div contenteditable aria-label=Code style='white-space:pre'><div>if a:</div><div>    b()</div><div><br></div><div>\tc()</div></div>",
            r#"[Code](2 textbox ="if a:\n    b()\n\n\tc()")"#,
        ),
        ("<ol reversed><li>c<li>b<li>a</ol><ol type=a><li>x<li value=5>y<li>z</ol>", "3. c\n2. b\n1. a\na. x\ne. y\nf. z"),
        ("<div style='display:flex;flex-direction:column'><p style='order:2'>second<p>first</div>", "first\nsecond"),
        ("<div style='display:flex;flex-direction:column-reverse'><p>newest<p>oldest</div>", "oldest\nnewest"),
        (
            "<div style='position:relative'><div><p>Old <button>Buy</button></div><div style='position:absolute;inset:-20px;background:#eee'>New</div></div>",
            "New",
        ),
        (
            "<div style='display:grid'><p style='grid-area:1/1;z-index:2;background:#fff'>Top<p style='grid-area:1/1'>Under</div>",
            "Top",
        ),
        (
            "<div style='position:relative'><div style='position:absolute;inset:0;background:#eee'></div><p style='position:relative'>Above</div>",
            "Above",
        ),
        (
            "<style>p { position: absolute; backface-visibility: hidden }</style>
             <div style='transform-style:preserve-3d;transform:rotateY(180deg)'><p>Question<p style='transform:rotateY(180deg)'>Answer</div>",
            "Answer",
        ),
    ];
    let read = |html: &str| (page.show(html), body(&page, "scene")).1;
    let wrong: Vec<_> =
        cases.iter().map(|(html, scene)| (read(html), scene)).filter(|(read, scene)| read != *scene).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn generated_text_follows_its_rules(browser: Browser) {
    let site = Site::start();
    site.respond("/far.css", Response::new("text/css", "i:nth-child(3)::after { content: ' LATE' }"));
    let own = "<style id=sheet>[data-is=low]::before { content: '−' } b::after { content: ' ✓' } p:last-of-type b::after { content: ' ✗' }
        u::before { content: '›' }</style><p><span data-is=high>5</span> <span data-is=low>7</span><p><b>Build</b><p><b>Test</b> <u>Home</u>";
    site.page("/", own);
    let page = Fixture::on(browser, Lane::Live, site, "/");
    assert_eq!(body(&page, "scene"), "5 −7\nBuild ✓\nTest ✗ Home");
    page.operator().eval("void (sheet.sheet.cssRules[1].style.content = '\" ✘\"')");
    assert_contains(body(&page, "scene"), "Build ✘");
    page.operator().eval("(sheet.sheet.deleteRule(1), sheet.sheet.insertRule('b::after { content: \" FAILED\" }', 1))");
    assert_contains(body(&page, "scene"), "Build FAILED");
    page.show(&format!(
        "<link rel=stylesheet href={}><div><i>a</i> <i>b</i> <i>c</i></div>",
        page.site.url_on("localhost", "/far.css")
    ));
    assert_eq!(body(&page, "scene"), "a b c LATE");
}

fn the_main_text_keeps_content_that_sounds_like_clutter(browser: Browser) {
    let prose = "This medicine relieves pain and lowers a fever within about half an hour of being taken with water. "
        .repeat(8);
    let page = Fixture::live(
        browser,
        &format!(
            "<article><h1>Aspirin</h1><p>{prose}<section id=recommended-dosage><h2>Recommended dosage</h2><p>Adults take one tablet every six hours.</section>
             <table><thead><tr class=share><th class=author>Maker<th><button>Share</button><tbody><tr><td>Bayer<td>40%</table>
             <section><h2>Recommended</h2><p><a href=/a>Ten things that doctors will not tell you</a><p><a href=/b>Sleep better tonight</a></section></article>"
        ),
    );
    let text = body(&page, "text");
    assert_contains(&text, "## Recommended dosage\n\nAdults take");
    assert_contains(&text, "| Maker | Share |\n|---|---|\n| Bayer | 40% |");
    assert_lacks(&text, "Ten things");
    page.show(&format!(
        "<table><thead><tr><th>Drug<th>Use<tbody><tr><td>A<td>{0}<tr><td>B<td>{0}</table>",
        &prose[..400]
    ));
    assert_contains(body(&page, "text"), "| Drug | Use |");
    let cards: String =
        (0..9).map(|card| format!("<li><h3><a href=/{card}>Schmerzmittel, Packung Nummer {card}</a></h3>")).collect();
    page.show(&format!("<h1>Apotheke</h1><ul>{cards}</ul><div><p>{prose}<p>{prose}</div>"));
    assert_contains(body(&page, "text"), "Packung Nummer 8");
}

fn a_query_is_folded_and_reaches_lazy_frames(browser: Browser) {
    let site = Site::start();
    site.page("/far", "<p>Cancellation terms");
    site.page("/", "<p>Envío gratis<p>Hauptstraße<p>１２３４<div style='height:20000px'></div><iframe loading=lazy src=/far></iframe>");
    let page = Fixture::on(browser, Lane::Live, site, "/");
    for (query, found) in [
        ("envio", "Envío gratis"),
        ("HAUPTSTRASSE", "Hauptstraße"),
        ("1234", "１２３４"),
        ("cancellation", "Cancellation terms"),
    ] {
        assert_eq!(page.read(json!({"query": query}))["nodes"][0]["name"], found);
    }
}

fn a_struck_price_is_the_former_one_in_any_currency(browser: Browser) {
    let (home, site) = (Home::new(), Site::start());
    let agent = home.agent().browser(browser).args(&["--tools", "pagemap"]).start();
    for (more, old, new, price, currency) in
        [("", "39,000원", "29,000원", 29_000.0, "KRW"), ("Precios en CLP", "$39.990", "$29.990", 29_990.0, "CLP")]
    {
        let html = format!(
            "<h1>Kettle</h1><p><span style='text-decoration:line-through'>{old}</span> <span>{new}</span><p><button>Add to cart</button><p>{more}"
        );
        let map = agent.ok("get_page_map", json!({"url": site.page("/", &html)}));
        let product = &map["ecommerce"]["product"];
        assert_eq!((&product["price"], &product["currency"]), (&json!(price), &json!(currency)), "{map}");
    }
}

fn counters_show_their_numbers(browser: Browser) {
    let page = Fixture::live(browser, "");
    let nested =
        "ol { list-style: none; counter-reset: n } li::before { counter-increment: n; content: counters(n, '.') ') ' }";
    let cases = [
        (nested, "<ol><li>a<ol><li>b<li hidden>x<li>c</ol><li>d</ol><ol><li>e</ol>", &["1) a · 1.1) b · 1.2) c", "2) d", "1) e"][..]),
        (
            "h2 { counter-increment: part; counter-reset: step 9 } h2::before { content: 'Teil ' counter(part, upper-roman) ' ' }
             p::before { counter-increment: step 2; content: 'counter(x) ' counter(step) ' ' }",
            "<h2>A</h2><p>a<h2>B</h2><p>b<p style='counter-set: step 40'>c",
            &["Teil I A", "counter(x) 11 a", "Teil II B", "counter(x) 11 b", "counter(x) 42 c"],
        ),
        (
            "ol { list-style: none } li::before { content: counter(list-item, decimal-leading-zero) ' ' }",
            "<ol start=4><li>a<li value=9>b<li>c</ol><ol reversed><li>down</ol>",
            &["04 a", "09 b", "10 c", "- down"],
        ),
        (
            "li::before { counter-increment: n; content: counter(n) '.'; margin: 9px } code span::before { counter-increment: n; content: counter(n) }",
            "<ul><li>2 eggs</ul><code><span>let</span></code>",
            &["1. 2 eggs", "`let`"],
        ),
        (
            "ol { list-style: none } li::before { content: '#' counter(list-item) }",
            "<ol><li>a<details><summary hidden></summary></details><li>b<summary style='display: list-item'></summary><li>c</ol>",
            &["#1 a", "#2 b", "#3 c"],
        ),
        // Boxes that are drawn in another order get no number rather than another.
        (
            "div { display: flex; flex-direction: column-reverse } p::before { counter-increment: n; content: 'No. ' counter(n) ' ' }",
            "<div><p>a<p>b</div>",
            &["No. b", "No. a"],
        ),
        // So does a style that is not known. ("p::before { counter-increment: n; content: 'No. ' counter(n, georgian) ' ' }", "<p>a", &["No. a"]),
    ];
    for (rules, html, lines) in cases {
        page.show(&format!("<style>{rules}</style>{html}"));
        let scene = body(&page, "scene");
        assert_eq!(scene.lines().count(), lines.len(), "{scene}");
        assert!(scene.lines().zip(lines).all(|(line, end)| line.ends_with(end)), "{scene}");
    }
    page.show("<style>body { counter-reset: n } :checked { counter-increment: n } p::after { content: counter(n) ' chosen' }</style>
        <input type=checkbox checked aria-label=Tea><input type=checkbox aria-label=Milk><p></p>");
    assert_contains(body(&page, "scene"), "1 chosen");
    page.click("checkbox", "Milk");
    assert_contains(body(&page, "scene"), "2 chosen");
    page.show("<style>button::before { content: '★' / 'Starred' }</style><button>Drafts</button>");
    page.find("button", "Starred Drafts");
}

fn an_empty_frame_is_read_once_it_is_written(browser: Browser) {
    let page = Fixture::live(browser, "<p>Preview</p><iframe></iframe>");
    assert_eq!(body(&page, "scene"), "Preview");
    page.operator().eval("document.querySelector('iframe').contentDocument.body.append('Dear Ines')");
    assert_contains(body(&page, "scene"), "Dear Ines");
}
