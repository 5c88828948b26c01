//! Target ids, and which code runs on which device.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use amdgpu_abi::{CodeObjectVersion, Processor};

/// The target features, in the order of a canonical target id.
const FEATURES: [&str; 2] = ["sramecc", "xnack"];

/// How a code object or a device has a target feature.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Setting {
    /// Code that runs either way, or a device that does not say.
    Any,
    /// Off, as in `xnack-`.
    Off,
    /// On, as in `xnack+`.
    On,
}

impl Setting {
    fn sign(self) -> &'static str {
        ["", "-", "+"][self as usize]
    }
}

/// A processor with its feature settings: what a code object was built for, or what a device is.
///
/// ```
/// use amdgpu_abi_loader::Target;
///
/// let device: Target = "amdgcn-amd-amdhsa--gfx90a:xnack-:sramecc+".parse()?;
/// assert_eq!(device.to_string(), "gfx90a:sramecc+:xnack-");
/// assert!("gfx90a".parse::<Target>()?.runs_on(&device).is_ok());
/// assert!("gfx90a:xnack+".parse::<Target>()?.runs_on(&device).is_err());
/// # Ok::<(), amdgpu_abi_loader::BadTargetId>(())
/// ```
///
/// Targets sort by generation: gfx803, gfx90a, gfx942, gfx1030, and each family after its members.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Target {
    name: Cow<'static, str>,
    settings: [Setting; 2],
    /// Only a code object's generic target has one.
    generic_version: Option<u8>,
}

impl Target {
    /// The target in an ELF header's `e_flags`. For a processor that is newer than the spec, `named`
    /// is asked for the name that the file gives it.
    pub(crate) fn from_elf(
        flags: u32,
        version: CodeObjectVersion,
        named: impl FnOnce() -> Option<String>,
    ) -> Self {
        let processor = Processor::from_elf(flags as u8);
        let settings = if version < CodeObjectVersion::V4 {
            // One bit each, so a feature that the processor has is either on or off.
            let setting = |bit: u32, has: fn(&Processor) -> bool| match flags & bit {
                0 if processor.is_some_and(has) => Setting::Off,
                0 => Setting::Any,
                _ => Setting::On,
            };
            [setting(0x200, |p| p.sramecc), setting(0x100, |p| p.xnack)]
        } else {
            let settings = [Setting::Any, Setting::Any, Setting::Off, Setting::On];
            [flags >> 10, flags >> 8].map(|bits| settings[bits as usize & 3])
        };
        let name: Cow<str> = match processor {
            Some(processor) => processor.name.into(),
            // `EF_AMDGPU_MACH_NONE`, which AMD's loader refuses whatever else the file says.
            None if flags as u8 == 0 => "unknown-0x00".into(),
            None => named().unwrap_or_else(|| format!("unknown-{:#04x}", flags as u8)).into(),
        };
        let generic_version = name.ends_with("-generic").then_some((flags >> 24) as u8);
        Self::new(name, processor, settings, generic_version)
    }

    /// LLVM writes a feature that is always on as "any" or as "on", and devices do not state it.
    fn new(
        name: Cow<'static, str>,
        processor: Option<&Processor>,
        mut settings: [Setting; 2],
        generic_version: Option<u8>,
    ) -> Self {
        for (feature, setting) in FEATURES.iter().zip(&mut settings) {
            if *setting == Setting::On && processor.is_some_and(|p| p.always_on.contains(feature)) {
                *setting = Setting::Any;
            }
        }
        Self { name, settings, generic_version }
    }

    /// The processor's name, which holds only letters, digits, dashes and underscores.
    pub fn processor(&self) -> &str {
        &self.name
    }

    /// How it has `sramecc`.
    pub fn sramecc(&self) -> Setting {
        self.settings[0]
    }

    /// How it has `xnack`.
    pub fn xnack(&self) -> Setting {
        self.settings[1]
    }

    /// Whether code for this target runs on `device`. As in LLVM, code that sets a feature runs
    /// only on a device that states the same.
    pub fn runs_on(&self, device: &Self) -> Result<(), Mismatch> {
        if self.name != device.name {
            match Processor::from_name(&device.name).and_then(|processor| processor.family) {
                Some((family, since)) if family == self.name => {
                    if let Some(has) = self.generic_version.filter(|&has| has < since) {
                        return Err(Mismatch::GenericVersion { has, since });
                    }
                }
                _ => return Err(Mismatch::Processor),
            }
        }
        for ((feature, code), device) in
            FEATURES.into_iter().zip(self.settings).zip(device.settings)
        {
            if code != Setting::Any && code != device {
                return Err(Mismatch::Feature { feature, code, device });
            }
        }
        Ok(())
    }

    /// Greater for code that was built more exactly for `device`.
    pub(crate) fn specificity(&self, device: &Self) -> impl Ord + Copy + use<> {
        let features = self.settings.iter().filter(|&&setting| setting != Setting::Any).count();
        (self.name == device.name, features, self.settings, self.generic_version)
    }

    /// How far its processor is from the device's, if the two are of one family.
    pub(crate) fn distance(&self, device: &Self) -> Option<u32> {
        let family =
            |target: &Self| Processor::from_name(&target.name)?.family.map(|family| family.0);
        let (own, wanted) = (self.number(), device.number());
        match (family(self), family(device)) {
            _ if self.name == device.name => Some(0),
            (_, Some(family)) if family == self.name => Some(1),
            (Some(own), Some(wanted)) if own != wanted => None,
            // gfx908 has no family, and a new processor has none that is known.
            (None, _) | (_, None) if own? >> 4 != wanted? >> 4 => None,
            _ => Some(2 + own?.abs_diff(wanted?)),
        }
    }

    /// The processors that run its code, if it is a generic family.
    pub(crate) fn members(&self) -> impl Iterator<Item = &'static Processor> {
        Processor::ALL
            .iter()
            .filter(|known| known.family.is_some_and(|family| family.0 == self.name))
    }

    /// The digits of its name, which are hexadecimal: 0x90a.
    fn number(&self) -> Option<u32> {
        u16::from_str_radix(self.name.strip_prefix("gfx")?, 16).ok().map(u32::from)
    }

    /// Each device that it could stand for, with every feature of its processor stated. The usual ones,
    /// with sramecc on and xnack off, come first.
    pub(crate) fn completions(&self) -> Vec<Self> {
        let processor = Processor::from_name(&self.name);
        let choices = |index: usize, has: fn(&Processor) -> bool, both: [Setting; 2]| match self
            .settings[index]
        {
            Setting::Any if processor.is_none_or(has) => both.to_vec(),
            stated => vec![stated],
        };
        let sramecc = choices(0, |processor| processor.sramecc, [Setting::On, Setting::Off]);
        let xnack = choices(1, |processor| processor.xnack, [Setting::Off, Setting::On]);
        let all =
            xnack.iter().flat_map(|&xnack| sramecc.iter().map(move |&sramecc| [sramecc, xnack]));
        all.map(|settings| Self { settings, ..self.clone() }).collect()
    }
}

impl Ord for Target {
    fn cmp(&self, other: &Self) -> Ordering {
        let place = |target: &Self| {
            let digits = |name: &str| {
                u16::from_str_radix(name.strip_prefix("gfx")?.split('-').next()?, 16).ok()
            };
            match target.members().filter_map(|member| digits(member.name)).max() {
                Some(last) => (last, true),
                None => (digits(&target.name).unwrap_or(u16::MAX), false),
            }
        };
        let by_name = match self.name.cmp(&other.name) {
            Ordering::Equal => Ordering::Equal,
            by_text => place(self).cmp(&place(other)).then(by_text),
        };
        by_name.then(
            (self.settings, self.generic_version).cmp(&(other.settings, other.generic_version)),
        )
    }
}

impl PartialOrd for Target {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// "gfx90a, gfx1100".
pub(crate) fn list(targets: &[Target]) -> String {
    const SHOWN: usize = 40;
    let names = targets.iter().take(SHOWN).map(Target::to_string);
    names.chain((targets.len() > SHOWN).then(|| "and more".into())).collect::<Vec<_>>().join(", ")
}

/// The processor in a target id with a triple, as bundles and metadata give it.
pub(crate) fn processor_in(id: &str) -> Option<String> {
    let name = without_triple(id)?.split([':', '+']).next()?;
    is_processor_name(name).then(|| name.to_owned())
}

fn without_triple(id: &str) -> Option<&str> {
    let (_, rest) = id.split_once("-amdhsa-")?;
    // The triple's environment may be empty, "unknown" or left out.
    Some(rest.strip_prefix('-').or_else(|| rest.strip_prefix("unknown-")).unwrap_or(rest))
}

fn is_processor_name(name: &str) -> bool {
    let allowed = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    (1..=64).contains(&name.len()) && name.chars().all(allowed)
}

impl FromStr for Target {
    type Err = BadTargetId;

    /// Parses a target id such as `gfx90a:xnack-`, with or without a triple before it.
    fn from_str(id: &str) -> Result<Self, BadTargetId> {
        let bad = || BadTargetId(id.to_owned());
        let mut parts = without_triple(id).unwrap_or(id).split(':');
        // "gfx90a-" is a slip for a feature, not a processor that is newer than the spec.
        let name =
            parts.next().filter(|n| is_processor_name(n) && !n.ends_with('-')).ok_or_else(bad)?;
        let mut settings = [Setting::Any; 2];
        for part in parts {
            let (feature, setting) = [Setting::Off, Setting::On]
                .into_iter()
                .find_map(|setting| Some((part.strip_suffix(setting.sign())?, setting)))
                .ok_or_else(bad)?;
            let index = FEATURES.iter().position(|&known| known == feature).ok_or_else(bad)?;
            if std::mem::replace(&mut settings[index], setting) != Setting::Any {
                return Err(bad());
            }
        }
        let processor = Processor::from_name(name);
        let name = processor.map_or_else(|| name.to_owned().into(), |known| known.name.into());
        Ok(Self::new(name, processor, settings, None))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        (FEATURES.into_iter().zip(self.settings).filter(|(_, setting)| *setting != Setting::Any))
            .try_for_each(|(feature, setting)| write!(f, ":{feature}{}", setting.sign()))
    }
}

/// Text that is not a target id.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a target id, such as gfx1100 or gfx90a:sramecc+:xnack-")]
pub struct BadTargetId(String);

/// Why code does not run on a device.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Mismatch {
    /// It sets a feature in a way that the device does not state.
    #[error("it needs {feature}{}, and the device {}", code.sign(), match device {
        Setting::Any => format!("does not state {feature}"),
        _ => format!("has {feature}{}", device.sign()),
    })]
    Feature {
        /// `sramecc` or `xnack`.
        feature: &'static str,
        /// The code's setting.
        code: Setting,
        /// The device's setting.
        device: Setting,
    },
    /// It is for the device's family, from before the device joined it.
    #[error("it has generic version {has}, and the device needs {since} or later")]
    GenericVersion {
        /// The code's generic version.
        has: u8,
        /// The first that the device runs.
        since: u8,
    },
    /// It is for another processor or family.
    #[error("it is for another processor")]
    Processor,
}
