//! Fails on an import that points upward, or that closes a ring among the modules of one folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, ensure};
use syn::UseTree;
use syn::visit::{self, Visit};

/// Each folder's modules, the lowest first.
const LAYERS: &[(&str, &str)] = &[
    (
        "shared",
        "json ids error text geometry keys secrets urls traffic grants values dates table pdf emulation target probe reader picture pagemap calls script wire",
    ),
    ("shared/reader", "tree semantics regions identity text snapshot views targets budget memory finding"),
    ("extension", "browser context tabs page tools dispatch view"),
    ("host", "system store install bridge browsers tools toolsets compositions setup mcp shell commands"),
];

/// For each folder, which of its modules imports which.
type Imports = BTreeMap<String, BTreeSet<(String, String)>>;

pub fn check(root: &Path) -> Result<()> {
    let mut imports = Imports::new();
    for package in ["shared", "extension", "host"] {
        let source = root.join(package).join("src");
        for file in walkdir::WalkDir::new(&source) {
            let path = file?.into_path();
            if path.extension().is_some_and(|ending| ending == "rs") && !path.ends_with("tests.rs") {
                let inner = path.strip_prefix(&source)?.with_extension("");
                let names = inner.iter().map(|name| name.to_string_lossy().into_owned());
                let module = [package.to_owned()]
                    .into_iter()
                    .chain(names.filter(|name| !["mod", "lib", "main"].contains(&&**name)));
                Finder { module: module.collect(), imports: &mut imports }
                    .visit_file(&syn::parse_file(&std::fs::read_to_string(&path)?)?);
            }
        }
    }
    let faults = faults(&imports);
    ensure!(faults.is_empty(), "{}\nThe layers are listed in xtask/src/layers.rs.", faults.join("\n"));
    Ok(())
}

fn faults(imports: &Imports) -> Vec<String> {
    let mut faults = Vec::new();
    for (folder, edges) in imports {
        let order = LAYERS.iter().find(|(listed, _)| listed == folder).map(|(_, order)| order);
        for (from, to) in edges {
            let is_upward =
                match order.map(|order| [from, to].map(|name| order.split(' ').position(|layer| layer == name))) {
                    Some([Some(from), Some(to)]) => from < to,
                    Some(_) => true,
                    None => reaches(edges, to, from),
                };
            faults.extend(is_upward.then(|| format!("{folder}: {from} may not import {to}")));
        }
    }
    faults
}

fn reaches(edges: &BTreeSet<(String, String)>, start: &String, goal: &String) -> bool {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(module) = pending.pop() {
        pending.extend(edges.iter().filter(|(from, to)| from == module && seen.insert(to)).map(|(_, to)| to));
    }
    seen.contains(goal)
}

struct Finder<'a> {
    module: Vec<String>,
    imports: &'a mut Imports,
}

impl Finder<'_> {
    fn note(&mut self, path: &[String]) {
        let supers = path.iter().take_while(|name| *name == "super").count();
        let target = match path.split_first() {
            Some((first, rest)) if first == "crate" => [&self.module[..1], rest].concat(),
            _ if supers > 0 => [&self.module[..self.module.len() - supers], &path[supers..]].concat(),
            _ => return,
        };
        let shared = self.module.iter().zip(&target).take_while(|(own, other)| own == other).count();
        // A folder's own types and constants belong to all that is in it.
        if let (Some(from), Some(to)) =
            (self.module.get(shared), target.get(shared).filter(|to| to.starts_with(char::is_lowercase)))
        {
            self.imports.entry(self.module[..shared].join("/")).or_default().insert((from.clone(), to.clone()));
        }
    }

    fn note_tree(&mut self, before: &[String], tree: &UseTree) {
        let with = |name: &syn::Ident| [before, &[name.to_string()]].concat();
        match tree {
            UseTree::Path(path) => self.note_tree(&with(&path.ident), &path.tree),
            UseTree::Name(name) => self.note(&with(&name.ident)),
            UseTree::Rename(name) => self.note(&with(&name.ident)),
            UseTree::Glob(_) => self.note(before),
            UseTree::Group(group) => group.items.iter().for_each(|tree| self.note_tree(before, tree)),
        }
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.note_tree(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.note(&path.segments.iter().map(|segment| segment.ident.to_string()).collect::<Vec<_>>());
        visit::visit_path(self, path);
    }

    /// The only modules without a file are tests.
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    fn faults_of(files: &[(&str, &str)]) -> Vec<String> {
        let mut imports = Imports::new();
        for (module, source) in files {
            let module = module.split('/').map(String::from).collect();
            Finder { module, imports: &mut imports }.visit_file(&syn::parse_file(source).unwrap());
        }
        faults(&imports)
    }

    #[test]
    fn upward_imports_and_rings_are_named() {
        assert!(faults_of(&[("host/mcp", "use crate::{system::home, tools::Tool};")]).is_empty());
        assert_eq!(
            faults_of(&[("host/system/home", "fn f() { crate::mcp::serve() }")]),
            ["host: system may not import mcp"]
        );
        assert_eq!(faults_of(&[("host/store/a", "use super::b::B;"), ("host/store/b", "use super::a;")]).len(), 2);
    }
}
