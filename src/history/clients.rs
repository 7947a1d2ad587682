//! Who has been given a client. The log cannot tell, since it shows only those who wrote.

use std::{collections::BTreeSet, sync::Arc};

use crate::value::Str;

#[derive(Clone, Default)]
pub(crate) struct Clients {
    names: Arc<BTreeSet<Str>>,
    admits_any: bool,
}

impl Clients {
    pub(crate) fn add(&mut self, actor: &str) {
        Arc::make_mut(&mut self.names).insert(actor.into());
    }

    /// A client over HTTPS can come at any time, under whatever name its User-Agent has.
    #[cfg(feature = "server")]
    pub(crate) fn admit_any(&mut self) {
        self.admits_any = true;
    }

    pub(crate) fn may_have(&self, actor: &Str) -> bool {
        self.admits_any || self.names.contains(actor)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &Str> {
        self.names.iter()
    }
}
