//! An operator undoes an autoscaler's write.

#[allow(dead_code)]
mod operator;

fn main() {}
