//! A field that is reported as set holds its value, also when the form is sent.

use tablane_tests::*;

use crate::aiming::click;

in_both_browsers!(
    a_mask_may_format_a_number_but_not_change_it,
    no_form_is_sent_with_a_field_that_has_lost_its_value,
    a_field_that_is_tidied_as_it_loses_the_focus_does_not_cost_the_click,
    a_choice_that_the_page_ignores_is_refused,
    a_file_goes_to_the_chooser_that_the_click_opens,
);

fn set(page: &Tab, name: &str, value: &str) -> Value {
    json!({"nodeId": page.ids(name)[0], "value": value})
}

fn a_mask_may_format_a_number_but_not_change_it(browser: Browser) {
    let page = Fixture::automation(browser, "");
    for (language, event, mask, given, shown) in [
        ("en", "input", "`$` + (value.replace(/\\D/g, ``) / 100).toFixed(2)", "150", Err("$1.50")),
        ("de", "input", "(value.replace(/\\D/g, ``) / 100).toLocaleString(`de`) + ` €`", "1999", Err("19,99 €")),
        ("de", "input", "Number(value)", "01067", Err("1067")),
        ("en", "input", "(value / 1000).toFixed(3)", "1500", Err("1.500")),
        ("en", "blur", "Math.min(value, 10)", "50", Err("10")),
        ("en", "change", "`$` + Number(value).toFixed(2)", "5", Ok("$5.00")),
        ("de", "input", "Number(value).toLocaleString(`de`)", "1500", Ok("1.500")),
        ("fr", "blur", "Number(value).toLocaleString(`fr`)", "1500.5", Ok("1\u{202f}500,5")),
    ] {
        page.show(&format!("<html lang={language}><input aria-label=Sum on{event}='value = {mask}'>"));
        let reply = page.call("BrowserInteract", json!({"steps": [set(&page, "Sum", given)]})).json();
        match shown {
            Ok(shown) => assert_eq!(reply["value"], shown, "{reply}"),
            Err(shown) => {
                assert_eq!(reply["error"]["code"], "value_rejected");
                assert_eq!(reply["error"]["page"].as_str().unwrap().lines().next(), Some(&*format!("\"{shown}\"")));
            }
        }
    }
}

fn no_form_is_sent_with_a_field_that_has_lost_its_value(browser: Browser) {
    let page = Fixture::automation(browser, "");
    let city = "<input aria-label=City id=city>";
    for (fields, steps) in [
        ("<input aria-label=City onblur='value = value.slice(0, 3)'>".to_owned(), &[("City", "Bergen")][..]),
        ("<input aria-label=Count onblur='setTimeout(() => (value = 10))'>".to_owned(), &[("Count", "50")]),
        (
            format!("{city}<select aria-label=Land onchange='city.value = ``'><option>NO<option>SE</select>"),
            &[("City", "Lund"), ("Land", "SE")],
        ),
        (
            format!("{city}<input type=checkbox aria-label=Same onchange='city.outerHTML = `{city}`'>"),
            &[("City", "Lund"), ("Same", "true")],
        ),
        (
            "<input type=checkbox aria-label=Gift id=gift><input aria-label=Note oninput='gift.checked = false'>"
                .to_owned(),
            &[("Gift", "true"), ("Note", "x")],
        ),
    ] {
        page.show(&format!("<form action=/sent>{fields}<button>Send</button></form>"));
        let mut steps: Vec<Value> = steps.iter().map(|(name, value)| set(&page, name, value)).collect();
        steps.push(click(&page.node("button", "Send")));
        assert_eq!(page.act_err(json!({"steps": steps}))["code"], "value_rejected", "{fields}");
    }
    page.show(&format!("{city}<input aria-label=Zip oninput='city.value = `Oslo`'>"));
    let error = page.act_err(json!({"steps": [set(&page, "City", "Lund"), set(&page, "Zip", "N-0150")]}));
    assert_contains(error["page"].as_str().unwrap(), "City = \"Oslo\"");
    assert!(page.site.requests("/sent").is_empty());
}

fn a_field_that_is_tidied_as_it_loses_the_focus_does_not_cost_the_click(browser: Browser) {
    let page = Fixture::automation(browser, "");
    for (turn, on_blur) in ["value = value.toUpperCase()", "hint.hidden = false"].into_iter().enumerate() {
        page.show(&format!(
            "<form action=/sent><input name=code aria-label=Plate onblur='{on_blur}'><p id=hint hidden style='height:90px'>Looks good</p><p><button>Send</button></form>"
        ));
        page.act(json!({"steps": [set(&page, "Plate", "ab12"), click(&page.node("button", "Send"))]}));
        assert_eq!(page.site.wait_for_requests("/sent", turn + 1).len(), turn + 1);
    }
}

fn a_choice_that_the_page_ignores_is_refused(browser: Browser) {
    let page = Fixture::automation(browser, "");
    let button = "<div id=box role=combobox aria-label=Land tabindex=0 onclick='menu.hidden = false'>Norway</div>";
    let typed = "<input id=box role=combobox aria-label=Land oninput='menu.hidden = false'>";
    for (field, on_choice, holds) in [
        (button, "menu.hidden = true", false),
        (button, "box.textContent = `Denmark`; menu.hidden = true", false),
        (typed, "", false),
        (typed, "box.value = ``; menu.hidden = true", false),
        (button, "box.textContent = textContent; menu.hidden = true", true),
        (button, "box.textContent = `SE`; menu.hidden = true", true),
        (typed, "box.value = ``; box.before(textContent); menu.hidden = true", true),
    ] {
        let option = |name| format!("<li role=option onclick='{on_choice}'>{name}");
        page.show(&format!(
            "<div>{field}<ul id=menu role=listbox hidden style='margin:0'>{}</ul></div>",
            ["Norway", "Sweden", "Denmark"].map(option).concat()
        ));
        let reply = page.call("BrowserInteract", json!({"steps": [set(&page, "Land", "Sweden")]}));
        assert_eq!(
            reply.json()["error"]["code"],
            if holds { json!(null) } else { json!("value_rejected") },
            "{field} {on_choice}"
        );
    }
}

fn a_file_goes_to_the_chooser_that_the_click_opens(browser: Browser) {
    let page = Fixture::live(browser, "");
    let file = page.lease.home.write("plan.txt", "x");
    let made = "const input = Object.assign(document.createElement(`input`), {type: `file`, onchange: () => (document.title = input.files[0].name)})";
    for (on_click, title) in [
        (format!("{made}; input.click()"), "plan.txt"),
        (format!("{made}; setTimeout(() => input.dispatchEvent(new MouseEvent(`click`)), 50)"), "plan.txt"),
        (format!("{made}; input.showPicker()"), "plan.txt"),
        ("photo.click()".to_owned(), "photo"),
        (String::new(), ""),
    ] {
        page.show(&format!(
            "<div><section><input type=file id=photo hidden onchange='document.title = `photo`'></section>
             <section><button onclick='{on_click}'>Attach</button></section></div>"
        ));
        let reply = page.call(
            "BrowserInteract",
            json!({"action": "upload", "nodeId": page.node("button", "Attach"), "files": [file]}),
        );
        assert_eq!(
            (reply.is_error, &page.read(json!({}))["title"]),
            (title.is_empty(), &json!(title)),
            "{on_click}: {}",
            reply.text
        );
    }
}
