//! Which sites the operator has opened to agents on the live lane.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::{Host, Origin, Url};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Deny,
    Read,
    Act,
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a grant covers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Site {
    /// `https://example.com:8443`
    Origin { scheme: String, host: String, port: u16 },
    /// `example.com`, on any scheme and port.
    Host(String),
    /// `*.example.com`: that host and all below it.
    Domain(String),
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{text:?} is not a site: {why}. Give an origin (https://example.com), a host (example.com) or *.example.com")]
pub struct BadSite {
    text: String,
    why: &'static str,
}

impl Site {
    /// The origin of an http(s) URL, or of a blob that such a page made.
    pub fn origin_of(url: &Url) -> Option<Self> {
        match url.origin() {
            Origin::Tuple(scheme, host, port) if scheme == "http" || scheme == "https" => {
                Some(Self::Origin { scheme, host: plain_host(&host), port })
            }
            _ => None,
        }
    }

    /// Whether everything that `other` covers is covered by this.
    pub fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Host(own), Self::Origin { host, .. }) => own == host,
            (Self::Domain(domain), Self::Origin { host, .. } | Self::Host(host) | Self::Domain(host)) => {
                host.strip_suffix(domain).is_some_and(|front| front.is_empty() || front.ends_with('.'))
            }
            _ => self == other,
        }
    }
}

/// `example.com.` reaches the same server as `example.com`, so it must not slip past a denial.
fn plain_host(host: &Host) -> String {
    host.to_string().trim_end_matches('.').to_owned()
}

impl FromStr for Site {
    type Err = BadSite;

    fn from_str(text: &str) -> Result<Self, BadSite> {
        let bad = |why| BadSite { text: text.to_owned(), why };
        let text = text.trim();
        if text.trim_prefix("*.").contains('*') {
            return Err(bad("a star may only stand first, before a dot"));
        }
        if text.contains("://") {
            let url = Url::parse(text).map_err(|_| bad("it is not a valid URL"))?;
            if url.path() != "/" || url.query().is_some() || url.fragment().is_some() {
                return Err(bad("a grant covers a whole origin, not a path"));
            }
            return Self::origin_of(&url).ok_or_else(|| bad("only http and https can be granted"));
        }
        let host = |name: &str| match Host::parse(name.trim_end_matches('/')) {
            Ok(host) => Ok(plain_host(&host)),
            Err(_) if name.contains(':') => Err(bad("a port needs its scheme, as in http://localhost:3000")),
            Err(_) => Err(bad("it is not a host name")),
        };
        match text.strip_prefix("*.") {
            Some(domain) => host(domain).map(Self::Domain),
            None => host(text).map(Self::Host),
        }
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Origin { scheme, host, port } => match (scheme.as_str(), port) {
                ("http", 80) | ("https", 443) => write!(f, "{scheme}://{host}"),
                _ => write!(f, "{scheme}://{host}:{port}"),
            },
            Self::Host(host) => f.write_str(host),
            Self::Domain(domain) => write!(f, "*.{domain}"),
        }
    }
}

impl TryFrom<String> for Site {
    type Error = BadSite;

    fn try_from(text: String) -> Result<Self, BadSite> {
        text.parse()
    }
}

impl From<Site> for String {
    fn from(site: Site) -> Self {
        site.to_string()
    }
}

/// One run of one browser profile, from its start until it closes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BrowserRun {
    pub profile: String,
    pub run: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    pub site: Site,
    pub access: Access,
    /// Set for a grant that holds in one browser until it closes.
    pub during: Option<BrowserRun>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum GrantEdit {
    Set(Grant),
    Forget(Site),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Grants(pub Vec<Grant>);

impl Grants {
    /// A denial wins; otherwise the widest access does.
    pub fn access_to(&self, site: &Site) -> Option<Access> {
        let matching = || self.0.iter().filter(|grant| grant.site.covers(site)).map(|grant| grant.access);
        matching().find(|access| *access == Access::Deny).or_else(|| matching().max())
    }

    pub fn apply(&mut self, edit: GrantEdit) {
        match edit {
            GrantEdit::Forget(site) => self.0.retain(|grant| grant.site != site),
            GrantEdit::Set(new) => {
                // A passing grant that widens a lasting one leaves it in place, for when the browser has closed.
                let outlasts = |old: &Grant| {
                    new.during.is_some() && old.during != new.during && (Access::Read..new.access).contains(&old.access)
                };
                self.0.retain(|old| old.site != new.site || outlasts(old));
                self.0.push(new);
            }
        }
    }

    /// The entries that give a site the access that it has.
    pub fn deciding(&self, site: &Site) -> Vec<&Grant> {
        self.0.iter().filter(|grant| grant.site.covers(site) && Some(grant.access) == self.access_to(site)).collect()
    }

    /// The edits after which a site has just this access. A wider entry that gives more is lowered.
    pub fn edits_for(&self, site: &Site, access: Option<Access>, during: Option<BrowserRun>) -> Vec<GrantEdit> {
        let (mut after, mut edits) = (self.clone(), Vec::new());
        for grant in self.0.iter().filter(|grant| grant.site.covers(site)) {
            edits.extend(match access {
                _ if grant.access == Access::Deny => {
                    (grant.site == *site && access.is_some()).then(|| GrantEdit::Forget(site.clone()))
                }
                None => Some(GrantEdit::Forget(grant.site.clone())),
                Some(access) => (grant.access > access).then(|| GrantEdit::Set(Grant { access, ..grant.clone() })),
            });
        }
        edits.iter().for_each(|edit| after.apply(edit.clone()));
        let own = access.filter(|_| after.access_to(site) != access).map(|access| Grant {
            site: site.clone(),
            access,
            during,
        });
        edits.into_iter().chain(own.map(GrantEdit::Set)).collect()
    }

    /// The grants that hold in this run of a browser.
    pub fn during(&self, run: &BrowserRun) -> Self {
        Self(self.0.iter().filter(|grant| grant.during.as_ref().is_none_or(|own| own == run)).cloned().collect())
    }

    /// Drops the passing grants of the profile's earlier runs.
    pub fn end_runs_before(&mut self, run: &BrowserRun) {
        self.0.retain(|grant| grant.during.as_ref().is_none_or(|own| own.profile != run.profile || own == run));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_choice_for_a_site_holds_under_wider_entries() {
        let site: Site = "https://a.test".parse().unwrap();
        let lists: [&[_]; 3] = [
            &[("a.test", Access::Act), ("*.a.test", Access::Read)],
            &[("https://a.test", Access::Deny), ("a.test", Access::Act)],
            &[],
        ];
        for (list, wanted) in lists
            .into_iter()
            .flat_map(|list| [None, Some(Access::Read), Some(Access::Act)].map(|access| (list, access)))
        {
            let mut all = grants(list);
            all.edits_for(&site, wanted, None).into_iter().for_each(|edit| all.apply(edit));
            assert_eq!(all.access_to(&site).filter(|access| *access != Access::Deny), wanted, "{list:?}");
        }
    }

    fn grants(list: &[(&str, Access)]) -> Grants {
        let grant =
            |(site, access): &(&str, Access)| Grant { site: site.parse().unwrap(), access: *access, during: None };
        Grants(list.iter().map(grant).collect())
    }

    fn access(grants: &Grants, url: &str) -> Option<Access> {
        grants.access_to(&Site::origin_of(&url.parse().unwrap())?)
    }

    #[test]
    fn each_form_covers_what_it_says() {
        let grants = grants(&[("https://a.test", Access::Read), ("B.test", Access::Act), ("*.c.test", Access::Read)]);
        for (url, expected) in [
            ("https://a.test/x", Some(Access::Read)),
            ("blob:https://a.test/1", Some(Access::Read)),
            ("http://a.test/", None),
            ("https://a.test:8443/", None),
            ("http://b.test:3000/", Some(Access::Act)),
            ("http://www.b.test/", None),
            ("ftp://b.test/", None),
            ("http://c.test/", Some(Access::Read)),
            ("http://x.y.c.test/", Some(Access::Read)),
            ("http://evilc.test/", None),
            ("http://c.test@evil.test/", None),
        ] {
            assert_eq!(access(&grants, url), expected, "{url}");
        }
    }

    #[test]
    fn a_denial_beats_every_allowance() {
        let grants = grants(&[("https://pay.shop.test", Access::Act), ("*.shop.test", Access::Deny)]);
        assert_eq!(access(&grants, "https://pay.shop.test/"), Some(Access::Deny));
        assert_eq!(access(&grants, "https://pay.shop.test./"), Some(Access::Deny));
    }

    #[test]
    fn what_is_not_a_site_is_refused() {
        for text in ["", "*", "*.", "a.*.test", "https://*.a.test", "https://a.test/inbox", "file:///", "a.test:80"] {
            assert!(text.parse::<Site>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_passing_grant_ends_with_its_browser_run() {
        let run = |run: &str| BrowserRun { profile: "p".into(), run: run.into() };
        let mut grants = grants(&[("a.test", Access::Read)]);
        let site = "a.test".parse().unwrap();
        grants.apply(GrantEdit::Set(Grant { site, access: Access::Act, during: Some(run("1")) }));
        assert_eq!(access(&grants.during(&run("1")), "http://a.test"), Some(Access::Act));
        assert_eq!(access(&grants.during(&run("2")), "http://a.test"), Some(Access::Read));
        grants.end_runs_before(&run("2"));
        assert_eq!(grants.0.len(), 1);
    }
}
