//! Objects, status and ownership at any revision. Folding an event is the only way that they change.

mod catalog;
mod index;
mod timeline;
mod version;
mod view;

pub(crate) use catalog::definition_key;
pub(crate) use timeline::Timeline;
pub(crate) use version::{Parts, Version};
pub(crate) use view::{Transition, View};
