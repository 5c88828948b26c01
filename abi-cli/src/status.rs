//! How a command ends.

/// The exit status. The greater of two is the worse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Fine = 0,
    /// A fault was found, or a launch was refused.
    Fault = 1,
    /// Bad usage, or unreadable input.
    Unreadable = 2,
}

/// Marks an error as a verdict on sound input. Any other error is [`Status::Unreadable`].
#[derive(Debug)]
pub struct Refused(String);

impl std::fmt::Display for Refused {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Refused {}

pub fn refused(cause: impl ToString) -> anyhow::Error {
    Refused(cause.to_string()).into()
}
