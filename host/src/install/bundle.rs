//! The built extension, and the manifests that each browser needs for it.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tablane_shared::ids::Lane;
use tablane_shared::wire::native_host_name;

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/extension_files.rs"));
const EXTENSION_MANIFEST: &str = include_str!("../../../manifest/extension.toml");
const HOST_MANIFEST: &str = include_str!("../../../manifest/native-host.toml");
const AUTOMATION_ONLY: &str = "automation.js";

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Chromium,
    Firefox,
}

impl Family {
    pub const BOTH: [Self; 2] = [Self::Chromium, Self::Firefox];

    pub fn name(self) -> &'static str {
        match self {
            Self::Chromium => "chromium",
            Self::Firefox => "firefox",
        }
    }

    pub fn files(self, lane: Lane) -> Vec<(&'static str, std::borrow::Cow<'static, [u8]>)> {
        let source = parsed(EXTENSION_MANIFEST);
        let mut manifest = self.own_part(&source);
        if lane == Lane::Automation {
            merge(&mut manifest, self.own_part(&source["automation"]));
        }
        manifest["version"] = json!(crate::VERSION);
        let files = FILES.iter().filter(|(name, _)| lane == Lane::Automation || *name != AUTOMATION_ONLY);
        files
            .map(|(name, content)| (*name, (*content).into()))
            .chain([("manifest.json", format!("{manifest:#}\n").into_bytes().into())])
            .collect()
    }

    pub fn write_extension(self, lane: Lane, folder: &Path) -> Result<()> {
        let write = || {
            std::fs::create_dir_all(folder)?;
            self.files(lane).into_iter().try_for_each(|(name, content)| std::fs::write(folder.join(name), content))
        };
        write().with_context(|| format!("cannot write the extension to {}", folder.display()))
    }

    /// The extension as one archive, which is how Firefox installs it.
    pub fn zipped(self, lane: Lane) -> Result<Vec<u8>> {
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in self.files(lane) {
            archive.start_file(
                name,
                zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored),
            )?;
            archive.write_all(&content)?;
        }
        Ok(archive.finish()?.into_inner())
    }

    /// Tells the browser to start `program` for our extension.
    pub fn host_manifest(self, program: &Path, lane: Lane) -> Value {
        let mut manifest = json!({ "name": native_host_name(lane), "path": program.to_string_lossy() });
        merge(&mut manifest, self.own_part(&parsed(HOST_MANIFEST)));
        manifest
    }

    fn own_part(self, source: &Value) -> Value {
        let mut part = source["common"].clone();
        merge(&mut part, source[self.name()].clone());
        part
    }
}

pub fn host_manifest_in(folder: &Path, lane: Lane) -> PathBuf {
    folder.join(format!("{}.json", native_host_name(lane)))
}

fn parsed(source: &str) -> Value {
    toml::from_str(source).expect("the embedded manifests are valid TOML")
}

fn merge(into: &mut Value, more: Value) {
    match (into, more) {
        (Value::Object(fields), Value::Object(more)) => {
            more.into_iter().for_each(|(name, value)| merge(fields.entry(name).or_insert(Value::Null), value));
        }
        (Value::Array(items), Value::Array(more)) => items.extend(more),
        (into, more) => *into = more,
    }
}
