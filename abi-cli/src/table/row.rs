//! One kernel's figures.

use std::cmp::Ordering;
use std::sync::Arc;

use amdgpu_abi::{KernelProperties, KindSet, Limiter, Occupancy, Processor};
use amdgpu_abi_loader::{Kernel, Resources, Target};
use anyhow::Result;

use super::column::Column;
use crate::args::{is_for, number, short_name, size};
use crate::names::{self, Form};
use crate::read::Object;
use crate::terminal::join;

/// The launch for which occupancy is counted.
#[derive(clap::Args, Clone, Copy, Default)]
#[command(next_help_heading = "Occupancy")]
pub struct Launch {
    /// The work-items of a group, as N or X,Y,Z [default: the kernel's required size, or its largest]
    #[arg(long, value_name = "N", value_parser = work_items)]
    pub group: Option<u32>,
    /// Bytes of LDS that the launch adds to each kernel's own, such as 4096 or 32K
    #[arg(long, value_name = "N", value_parser = lds_size, default_value = "0")]
    pub dynamic_lds: u32,
}

fn work_items(text: &str) -> Result<u32, String> {
    let all = text
        .split(',')
        .try_fold(1, |all: u32, size| number(size).map(|size| all.saturating_mul(size)))?;
    (1..=1024).contains(&all).then_some(all).ok_or("a group has from 1 to 1024 work-items".into())
}

fn lds_size(text: &str) -> Result<u32, String> {
    size(text)?.try_into().map_err(|_| "it does not fit 32 bits".into())
}

/// What the rows of one code object share.
pub struct Origin {
    pub target: Target,
    pub id: String,
    pub file: String,
    /// The device that was asked for, whose limits count where the code is generic.
    device: Option<&'static Processor>,
}

impl Origin {
    /// Of several `devices` that the code is for, the one with the fewest registers counts.
    pub fn new(object: &Object, devices: &[Target]) -> Arc<Self> {
        let (target, file) = (object.image.target().clone(), object.file.into());
        let own = devices.iter().filter(|device| is_for(&target, device));
        let processors = own.map(|device| Processor::from_name(device.processor()));
        let device = processors.min_by_key(|&it| limits(it).vgpr_file).flatten();
        Arc::new(Self { id: target.to_string(), target, file, device })
    }

    pub fn resources(&self, kernel: &Kernel) -> Resources {
        self.device.into_iter().fold(kernel.resources(), Resources::on)
    }
}

/// Properties with only the limits of `processor` set.
pub fn limits(processor: Option<&Processor>) -> KernelProperties {
    let mut limits = KernelProperties::default();
    if let Some(processor) = processor {
        limits.set_limits(processor);
    }
    limits
}

pub struct Row {
    pub name: Arc<str>,
    /// It is the mangled name until [`demangle`] has run.
    pub demangled: Arc<str>,
    pub origin: Arc<Origin>,
    /// In the order of [`Column::FIGURES`]. One that the file or the spec does not tell is `None`.
    pub figures: [Option<u32>; Column::FIGURES.len()],
    pub needs: KindSet,
    /// A bit for each [`Limiter`].
    limiters: u8,
    has_stack: bool,
    has_dynamic_lds: bool,
}

impl Row {
    pub fn new(kernel: &Kernel, origin: &Arc<Origin>, launch: Launch) -> Self {
        let resources @ Resources { registers, properties, .. } = origin.resources(kernel);
        let occupancy = resources.occupancy(launch.group, launch.dynamic_lds);
        let figure = |column| match column {
            Column::Version => Some(kernel.info().version.number()),
            Column::Vgprs => resources.is_known().then_some(registers.vgprs),
            Column::Agprs => Some(registers.agprs),
            Column::Sgprs => Some(registers.sgprs),
            Column::VgprSpills => Some(registers.vgpr_spills),
            Column::SgprSpills => Some(registers.sgpr_spills),
            Column::Scratch => Some(properties.private_segment_fixed_size),
            Column::Lds => {
                Some(properties.group_segment_fixed_size.saturating_add(launch.dynamic_lds))
            }
            Column::Kernarg => Some(kernel.kernarg_segment_size()),
            Column::Code => kernel.code()?.len().try_into().ok(),
            Column::Occupancy => Some(occupancy?.waves),
            Column::Groups => Some(occupancy?.groups),
            _ => None,
        };
        let name: Arc<str> = String::from_utf8_lossy(kernel.name_bytes()).into();
        Self {
            demangled: name.clone(),
            name,
            origin: origin.clone(),
            figures: Column::FIGURES.map(figure),
            needs: kernel.needs(),
            limiters: occupancy
                .into_iter()
                .flat_map(Occupancy::limiters)
                .map(|it| 1 << it as u8)
                .sum(),
            has_stack: properties.uses_dynamic_stack,
            has_dynamic_lds: resources.has_dynamic_lds && launch.dynamic_lds == 0,
        }
    }

    pub fn figure(&self, column: Column) -> Option<u32> {
        *self.figures.get(column as usize)?
    }

    /// Whether more comes at launch than this column's figure.
    pub fn grows(&self, column: Column) -> bool {
        (column == Column::Scratch && self.has_stack)
            || (column == Column::Lds && self.has_dynamic_lds)
    }

    /// Its figures, services and `+` marks, by which two rows of one name are compared.
    pub fn contents(&self) -> impl Ord + use<> {
        (self.figures, self.needs.bits(), self.has_stack, self.has_dynamic_lds)
    }

    pub fn limited_by(&self) -> String {
        let limiters = Limiter::ALL.into_iter().filter(|&it| self.limiters >> it as u8 & 1 != 0);
        join(limiters.map(Limiter::name), ",")
    }

    /// Replaces `text` with a column's text for people, which is not escaped yet.
    pub fn write_cell(&self, column: Column, text: &mut String) {
        text.clear();
        match column {
            Column::Name => *text += &self.demangled,
            Column::Target => *text += &self.origin.id,
            Column::File => *text += &self.origin.file,
            Column::LimitedBy => *text += &self.limited_by(),
            Column::Needs => {
                let names =
                    self.needs.iter().map(|kind| short_name(kind).trim_end_matches("_buffer"));
                *text += &join(names, ",");
            }
            _ => {
                if let Some(figure) = self.figure(column) {
                    *text += itoa::Buffer::new().format(figure);
                }
                text.extend(self.grows(column).then_some('+'));
            }
        }
        if text.is_empty() {
            text.push('-');
        }
    }

    pub fn cell(&self, column: Column) -> String {
        let mut text = String::new();
        self.write_cell(column, &mut text);
        text
    }

    /// How much worse it is in `column` than `other`. A figure that is not known is the worst.
    pub fn loss(&self, other: &Self, column: Column) -> i64 {
        let cost = |row: &Self| {
            2 * row.figure(column).map_or(1 << 32, |it| column.cost(it))
                + i64::from(row.grows(column))
        };
        match column {
            Column::Needs if !(self.needs - other.needs).is_empty() => 1,
            Column::Needs => -i64::from(self.needs != other.needs),
            _ => cost(self) - cost(other),
        }
    }
}

pub fn demangle<'r>(rows: impl IntoIterator<Item = &'r mut Row>) -> Result<()> {
    let mut rows: Vec<_> = rows.into_iter().collect();
    let names = names::demangle_all(rows.iter().map(|row| &*row.name), Form::Full)?;
    rows.iter_mut().zip(names).for_each(|(row, name)| row.demangled = name);
    Ok(())
}

/// Text goes upwards, and figures from the worst. Rows that repeat end up together.
pub fn sort(rows: &mut [Row], column: Column) {
    use rayon::slice::ParallelSliceMut;
    let targets = |a: &Row, b: &Row| match a.origin.id == b.origin.id {
        true => Ordering::Equal,
        false => a.origin.target.cmp(&b.origin.target),
    };
    let first = |a: &Row, b: &Row| match column {
        Column::Name => Ordering::Equal,
        Column::Target => targets(a, b),
        Column::File => a.origin.file.cmp(&b.origin.file),
        Column::Needs => b.needs.bits().cmp(&a.needs.bits()),
        Column::LimitedBy => b.limiters.cmp(&a.limiters),
        Column::VgprSpills => [column, Column::SgprSpills].map(|it| b.loss(a, it)).cmp(&[0, 0]),
        _ => b.loss(a, column).cmp(&0),
    };
    rows.par_sort_by(|a, b| {
        (first(a, b).then_with(|| a.demangled.cmp(&b.demangled)))
            .then_with(|| targets(a, b))
            .then_with(|| b.contents().cmp(&a.contents()))
    });
}
