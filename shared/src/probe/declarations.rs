//! Writes the probe's types and constants, and fails if the files are stale.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::json;
use ts_rs::{Config, TS, TypeVisitor};

use super::commands::{self, Command};
use super::page::Pushed;
use super::report::{BARE_TEXT, BOXED_TEXT, KEPT, MAX_CHARACTERS, MAX_ELEMENTS};
use super::vocabulary::Key;

const NOTICE: &str =
    "// Generated from shared/src/probe: run `UPDATE_DOCS=1 cargo test -p tablane-shared` to rewrite it.\n";

#[derive(Default)]
pub struct Declarations {
    config: Config,
    types: BTreeMap<String, String>,
    commands: String,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_none() {
            return T::visit_generics(self);
        }
        if self.types.insert(T::ident(&self.config), T::decl(&self.config)).is_none() {
            T::visit_dependencies(self);
        }
    }
}

impl Declarations {
    pub fn command<C: Command<Reply: TS + 'static> + TS + 'static>(&mut self) {
        self.visit::<C>();
        self.visit::<C::Reply>();
        let (name, reply) = (C::NAME, C::Reply::name(&self.config));
        let reply = reply
            .split(" | ")
            .map(|part| if part.contains(char::is_uppercase) { qualified(part) } else { part.to_owned() });
        writeln!(self.commands, "  {name}(request: Border.{name}): Answer<{}>;", reply.collect::<Vec<_>>().join(" | "))
            .unwrap();
    }
}

fn qualified(name: &str) -> String {
    name.strip_prefix("Array<").map_or_else(|| format!("Border.{name}"), |item| format!("Array<Border.{item}"))
}

fn assert_current(file: &str, content: &str) {
    let path = format!("{}/../extension/js/probe/{file}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, content).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == content, "{file} is stale. {NOTICE}");
}

#[test]
fn the_probes_declarations_are_current() {
    let mut all = Declarations::default();
    commands::declare_all(&mut all);
    all.visit::<Pushed>();
    // The reasons stand with the Rust types.
    let without_comments = |declaration: &String| {
        let pieces = declaration.split("/**").map(|piece| piece.rsplit("*/").next().unwrap_or_default());
        format!("  {}\n", pieces.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" "))
    };
    let types: String = all.types.values().map(without_comments).collect();
    let keys: Vec<String> = Key::ALL.iter().map(|key| format!("{:?}", key.name())).collect();
    let content = format!(
        "{NOTICE}\ndeclare namespace Border {{\n{types}  type FactKey = {};\n}}\n\ntype Answer<T> = T | Promise<T>;\n\ninterface Commands {{\n{}}}\n",
        keys.join(" | "),
        all.commands
    );
    assert_current("border.d.ts", &content);
}

#[test]
fn the_probes_constants_are_current() {
    let attributes: Vec<&str> = Key::ALL.iter().map(|key| key.name()).filter(|name| !name.starts_with(':')).collect();
    let constants = [
        ("BOXED_TEXT", BOXED_TEXT.to_string()),
        ("BARE_TEXT", BARE_TEXT.to_string()),
        ("KEPT", KEPT.to_string()),
        ("MAX_ELEMENTS", MAX_ELEMENTS.to_string()),
        ("MAX_CHARACTERS", MAX_CHARACTERS.to_string()),
        ("REPORTED_ATTRIBUTES", format!("new Set({})", json!(attributes))),
    ];
    assert_current(
        "border-constants.js",
        &[NOTICE.to_owned(), constants.map(|(name, value)| format!("const {name} = {value};\n")).concat()].concat(),
    );
}
