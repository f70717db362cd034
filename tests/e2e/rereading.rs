//! A read that reuses the last look, or that skips far rows at first, says what a fresh and whole one would.

use tablane_tests::*;

in_both_browsers!(
    a_read_after_any_change_equals_a_fresh_one,
    a_long_lists_cursor_gives_the_page_as_it_was,
    a_first_query_of_a_long_list_finds_what_a_later_one_does,
    a_page_that_waited_for_a_script_is_read_as_that_left_it,
);

/// Rules by which a change reaches other elements. Several change neither a box nor a colour.
const RULES: &str = "
    .a { display: none } .b { color: #fff } .c { text-decoration: line-through } .d { display: flex } .d > .c { order: -1 } .e + .d { flex-direction: row-reverse }
    .e { height: 40px; overflow: auto } .f::before { content: 'Sold ' } .g { position: absolute; inset: 0 50% 50% 0; background: #ddd }
    .h { padding: 2500px 0 } .a + * span { cursor: pointer } .c ~ * p { font-size: 0 } li:nth-child(3) { visibility: hidden }
    :checked ~ div b { opacity: 0 } :checked + * { text-indent: -9999px } :empty + *::after { content: ' (new)' }
    :focus ~ div span { cursor: pointer } .b + .g { z-index: -1 } p { height: 20px; width: 300px } body { position: relative }";
const FAR_RULES: &str = "body:has(.c .f) p { font-size: 0 } div:has(> :checked) ~ * span { cursor: pointer }";

/// Makes a tree from a seed, and has `change()` do one thing to it at random.
const CHANGES: &str = r#"
    const random = (below) => (seed = (seed * 48271) % 2147483647) % below, pick = (list) => list[random(list.length)];
    let made = 0;
    const tree = (depth) => {
        const word = `w${made++}`, inner = (tag = "") => Array.from({ length: 1 + random(3) }, () => tag + tree(depth - 1)).join("");
        return depth > 0 ? pick([() => `<div>${inner()}</div>`, () => `<ul>${inner("<li>")}</ul>`, () => `<x-box>${inner()}</x-box>`])()
            : pick([`<p>${word} <b>bold</b></p>`, `<div><span>${word}</span></div>`, `<button>${word}</button>`, `<input type=checkbox>`,
                `<label>${word} <input></label>`, `<select><option>${word}<option>other</select>`, `<a href=/${word}>${word}</a>`]);
    };
    document.body.innerHTML = tree(3) + tree(3) + tree(2);
    const any = (selector = "*") => pick(document.body.querySelectorAll(selector)) ?? document.createElement("input");
    const box = () => pick([...document.querySelectorAll("div, li, x-box"), document.body]);
    const change = () => pick([
        () => any().classList.toggle(pick("abcdefgh")),
        () => any("div, li").classList.toggle(pick("abcdefgh")),
        () => any("[class]").removeAttribute("class"),
        () => box().insertAdjacentHTML(pick(["afterbegin", "beforeend"]), tree(random(2))),
        () => any("p, li, button, label").remove(),
        () => box().append(any("p, button, a")),
        () => any("span, b").replaceChildren(),
        () => ((any("p, a, button").firstChild ?? {}).data = `t${made++}`),
        () => (any("[type=checkbox]").checked ^= true),
        () => (any("label input").value = `v${made++}`),
        () => (any("select").selectedIndex = 1),
        () => any("input, button").focus(),
        () => ((host) => !host.shadowRoot && host.localName == "x-box" && (host.attachShadow({ mode: "open" }).innerHTML = "<i>In</i><slot></slot>"))(any("x-box")),
        () => (any(".e").scrollTop += 15),
        () => (any("div, li").style.width = `${50 + random(400)}px`),
        () => (any("p, div").animate({ opacity: [1, 0] }, 1e6).currentTime = 0),
        () => document.getAnimations().forEach((animation) => (animation.currentTime = pick([0, 98e4]))),
        () => scrollTo(0, random(900)),
    ])();"#;

fn a_read_after_any_change_equals_a_fresh_one(browser: Browser) {
    let page = Fixture::live(browser, "");
    for (seed, more_rules) in [(7, ""), (1009, ""), (52_361, FAR_RULES)] {
        page.show(&format!("<style>{RULES}{more_rules}</style><body><script>let seed = {seed};{CHANGES}</script>"));
        let operator = page.operator();
        let scene = || page.read(json!({"maxTokens": 50_000}))["nodes"].clone();
        let mut scenes = vec![scene()];
        for round in 0..12 {
            // Each look builds on the one before.
            for _ in 0..3 {
                operator.eval("window.eval('change(), change(), 0')");
                scenes.push(scene());
            }
            // An attribute of the root could restyle anything, so nothing is reused after it.
            operator.eval("document.documentElement.toggleAttribute('data-afresh')");
            assert_eq!(scenes.last(), Some(&scene()), "seed {seed}, round {round}");
        }
        scenes.dedup();
        assert!(scenes.len() > 15, "the changes did not show");
    }
}

fn a_long_lists_cursor_gives_the_page_as_it_was(browser: Browser) {
    let rows: String = (0..1500)
        .map(|row| {
            format!("<tr><td>Crate {row} of smoked herring<td><button onclick='document.title = {row}'>Ship</button>")
        })
        .collect();
    let page = Fixture::live(browser, "");
    let url = page.site.page("/", &format!("<table><tr><th>Crate<th>Action{rows}</table><p>End of the list"));
    let mut reads =
        vec![page.ok("BrowserGoto", json!({"url": url, "read": "scene", "maxTokens": 500}))["read"].clone()];
    page.operator().eval("document.querySelector('table').rows[901].cells[0].textContent = 'Lost at sea'");
    let left = reads[0]["tokensLeft"].as_u64().unwrap();
    assert!((15_000..30_000).contains(&left), "{left} tokens are said to be left");
    reads.extend(page.read_to_end(json!({"cursor": reads[0]["cursor"], "maxTokens": 8000})));
    let nodes: Vec<&Value> = reads.iter().flat_map(|read| read["nodes"].as_array().unwrap()).collect();
    let names = nodes.iter().filter_map(|node| node["name"].as_str());
    let crates: Vec<&str> =
        names.filter(|name| name.contains("herring")).map(|name| name.split(' ').nth(1).unwrap()).collect();
    assert_eq!(crates, (0..1500).map(|row| row.to_string()).collect::<Vec<_>>());

    let buttons: Vec<_> = nodes.iter().filter(|node| node["role"] == "button").collect();
    assert_eq!(page.act_err(json!({"action": "click", "nodeId": buttons[900]["nodeId"]}))["code"], "stale_node");
    for row in [3, 1200] {
        assert_eq!(page.act(json!({"action": "click", "nodeId": buttons[row]["nodeId"]}))["title"], row.to_string());
    }

    // A button below the rows keeps its id, though the words before it were skipped.
    let list = page.site.page(
        "/log",
        &format!(
            "<div style='height: 400px; overflow: auto'>{}</div><button>Clear</button>",
            "<p>Fog <b>Horn</b> sounded twice".repeat(3000)
        ),
    );
    let first = &page.ok("BrowserGoto", json!({"url": list, "read": "scene"}))["read"];
    let clear = first["nodes"].as_array().unwrap().iter().find(|node| node["name"] == "Clear").unwrap();
    page.act(json!({"action": "click", "nodeId": clear["nodeId"]}));

    // The rows that were skipped are no news.
    page.ok("BrowserGoto", json!({"url": url, "read": "scene"}));
    assert_eq!(page.read(json!({"mode": "changes"}))["remark"], "Nothing has changed.");
}

fn a_first_query_of_a_long_list_finds_what_a_later_one_does(browser: Browser) {
    let page = Fixture::live(browser, "");
    let defines = "<script>customElements.define('x-tag', class extends HTMLElement {
        constructor() { super().attachShadow({mode: 'closed'}).append('Überfällig') } })</script>";
    // Row 7 says it in plain words, and row 400 in another way.
    let cases = [
        ("", "Überfällig"),
        ("", "UBERFALLIG"),
        ("", "<b>Über</b>fällig"),
        ("", "<img alt=Überfällig width=20 height=20>"),
        ("<style>i::after { content: 'Überfällig' }</style>", "<i></i>"),
        ("<p id=late hidden>Überfällig</p>", "<button aria-labelledby=late>!</button>"),
        (defines, "<x-tag></x-tag>"),
    ];
    for (head, far) in cases {
        let state = |row| {
            if row == 7 {
                "Überfällig"
            } else if row == 400 {
                far
            } else {
                "Bezahlt"
            }
        };
        let rows: String = (0..600).map(|row| format!("<tr><td>Kiste {row}<td>{}", state(row))).collect();
        let hidden = "<tr style='color: #fff'><td>Kiste 9000<td>Überfällig";
        let url = page.site.page("/", &format!("{head}<table><tr><th>Kiste<th>Stand{rows}{hidden}{rows}</table>"));
        let found = page.ok("BrowserGoto", json!({"url": url, "query": "überfällig"}))["read"]["nodes"].to_string();
        let count = |row: &str| found.matches(&format!("\"Kiste {row}\"")).count();
        assert_eq!(["7", "400", "9000"].map(count), [2, 2, 0], "{far}: {found}");
    }

    // A read may join what the markup parts, and lists rows that hold most of the words.
    let row = |row| {
        format!(
            "<tr><td>Kiste {row}<td>{}",
            match row % 300 {
                7 => "$19<sup>99</sup> rot und sehr alt",
                250 => "rot alt",
                _ => "frei",
            }
        )
    };
    let url = page.site.page("/", &format!("<table>{}</table>", (0..900).map(row).collect::<String>()));
    for query in ["19.99", "alt rot sehr", "kiste 607"] {
        let names = |read: &Value| {
            read["nodes"].as_array().unwrap().iter().map(|node| node["name"].clone()).collect::<Vec<_>>()
        };
        let first = names(&page.ok("BrowserGoto", json!({"url": url, "query": query}))["read"]);
        assert!(!first.is_empty() && first == names(&page.read(json!({"query": query}))), "{query}: {first:?}");
    }

    // Its cursor and its ids last.
    let row = |row| {
        format!(
            "<li>Crate {row} is {} <button onclick='document.title = {row}'>Ship</button>",
            ["packed", "open"][usize::from(row % 10 > 0)]
        )
    };
    let url = page.site.page("/", &format!("<ul>{}</ul>", (0..900).map(row).collect::<String>()));
    let mut reads =
        vec![page.ok("BrowserGoto", json!({"url": url, "query": "packed", "maxTokens": 500}))["read"].clone()];
    reads.extend(page.read_to_end(json!({"cursor": reads[0]["cursor"]})));
    let buttons: Vec<_> = reads
        .iter()
        .flat_map(|read| read["nodes"].as_array().unwrap())
        .filter(|node| node["role"] == "button")
        .collect();
    assert_eq!(buttons.len(), 90);
    assert_eq!(page.act(json!({"action": "click", "nodeId": buttons[50]["nodeId"]}))["title"], "500");
}

fn a_page_that_waited_for_a_script_is_read_as_that_left_it(browser: Browser) {
    let html =
        "<style>.ready .wait, body:not(.ready) .go { display: none } .ready b { color: #fff }</style><h1>Tides</h1>
        <p class=wait>Hold on<p class=go>High water <b>secret</b><p id=time>unknown</p><main><div id=host></div></main>
        <script src=/slow.js></script><p>Footer";
    let cases = [
        ("document.body.className = 'ready'; time.textContent = '06:40'", "Tides, High water, 06:40, Footer"),
        (
            "host.attachShadow({mode: 'closed'}).innerHTML = '<p style=position:fixed;bottom:0>Cookies?'",
            "Tides, Hold on, unknown, Cookies?, Footer",
        ),
        ("", "Tides, Hold on, unknown, Footer"),
    ];
    for lane in Lane::BOTH {
        let page = Fixture::new(browser, lane, "");
        for (script, shown) in cases {
            let slow = Response::new("text/javascript", script).header("cache-control", "no-store");
            page.site.respond("/slow.js", slow.delay(std::time::Duration::from_millis(400)));
            let read =
                page.ok("BrowserGoto", json!({"url": page.site.page("/", html), "read": "scene"}))["read"].take();
            let names = read["nodes"].as_array().unwrap().iter().filter_map(|node| node["name"].as_str());
            assert_eq!(names.filter(|name| !name.is_empty()).collect::<Vec<_>>().join(", "), shown);
        }
    }
}
