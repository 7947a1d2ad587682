//! What can go wrong outside an API request. A refused request is a `Status` in its answer.

use std::{io, path::PathBuf};

use crate::log::{Revision, file};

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
    /// A recording's file cannot be opened or read.
    #[error("cannot read the recording {}: {cause}", path.display())]
    ReadRecording {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A file does not start as a recording does.
    #[error("{} is not a kube-rewind recording", path.display())]
    NotRecording {
        /// The file.
        path: PathBuf,
    },
    /// A later release wrote this recording.
    #[error(
        "{} has format version {version}, and this kube-rewind reads up to version {}; upgrade it to open the file",
        path.display(),
        file::VERSION
    )]
    NewerRecording {
        /// The file.
        path: PathBuf,
        /// Its format version.
        version: u32,
    },
    /// A recording's bytes are not the ones that were written.
    #[error("the recording {} is damaged at byte {offset}: {cause}", path.display())]
    DamagedRecording {
        /// The file.
        path: PathBuf,
        /// Where the damaged frame starts. Everything before is intact.
        offset: u64,
        /// What is wrong with it.
        cause: String,
    },
    /// A recording cannot be written. Whatever was at its path is unharmed.
    #[error("cannot write the recording {}: {cause}", path.display())]
    WriteRecording {
        /// The file.
        path: PathBuf,
        /// Why not.
        cause: io::Error,
    },
    /// A kubeconfig cannot be written. Whatever was at its path is unharmed.
    #[error("cannot write the kubeconfig {}: {cause}", path.display())]
    WriteKubeconfig {
        /// The file.
        path: PathBuf,
        /// Why not.
        cause: io::Error,
    },
    /// The HTTPS listener cannot get its port, keys or tokens.
    #[error("cannot serve over HTTPS: {cause}")]
    Listen {
        /// What the system said.
        cause: io::Error,
    },
}
