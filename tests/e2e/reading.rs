//! What a read shows of real pages: all that a person sees, nothing else, and the same in both browsers.

use tablane_tests::*;

in_both_browsers!(
    only_what_a_person_sees_is_read,
    a_locked_page_is_still_read_to_its_end,
    secret_values_never_leave_the_page,
    every_browser_gives_the_same_scene,
    state_that_changes_without_a_mutation_is_read_afresh,
    broken_and_cut_emoji_stay_well_formed,
    a_button_in_nested_shadow_roots_is_named_and_usable,
    a_form_two_frames_deep_is_told_from_a_decoy,
    controls_made_of_plain_elements_are_named_and_usable,
    content_that_a_fetch_brings_is_waited_for,
    a_read_waits_for_text_to_come_and_go,
    a_region_is_chosen_by_its_role_or_name,
    documents_that_are_not_pages_are_read_or_named,
    an_overlay_comes_first_and_a_virtual_list_is_flagged,
    a_tint_is_no_modal_and_a_section_that_fades_in_is_flagged,
);

fn open(browser: Browser, page: &str) -> Fixture {
    Fixture::on(browser, Lane::Live, Site::start(), &format!("/pages/reading/{page}.html"))
}

fn rendering(page: &Fixture, arguments: Value) -> String {
    page.reply_to("BrowserRead", arguments)
}

fn only_what_a_person_sees_is_read(browser: Browser) {
    let marked_words = |text: &str| {
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        words
            .filter(|word| word.starts_with("seen_") || word.starts_with("hidden_"))
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let page = open(browser, "sight");
    let read = marked_words(&page.read(json!({"maxTokens": 9000})).to_string());
    let mut wrong = marked_words(include_str!("../pages/reading/sight.html"));
    wrong.retain(|word| read.contains(word) != word.starts_with("seen_"));
    assert_eq!(wrong, [""; 0]);
    for arguments in [json!({"mode": "text"}), json!({"mode": "regions"}), json!({"query": "hidden"})] {
        assert_lacks(page.read(arguments).to_string(), "hidden_");
    }
}

fn a_locked_page_is_still_read_to_its_end(browser: Browser) {
    let page = Fixture::live(
        browser,
        r#"<body style="position: fixed; inset: 0; overflow: hidden"><p>Top<p style="margin-top: 4000px">Bottom"#,
    );
    assert_eq!(page.words(), "Top\nBottom");
}

fn secret_values_never_leave_the_page(browser: Browser) {
    let page = open(browser, "secrets");
    assert_eq!(page.find("textbox", "Town")["value"], "Leeds");
    assert_eq!(page.nodes().iter().filter(|node| node["secret"] == true && node["value"].is_string()).count(), 6);
    let revealed = page.click("button", "Show").to_string();
    assert_contains(&revealed, "Revealed");
    let reads = [json!({}), json!({"mode": "text"}), json!({"mode": "regions"}), json!({"query": "s3cret1"})];
    for reply in reads.map(|arguments| page.read(arguments).to_string()).into_iter().chain([revealed]) {
        assert_lacks(reply, "s3cret");
    }
}

fn every_browser_gives_the_same_scene(browser: Browser) {
    let scene = rendering(&open(browser, "gallery"), json!({}));
    assert_contains(scene, include_str!("../pages/reading/gallery.txt").trim_end());
}

fn state_that_changes_without_a_mutation_is_read_afresh(browser: Browser) {
    let page = Fixture::live(
        browser,
        r#"<style>p { opacity: 0 } #field:focus ~ #focused, :checked ~ #ticked, #target:target { opacity: 1 }</style>
           <input id=field aria-label=Name><input id=box type=checkbox aria-label=Agree>
           <p id=focused>Focused<p id=ticked>Ticked<p id=target>Targeted<p id=ruled>Ruled<p id=animated>Animated
           <p id=edited>Edited</p><b id=inked>Inked</b> <b id=backed>Backed</b>
           <style id=last>#edited { opacity: 0 } #inked { color: white } #backed { background: black }</style>
           <div id=host></div><div popover=manual id=pop>Popped</div>"#,
    );
    let operator = page.operator();
    for (script, appears) in [
        ("field.value = 'Ada'", "Ada"),
        ("box.checked = true", "Ticked"),
        ("location.hash = 'target'", "Targeted"),
        ("document.styleSheets[0].insertRule('#ruled { opacity: 1 }')", "Ruled"),
        ("last.sheet.cssRules[0].style.opacity = 1", "Edited"),
        ("last.sheet.cssRules[1].style.color = 'black'", "Inked"),
        ("last.sheet.cssRules[2].style.background = 'white'", "Backed"),
        ("animated.animate({ opacity: 1 }, { fill: 'forwards' }).finish()", "Animated"),
        ("host.attachShadow({ mode: 'closed' }).innerHTML = 'Attached'", "Attached"),
        ("pop.showPopover()", "Popped"),
    ] {
        assert_lacks(json!(page.nodes()).to_string(), appears);
        operator.eval(&format!("void ({script})"));
        assert_contains(page.read(json!({"mode": "changes"}))["nodes"].to_string(), appears);
    }
}

fn broken_and_cut_emoji_stay_well_formed(browser: Browser) {
    let page = Fixture::live(
        browser,
        r#"<button id=half></button><p id=many></p>
           <script>half.textContent = "Half \ud83d"; many.textContent = "😀".repeat(400)</script>"#,
    );
    assert_eq!(page.find("button", "Half \u{fffd}")["role"], "button");
    let reads = page.read_to_end(json!({"maxTokens": 200}));
    assert!(reads.len() > 3);
    let nodes = reads.iter().flat_map(|read| read["nodes"].as_array().unwrap()).filter(|node| node["role"] == "text");
    assert_eq!(nodes.map(|node| node["name"].as_str().unwrap()).collect::<String>(), "😀".repeat(400));
}

fn a_button_in_nested_shadow_roots_is_named_and_usable(browser: Browser) {
    let page = Fixture::live(
        browser,
        r#"<x-outer id=host>Send <b slot=nowhere>nothing</b>it</x-outer><script>
           const outer = host.attachShadow({ mode: "open" });
           outer.innerHTML = "<div><slot></slot></div>";
           outer.firstChild.attachShadow({ mode: "closed" }).innerHTML = `<button onclick="fetch('/sent')"><slot></slot></button>`;
           </script>"#,
    );
    page.click("button", "Send it");
    page.site.wait_for_request("/sent");
}

fn a_form_two_frames_deep_is_told_from_a_decoy(browser: Browser) {
    let site = Site::start();
    let frame =
        |host, path, title| format!("<iframe title={title} src='{}' width=500></iframe>", site.url_on(host, path));
    site.page("/card", r#"<label>Holder <input></label><button onclick="fetch('/paid')">Pay</button>"#);
    site.page("/shop", &frame("bank.granted.test", "/card", "Card"));
    site.page("/ad", "Private words");
    let frames = frame("shop.granted.test", "/shop", "Checkout") + &frame("ads.test", "/ad", "Ad");
    site.page("/", &format!("<button>Pay</button>{frames}"));
    let page = Fixture::on(browser, Lane::Live, site, "/");
    let scene = rendering(&page, json!({"waitFor": "Holder"}));
    let origin = |host| page.site.url_on(host, "");
    let nodes = page.nodes();
    let id = |at: usize| nodes[at]["nodeId"].as_str().unwrap();
    let expected = format!(
        "[Pay]({} button)\n[Checkout]({} frame {})\n[Card]({} frame {})\n[Holder]({} textbox) [Pay]({} button)\n",
        id(0),
        id(1),
        origin("shop.granted.test"),
        id(2),
        origin("bank.granted.test"),
        id(3),
        id(4),
    );
    assert_contains(&scene, &expected);
    assert_contains(&scene, &format!("frame {} withheld)", origin("ads.test")));
    assert_lacks(&scene, "Private words");
    page.act(json!({"action": "click", "nodeId": id(4)}));
    page.site.wait_for_request("/paid");
}

fn controls_made_of_plain_elements_are_named_and_usable(browser: Browser) {
    let page = Fixture::live(
        browser,
        r#"<div id=tile style="cursor: pointer"><span>Open</span> tile</div>
           <button><svg width=16 height=16 class="icon icon-trash"></svg></button>
           <label style="position: relative"><input type=checkbox style="opacity: 0; position: absolute"><span>☐</span> Gift wrap</label>
           <input id=express type=checkbox hidden><label for=express>Express</label>
           <script>tile.addEventListener("click", () => fetch("/opened"))</script>"#,
    );
    page.click("clickable", "Open tile");
    page.site.wait_for_request("/opened");
    page.node("button", "trash");
    for name in ["☐ Gift wrap", "Express"] {
        assert_eq!(page.find("checkbox", name)["checked"], false);
        page.click("checkbox", name);
        assert_eq!(page.find("checkbox", name)["checked"], true);
    }
}

fn content_that_a_fetch_brings_is_waited_for(browser: Browser) {
    let site = Site::start();
    let gate = site.gate("/data");
    site.respond("/data", Response::new("text/plain", "Fresh news"));
    site.page(
        "/",
        "<main id=app></main><script>fetch('/data').then((r) => r.text()).then((t) => app.append(t))</script>",
    );
    let page = Fixture::on(browser, Lane::Live, site, "/");
    page.site.wait_for_request("/data");
    let first = page.start_call("BrowserRead", json!({}));
    gate.release();
    let first = first.wait().json();
    assert!(first.to_string().contains("Fresh news") || first["loading"] == true, "{first}");
}

fn a_read_waits_for_text_to_come_and_go(browser: Browser) {
    let page = Fixture::live(browser, "<p id=busy>Saving<p id=done style='opacity: 0'>Saved");
    for (key, text) in [("waitFor", "Saved"), ("waitGone", "Saving")] {
        assert_eq!(page.read_err(json!({key: text, "timeoutMs": 100}))["code"], "timeout");
    }
    let read = page.start_call("BrowserRead", json!({"waitFor": "Saved", "waitGone": "Saving"}));
    page.operator().eval("busy.remove(), done.style = ''");
    assert_eq!(read.wait().json()["nodes"], json!([{"role": "text", "name": "Saved"}]));
}

fn documents_that_are_not_pages_are_read_or_named(browser: Browser) {
    const GIF: &[u8] = b"GIF89a\x01\0\x01\0\0\0\0!\xf9\x04\x01\n\0\x01\0,\0\0\0\0\x01\0\x01\0\0\x02\x02L\x01\0;";
    const SVG: &str = r#"<svg xmlns="http://www.w3.org/2000/svg"><text y="20">Drawn words</text></svg>"#;
    let page = Fixture::live(browser, "Start");
    for (media_type, body, any_of) in [
        ("text/plain", &b"Plain words"[..], &["Plain words"][..]),
        ("image/svg+xml", SVG.as_bytes(), &["Drawn words"]),
        ("application/json", br#"{"tea": "sencha"}"#, &["sencha", "a JSON document"]),
        ("image/gif", GIF, &["an image"]),
        ("application/pdf", b"%PDF-1.4\n%%EOF", &["The PDF is broken"]),
    ] {
        page.goto(&page.site.respond(&format!("/{media_type}"), Response::new(media_type, body)));
        let read = page.read(json!({})).to_string();
        assert!(any_of.iter().any(|words| read.contains(words)), "{read}");
    }
}

fn an_overlay_comes_first_and_a_virtual_list_is_flagged(browser: Browser) {
    let page = Fixture::live(
        browser,
        r#"<div style="height: 100px; overflow: auto"><div style="height: 9000px"><p>Row 1<p>Row 2<p>Row 3<p>Row 4</div></div>
           <div style="position: fixed; inset: 0; background: #0008"><div style="margin: 99px; background: #fff">
           We use cookies. <button>Accept</button></div></div>"#,
    );
    let read = page.read(json!({}));
    assert_eq!((&read["barrier"], &read["loadsMore"]), (&json!("consent"), &json!(true)));
    assert_eq!((&read["nodes"][0]["role"], &read["nodes"][2]["name"]), (&json!("dialog"), &json!("Accept")));
}

fn a_tint_is_no_modal_and_a_section_that_fades_in_is_flagged(browser: Browser) {
    let page = Fixture::live(
        browser,
        r#"<input aria-label=Tags style="width: 2px; border: 0; padding: 0">
           <div style="position: fixed; inset: 0; background: #0001; pointer-events: none"></div>
           <div style="position: fixed; bottom: 0">Chat</div>
           <section style="margin-top: 3000px; height: 200px; opacity: 0; transition: opacity 1s">Later</section>"#,
    );
    assert_eq!(page.words(), "Tags\nChat");
    assert_eq!(page.read(json!({}))["loadsMore"], true);
}

fn a_region_is_chosen_by_its_role_or_name(browser: Browser) {
    let page = Fixture::live(
        browser,
        r#"<nav aria-label="Site menu"><a href=/>Home</a></nav>
           <main><h1>Berths</h1><p>Book a berth for the summer.<form><input aria-label=Vessel><fieldset><legend>Berth</legend><input aria-label=Pier></fieldset></form></main>
           <footer><form><input aria-label=Email><input aria-label=Town><button>Subscribe</button></form></footer>"#,
    );
    let read = |region: &str| rendering(&page, json!({"region": region}));
    for (region, holds, lacks) in [
        ("Main", "summer", "Home"),
        ("form", "Vessel", "Email"),
        ("site", "Home", "summer"),
        ("footer", "Town", "Home"),
        ("berth", "Pier", "Vessel"),
    ] {
        assert_contains(read(region), holds);
        assert_lacks(read(region), lacks);
    }
    assert_contains(read("form"), "2 regions fit");
    assert_contains(read("dialog"), "No region has that role or name");
    assert_contains(read("dialog"), "contentinfo");

    let reloaded = page.ok("BrowserGoto", json!({"history": "reload", "region": "navigation"}))["read"].to_string();
    assert_contains(&reloaded, "Home");
    assert_lacks(&reloaded, "Vessel");
    let scope = json!({"documentId": page.document_id(), "nodeId": "1"});
    assert_eq!(page.read_err(json!({"region": "main", "scope": scope}))["code"], "invalid_arguments");
}
