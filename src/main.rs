//! The `kube-rewind` binary.

fn main() -> std::process::ExitCode {
    kube_rewind::cli::main()
}
