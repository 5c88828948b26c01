//! A launch as options of the command: its sizes, and one for each other input of the spec
//! and each field of the submission.

use amdgpu_abi::{Dispatch, Inputs, LaunchError, Packet, Quantity, Submission, packet};
use clap::{Arg, ArgGroup, ArgMatches, Command};

use crate::args::number;

const SIZES: &str = "X[,Y[,Z]]";

pub struct LaunchOptions {
    /// In groups if `counts_groups`, and else in work-items.
    size: Vec<u64>,
    counts_groups: bool,
    group: Vec<u64>,
    given: Vec<(&'static Quantity<Inputs>, Vec<u64>)>,
    submission: Submission,
    /// Where a packet has the addresses that were not given.
    blanks: Vec<usize>,
}

fn option(name: String, help: &'static str, axes: usize, max: u64) -> Arg {
    let parse = move |text: &str| {
        let values = text.split(',').map(number).collect::<Result<Vec<u64>, _>>()?;
        match values.iter().find(|&&value| value > max) {
            Some(value) => Err(format!("{value} is more than {max}")),
            None if values.len() > axes => Err(format!(
                "it takes {}",
                if axes > 1 { "at most three numbers" } else { "one number" }
            )),
            None => Ok(values),
        }
    };
    let option = Arg::new(name.clone()).long(name.replace('_', "-")).value_parser(parse);
    option.value_name(if axes > 1 { SIZES } else { "N" }).help(help.trim_end_matches('.'))
}

/// Passes every rule in the place of an address that was not given.
const STAND_IN: u64 = 1 << 63;

fn with_defaults() -> impl Iterator<Item = &'static Quantity<Inputs>> {
    Inputs::ALL.iter().filter(|input| input.default.is_some())
}

/// The command always starts from the defaults, so the mark that says so is no option.
fn choices() -> impl Iterator<Item = &'static Quantity<Submission>> {
    Submission::ALL.iter().filter(|field| field.name != "is_initialized")
}

impl clap::Args for LaunchOptions {
    fn augment_args(command: Command) -> Command {
        let size = |name: &str, help| option(name.into(), help, 3, u64::MAX);
        command
            .arg(size("grid", "The launch's size in work-items"))
            .arg(size("blocks", "The launch's size in groups"))
            .group(ArgGroup::new("size").args(["grid", "blocks"]).required(true))
            .arg(size("group", "A group's size in work-items").required(true))
            .args(with_defaults().map(|i| option(i.name.into(), i.doc, i.axes(), i.max)))
            .args(choices().map(|s| option(s.name.into(), s.doc, 1, s.max)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for LaunchOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let get = |name| matches.get_one::<Vec<u64>>(name).cloned();
        let mut submission = Submission::new(STAND_IN, STAND_IN);
        for field in choices() {
            get(field.name).and_then(|values| field.set(&mut submission, 0, values[0]));
        }
        let addresses = [
            ("kernel_object", packet::offset::KERNEL_OBJECT),
            ("kernarg_address", packet::offset::KERNARG_ADDRESS),
        ];
        Ok(Self {
            submission,
            blanks: addresses
                .into_iter()
                .filter(|(name, _)| get(name).is_none())
                .map(|(_, offset)| offset)
                .collect(),
            size: get("grid").or(get("blocks")).unwrap_or_default(),
            counts_groups: get("blocks").is_some(),
            group: get("group").unwrap_or_default(),
            given: with_defaults().filter_map(|input| Some((input, get(input.name)?))).collect(),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|options| *self = options)
    }
}

impl LaunchOptions {
    pub fn submission(&self) -> Submission {
        self.submission
    }

    /// The packet with 0 for each address that was not given, for its user to fill in.
    pub fn without_stand_ins(&self, made: Packet) -> Packet {
        let mut bytes = *made.as_bytes();
        self.blanks.iter().for_each(|&offset| bytes[offset..][..8].fill(0));
        Packet::from_bytes(bytes)
    }

    pub fn dispatch(&self) -> Result<Dispatch, LaunchError> {
        let three = |sizes: &[u64]| [0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1));
        let (size, group) = (three(&self.size), three(&self.group));
        let unit = if self.counts_groups { group } else { [1; 3] };
        let grid = [0, 1, 2].map(|axis| size[axis].saturating_mul(unit[axis]));
        let mut inputs = Inputs::from_wide_grid(grid, group)?;
        inputs.dims = self.size.len() as u32;
        for (input, values) in &self.given {
            for (axis, &value) in values.iter().enumerate() {
                input.set(&mut inputs, axis, value).expect("the option's parser checked it");
            }
        }
        inputs.try_into()
    }
}
