//! The table's columns.

use std::sync::LazyLock;

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::terminal::join;

/// What the help of each command that takes a column says of them.
pub const COLUMNS_HELP: &str = "\
Columns:
  version      the code object version
  vgprs        vector registers that the descriptor allocates, AGPRs included
  agprs        accumulator registers
  sgprs        scalar registers
  vgpr_spills  spills of vector registers, which go to scratch and are costly
  sgpr_spills  spills of scalar registers, which are cheap
  scratch      bytes of private memory of a work-item; + if a stack comes on top
  lds          bytes of LDS of a work-group; + if the launch adds more
  kernarg      bytes of the kernarg segment
  code         bytes of machine code
  occupancy    wavefronts on a SIMD, as LLVM counts them
  groups       whole work-groups on a compute unit; 0 if none fits
  name, target, limited_by, needs, file";

/// The figures come first, in the order of [`Column::FIGURES`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Column {
    Version,
    #[value(alias = "vgpr")]
    Vgprs,
    #[value(alias = "agpr")]
    Agprs,
    #[value(alias = "sgpr")]
    Sgprs,
    #[value(aliases = ["spills", "spill", "vspill"])]
    VgprSpills,
    #[value(alias = "sspill")]
    SgprSpills,
    Scratch,
    Lds,
    Kernarg,
    Code,
    #[value(alias = "occ")]
    Occupancy,
    Groups,
    #[value(alias = "kernel")]
    Name,
    Target,
    #[value(alias = "limit")]
    LimitedBy,
    Needs,
    File,
}

use Column::*;

impl Column {
    pub const FIGURES: [Self; 12] = [
        Version, Vgprs, Agprs, Sgprs, VgprSpills, SgprSpills, Scratch, Lds, Kernarg, Code,
        Occupancy, Groups,
    ];

    /// The columns in which a kernel can get worse, from the one that matters most.
    pub const BY_WEIGHT: [Self; 13] = [
        Occupancy, VgprSpills, Scratch, Needs, Groups, Vgprs, Lds, SgprSpills, Agprs, Sgprs, Code,
        Kernarg, Version,
    ];

    /// Its name on the command line, which is also its heading and its key.
    pub fn name(self) -> &'static str {
        static VALUES: LazyLock<Vec<PossibleValue>> = LazyLock::new(|| {
            Column::value_variants().iter().filter_map(Column::to_possible_value).collect()
        });
        VALUES[self as usize].get_name()
    }

    /// Its heading on a narrow terminal.
    pub fn short_name(self) -> &'static str {
        match self {
            VgprSpills => "vspill",
            SgprSpills => "sspill",
            Occupancy => "occ",
            LimitedBy => "limit",
            _ => self.name(),
        }
    }

    pub fn is_figure(self) -> bool {
        (self as usize) < Self::FIGURES.len()
    }

    /// `figure` as a number that is larger the worse it is.
    pub fn cost(self, figure: u32) -> i64 {
        if matches!(self, Occupancy | Groups) { -i64::from(figure) } else { figure.into() }
    }

    /// The column of this name, if it is one of `allowed`.
    pub fn among(text: &str, allowed: &[Self]) -> Result<Self, String> {
        let found = Self::from_str(&text.trim().replace('-', "_"), true).ok();
        let names = || join(allowed.iter().map(|column| column.name()), ", ");
        found
            .filter(|it| allowed.contains(it))
            .ok_or_else(|| format!("the columns are {}", names()))
    }
}
