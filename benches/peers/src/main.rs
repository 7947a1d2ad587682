//! Times kube-rewind beside its peers, and prints Markdown tables. `benches/run` builds what this needs and runs it.
//!
//! The arguments name the sections to run; with none, all do. `SECTION/ROW` keeps the rows whose name contains `ROW`.

mod folder;
mod history;
mod https;
mod inputs;
mod measure;
mod samples;
mod servers;
mod verbs;

use anyhow::{Result, bail};

const SECTIONS: [&str; 5] = ["verbs", "inputs", "https", "history", "folder"];

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let asked: Vec<_> = std::env::args().skip(1).collect();
    if let [step, arguments @ ..] = asked.as_slice()
        && let Some(step) = step.strip_prefix(measure::CHILD)
    {
        return match step {
            "open" => history::open(&arguments[0]),
            _ => folder::start(step, &arguments[0]),
        };
    }
    for section in if asked.is_empty() { SECTIONS.map(String::from).into() } else { asked } {
        let (section, row) = section.split_once('/').unwrap_or((&section, ""));
        match section {
            "verbs" => verbs::report(row).await?,
            "inputs" => inputs::report(row).await?,
            "https" => https::report().await?,
            "history" => history::report().await?,
            "folder" => folder::report().await?,
            _ => bail!("there is no section {section}; there are {SECTIONS:?}"),
        }
    }
    Ok(())
}
