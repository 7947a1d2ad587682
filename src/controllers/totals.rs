//! Sums over many objects, kept from one sync to the next, so that a sync costs what has changed.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::Workqueue;
use crate::{
    log::ObjectKey,
    projection::Version,
    schema::quantity::Quantity,
    value::{Str, Value},
};

/// What one object adds to each sum, by the sum's name.
pub(super) type Shares = Vec<(Str, Quantity)>;

/// The share of an object that is only counted.
pub(super) fn one(name: impl Into<Str>) -> (Str, Quantity) {
    (name.into(), Quantity::from(1))
}

#[derive(Default)]
pub(super) struct Totals {
    /// What the shares depend on, besides the objects.
    basis: Vec<Value>,
    /// The objects to read again.
    pub stale: BTreeSet<ObjectKey>,
    shares: FxHashMap<ObjectKey, Shares>,
    sums: BTreeMap<Str, (Quantity, BTreeSet<ObjectKey>)>,
}

impl Totals {
    /// Takes those of `owner` out of the workqueue. If it has none, or their basis has changed,
    /// they start again with `all` stale. So a sync that fails need not put them back.
    pub(super) fn take(
        workqueue: &mut Workqueue,
        owner: &Version,
        mut basis: Vec<Value>,
        all: impl FnOnce(&Workqueue) -> BTreeSet<ObjectKey>,
    ) -> Totals {
        basis.push(owner.metadata()["uid"].clone());
        let kept = workqueue.totals.remove(owner.key());
        let kept = kept.filter(|kept| kept.basis == basis);
        kept.unwrap_or_else(|| Totals {
            basis,
            stale: all(workqueue),
            ..Totals::default()
        })
    }

    pub(super) fn put_back(self, workqueue: &mut Workqueue, owner: &Version) {
        workqueue.totals.insert(owner.key().clone(), self);
    }

    /// Replaces an object's shares, and returns those that it had.
    pub(super) fn set(&mut self, key: &ObjectKey, shares: Shares) -> Shares {
        let earlier = self.shares.remove(key).unwrap_or_default();
        for (name, amount) in &earlier {
            if let Some((sum, members)) = self.sums.get_mut(name) {
                *sum = sum.plus(amount.negated());
                members.remove(key);
                if members.is_empty() {
                    self.sums.remove(name);
                }
            }
        }
        for (name, amount) in &shares {
            let (sum, members) = self.sums.entry(name.clone()).or_default();
            *sum = sum.plus(*amount);
            members.insert(key.clone());
        }
        if !shares.is_empty() {
            self.shares.insert(key.clone(), shares);
        }
        earlier
    }

    pub(super) fn sum(&self, name: &str) -> Quantity {
        self.sums.get(name).map(|it| it.0).unwrap_or_default()
    }

    /// How many objects have a share in a sum.
    pub(super) fn count(&self, name: &str) -> i64 {
        self.sums.get(name).map_or(0, |it| it.1.len() as i64)
    }

    pub(super) fn members<'a>(
        &'a self,
        name: &str,
    ) -> impl Iterator<Item = &'a ObjectKey> + use<'a> {
        self.sums.get(name).into_iter().flat_map(|it| &it.1)
    }

    /// The sums whose names start alike: the rest of each name, and its objects.
    pub(super) fn starting_with<'a>(
        &'a self,
        prefix: &'a str,
    ) -> impl Iterator<Item = (&'a str, &'a BTreeSet<ObjectKey>)> {
        let from_first = self.sums.range(Str::from(prefix)..);
        from_first.map_while(move |(name, it)| Some((name.strip_prefix(prefix)?, &it.1)))
    }
}
