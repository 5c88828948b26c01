//! Findings as text: each once, with how often it comes for each target, on about one screen.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Write;

use amdgpu_abi_loader::Target;
use anyhow::Result;

use super::finding::{Finding, Kind};
use crate::names::{self, Form};
use crate::table::fit_names;
use crate::terminal::{self, Level, count, escape, join};

/// How many different messages of one kind stand alone. The rest are folded into one more.
const OF_A_KIND: usize = 8;
/// How many places a finding names, and how many files one of lacking code.
const PLACES: usize = 3;
const FILES: usize = 12;
/// No further finding is started after so many lines.
const LINES: usize = 36;
/// Findings about whole files get these too, so that those about kernels do not crowd them out.
const SPARE_LINES: usize = 8;

#[derive(Default)]
pub struct Folded {
    groups: Vec<Group>,
    /// For each kind, the group of each message. That of the rest has the empty one.
    index: HashMap<(Level, Kind), HashMap<String, usize>>,
}

#[derive(Default)]
struct Group {
    /// The first few, each with another kernel, file or message.
    examples: Vec<Finding>,
    times: usize,
    by_target: BTreeMap<Target, usize>,
    files: HashSet<String>,
    /// Whether its messages differ.
    is_mixed: bool,
}

impl Folded {
    pub fn add(&mut self, finding: Finding) {
        let messages = self.index.entry((finding.severity, finding.kind.clone())).or_default();
        let alone = if finding.kind.folds_at_once() { 0 } else { OF_A_KIND };
        let is_alone = messages.contains_key(&finding.message) || messages.len() < alone;
        let key = if is_alone { finding.message.clone() } else { String::new() };
        let at = *messages.entry(key).or_insert(self.groups.len());
        self.groups.resize_with(self.groups.len().max(at + 1), Group::default);

        let group = &mut self.groups[at];
        group.times += 1;
        group.is_mixed |= group.examples.first().is_some_and(|it| it.message != finding.message);
        if let Some(subject) = &finding.subject {
            *group.by_target.entry(subject.target.clone()).or_default() += 1;
        }
        let is_new_file = group.files.insert(finding.file.clone());
        let differs =
            |it: &Finding| (it.kernel(), &it.message) != (finding.kernel(), &finding.message);
        let is_new =
            is_new_file || (finding.subject.is_some() && group.examples.iter().all(differs));
        let most = if finding.subject.is_some() { PLACES } else { FILES };
        if is_new && group.examples.len() < most {
            group.examples.push(finding);
        }
    }

    /// Prints the worst first, and tells how many findings there was no room for.
    pub fn print(mut self, out: &mut impl Write) -> Result<usize> {
        self.groups.sort_by_key(|group| {
            let first = &group.examples[0];
            (first.severity as u8, !matches!(first.kind, Kind::Lacks(_)))
        });
        let (mut lines, mut left) = (0, 0);
        for group in &self.groups {
            let first = &group.examples[0];
            if lines >= LINES + if first.subject.is_some() { 0 } else { SPARE_LINES } {
                left += group.times;
                continue;
            }
            let text = if first.subject.is_some() { group.of_code()? } else { group.of_files() };
            lines += text.lines().count();
            if first.subject.is_some() {
                writeln!(out, "{} {text}", first.severity)?;
            } else {
                out.flush()?;
                terminal::complain(first.severity, text);
            }
        }
        Ok(left)
    }
}

impl Group {
    fn of_code(&self) -> Result<String> {
        let names = names::demangle_all(self.examples.iter().map(Finding::kernel), Form::Full)?;
        let width = terminal::width().map_or(200, |width| width.saturating_sub(16).max(24));
        let short = fit_names(names.iter().map(|name| &**name), width);
        let kernel = |at: usize| (!names[at].is_empty()).then(|| &short[&*names[at]]);
        let figure =
            |it: &Finding| it.figure.as_ref().map_or(String::new(), |it| format!(": {it}"));

        let first = &self.examples[0];
        let target = first.subject.iter().map(|subject| subject.target.to_string());
        let mut place: Vec<_> =
            [escape(&first.file).into_owned()].into_iter().chain(target).collect();
        place.extend(kernel(0).map(|name| format!("kernel {name}")));
        let mut text = terminal::placed(&place, &(escape(&first.message) + &*figure(first)));
        if self.times == 1 {
            return Ok(text);
        }
        for (at, other) in self.examples.iter().enumerate().skip(1) {
            let says_more = other.message != first.message && !other.kind.folds_at_once();
            let differences = [
                (other.file != first.file).then(|| format!("in {}", escape(&other.file))),
                kernel(at).map(|name| format!("kernel {name}{}", figure(other))),
                says_more.then(|| escape(&other.message).into_owned()),
            ];
            text += &format!("\n  also {}", join(differences.into_iter().flatten(), ": "));
        }
        let counts = self.by_target.iter().map(|(target, times)| format!("{times} for {target}"));
        let what = if self.is_mixed { "like it" } else { "times" };
        let start = format!("{} {what} in {}:", self.times, count(self.files.len(), "file"));
        let mut items: Vec<_> = counts.collect();
        if let Some(first) = items.first_mut() {
            *first = format!("{start} {first}");
        }
        let lines = terminal::wrapped(&items, terminal::width().unwrap_or(120).saturating_sub(5));
        Ok(format!("{text}\n  {}", join(lines, "\n    ")))
    }

    fn of_files(&self) -> String {
        let (first, files) = (&self.examples[0], self.files.len());
        let mut text = terminal::path_aside(&first.file, &first.message);
        for other in &self.examples[1..] {
            text += &format!("\n  also in {}", escape(&other.file));
        }
        if self.times > self.examples.len() {
            text += &format!("\n  {} like it in {}", self.times, count(files, "file"));
        }
        text
    }
}
