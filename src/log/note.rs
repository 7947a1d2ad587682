//! What else is known about an event.

use serde::{Deserialize, Serialize};

/// A fact that only some events have. A recording stores each variant under its name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Note {}
