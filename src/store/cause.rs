//! Which reconcile the running code belongs to. A request is answered in its sender's task, so this credits its write.

use std::{cell::RefCell, sync::Arc};

use super::Store;
use crate::log::Reconcile;

thread_local! {
    /// The reconciles that this thread is inside, each with the address of its store.
    static ENTERED: RefCell<Vec<(usize, Arc<Reconcile>)>> = const { RefCell::new(Vec::new()) };
}

impl Store {
    fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub(crate) fn enter(&self, reconcile: &Arc<Reconcile>) {
        ENTERED.with_borrow_mut(|entered| entered.push((self.address(), reconcile.clone())));
    }

    pub(crate) fn exit(&self, reconcile: &Arc<Reconcile>) {
        ENTERED.with_borrow_mut(|entered| {
            entered.iter().rposition(|(_, it)| Arc::ptr_eq(it, reconcile)).map(|place| entered.remove(place))
        });
    }

    pub(crate) fn current_reconcile(&self) -> Option<Arc<Reconcile>> {
        ENTERED.with_borrow(|entered| Some(entered.iter().rfind(|(store, _)| *store == self.address())?.1.clone()))
    }
}
