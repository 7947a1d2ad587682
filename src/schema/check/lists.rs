//! Rules about how a list's items relate to each other.

use super::Check;

impl Check<'_> {
    /// Whether an item before `index` in this list has the same values at `fields`, or is the same if there are none.
    pub(crate) fn repeats(&self, index: usize, fields: &[&str]) -> bool {
        let item = &self.value[index];
        self.value.items().iter().take(index).any(|other| match fields {
            [] => other == item,
            _ => fields.iter().all(|field| other[*field] == item[*field]),
        })
    }

    /// Whether this list holds `text`.
    pub(crate) fn holds(&self, text: &str) -> bool {
        self.value.items().iter().any(|item| item == text)
    }
}
