//! `table`: rows across spans, pages and scrolling, and the files that they are saved to.

use std::fs;

use tablane_tests::*;

in_both_browsers!(pages_are_followed_into_a_file, lists_that_draw_or_load_only_some_rows_are_scrolled_through);

fn table_of(page: &Tab, step: &str) -> Value {
    let result = page.ok("BrowserRun", json!({"script": step, "maxTokens": 50_000}));
    assert!(result["reads"][0]["table"].is_object(), "{result}");
    result["reads"][0]["table"].clone()
}

#[test]
fn spans_are_resolved_and_empty_cells_kept() {
    let page = Fixture::automation(
        Browser::Chromium,
        "<nav><ul><li><a href=/a>One</a><li><a href=/b>Two</a><li><a href=/c>Three</a></ul></nav>\
         <table><thead><tr><th rowspan=2>Port<th colspan=2>Tide<tr><th>Low<th>High</thead>\
         <tr><td rowspan=2>Kiel<td>-0.4<td><tr><td colspan=2>closed<span hidden>x</span><tr><th>Oslo<td><input value=3><td><input type=checkbox checked></table>\
         <h2>Teas</h2><div><div class=c><h3 class=name>Sencha</h3><p class=sale>Sale</p><p class=price>$4</p></div>\
         <div class=c><h3 class=name>Oolong</h3><p class=price>$5</p></div><div class=c><h3 class=name>Assam</h3><p class=price>$6</p></div></div>",
    );
    let table = table_of(&page, "table");
    assert_eq!(table["columns"], json!(["Port", "Tide / Low", "Tide / High"]));
    assert_eq!(table["rows"], json!([["Kiel", "-0.4", ""], ["Kiel", "closed", "closed"], ["Oslo", "3", "true"]]));
    for step in ["table 'Teas'", "table 'Oolong'"] {
        let cards = table_of(&page, step);
        assert_eq!(
            (&cards["columns"], &cards["rows"][1]),
            (&json!(["name", "sale", "price"]), &json!(["Oolong", "", "$5"]))
        );
    }
    let row = |id| format!("<tr><td><input type=checkbox><a href=/{id}>edit</a><td>{id}<td>paid");
    let head = "<thead><tr><td><input type=checkbox><a href=/all>Modify</a><th><a href=/id>id</a><th><a href=/state>state</a></thead>";
    page.show(&format!("<table>{head}{}{}</table>", row(77), row(500)));
    assert_eq!(table_of(&page, "table")["rows"], json!([["edit", "77", "paid"], ["edit", "500", "paid"]]));
}

fn pages_are_followed_into_a_file(browser: Browser) {
    let site = Site::start();
    site.handle("/", |request| {
        let number: u32 = request.param("page").map_or(1, |page| page.parse().unwrap());
        let rows: String =
            (0..40).map(|row| format!("<tr><td>{number}-{row}<td>-{row}.5<td>=1+{row}, \"x\"")).collect();
        let pager = if number < 3 { format!("<a href='?page={}'>Next</a>", number + 1) } else { String::new() };
        Response::html(&format!("<p>{pager}</p><table><tr><th>Id<th>Sum<th>Note{rows}</table><p>{pager}</p>"))
    });
    let page = Fixture::on(browser, Lane::Live, site, "/");
    let (name, json_name) = (format!("out/{browser:?}.csv"), format!("out/{browser:?}.json"));
    let table = table_of(&page, &format!("table next 'Next' to '{name}'"));
    assert_eq!(
        (&table["rowCount"], table["rows"].as_array().unwrap().len(), &table["incomplete"]),
        (&json!(120), 3, &Value::Null)
    );
    let csv = fs::read_to_string(page.lease.home.work_dir().join(name)).unwrap();
    assert_eq!(csv.lines().count(), 121);
    assert!(csv.starts_with("Id,Sum,Note\n1-0,-0.5,\"'=1+0, \"\"x\"\"\"\n") && csv.contains("\n3-39,"), "{csv}");

    page.show(
        "<table><thead><tr><th>N<tbody></table><button>More</button><script>let n = 0; const [body, more] = document.querySelectorAll('tbody, button');\
         const draw = () => { body.innerHTML = `<tr><td>${++n}a<tr><td>${n}b`; more.disabled = n == 3 }; draw(); more.onclick = () => setTimeout(draw, 150)</script>",
    );
    page.run(&format!("table next 'More' to '{json_name}'"));
    let rows: Value = serde_json::from_slice(&fs::read(page.lease.home.work_dir().join(json_name)).unwrap()).unwrap();
    assert_eq!((rows.as_array().unwrap().len(), &rows[5]), (6, &json!({"N": "3b"})));
    assert_contains(table_of(&page, "table next 'Weiter'")["incomplete"].to_string(), "one page");
    page.lease.home.write("mine.csv", "mine");
    for (path, code) in
        [("mine.csv", "invalid_arguments"), ("../out.csv", "url_not_allowed"), (".env", "url_not_allowed")]
    {
        assert_eq!(page.run_err(&format!("table to '{path}'"))["code"], code);
    }
}

fn lists_that_draw_or_load_only_some_rows_are_scrolled_through(browser: Browser) {
    let site = Site::start();
    site.app(
        "/grid",
        "<div id=grid style='height:500px'></div>",
        "import { createGrid, ModuleRegistry, AllCommunityModule } from 'ag-grid-community';
         ModuleRegistry.registerModules([AllCommunityModule]);
         const rowData = Array.from({ length: 90 }, (_, id) => ({ id, kind: id % 2 ? 'odd' : '' }));
         createGrid(grid, { rowData, columnDefs: [{ field: 'id', pinned: 'left' }, { field: 'kind' }] });",
    );
    let page = Fixture::on(browser, Lane::Automation, site, "/grid");
    let expected: Vec<_> = (0..90).map(|id| json!([id.to_string(), if id % 2 == 1 { "odd" } else { "" }])).collect();
    let table = table_of(&page, "wait 'odd'\ntable");
    assert_eq!(
        (&table["columns"], &table["rows"], &table["incomplete"]),
        (&json!(["Id", "Kind"]), &json!(expected), &Value::Null)
    );

    page.show(
        "<div id=pane style='height:300px;overflow:auto'><div id=list style='height:3000px;position:relative'></div></div><script>
         (pane.onscroll = () => { const first = Math.floor(pane.scrollTop / 30); list.innerHTML = Array.from({ length: Math.min(12, 100 - first) }, (_, at) =>
           `<div style='position:absolute;height:30px;top:${(first + at) * 30}px'><b>Tea</b> <i>${Math.floor((first + at) / 20)}</i></div>`).join('') })()</script>",
    );
    let expected: Vec<_> = (0..100).map(|row| json!(["Tea", (row / 20).to_string()])).collect();
    assert_eq!(table_of(&page, "table")["rows"], json!(expected));

    page.show(
        "<ul id=list></ul><div class=sentinel>Loading…</div><script>const add = () => { for (let i = 0; i < 60; i++) list.innerHTML += `<li>Row ${list.children.length}`;
         if (list.children.length == 180) list.nextSibling.remove() }; add();
         new IntersectionObserver(([end]) => end.isIntersecting && setTimeout(add, 100)).observe(list.nextSibling)</script>",
    );
    assert_eq!(table_of(&page, "table")["rowCount"], 180);
}
