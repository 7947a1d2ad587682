//! Who a request is from.

use std::sync::{Arc, LazyLock};

use crate::value::{Map, Str, Value, map};

/// The group whose members may do anything.
pub(crate) const MASTERS: &str = "system:masters";
pub(crate) const AUTHENTICATED: &str = "system:authenticated";

/// The user that a request acts as, after any impersonation.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct User {
    pub name: Str,
    pub uid: Str,
    pub groups: Vec<Str>,
    /// Each key has a list of strings.
    pub extra: Map,
}

impl User {
    pub(crate) fn new(name: &str, groups: &[&str]) -> User {
        User { name: name.into(), groups: groups.iter().copied().map(Str::from).collect(), ..User::default() }
    }

    /// Who ordinary clients are.
    pub(crate) fn admin() -> Arc<User> {
        static ADMIN: LazyLock<Arc<User>> = LazyLock::new(|| Arc::new(User::new("admin", &[MASTERS, AUTHENTICATED])));
        ADMIN.clone()
    }

    /// Who the server's own writes are from.
    pub(crate) fn server() -> Arc<User> {
        static SERVER: LazyLock<Arc<User>> = LazyLock::new(|| Arc::new(User::new("system:apiserver", &[MASTERS])));
        SERVER.clone()
    }

    /// As an `authentication.k8s.io` `UserInfo`, which omits what is empty.
    pub(crate) fn info(&self) -> Value {
        let groups: Value = self.groups.iter().collect();
        let mut info =
            map! {"extra" => self.extra.clone(), "groups" => groups, "uid" => &self.uid, "username" => &self.name};
        info.map_mut().retain(|_, value| !value.is_empty());
        info
    }
}
