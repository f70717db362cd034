//! An id stands for all that the agent was shown about its element, and for no more.

use tablane_tests::*;

use crate::aiming::{assert_refused, click};

in_both_browsers!(
    an_id_is_stale_once_what_it_was_about_has_changed,
    an_id_lasts_through_changes_that_leave_it_the_same,
    rows_that_are_reused_by_index_take_no_step_meant_for_another,
    a_calls_own_steps_may_change_amounts_and_remove_chips,
    a_change_between_the_check_and_the_press_cancels_it,
);

/// Counts clicks in the title, and gives scripts `all(selector)`.
const RECORDER: &str = "<script>all = (selector) => [...document.querySelectorAll(selector)];
    swap = (selector, key = 'textContent') => { const [a, b] = all(selector); [a[key], b[key]] = [b[key], a[key]] };
    addEventListener('click', () => (document.title += '!'))</script>";

fn rows(template: &str, texts: &[&str]) -> String {
    texts.iter().map(|text| template.replace('@', text)).collect()
}

/// Whether the first `Go` can still be clicked by its old id after the change.
fn lasts(page: &Fixture, html: &str, change: &str) -> bool {
    page.show(&format!("{RECORDER}{html}"));
    let go = page
        .nodes()
        .into_iter()
        .find(|node| node["name"].as_str().unwrap().to_lowercase().starts_with("go") && node["nodeId"].is_string());
    let id = go.unwrap_or_else(|| panic!("no Go in {html}"))["nodeId"].clone();
    page.operator().eval(&format!("(() => {{ {change} }})()"));
    let reply = page.call("BrowserInteract", click(id.as_str().unwrap()));
    if reply.is_error {
        assert_refused(&reply.json()["error"], "stale_node");
    }
    assert_eq!(page.read(json!({}))["title"] == "!", !reply.is_error, "{html}");
    !reply.is_error
}

fn an_id_is_stale_once_what_it_was_about_has_changed(browser: Browser) {
    let page = Fixture::live(browser, "");
    let names = ["Alice", "Bob", "Carol"];
    let table = |head: &str, texts| {
        format!(
            "<table><tr><th>{head}<th>Kunde<th>{}</table>",
            rows("<tr><td><b>@</b><td>Ada<td><button>Go</button>", texts)
        )
    };
    let grid =
        |cell: &str| format!("<div style='display:grid;grid-template-columns:1fr 1fr'>{}</div>", rows(cell, &names));
    let to = |text: &str| format!("all('b')[0].textContent = '{text}'");
    let cases = [
        (rows("<div><input value=@> <button>Go</button></div>", &names), "swap('input', 'value')".to_owned()),
        (
            rows("<li><select><option>x<option selected>@<option>Dan</select> <a href=#>Go</a>", &names),
            "all('select')[0].value = 'Dan'".into(),
        ),
        (rows("<li><button class=who>@</button> <button>Go</button>", &names), "swap('.who')".into()),
        (
            rows("<li><button class=who>@</button> Admin <button>Go</button>", &names),
            "all('.who')[0].textContent = 'Dan'".into(),
        ),
        (rows("<li><img alt=@ width=20 height=20> <button>Go</button>", &names), "swap('img', 'alt')".into()),
        (grid("<span>@</span><button>Go</button>"), "swap('span')".into()),
        (grid("<button>Go</button><span>@</span>"), "swap('span')".into()),
        (
            grid("<span>@</span><button>Go</button>"),
            "const [a, b] = all('span'), next = b.nextSibling; a.replaceWith(b); next.before(a)".into(),
        ),
        ("<h1><b>Alice</b></h1><button>Go</button>".into(), to("Bob")),
        ("<div><button>Go</button></div><h1><b>田中</b></h1><p>顧客".into(), to("佐藤")),
        (format!("<h2><b>Alice</b></h2><ul>{}</ul>", rows("<li>@ <button>Go</button>", &["Phone", "Mail"])), to("Bob")),
        (
            "<div class=modal><p>Delete <b>Alice</b>?</p><div><button>Go</button><button>No</button></div></div>"
                .into(),
            to("Bob"),
        ),
        (
            "<table><tr><th>Имя<td><b>Алиса</b><tr><th>Город<td>Омск<tr><th>Роль<td>Гость</table><button>Go</button>"
                .into(),
            to("Борис"),
        ),
        ("<p><b>Alice</b></p><label>Go <input></label>".into(), to("Bob")),
        (table("Rechnungsnummer", &["417", "418"]), to("522")),
        (table("Betrag", &["$4.00", "$9.00"]), to("$400.00")),
        (
            "<table><tr><td rowspan=2><b>Alice</b><td>Home<td><tr><td>Work<td><button>Go</button></table>".into(),
            to("Bob"),
        ),
        (
            "<p>Total: <b>$40</b></p><p>By ordering you accept our <a href=/t>terms</a>.</p><button>Go</button>".into(),
            to("$400"),
        ),
        ("<p aria-live=polite>合計 <b>4,000</b>円</p><button>Go</button>".into(), to("9,000")),
        ("<button>Go delete <b>2</b> items</button>".into(), to("2500")),
        ("<button>Go kaufen: <b>10</b> Aktien</button>".into(), to("1000")),
        (rows("<li>Backup <b>@ days ago</b> <button>Go</button>", &["2", "3"]), "swap('b')".into()),
    ];
    let clicked: Vec<_> = cases.iter().filter(|(html, change)| lasts(&page, html, change)).collect();
    assert!(clicked.is_empty(), "{clicked:#?}");
}

fn an_id_lasts_through_changes_that_leave_it_the_same(browser: Browser) {
    let page = Fixture::live(browser, "");
    let list = |time: &str| {
        format!("<ul>{}</ul>", rows(&format!("<li>@ <b>{time}</b> <button>Go</button>"), &["Alice", "Bob"]))
    };
    let to = |text: &str| format!("all('b')[0].textContent = '{text}'");
    let cases = [
        (list("5秒前"), to("1分前")),
        (list("vor 59 Sekunden"), to("vor einer Minute")),
        (list("только что"), to("2 минуты назад")),
        (list("<i>5</i> min ago"), "all('i')[0].textContent = 6".into()),
        (list("<time datetime=2020-01-01>5m</time>"), "all('time')[0].textContent = '6m'".into()),
        ("<p>Saved <b>hace 3 segundos</b></p><button>Go</button>".into(), to("hace 1 minuto")),
        (list(""), "all('ul')[0].append(all('li')[0])".into()),
        (list(""), to("New")),
        (list(""), "all('li')[1].remove()".into()),
        ("<div style='cursor:pointer' id=it>Go</div>".into(), "it.role = 'button'; it.ariaLabel = 'Go on'".into()),
        (
            "<button id=it class=icon-going style='width:30px;height:30px'></button>".into(),
            "it.ariaLabel = 'Proceed'".into(),
        ),
        ("<p role=status><b>Saving</b></p><button>Go</button>".into(), to("Saved")),
        ("<button>Go</button><p>Clicked <b>0</b> times".into(), to("1")),
        ("<nav><a href=#inbox>Go inbox (<b>3</b>)</a></nav><h1>Mail</h1>".into(), to("4")),
        (format!("<h1>Inbox (<b>3</b>)</h1>{}", list("")), to("4")),
    ];
    let refused: Vec<_> = cases.iter().filter(|(html, change)| !lasts(&page, html, change)).collect();
    assert!(refused.is_empty(), "{refused:#?}");
}

fn rows_that_are_reused_by_index_take_no_step_meant_for_another(browser: Browser) {
    let page = Fixture::automation(browser, "");
    for (cell, key, records) in [
        ("<input>", "value", "['Alice', 'Bob', 'Carol']"),
        ("<span></span>", "textContent", "[417, 522, 610]"),
        ("<span></span>", "textContent", "['$4.00', '$5.00', '$6.00']"),
    ] {
        page.show(&format!(
            "<div id=list></div><script>records = {records}; list.innerHTML = '<div>{cell} <button>Remove</button></div>'.repeat(3);
             draw = () => [...list.children].forEach((row, at) => (at < records.length ? (row.firstChild.{key} = records[at]) : row.remove()));
             [...list.children].forEach((row, at) => (row.lastChild.onclick = () => (records.splice(at, 1), draw(), (document.title = records.length))));
             draw()</script>"
        ));
        let buttons = page.ids("Remove");
        let error = page.act_err(json!({"steps": [click(&buttons[0]), click(&buttons[1])]}));
        assert_eq!((&error["code"], &error["stepsDone"]), (&json!("stale_node"), &json!(1)), "{records}");
        assert_eq!(page.read(json!({}))["title"], "2");
    }
}

fn a_calls_own_steps_may_change_amounts_and_remove_chips(browser: Browser) {
    let line = "<tr><td>@<td><input aria-label=Quantity value=1 oninput='sum(this)'><td class=sum>$4.00<td><button>Keep</button>";
    let html = format!(
        "<table>{}</table><p>To: {}</p><p>Total: <b id=total>$8.00</b></p>
         <button onclick='document.title = total.textContent + document.querySelectorAll(`.chip`).length'>Pay <span id=due>$8.00</span></button>
         <script>sum = (field) => {{ field.parentNode.nextSibling.textContent = `$${{field.value * 4}}.00`;
           total.textContent = due.textContent = `$${{field.value * 4 + 4}}.00` }}</script>",
        rows(line, &["Tea", "Jam"]),
        rows("<span class=chip style='display:inline-block'>@ <button onclick='parentNode.remove()' aria-label=Drop>×</button></span>", &["Ada", "Bo", "Cy"]),
    );
    let page = Fixture::automation(browser, &html);
    let (quantity, keep, chips, pay) =
        (page.ids("Quantity"), page.ids("Keep"), page.ids("Drop"), page.ids("Pay $8.00"));
    let set = |value: &str| json!({"nodeId": quantity[0], "value": value});
    let steps = [set("3"), click(&keep[0]), click(&chips[0]), click(&chips[1]), click(&pay[0])];
    assert_eq!(page.act(json!({"steps": steps}))["title"], "$16.001");

    // In a later call, the total is news.
    let pay = page.ids("Pay $16.00");
    page.act(json!({"steps": [{"nodeId": page.ids("Quantity")[0], "value": "9"}], "read": "none"}));
    assert_refused(&page.act_err(click(&pay[0])), "stale_node");
}

fn a_change_between_the_check_and_the_press_cancels_it(browser: Browser) {
    let page = Fixture::automation(browser, "");
    for (about, change) in [
        ("<h1 id=it>Alice</h1>", "it.textContent = `Bob`"),
        ("<p>Total <b id=it>4</b></p>", "it.textContent = 400"),
        ("<input id=it value=Alice>", "it.value = `Bob`"),
    ] {
        page.show(&format!("{about}<button onpointerover='{change}' onclick='document.title = `sent`'>Go</button>"));
        assert_refused(&page.act_err(click(&page.node("button", "Go"))), "stale_node");
        assert_eq!(page.read(json!({}))["title"], "", "{about}");
    }
}
