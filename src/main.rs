//! The `kube-rewind` binary.

/// Reading a recording frees on one thread what another allocated, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    kube_rewind::cli::main()
}
