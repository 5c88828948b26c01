//! The one table of kernels, which `kernels` prints, `check --deny` bounds and `diff` compares.

mod bound;
mod column;
mod export;
mod print;
mod row;
mod short_names;

pub use bound::Bound;
pub use column::{COLUMNS_HELP, Column};
pub use export::write_csv;
pub use print::print;
pub use row::{Launch, Origin, Row, demangle, limits, sort};
pub use short_names::fit_names;
