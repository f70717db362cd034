//! The grants as the bridge last sent them.

use std::cell::RefCell;

use tablane_shared::grants::{Access, Grants, Site};

thread_local! {
    /// Or why they cannot be read.
    static GRANTS: RefCell<Result<Grants, String>> = RefCell::new(Ok(Grants::default()));
}

pub fn set(grants: Result<Grants, String>) {
    GRANTS.set(grants);
}

pub fn current() -> Result<Grants, String> {
    GRANTS.with_borrow(Clone::clone)
}

pub fn access_to(site: &Site) -> Option<Access> {
    GRANTS.with_borrow(|grants| grants.as_ref().ok()?.access_to(site))
}
