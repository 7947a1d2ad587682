//! Telling a secret by its name or by its looks.

use std::{ops::Range, sync::LazyLock};

use regex::bytes::Regex;

use super::{assignment::value_of, pattern};

/// JSON web tokens, bearer tokens and private keys.
static UNMISTAKABLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"eyJ[\w-]{8,}\.[\w-]+\.[\w-]*",
        r"|[Bb]earer [\w.~+/=-]{16,}",
        r"|-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|$)",
    ))
});

/// `kind: Secret` in YAML or JSON, however often that was put in quotes.
static SECRET_KIND: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"kind\\*["']? *: *\\*["']?Secret\b"#));
static DATA_KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\b(?:data|stringData)\\*["']? *:"#));

/// In a URL, or in a data source name of Go's MySQL driver.
static USER_PASSWORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"://[^\s/:@"']*:([^\s"'@]+(?:@[^\s"'@/,]+)*)@"#,
        r#"|:([^\s"']+)@(?:tcp|unix)\("#,
    ))
});

static NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[\w.-]*(?i:pass|pwd|secret|token|key|credential)[\w.-]*"));

/// What a quick look at a name cannot rule out.
static CREDENTIAL_HINT: LazyLock<Regex> =
    LazyLock::new(|| pattern("(?i)pass|pwd|secret|token|key|credential"));

pub(super) fn find_unmistakable(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    UNMISTAKABLE.find_iter(text).map(|found| found.range())
}

pub(super) fn mentions_secret(text: &[u8]) -> bool {
    SECRET_KIND.is_match(text)
}

/// Where a manifest's `data` or `stringData` first begins.
pub(super) fn data_start(text: &[u8]) -> Option<usize> {
    DATA_KEY.find(text).map(|found| found.end())
}

/// The passwords in URLs, and the values that a text gives to names of credentials, with those
/// names.
pub(super) fn find_named(text: &[u8]) -> Vec<(&str, Range<usize>)> {
    let mut named = Vec::new();
    if text.contains(&b'@') {
        for found in USER_PASSWORD.captures_iter(text) {
            let password = found.iter().skip(1).flatten();
            let password = password.filter(|it| !is_port_and_path(it.as_bytes()));
            named.extend(password.map(|it| ("password", it.range())));
        }
    }
    let may_name_one = CREDENTIAL_HINT.is_match(text);
    let mut from = 0;
    while may_name_one && let Some(found) = NAME.find_at(text, from) {
        from = found.end();
        if let Ok(name) = str::from_utf8(found.as_bytes())
            && is_credential(name)
            && let Some(value) = value_of(text, found.range())
        {
            from = value.end;
            named.push((name, value));
        }
    }
    named.retain(|(_, value)| !is_placeholder(&text[value.clone()]));
    named
}

/// Such as `8080/users/me` in `http://host:8080/users/me@example.com`.
fn is_port_and_path(text: &[u8]) -> bool {
    let digits = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    digits > 0 && text.get(digits) == Some(&b'/')
}

/// Whether a credential's value is only a switch, or says where the real one will come from.
pub(super) fn is_placeholder(value: &[u8]) -> bool {
    let is_between = |start: &[u8], end: &[u8]| value.starts_with(start) && value.ends_with(end);
    let is_switch = ["", "true", "false", "null", "none", "(none)"]
        .iter()
        .any(|word| value.eq_ignore_ascii_case(word.as_bytes()));
    is_switch
        || is_between(b"$(", b")")
        || is_between(b"${", b"}")
        || is_between(b"{{", b"}}")
        || value.starts_with(b"<secret")
}

/// Such as `DB_PASSWORD`, `clientSecret` or `api-key`, and not `passwordFile` or `secretName`.
pub(super) fn is_credential(name: &str) -> bool {
    const PASSWORDS: [&str; 3] = ["password", "passwd", "passphrase"];
    const OTHERS: [&str; 5] = ["secret", "token", "credential", "credentials", "apikey"];
    const KINDS_OF_KEY: [&str; 11] = [
        "access",
        "account",
        "api",
        "app",
        "auth",
        "client",
        "encryption",
        "license",
        "master",
        "private",
        "signing",
    ];
    const ABOUT: &str = "audience dir directory enabled endpoint env expiration expiry field file \
        filename format hash header id key kind length lifetime method mode name namespace path \
        policy prefix provider ref seconds selector source store timeout ttl type uri url user \
        username version";
    if !CREDENTIAL_HINT.is_match(name.as_bytes()) {
        return false;
    }
    let words = words(name);
    let ends_in = |word: &String, ends: &[&str]| ends.iter().any(|end| word.ends_with(end));
    match &words[..] {
        [.., kind, last] if last == "key" => kind == "secret" || KINDS_OF_KEY.contains(&&**kind),
        [.., last] if ABOUT.split(' ').any(|word| word == last) => false,
        [.., last] if last == "pass" || ends_in(last, &OTHERS) => true,
        // `PWD` alone is the working directory.
        [_, .., last] if last == "pwd" => true,
        _ => {
            let is_variable = !name.contains(|letter: char| letter.is_ascii_lowercase());
            words
                .iter()
                .any(|word| ends_in(word, &PASSWORDS) || (is_variable && ends_in(word, &OTHERS)))
        }
    }
}

/// Whether a credential's name could as well be that of a reference, as `tlsSecret` is.
pub(super) fn may_refer(name: &str) -> bool {
    let is_variable = !name.contains(|letter: char| letter.is_ascii_lowercase());
    let last = words(name).pop().unwrap_or_default();
    !is_variable && matches!(&*last, "secret" | "key" | "credential" | "credentials")
}

/// In lower case, whether the name is in camel, snake or kebab case.
fn words(name: &str) -> Vec<String> {
    let parts = name.as_bytes().chunk_by(|a, b| {
        a.is_ascii_alphabetic()
            && b.is_ascii_alphabetic()
            && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
    });
    parts
        .filter(|part| part[0].is_ascii_alphabetic())
        .map(|part| String::from_utf8_lossy(part).to_lowercase())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_whole_value_of_a_credential_is_found() {
        let cases: [(&str, &[&str]); 13] = [
            ("DB_PASSWORD=p&ss;w0rd\nLEVEL=3", &["p&ss;w0rd"]),
            ("host=db password=Ab&c user=me", &["Ab&c"]),
            ("/login?token=abc&user=me;secret=def;", &["abc", "def"]),
            ("TOKEN=abc; run && PASSWORD=def&& run", &["abc", "def"]),
            ("password = correct horse \nuser = me", &["correct horse"]),
            (r#"KEYCLOAK_OPTS="--db-password=abc""#, &["abc"]),
            ("keycloakDb: jdbc:x://db?user=a&password=abc", &["abc"]),
            ("vault login --token abc --password 'd e'", &["abc", "d e"]),
            ("login --token --verbose --password $PASSWORD", &[]),
            (
                "a:\n  token: |\n    one\n\n    two\n  b: c",
                &["one\n\n    two"],
            ),
            ("a:\n  token: |\n  b: c", &[]),
            (r#"{"password": "a\"b", "token": "${X}"}"#, &[r#"a\"b"#]),
            ("the wrong password: try again", &[]),
        ];
        for (text, values) in cases {
            let found = find_named(text.as_bytes()).into_iter();
            assert_eq!(Vec::from_iter(found.map(|it| &text[it.1])), values);
        }
    }

    #[test]
    fn a_credential_is_told_from_a_name_that_is_only_about_one() {
        let credentials = "password PGPASSWORD DB_PASSWORD_2 MYSQL_PWD SMTP_PASS clientSecret \
            api-key APIKey AWS_SECRET_ACCESS_KEY SECRET_KEY_BASE GITHUB_TOKEN_RO admin.password \
            example.com/token --db-password";
        for name in credentials.split(' ') {
            assert!(is_credential(name), "{name}");
        }
        let others = "key topologyKey secretName secrets PASSWORD_FILE passwordKey tokenUrl PWD \
            AWS_ACCESS_KEY_ID secretProviderClass bypass passthrough keys TOKEN_TTL";
        for name in others.split(' ') {
            assert!(!is_credential(name), "{name}");
        }
    }
}
