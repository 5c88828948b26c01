//! The C functions as C calls them. `examples/loader-plugin` does the same from real C++.

mod boundary;
mod common;
mod kernels;
mod launch;
mod load;
mod modules;
mod services;
