//! The pages to measure on: saved ones from a folder, or generated ones.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use tablane_tests::{Response, Site, Value};

use crate::{Options, generated, words};

/// Saved pages point at their old hosts. This keeps the browser from asking for anything there.
const POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:";

#[derive(Clone)]
pub struct Page {
    pub name: String,
    pub html: String,
    /// What a labeller took for the page's main content.
    pub main_content: Option<String>,
    /// The labeller's page type.
    pub kind: Option<String>,
}

pub struct Corpus {
    /// Pages of many kinds, for time and tokens.
    pub pages: Vec<Page>,
    /// Pages that all have their main content labelled.
    pub labelled: Vec<Page>,
    /// The folder of web-platform-tests.
    pub wpt: Option<PathBuf>,
}

impl Corpus {
    pub fn load(options: &Options) -> io::Result<Self> {
        let (pages, mut labelled) = match &options.corpus {
            Some(folder) => {
                let labels = labels(&folder.join("wcxb/truth.jsonl.gz"))?;
                (saved_pages(&folder.join("pages"), &labels)?, saved_pages(&folder.join("wcxb"), &labels)?)
            }
            None => (generated::corpus(), generated::corpus()),
        };
        labelled.retain(|page| page.main_content.is_some());
        let [pages, labelled] = [pages, labelled].map(|pages| options.choose(pages, |page| &page.name));
        let wpt = options.corpus.as_ref().map(|folder| folder.join("wpt")).filter(|folder| folder.is_dir());
        Ok(Self { pages, labelled, wpt })
    }
}

impl Page {
    /// Returns the page's URL.
    pub fn serve(&self, site: &Site) -> String {
        let response = Response::new("text/html; charset=utf-8", self.html.as_str());
        site.respond(&format!("/{}", self.name), response.header("content-security-policy", POLICY))
    }
}

/// The files under a folder whose names end like this, in order.
pub fn files(folder: &Path, ending: &str) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).map_err(about(folder))? {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(files(&path, ending)?);
        } else if path.to_string_lossy().ends_with(ending) {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}

fn saved_pages(folder: &Path, labels: &HashMap<String, Value>) -> io::Result<Vec<Page>> {
    let load = |path: PathBuf| {
        let name = path.file_prefix().unwrap_or_default().to_string_lossy().into_owned();
        let label = |key: &str| Some(labels.get(&name)?[key].as_str()?.to_owned());
        let main_content = label("main_content").filter(|content| !words::words(content).is_empty());
        Ok(Page { html: unzip(&path)?, main_content, kind: label("type"), name })
    };
    files(folder, ".html.gz")?.into_iter().map(load).collect()
}

/// Each page's record by its id.
fn labels(file: &Path) -> io::Result<HashMap<String, Value>> {
    let record = |line| {
        let record: Value = serde_json::from_str(line)?;
        Ok((record["id"].as_str().unwrap_or_default().to_owned(), record))
    };
    unzip(file)?.lines().map(record).collect()
}

fn unzip(path: &Path) -> io::Result<String> {
    let mut text = String::new();
    File::open(path).and_then(|file| GzDecoder::new(file).read_to_string(&mut text)).map_err(about(path))?;
    Ok(text)
}

fn about(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
