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
mod clutter;
mod colour;
mod content;
mod document;
mod dom;
mod facts;
mod geometry;
mod identity;
mod layout;
mod main_content;
pub mod map;
mod names;
mod outline;
mod page;
mod paging;
mod paint;
mod parts;
mod ranking;
mod records;
mod roles;
mod search;
mod shapes;
mod sight;
mod signature;
mod signs;
mod snapshot;
mod state;
mod surface;
mod tokens;
mod typesetter;
mod vocabulary;
mod volatility;
mod wording;
mod words;
mod writer;

pub use changes::Extent;
pub use content::{Content, Region, SceneNode};
pub use document::{Document, ReadOptions, View};
pub use facts::{FrameContent, FrameFacts, FrameKey, FrameSlot, FrameTree, Handle, MAX_ELEMENTS};
pub use geometry::{Rect, Viewport};
pub use outline::LEGEND;
pub use signs::Barrier;
pub use snapshot::{Element, Snapshot, Target};
pub use state::State;
pub use tokens::{clip_to_tokens, estimate_tokens};
pub use volatility::identifying_words;
