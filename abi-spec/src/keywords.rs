//! The closed sets of words that a spec chooses from.

use serde::Deserialize;

/// Declares an enum that the YAML spells in snake case.
macro_rules! keywords {
    ($($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $variant:ident = $word:literal,)+ })+) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        pub enum $name {
            $($(#[$about])* #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            /// How the spec spells it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }
    )+};
}

keywords! {
    /// The type of a field or an input.
    Type {
        /// 8 bits.
        U8 = "u8",
        /// 16 bits.
        U16 = "u16",
        /// 32 bits.
        U32 = "u32",
        /// 64 bits.
        U64 = "u64",
        /// 64 bits with a sign; for a record's field without a value.
        I64 = "i64",
        /// A 64-bit device address.
        Address = "address",
        /// True or false; for kernel properties only.
        Flag = "flag",
    }

    /// Whether a kernel that lists a service can do without it.
    Need {
        /// It cannot.
        Required = "required",
        /// It gets null unless the runtime has one.
        Optional = "optional",
    }

    /// When a compiler lists a field whose attribute is absent.
    Listed {
        /// In every kernel that has a block.
        Always = "always",
        /// When the module uses buffered printf.
        WithPrintf = "with_printf",
        /// When the kernel reaches dynamic LDS or has a `local` pointer argument.
        WithDynamicLds = "with_dynamic_lds",
        /// When the processor has no aperture registers.
        WithoutApertureRegisters = "without_aperture_registers",
    }

    /// A target feature that a code object can be built with or without.
    Feature {
        /// ECC on SRAM.
        Sramecc = "sramecc",
        /// Replay of memory accesses after a page fault.
        Xnack = "xnack",
    }
}

impl Type {
    /// Its size in bytes, which is also its alignment.
    pub fn size(self) -> u32 {
        match self {
            Self::U8 | Self::Flag => 1,
            Self::U16 => 2,
            Self::U32 => 4,
            Self::U64 | Self::I64 | Self::Address => 8,
        }
    }
}
