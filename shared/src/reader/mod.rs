//! The reader: from the probe's facts about a page to what a model reads, as a row of pure stages.
//!
//! Each folder is a stage, and imports only from those before it: `tree`, `semantics`, `regions`, `identity`, `text`,
//! the `snapshot`, `views`, `targets` and `budget`. [`Reader`] runs them. No stage recurses by the page's depth, and each is linear
//! in its size.

pub(crate) mod budget;
mod finding;
pub(crate) mod identity;
mod memory;
pub(crate) mod regions;
pub(crate) mod semantics;
pub(crate) mod snapshot;
pub(crate) mod targets;
pub(crate) mod text;
pub(crate) mod tree;
pub(crate) mod views;

pub use self::budget::familiar::SeenChrome;
pub use self::budget::need::Need;
pub use self::finding::{Found, Offer, Resolution, namings};
pub use self::identity::node_info::NodeInfo;
pub use self::memory::{NOTHING_CHANGED, ReadOptions, Reader, View};
pub use self::semantics::role_words::is_role;
pub use self::semantics::state::State;
pub use self::snapshot::Snapshot;
pub use self::targets::Selected;
pub use self::text::outline::LEGEND;
pub use self::tree::facts::{FrameContent, FrameFacts, FrameKey, FrameSlot, FrameTree};
pub use self::views::areas::Element;
pub use self::views::barriers::Barrier;
pub use self::views::calendar::Calendar;
pub use self::views::changes::Extent;
pub use self::views::content::{Content, Region, SceneNode};
pub use self::views::excerpts::{Notice, secrets_in};
pub use self::views::inspection::MAIN_STYLES;
pub use self::views::loading::{Readiness, looks_unfinished, readiness};
pub use self::views::table::FoundTable;
