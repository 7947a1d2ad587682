//! Rules for fields that may be left out, and for causes that show another value than the one at their path.

use std::fmt::Display;

use super::{Check, Reason, names::TextRule};

impl Check<'_> {
    /// The text follows `rule`, if there is one.
    pub(crate) fn if_present(&self, rule: TextRule) {
        if !self.value.is_null() {
            self.is(rule);
        }
    }

    /// The text follows `rule`, unless it is missing or `""`.
    pub(crate) fn unless_empty(&self, rule: TextRule) {
        if !self.value.is_empty() {
            self.is(rule);
        }
    }

    pub(crate) fn if_present_one_of(&self, supported: &[&str]) {
        if !self.value.is_null() {
            self.one_of(supported);
        }
    }

    /// Reports the value at `shown` as the invalid one.
    pub(crate) fn invalid_showing(&self, shown: Check, detail: impl Display) {
        self.fail(Reason::Invalid, &shown.printed(), detail);
    }
}
