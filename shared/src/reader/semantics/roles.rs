//! Gives each element its role: the ARIA one, or one of ours for what pages build from plain elements.

use super::visibility::Visibility;
use crate::probe::vocabulary::{Key, Tag, named_enum};
use crate::reader::tree::dom::{Display, Dom, Index, ROOT};

named_enum! {
    /// The roles up to `Video` are ours; the rest are ARIA's.
    Role {
        Text "text" Audio "audio" Canvas "canvas" Clickable "clickable" Draggable "draggable" File "file"
        Frame "frame" Pane "pane" Video "video"

        Alert "alert" AlertDialog "alertdialog" Application "application" Article "article" Banner "banner"
        Blockquote "blockquote" Button "button" Caption "caption" Cell "cell" Checkbox "checkbox" Code "code"
        ColumnHeader "columnheader" Combobox "combobox" Complementary "complementary" ContentInfo "contentinfo"
        Definition "definition" Deletion "deletion" Dialog "dialog" Document "document" Emphasis "emphasis"
        Feed "feed" Figure "figure" Form "form" Generic "generic" Grid "grid" GridCell "gridcell" Group "group"
        Heading "heading" Image "image" Insertion "insertion" Link "link" List "list" Listbox "listbox"
        ListItem "listitem" Log "log" Main "main" Mark "mark" Marquee "marquee" Math "math" Menu "menu"
        Menubar "menubar" MenuItem "menuitem" MenuItemCheckbox "menuitemcheckbox" MenuItemRadio "menuitemradio"
        Meter "meter" Navigation "navigation" None "none" Note "note" Option "option" Paragraph "paragraph"
        Progressbar "progressbar" Radio "radio" RadioGroup "radiogroup" Region "region" Row "row"
        RowGroup "rowgroup" RowHeader "rowheader" Scrollbar "scrollbar" Search "search" Searchbox "searchbox"
        Separator "separator" Slider "slider" Spinbutton "spinbutton" Status "status" Strong "strong"
        Subscript "subscript" Superscript "superscript" Switch "switch" Tab "tab" Table "table" TabList "tablist"
        TabPanel "tabpanel" Term "term" Textbox "textbox" Time "time" Timer "timer" Toolbar "toolbar"
        Tooltip "tooltip" Tree "tree" TreeGrid "treegrid" TreeItem "treeitem"
    }
}

impl Role {
    pub fn is_control(self) -> bool {
        use Role::*;
        self.is_field()
            || self.is_checkable()
            || matches!(self, Link | Button | MenuItem | Option | Tab | TreeItem | Clickable | Draggable)
            || matches!(self, Canvas | Audio | Video)
    }

    /// A control that holds a value, which is no part of its name.
    pub fn is_field(self) -> bool {
        use Role::*;
        matches!(self, Textbox | Searchbox | Combobox | Listbox | Slider | Spinbutton | File)
    }

    pub fn is_checkable(self) -> bool {
        use Role::*;
        matches!(self, Checkbox | Radio | Switch | MenuItemCheckbox | MenuItemRadio)
    }

    /// A control that only its looks or its handlers give away.
    pub fn is_inferred(self) -> bool {
        matches!(self, Role::Clickable | Role::Draggable)
    }

    pub fn is_dialog(self) -> bool {
        matches!(self, Role::Dialog | Role::AlertDialog)
    }

    pub fn is_cell(self) -> bool {
        matches!(self, Role::Cell | Role::GridCell | Role::ColumnHeader | Role::RowHeader)
    }

    /// A part of a site that surrounds its pages' content.
    pub fn is_chrome(self) -> bool {
        matches!(self, Role::Banner | Role::Navigation | Role::Complementary | Role::ContentInfo)
    }

    pub fn takes_name_from_content(self) -> bool {
        use Role::*;
        self.is_checkable()
            || self.is_cell()
            || matches!(self, Link | Button | MenuItem | Option | Tab | TreeItem | Clickable | Draggable)
            || matches!(self, Heading | Row | Tooltip)
    }
}

/// What an element's ancestors mean for its role.
#[derive(Clone, Copy, Default)]
struct Setting {
    in_section: bool,
    in_main: bool,
    in_control: bool,
    in_editor: bool,
    /// The pointer cursor is inherited, so only the element where it starts is a control.
    has_pointer: bool,
}

pub fn assign(dom: &Dom, visibility: &[Visibility]) -> Vec<Role> {
    let mut roles = vec![Role::Generic; dom.nodes.len()];
    let mut settings = vec![Setting::default(); dom.nodes.len()];
    for node in dom.all() {
        if dom.tag(node) == Tag::Text {
            roles[node] = Role::Text;
            continue;
        }
        let outer = if dom.tag(node) == Tag::Html { Setting::default() } else { settings[dom.parent(node)] };
        let mut role = explicit(dom, node).unwrap_or_else(|| implicit(dom, node, outer));
        if is_editable(dom, node) && !outer.in_editor && !role.is_field() {
            role = Role::Textbox;
        }
        roles[node] = role;
        settings[node] = Setting {
            in_section: outer.in_section
                || matches!(dom.tag(node), Tag::Article | Tag::Aside | Tag::Nav | Tag::Section)
                || matches!(role, Role::Article | Role::Complementary | Role::Navigation | Role::Region),
            in_main: outer.in_main || role == Role::Main,
            in_control: outer.in_control
                || (role.is_control() && !matches!(role, Role::Listbox | Role::Combobox | Role::TreeItem))
                || dom.has(node, Key::Control),
            in_editor: outer.in_editor || is_editable(dom, node),
            has_pointer: has_pointer(dom, node),
        };
    }
    lend_roles_to_labels(dom, visibility, &mut roles);
    infer_controls(dom, visibility, &settings, &mut roles);
    roles
}

pub fn is_editable(dom: &Dom, node: Index) -> bool {
    dom.has(node, Key::Editable) && !dom.is(node, Key::Editable, "false") && !dom.is(node, Key::Editable, "inherit")
}

fn has_pointer(dom: &Dom, node: Index) -> bool {
    dom.is(node, Key::Cursor, "pointer") || is_draggable_by_cursor(dom, node)
}

fn is_draggable_by_cursor(dom: &Dom, node: Index) -> bool {
    dom.fact(node, Key::Cursor).is_some_and(|cursor| matches!(cursor, "grab" | "move") || cursor.ends_with("-resize"))
}

fn has_author_name(dom: &Dom, node: Index) -> bool {
    [Key::AriaLabel, Key::LabelledBy, Key::Title].into_iter().any(|key| dom.filled(node, key).is_some())
}

fn explicit(dom: &Dom, node: Index) -> Option<Role> {
    let known = |word: &str| match word.to_ascii_lowercase().as_str() {
        "img" => Some(Role::Image),
        "presentation" => Some(Role::None),
        "directory" => Some(Role::List),
        "form" | "region" if !has_author_name(dom, node) => None,
        other => Role::from_name(other).filter(|&role| role as u8 > Role::Video as u8),
    };
    let role = dom.fact(node, Key::Role)?.split_ascii_whitespace().find_map(known)?;
    let must_stay_exposed =
        || [Key::Tabindex, Key::AriaLabel, Key::LabelledBy, Key::DescribedBy].into_iter().any(|key| dom.has(node, key));
    // No role stops a native control from working, or a frame from holding a page.
    let native = implicit(dom, node, Setting::default());
    let overruled = match native {
        Role::Frame | Role::File => true,
        Role::Canvas | Role::Audio | Role::Video => false,
        _ => native.is_control() && !role.is_control(),
    };
    (!overruled && (role != Role::None || !must_stay_exposed())).then_some(role)
}

fn implicit(dom: &Dom, node: Index, outer: Setting) -> Role {
    match dom.tag(node) {
        Tag::A | Tag::Area if dom.has(node, Key::Href) => Role::Link,
        Tag::Article => Role::Article,
        Tag::Aside if !outer.in_section || has_author_name(dom, node) => Role::Complementary,
        Tag::Audio => Role::Audio,
        Tag::Blockquote => Role::Blockquote,
        Tag::Button | Tag::Summary => Role::Button,
        Tag::Canvas => Role::Canvas,
        Tag::Caption => Role::Caption,
        Tag::Code => Role::Code,
        Tag::Dd => Role::Definition,
        Tag::Del | Tag::S => Role::Deletion,
        Tag::Address | Tag::Details | Tag::Fieldset | Tag::Hgroup | Tag::Optgroup => Role::Group,
        Tag::Dfn | Tag::Dt => Role::Term,
        Tag::Dialog => Role::Dialog,
        Tag::Em => Role::Emphasis,
        Tag::Figure => Role::Figure,
        Tag::Footer if !outer.in_section && !outer.in_main => Role::ContentInfo,
        Tag::Form => Role::Form,
        Tag::Frame | Tag::Iframe | Tag::Embed | Tag::Object if dom.embedded.contains_key(&node) => Role::Frame,
        Tag::H1 | Tag::H2 | Tag::H3 | Tag::H4 | Tag::H5 | Tag::H6 => Role::Heading,
        Tag::Header if !outer.in_section && !outer.in_main => Role::Banner,
        Tag::Hr => Role::Separator,
        Tag::Img if dom.is(node, Key::Alt, "") && !has_aria_name(dom, node) => Role::None,
        Tag::Img | Tag::Image | Tag::Svg => Role::Image,
        Tag::Input => input_role(dom, node),
        Tag::Ins => Role::Insertion,
        Tag::Li => Role::ListItem,
        Tag::Main => Role::Main,
        Tag::Mark => Role::Mark,
        Tag::Math => Role::Math,
        Tag::Menu | Tag::Ol | Tag::Ul => Role::List,
        Tag::Meter => Role::Meter,
        Tag::Nav => Role::Navigation,
        Tag::Option => Role::Option,
        Tag::Output => Role::Status,
        Tag::P => Role::Paragraph,
        Tag::Progress => Role::Progressbar,
        Tag::Search => Role::Search,
        Tag::Section if has_author_name(dom, node) => Role::Region,
        Tag::Select if dom.has(node, Key::Multiple) || dom.numbers(node, Key::Size).is_some_and(|[n]| n > 1.0) => {
            Role::Listbox
        }
        Tag::Select => Role::Combobox,
        Tag::Strong => Role::Strong,
        Tag::Sub => Role::Subscript,
        Tag::Sup => Role::Superscript,
        Tag::Table => Role::Table,
        Tag::Tbody | Tag::Tfoot | Tag::Thead => Role::RowGroup,
        Tag::Td => Role::Cell,
        Tag::Textarea => Role::Textbox,
        Tag::Th if heads_row(dom, node) => Role::RowHeader,
        Tag::Th => Role::ColumnHeader,
        Tag::Time => Role::Time,
        Tag::Tr => Role::Row,
        Tag::Video => Role::Video,
        _ => Role::Generic,
    }
}

pub fn has_aria_name(dom: &Dom, node: Index) -> bool {
    dom.filled(node, Key::AriaLabel).is_some() || dom.has(node, Key::LabelledBy)
}

fn heads_row(dom: &Dom, cell: Index) -> bool {
    match dom.fact(cell, Key::Scope) {
        Some(scope) => scope.starts_with("row"),
        None => dom.child_elements(dom.parent(cell)).take(4).any(|sibling| dom.tag(sibling) == Tag::Td),
    }
}

fn input_role(dom: &Dom, node: Index) -> Role {
    match dom.fact(node, Key::Type).unwrap_or_default().to_ascii_lowercase().as_str() {
        "button" | "image" | "reset" | "submit" => Role::Button,
        "checkbox" => Role::Checkbox,
        "file" => Role::File,
        "hidden" => Role::None,
        "number" => Role::Spinbutton,
        "radio" => Role::Radio,
        "range" => Role::Slider,
        _ if dom.has(node, Key::List) => Role::Combobox,
        "search" => Role::Searchbox,
        _ => Role::Textbox,
    }
}

/// A styled checkbox often hides its input for good. The label is then what a person clicks.
fn lend_roles_to_labels(dom: &Dom, visibility: &[Visibility], roles: &mut [Role]) {
    for label in dom.all().filter(|&node| dom.has(node, Key::Control) && visibility[node].seen) {
        let Some(input) = dom.references(label, Key::Control).next() else { continue };
        let rect = dom.rect(input);
        let can_be_hit = visibility[input].rendered && rect.width > 4.0 && rect.height > 4.0 && rect.right() > 0.0;
        if roles[input].is_checkable() && dom.tag(input) == Tag::Input && !visibility[input].seen && !can_be_hit {
            roles[label] = std::mem::replace(&mut roles[input], Role::None);
        }
    }
}

fn infer_controls(dom: &Dom, visibility: &[Visibility], settings: &[Setting], roles: &mut [Role]) {
    // Backwards, so that each element knows the first control after its start.
    let mut next_control = dom.nodes.len();
    for node in dom.all().rev().filter(|&node| visibility[node].seen && dom.tag(node) != Tag::Text) {
        let (role, parent) = (roles[node], dom.parent(node));
        let holds_control = next_control < dom.end(node);
        let outer = settings[parent];
        let is_candidate = !role.is_control()
            && !role.is_dialog()
            && !outer.in_control
            && !dom.has(node, Key::Control)
            && !matches!(dom.tag(node), Tag::Html | Tag::Body | Tag::Iframe | Tag::Frame | Tag::Form | Tag::Main);
        if is_candidate && parent != ROOT && !is_divider(dom, node) {
            let only_wraps_control = holds_control && dom.rect(next_control).area() > dom.rect(node).area() * 0.7;
            let points = settings[node].has_pointer && (!outer.has_pointer || is_item_of_pointing_list(dom, node));
            let listens = dom.has(node, Key::OnClick) || dom.has(node, Key::OnMouseDown);
            // Drag libraries listen for the mouse, and show it only in a class.
            let is_handle = dom.hinted(node, &["handle"]) && dom.hinted(node, &["drag", "draggable", "sortable"]);
            if dom.is(node, Key::Draggable, "true")
                || (points && is_draggable_by_cursor(dom, node))
                || (is_handle && !holds_control)
            {
                roles[node] = Role::Draggable;
            } else if ((points || listens) && !only_wraps_control)
                || (!holds_control && takes_focus(dom, node, role))
                || is_action_icon(dom, node, outer)
            {
                roles[node] = Role::Clickable;
            }
        }
        if is_port(dom, node) {
            roles[node] = Role::Draggable;
        }
        if roles[node].is_control() {
            next_control = node;
        }
    }
}

/// The empty line between two panes, or between the groups of a menu.
fn is_divider(dom: &Dom, node: Index) -> bool {
    let rect = dom.rect(node);
    let is_line = rect.width.min(rect.height) <= 12.0 && rect.width.max(rect.height) >= 150.0;
    let is_empty = dom.subtree(node).take(12).all(|part| dom.text(part).trim().is_empty()) && dom.end(node) < node + 12;
    is_line && is_empty && !has_author_name(dom, node) && !dom.is(node, Key::Cursor, "pointer")
}

/// The small shape on a diagram's node that a wire is drawn from.
pub fn is_port(dom: &Dom, node: Index) -> bool {
    const MAX_SIDE: f32 = 30.0;
    let (rect, aims) = (dom.rect(node), |node| dom.is(node, Key::Cursor, "crosshair"));
    aims(node) && !aims(dom.parent(node)) && rect.width.max(rect.height) <= MAX_SIDE
}

/// Lists often set the cursor once for all their items.
fn is_item_of_pointing_list(dom: &Dom, node: Index) -> bool {
    matches!(dom.tag(node), Tag::Li | Tag::Tr)
        && dom.nodes[node].display != Display::None
        && !dom.has(dom.parent(node), Key::OnClick)
}

/// An empty, small element whose class is an action, as in `<span class="close">`. Its cursor tells nothing: it is
/// often set only on hover, or inherited from a row that can be clicked too.
fn is_action_icon(dom: &Dom, node: Index, outer: Setting) -> bool {
    const ACTIONS: &[&str] =
        &["close", "delete", "edit", "like", "more", "remove", "reply", "retweet", "send", "share", "trash"];
    const ICON_HEIGHTS: std::ops::RangeInclusive<f32> = 8.0..=48.0;
    // Stars with no pointer are a rating.
    let is_action = |class: &str| ACTIONS.contains(&class) || (class == "star" && outer.has_pointer);
    dom.end(node) == node + 1
        && ICON_HEIGHTS.contains(&dom.rect(node).height)
        && dom.rect(node).area() > 0.0
        && dom.fact(node, Key::Class).is_some_and(|classes| classes.split_ascii_whitespace().any(is_action))
}

fn takes_focus(dom: &Dom, node: Index, role: Role) -> bool {
    // Scrolling boxes and panels take focus only so that the keyboard can scroll them.
    let is_panel = dom.has(node, Key::Scroll)
        || matches!(dom.tag(node), Tag::Pre | Tag::Code)
        || matches!(role, Role::TabPanel | Role::Region | Role::Heading | Role::Table | Role::Article);
    // In a list that the arrow keys move through, only one item is a tab stop.
    let is_in_item = || dom.lineage(node).take(3).any(|up| dom.tag(up) == Tag::Li);
    let roves = dom.has(node, Key::Tabindex)
        && (role == Role::GridCell || (!is_panel && dom.end(node) > node + 1 && is_in_item()));
    roves || (!is_panel && dom.numbers(node, Key::Tabindex).is_some_and(|[index]| index >= 0.0))
}

pub fn heading_level(dom: &Dom, node: Index) -> u8 {
    let by_tag = [Tag::H1, Tag::H2, Tag::H3, Tag::H4, Tag::H5, Tag::H6].iter().position(|&tag| tag == dom.tag(node));
    let stated = dom.numbers(node, Key::AriaLevel).map(|[level]| level.clamp(1.0, 6.0) as u8);
    stated.or(by_tag.map(|position| position as u8 + 1)).unwrap_or(2)
}
