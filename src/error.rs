//! What can go wrong outside an API request. A refused request is a `Status` in its answer.

use crate::log::Revision;

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failed step, with the place and the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The history does not reach this far.
    #[error("there is no revision {asked}; the history ends at revision {last}")]
    UnknownRevision {
        /// The revision asked for.
        asked: Revision,
        /// The last one that there is.
        last: Revision,
    },
}
