//! What a whole scene looks like.

use tablane_shared::probe::Handle;
use tablane_shared::reader::*;

use crate::pages::*;

#[test]
fn prose_keeps_its_links_and_code_inline() {
    let html =
        "<h2>Tea</h2><div><div><p>See  (<a href=/a>the <b>guide</b></a>), or run <code>brew</code>.</p></div></div>";
    assert_eq!(scene(html), "## Tea\nSee ([the guide](2)), or run `brew`.");
}

#[test]
fn lists_are_numbered_and_code_keeps_its_lines() {
    let html = "<ol start=3><li>Boil</li><li>Pour</li></ol><ul><li>Milk</li></ul><pre>if hot:\n\n    wait()</pre>";
    assert_eq!(scene(html), "3. Boil\n4. Pour\n- Milk\n```\nif hot:\n\n    wait()\n```");
}

#[test]
fn a_row_is_a_line_and_empty_cells_keep_their_column() {
    let html = "<table><tr><th>Name</th><th>Note</th><th>Sum</th></tr>\
                <tr><td><p>Ada</p><p>L.</p></td><td></td><td>3</td></tr><tr><td colspan=2>All</td><td>3</td></tr></table>";
    assert_eq!(scene(html), "Name | Note | Sum\nAda L. | | 3\nAll | | 3");
}

#[test]
fn a_layout_table_is_flattened() {
    let html = "<table><tr><td><p>Menu</p></td><td><table><tr><td>a</td><td>b</td></tr></table></td></tr></table>";
    assert_eq!(scene(html), "Menu\na | b");
}

#[test]
fn a_card_is_a_line_and_tells_its_buttons_apart() {
    let card = |name| format!("<div class=card><h3>{name}</h3><p><del>$5</del> $4</p><button>Buy</button></div>");
    let content = Tab::new(&(card("Oolong") + &card("Sencha"))).whole(View::Scene);
    assert_eq!(content.body, "Oolong · ~~$5~~ $4 · [Buy](2 button)\nSencha · ~~$5~~ $4 · [Buy](3 button)");
    let contexts: Vec<_> = content.nodes.unwrap().into_iter().filter_map(|node| node.context).collect();
    assert_eq!(contexts, ["Oolong $5 $4 Buy", "Sencha $5 $4 Buy"]);
}

#[test]
fn fields_show_their_label_once_and_their_state() {
    for (html, expected) in [
        ("<label :control=1>Email</label><input h=1 required :value=a@b>", r#"[Email](2 textbox required ="a@b")"#),
        ("<input aria-label=Age :invalid='Too low' :value=1>", r#"[Age](2 textbox invalid:"Too low" ="1")"#),
        ("<input type=password title=Key :value=x>", r#"[Key](2 textbox secret ="••••")"#),
        ("<label :control=1><input h=1 type=checkbox :checked>News</label>", "[News](2 checkbox checked)"),
        ("<label :control=1><input h=1 type=radio :display=none :checked>Red</label>", "[Red](2 radio checked)"),
        (
            "<fieldset disabled><button aria-expanded=false>More</button></fieldset>",
            "[More](2 button collapsed disabled)",
        ),
        (
            "<select title=Cup><option>S</option><option :checked>L</option></select>",
            r#"[Cup](2 combobox ="L" options="S|L")"#,
        ),
    ] {
        assert_eq!(scene(html), expected);
    }
}

#[test]
fn plain_elements_can_be_controls_and_nameless_ones_get_a_name() {
    for (html, expected) in [
        ("<div :cursor=pointer><span :cursor=pointer>Open</span></div>", "[Open](2 clickable)"),
        ("<div onclick>Row <a href=/x>edit</a></div>", "Row [edit](2)"),
        ("<div draggable=true>Card</div>", "[Card](2 draggable)"),
        ("<div onclick class=collapsed>Folder</div>", "[Folder](2 clickable collapsed)"),
        ("<div class=ui-sortable-handle>Card</div>", "[Card](2 draggable)"),
        ("<span class=close></span><span class=star></span>", "[close](2 clickable)"),
        ("<span tabindex=0 class='knob ui-state-focus'></span>", "[](2 clickable)"),
        ("<div contenteditable aria-label=Note>Hi</div>", r#"[Note](2 textbox ="Hi")"#),
        ("<button><span class='fa fa-trash-can'></span></button>", "[trash can](2 button)"),
        ("<button aria-label=Dismiss>Later</button>", "[Dismiss: Later](2 button)"),
        ("<a href=/help/returns.html><img></a>", "[returns](2)"),
        ("<span>City</span><input>", "City [City](2 textbox)"),
        ("<canvas aria-label=Sales></canvas>", "[Sales](2 canvas)"),
    ] {
        assert_eq!(scene(html), expected);
    }
}

#[test]
fn the_data_keeps_a_name_apart_from_the_visible_words() {
    let nodes =
        Tab::new("<ul><li><button aria-label=Dismiss>Later</button></li></ul>").whole(View::Scene).nodes.unwrap();
    let pairs: Vec<_> = nodes.iter().map(|node| (&*node.role, &*node.name)).collect();
    assert_eq!(pairs, [("list", ""), ("button", "Dismiss"), ("text", "Later")]);
}

#[test]
fn names_that_refer_to_each_other_end() {
    assert_eq!(
        scene("<button h=1 aria-labelledby='1 2'>A</button><button h=2 aria-labelledby=1>B</button>"),
        "[A B](2 button) [A: B](3 button)"
    );
}

#[test]
fn frames_stand_in_place() {
    let mut top = tree("<p>Before</p><iframe h=1 title=Pay></iframe><iframe h=2></iframe><p>After</p>");
    assert_eq!(top.facts.frame_slots().len(), 2);
    let inner = FrameTree { key: FrameKey(2), ..tree("<button h=1>Pay</button>") };
    top.children = vec![
        (Handle(1), FrameContent::Read(inner)),
        (Handle(2), FrameContent::Withheld { origin: "https://ads.test".to_owned() }),
    ];
    let mut tab = Tab::on(top);
    let expected = "Before\n[Pay](2 frame)\n[Pay](3 button)\n[](2 end)\n[](4 frame https://ads.test withheld)\nAfter";
    assert_eq!(tab.whole(View::Scene).body, expected);
    let target = tab.document.node_info("3".parse().unwrap()).unwrap();
    assert_eq!(target.frame, FrameKey(2));
    assert_eq!(target.rect.y, 20.0);
    assert_eq!(tab.snapshot.private_areas(&[]).len(), 1);
}

#[test]
fn a_modal_comes_first_and_hides_the_controls_behind_it() {
    let mut tab = Tab::new(
        "<button>Behind</button><dialog :modal aria-label=Sure><p h=9>Really?</p><button>Yes</button></dialog>",
    );
    assert_eq!(
        tab.whole(View::Scene).body,
        "[Sure](3 dialog modal)\nReally?\n[Yes](4 button)\n[](3 end)\n[Behind](2 button)"
    );
    assert_eq!(tab.snapshot.controls_in_view().iter().map(|control| &*control.name).collect::<Vec<_>>(), ["Yes"]);
    assert_eq!(tab.snapshot.describe(FrameKey(1), Handle(9)), r#"dialog "Really? Yes" [Yes](4 button)"#);
}

#[test]
fn deep_nesting_needs_no_deep_stack() {
    let html = "<div role=button>".repeat(5000) + "core";
    let read = move || Tab::new(&html).query("core").body;
    let body = std::thread::Builder::new().stack_size(256 * 1024).spawn(read).unwrap().join().unwrap();
    assert!(body.contains("[core]("), "{body}");
}
