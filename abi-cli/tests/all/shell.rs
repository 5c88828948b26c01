//! Running the command.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../abi-loader/tests/fixtures");

/// The words of each line, with single spaces between.
pub fn lines(text: &str) -> Vec<String> {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

/// A folder to run in. In a command, `@name` stands for that fixture.
pub struct Shell(pub TempDir);

impl Shell {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.0.path().join(name).parent().unwrap()).unwrap();
        std::fs::write(self.0.path().join(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        std::fs::read(self.0.path().join(name)).ok()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_amdgpu-abi"));
        let word = |word: &str| {
            word.strip_prefix('@').map_or(word.into(), |name| Path::new(FIXTURES).join(name))
        };
        command
            .args(line.split(' ').map(word))
            .current_dir(&self.0)
            .env_remove("CLICOLOR_FORCE")
            .env_remove("COLUMNS");
        command
    }

    /// Checks the status and that the output has each of `expected`, and returns standard output.
    #[track_caller]
    pub fn check(&self, line: &str, status: i32, expected: &[&str]) -> String {
        let output = self.command(line).output().unwrap();
        let stdout = String::from_utf8(output.stdout).unwrap();
        let all = stdout.clone() + std::str::from_utf8(&output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{all}");
        assert!(expected.iter().all(|part| all.contains(part)), "{all}");
        assert!(!all.contains(|c: char| c.is_control() && c != '\n'), "{all:?}");
        stdout
    }

    #[track_caller]
    pub fn json(&self, line: &str, status: i32) -> Value {
        self.check(line, status, &[]).parse().unwrap()
    }
}
