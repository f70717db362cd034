//! Filling, choosing, checking, pressing, uploading and dragging, judged by the app's own state or at the server.

use tablane_tests::*;

use crate::aiming::{assert_refused, click};

in_both_browsers!(
    a_react_form_gets_each_value_or_the_reply_says_why_not,
    a_vue_form_is_filled_in_steps_and_submitted,
    steps_without_an_action_set_any_field_and_each_is_read_back,
    editors_get_the_text_in_their_own_model,
    a_custom_combobox_is_selected_from,
    keys_do_what_they_do_on_a_keyboard,
    a_secret_is_entered_and_never_echoed,
    a_large_file_reaches_the_server_through_a_hidden_input,
    lists_are_sorted_by_dragging,
);

fn app(browser: Browser, lane: Lane, html: &str, script: &str) -> Fixture {
    let site = Site::start();
    site.app("/", html, script);
    Fixture::on(browser, lane, site, "/")
}

fn named(tab: &Tab, name: &str) -> Value {
    eventually(|| tab.nodes().into_iter().find(|node| node["name"] == name && node.get("nodeId").is_some()))["nodeId"]
        .clone()
}

fn set(tab: &Tab, action: &str, name: &str, value: &str) -> Value {
    json!({"action": action, "nodeId": named(tab, name), "value": value})
}

fn state(tab: &Tab) -> Value {
    serde_json::from_str(tab.read(json!({}))["title"].as_str().unwrap()).unwrap()
}

fn a_react_form_gets_each_value_or_the_reply_says_why_not(browser: Browser) {
    let page = app(
        browser,
        Lane::Live,
        "<div id=app></div>",
        "import React from 'react'; import { createRoot } from 'react-dom/client'; import IMask from 'imask';
         function Form() {
           const [form, setForm] = React.useState({ name: '', digits: '', day: '', level: '2', colour: '#000000', size: 'S', gift: false });
           document.title = JSON.stringify(form);
           const update = (key, value) => setForm((old) => ({ ...old, [key]: value }));
           const field = (key, clean = (text) => text) => ({ 'aria-label': key, value: form[key], onChange: (event) => update(key, clean(event.target.value)) });
           const mask = React.useCallback((input) => { const masked = IMask(input, { mask: '(000) 000-0000' }); masked.on('accept', () => update('phone', masked.unmaskedValue)) }, []);
           return <form><input {...field('name')} /><input {...field('digits', (text) => text.replace(/\\D/g, ''))} /><input aria-label='phone' ref={mask} />
             <input aria-label='fixed' readOnly value='as it was' /><input type='date' {...field('day')} /><input type='range' max='10' {...field('level')} />
             <input type='color' {...field('colour')} /><select {...field('size')}><option>S</option><option value='m'>Medium</option><option disabled>L</option></select>
             <input type='checkbox' aria-label='gift' checked={form.gift} onChange={(event) => update('gift', event.target.checked)} />
             <input type='checkbox' aria-label='stuck' checked={false} onChange={() => {}} /><button type='button' disabled={!form.name}>Save</button></form>;
         }
         createRoot(app).render(<Form />);",
    );
    let filled = page.act(set(&page, "fill", "name", "Ada L."));
    let save = filled["read"]["nodes"].as_array().unwrap().iter().find(|node| node["name"] == "Save").unwrap();
    assert_eq!((save.get("disabled"), &filled["trusted"]), (None, &json!(true)));
    assert_eq!(page.act(set(&page, "fill", "phone", "5551234567"))["value"], "(555) 123-4567");
    for (action, name, value) in [
        ("fill", "day", "2027-03-04"),
        ("fill", "level", "7"),
        ("fill", "colour", "#FF8800"),
        ("select", "size", "medium"),
        ("check", "gift", "true"),
        ("check", "gift", "true"),
    ] {
        page.act(set(&page, action, name, value));
    }
    for (action, name, value, effect, shown) in [
        ("fill", "digits", "a1b2", "done", "\"12\""),
        ("check", "stuck", "true", "done", "not checked"),
        ("fill", "fixed", "new", "none", "as it was"),
        ("fill", "day", "4 March", "none", "2027-03-04"),
        ("fill", "level", "99", "none", "7"),
        ("select", "size", "XL", "none", "Medium"),
        ("select", "size", "L", "none", "Medium"),
    ] {
        let error = page.act_err(set(&page, action, name, value));
        assert_eq!([&error["code"], &error["effect"]], ["value_rejected", effect], "{name}: {error}");
        assert_contains(error["page"].as_str().unwrap(), shown);
    }
    let expected = json!({"name": "Ada L.", "digits": "12", "day": "2027-03-04", "level": "7", "colour": "#ff8800", "size": "m", "gift": true, "phone": "5551234567"});
    assert_eq!(state(&page), expected);
    page.act(set(&page, "fill", "name", ""));
    assert_eq!(state(&page)["name"], "");
}

fn a_vue_form_is_filled_in_steps_and_submitted(browser: Browser) {
    let page = app(
        browser,
        Lane::Automation,
        "<form id=app action=/sent><input aria-label=City v-model.lazy=form.city><textarea aria-label=Notes v-model=form.notes></textarea>
         <select aria-label=Days multiple v-model=form.days><option>Mon<option>Tue<option>Wed</select>
         <label><input type=radio value=air v-model=form.by style='position:absolute;opacity:0;width:0'><span>By air</span></label>
         <input type=hidden name=state :value='JSON.stringify(form)'><button>Send</button></form>",
        "import { createApp } from 'vue'; createApp({ data: () => ({ form: { days: [] } }) }).mount('#app');",
    );
    page.site.page("/sent", "Thank you");
    let run = |steps: &[Value]| {
        page.call("BrowserInteract", json!({"steps": steps, "documentId": page.document_id()})).json()
    };
    let failed = run(&[
        set(&page, "fill", "Notes", "one\ntwo"),
        set(&page, "select", "Days", "Fri"),
        set(&page, "fill", "City", "Never"),
    ]);
    assert_eq!([&failed["error"]["effect"], &failed["error"]["stepsDone"]], [&json!("done"), &json!(1)]);
    let mut submit = set(&page, "fill", "City", "Oslo");
    submit["submit"] = json!(true);
    let sent = run(&[
        set(&page, "select", "Days", "Mon\nWed"),
        set(&page, "check", "By air", "true"),
        submit,
        set(&page, "fill", "Notes", "late"),
    ]);
    assert_eq!(
        [&sent["change"], &sent["stepsDone"], &sent["read"]["nodes"][0]["name"]],
        [&json!("navigation"), &json!(3), &json!("Thank you")]
    );
    let state: Value = serde_json::from_str(&page.site.wait_for_request("/sent").param("state").unwrap()).unwrap();
    assert_eq!(state, json!({"days": ["Mon", "Wed"], "notes": "one\ntwo", "by": "air", "city": "Oslo"}));
}

fn editors_get_the_text_in_their_own_model(browser: Browser) {
    let script = "import { createEditor, $getRoot } from 'lexical'; import { registerRichText } from '@lexical/rich-text';
        import { EditorState } from 'prosemirror-state'; import { EditorView as ProseView } from 'prosemirror-view'; import { schema } from 'prosemirror-schema-basic';
        import { keymap } from 'prosemirror-keymap'; import { baseKeymap } from 'prosemirror-commands';
        import { EditorView, minimalSetup } from 'codemirror'; import Quill from 'quill';
        const lexical = createEditor({ onError: console.error }); lexical.setRootElement(one); registerRichText(lexical);
        const prose = new ProseView(two, { state: EditorState.create({ schema, plugins: [keymap(baseKeymap)] }), attributes: { 'aria-label': 'ProseMirror' } });
        const code = new EditorView({ parent: three, doc: 'old\\n'.repeat(3), extensions: [minimalSetup, EditorView.contentAttributes.of({ 'aria-label': 'CodeMirror' })] });
        const quill = new Quill(four); quill.root.ariaLabel = 'Quill';
        report.onclick = () => (document.title = JSON.stringify([
          lexical.read(() => $getRoot().getChildren().map((line) => line.getTextContent()).join('\\n')),
          prose.state.doc.textBetween(0, prose.state.doc.content.size, '\\n'), code.state.doc.toString(), quill.getText().trimEnd(), plain.innerText.trimEnd()]));";
    let html = "<style>[contenteditable] { min-height: 2em; white-space: pre-wrap; border: 1px solid }</style><button id=report>Report</button>
        <div id=one contenteditable aria-label=Lexical></div><div id=two></div><div id=three></div><div id=four></div><div id=plain contenteditable aria-label=Plain>old</div>";
    for lane in Lane::BOTH {
        let page = app(browser, lane, html, script);
        for text in ["First try", "Dear <b>Ada</b>,\nsecond line é 😀", ""] {
            for editor in ["Lexical", "ProseMirror", "CodeMirror", "Quill", "Plain"] {
                page.act(set(&page, "fill", editor, text));
            }
            page.click("button", "Report");
            assert_eq!(state(&page), json!(vec![text; 5]), "{}", lane.name());
        }
    }
}

fn a_custom_combobox_is_selected_from(browser: Browser) {
    let page = app(
        browser,
        Lane::Live,
        "<div id=app></div>",
        "import React from 'react'; import { createRoot } from 'react-dom/client'; import { useCombobox, useSelect } from 'downshift';
         const all = ['Austria', 'Australia', 'Belgium', 'Chile'];
         function Form() {
           const [items, setItems] = React.useState([]);
           const box = useCombobox({ items, onInputValueChange: ({ inputValue }) => setTimeout(() => setItems(all.filter((item) => item.startsWith(inputValue))), 100) });
           const pick = useSelect({ items: all });
           document.title = JSON.stringify([box.selectedItem, pick.selectedItem]);
           const list = (own, shown) => <ul {...own.getMenuProps()}>{own.isOpen && shown.map((item, index) => <li key={item} {...own.getItemProps({ item, index })}>{item}</li>)}</ul>;
           return <><label {...box.getLabelProps()}>From</label><input {...box.getInputProps()} />{list(box, items)}
             <label {...pick.getLabelProps()}>To</label><div {...pick.getToggleButtonProps()}>{pick.selectedItem ?? 'Choose'}</div>{list(pick, all)}</>;
         }
         createRoot(app).render(<Form />);",
    );
    page.act(set(&page, "select", "From", "Australia"));
    let error = page.act_err(set(&page, "select", "To", "Peru"));
    assert_contains(error["page"].as_str().unwrap(), "Belgium");
    page.act(set(&page, "select", "To", "chile"));
    assert_eq!(state(&page), json!(["Australia", "Chile"]));
}

fn keys_do_what_they_do_on_a_keyboard(browser: Browser) {
    let page = Fixture::live(
        browser,
        "<form action=/sent><input name=a aria-label=First value=old><input name=b aria-label=Second><input type=checkbox name=c aria-label=Third><button>Go</button></form>
         <button onclick=ask.showModal()>Ask</button><dialog id=ask>Sure? <button>Yes</button></dialog>",
    );
    page.click("button", "Ask");
    page.act(json!({"action": "press", "value": "Escape"}));
    assert_lacks(page.words(), "Sure?");
    assert_refused(&page.act_err(json!({"action": "press", "value": "Control+v"})), "unsupported");
    let mut steps = vec![set(&page, "press", "First", "Control+a")];
    steps.extend(
        ["x", "Shift+y", "z", "Backspace", "Tab", "7", "Tab", "Space", "Shift+Tab", "Enter"]
            .map(|key| json!({"action": "press", "value": key})),
    );
    page.act(json!({"steps": steps, "documentId": page.document_id()}));
    assert_eq!(page.site.wait_for_request("/sent").uri.query(), Some("a=xY&b=7&c=on"));
}

fn a_secret_is_entered_and_never_echoed(browser: Browser) {
    let page = Fixture::live(
        browser,
        "<form action=/sent><input type=password name=password aria-label=Password maxlength=12 id=secret>
         <button type=button onclick='secret.type = `text`'>Show</button><button>Go</button></form>",
    );
    page.site.page("/sent", "Welcome");
    let cut = page.act_err(set(&page, "fill", "Password", "swordfish-too-long"));
    assert_eq!(cut["code"], "value_rejected");
    let replies = [
        cut,
        page.act(set(&page, "fill", "Password", "swordfish")),
        page.click("button", "Show"),
        page.click("button", "Go"),
    ];
    assert_eq!(page.site.wait_for_request("/sent").param("password").unwrap(), "swordfish");
    assert_lacks(
        json!([replies, page.read(json!({"mode": "network"})), page.agent.tabs(), page.lease.home.ok(&["log"])])
            .to_string(),
        "swordfish",
    );
}

fn a_large_file_reaches_the_server_through_a_hidden_input(browser: Browser) {
    let page = Fixture::live(
        browser,
        "<div><button onclick=file.click()>Attach</button><input type=file id=file hidden onchange='fetch(`/upload?name=${files[0].name}`, {method: `POST`, body: files[0]})'></div>
         <section><div><div><div role=button tabindex=0 ondragover='return false' ondrop='document.title = event.dataTransfer.files[0].type; return false'>Drop here</div></div></div></section>",
    );
    let content: Vec<u8> = (0..5_000_000_u32).map(|n| (n.wrapping_mul(2_654_435_761) >> 24) as u8).collect();
    let upload =
        |name: &str, path: &str| json!({"action": "upload", "nodeId": page.node("button", name), "files": [path]});
    page.act(upload("Attach", &page.lease.home.write("report.bin", &content)));
    let request = page.site.wait_for_request("/upload");
    assert!(request.body == content && request.param("name").unwrap() == "report.bin");
    assert_eq!(page.act(upload("Drop here", &page.lease.home.write("note.txt", "x")))["title"], "text/plain");
    for path in ["/etc/hostname", &page.lease.home.write(".secret", "x"), "../tmp"] {
        assert_refused(&page.act_err(upload("Attach", path)), "url_not_allowed");
    }
    // A click opens no file dialog on the operator's screen, and nothing waits for one.
    page.act(click(&page.node("button", "Attach")));
}

fn lists_are_sorted_by_dragging(browser: Browser) {
    for by_pointer in [false, true] {
        let page = app(
            browser,
            Lane::Automation,
            "<style>li { padding: 12px; cursor: grab }</style><ul id=list><li>Apple<li>Banana<li>Cherry</ul>",
            &format!(
                "import Sortable from 'sortablejs'; Sortable.create(list, {{ forceFallback: {by_pointer}, onEnd: () => (document.title = list.innerText) }});"
            ),
        );
        let dragged =
            page.act(json!({"action": "drag", "nodeId": named(&page, "Apple"), "toNodeId": named(&page, "Cherry")}));
        assert_eq!(dragged["title"], "Banana Cherry Apple", "by pointer: {by_pointer}");
    }
}

fn steps_without_an_action_set_any_field_and_each_is_read_back(browser: Browser) {
    let page = Fixture::automation(
        browser,
        r#"<form action=/sent><input name=a aria-label=Vessel><select name=b aria-label=Berth><option>North<option>South</select>
           <input type=checkbox name=c aria-label=Power><textarea name=d aria-label=Note></textarea>
           <input aria-label=Fickle oninput="requestAnimationFrame(() => (this.value = 'mine'))"><input role=combobox aria-label=Port aria-controls=ports oninput="ports.hidden = !(this.value && 'Oban'.startsWith(this.value))"><input type=hidden name=e id=chosen>
           <ul id=ports role=listbox hidden><li role=option onclick="chosen.value = 'OBN'; ports.hidden = true">Oban</ul>
           <input type=number max=9 aria-label=Crew><button>Send</button></form>"#,
    );
    let step = |name, value| json!({"nodeId": named(&page, name), "value": value});
    let refused = page.act_err(json!({"steps": [step("Vessel", "Ada"), step("Fickle", "yours"), step("Note", "x")]}));
    assert_eq!((&refused["code"], &refused["stepsDone"]), (&json!("value_rejected"), &json!(1)));
    assert_eq!(page.act_err(json!({"steps": [step("Power", "much")]}))["code"], "invalid_arguments");
    assert_eq!(page.act_err(json!({"steps": [step("Send", "now")]}))["effect"], "none");

    let send = json!({"action": "click", "nodeId": named(&page, "Send")});
    let blocked = page.act(json!({"steps": [step("Crew", "12"), send]}));
    assert_contains(blocked["invalidField"].as_str().unwrap(), "[Crew](");
    assert_eq!(page.act_err(json!({"steps": [step("Port", "Atlantis")]}))["code"], "value_rejected");
    let steps = [
        step("Berth", "South"),
        step("Power", "true"),
        step("Note", "Late"),
        step("Port", "Oban"),
        step("Crew", "2"),
        send,
    ];
    assert_eq!(page.act(json!({"steps": steps})).get("invalidField"), None);
    let sent = page.site.wait_for_request("/sent");
    assert_eq!(["a", "b", "c", "d", "e"].map(|name| sent.param(name).unwrap()), ["Ada", "South", "on", "Late", "OBN"]);
}
