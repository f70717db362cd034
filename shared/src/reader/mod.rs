//! The reader: from the probe's facts about a page to what a model reads, as a row of pure passes.
//!
//! | Step | Modules |
//! |---|---|
//! | Decode the frames and join them into one tree | `facts`, `dom` |
//! | What can be seen, and what it is | `paint`, `sight`, `roles`, `names`, `state`, gathered in `page` |
//! | How the page is divided | `records`, `clutter`, `main_content`, `layout`, `parts` |
//! | Ids | `identity`, `signature`, `volatility` |
//! | Lines | `writer` with `shapes`, `wording` and `typesetter`, into an `outline`; from that, `search` and `changes` |
//! | The budget | `tokens`, `ranking`, `paging` |
//!
//! [`Document`] runs them. No pass recurses by the page's depth, and each is linear in its size.

mod changes;
mod claim;
mod clutter;
mod colour;
mod content;
mod context;
mod document;
mod dom;
mod drift;
mod editors;
mod excerpts;
mod facts;
mod geometry;
mod identity;
mod layout;
mod main_content;
pub mod map;
mod money;
mod names;
mod occlusion;
mod order;
mod outline;
mod page;
mod paging;
mod paint;
mod parts;
mod phrases;
mod ranking;
mod records;
mod roles;
mod rows;
mod search;
mod secrecy;
mod shapes;
mod sight;
mod signs;
mod snapshot;
mod state;
mod surface;
mod tables;
mod ticking;
mod tokens;
mod typesetter;
mod typography;
mod vocabulary;
mod wording;
mod words;
mod writer;

pub use changes::Extent;
pub use claim::{Claim, ClaimedPart};
pub use content::{Content, Region, SceneNode};
pub use document::{Document, NOTHING_CHANGED, ReadOptions, View};
pub use dom::identifier_words;
pub use excerpts::{Notice, secrets_in};
pub use facts::{FrameContent, FrameFacts, FrameKey, FrameSlot, FrameTree, Handle, MAX_ELEMENTS};
pub use geometry::{Rect, Viewport};
pub use outline::LEGEND;
pub use signs::Barrier;
pub use snapshot::{Element, Snapshot, Target};
pub use state::State;
pub use tokens::{clip_to_tokens, estimate_tokens};
