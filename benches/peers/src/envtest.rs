//! The example Go operator's test, which starts envtest, installs a CRD and webhooks, reconciles
//! and stops.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::{
    measure::{median, output, row, table},
    servers::{REFERENCE, binary},
};

const OPERATOR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/go_operator");

pub async fn report() -> Result<()> {
    let test = std::env::var_os("GO_TEST")
        .context("GO_TEST must name the compiled test; benches/run sets it")?;
    let ours = TempDir::new()?;
    let real = TempDir::new()?;
    output(Command::new(binary()?).arg("envtest").arg(ours.path()))?;
    let programs = output(Command::new(REFERENCE).arg("bin"))?;
    // The reference's etcd is too old for WatchList.
    for (name, flag) in [
        ("etcd", ""),
        ("kube-apiserver", "--feature-gates=WatchList=false"),
    ] {
        let wrapper = real.path().join(name);
        fs::write(
            &wrapper,
            format!("#!/bin/sh\nexec \"$PROGRAMS/{name}\" \"$@\" {flag}\n"),
        )?;
        fs::set_permissions(wrapper, fs::Permissions::from_mode(0o700))?;
    }
    let time = async |assets: &Path, runs| {
        let mut command = Command::new(&test);
        command
            .arg("-test.run=^TestASiteIsDefaultedDeployedValidatedAndHidden$")
            .current_dir(OPERATOR)
            .env("KUBEBUILDER_ASSETS", assets)
            .env("PROGRAMS", programs.trim());
        median(runs, async |_| output(&mut command).unwrap()).await / 1e6
    };
    let ours = time(ours.path(), 15).await;
    let real = time(real.path(), 5).await;
    table(&["Median s", "kube-rewind", "kube-apiserver", "Ratio"]);
    row("A Go test under envtest", &[ours, real, real / ours]);
    Ok(())
}
