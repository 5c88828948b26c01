//! Opening one part: which reader its bytes go to, and what that one's entries become.

use super::origin::Archive;
use super::part::{Contents, Memory, Part, What};
use super::split;
use crate::budget;
use crate::error::{Error, ErrorKind};
use crate::formats::entry::Entry;
use crate::formats::expand::{self, Method};
use crate::formats::format::{Format, HEAD, TAR_BLOCK, not_a_code_object};
use crate::formats::host::{self, Role};
use crate::formats::marker::Marker;
use crate::formats::sequence::{Between, Found, Sequence};
use crate::formats::zip::Zip;
use crate::formats::{archive, bundle, compressed, elf, offload, scan};
use crate::image::Image;
use crate::io::{Bytes, Data, Window};
use crate::limits;
use crate::location::{Layer, Unit, UnitKind};

/// HIP's `__CudaFatBinaryWrapper`.
const WRAPPER_SIZE: usize = 24;

type Parts<'a> = Result<Vec<Part<'a>>, Error>;

impl<'a> Part<'a> {
    /// Reads one level of it. An error affects only this part, unless it is that a limit on the
    /// whole file was exceeded. Every later part then opens as empty, so that the limit is reported
    /// once.
    pub fn open(&self) -> Result<Contents<'a>, Error> {
        if self.budget.check().is_err() {
            return Ok(Contents::Files(Vec::new()));
        }
        let (contents, within) = (self.read(), |error: Error| error.within(&self.location));
        if matches!(contents, Ok(Contents::Image(_)) | Err(_)) {
            self.budget.entries(1).map_err(within)?;
        }
        self.budget.check().and(contents).map_err(within)
    }

    fn read(&self) -> Result<Contents<'a>, Error> {
        let budget = &*self.budget;
        let parts = match &self.what {
            What::File(_) | What::Member(_) => return self.file(),
            What::Any(data) | What::Entry(data) => return self.any(data),
            What::Found(Format::CodeObject, data) => return self.image(data.load(&budget.pool)?),
            What::Frame(data, size) => {
                budget.charge(data.len())?;
                let plain = expand::expand(data, Method::Zstd, *size, budget)?;
                let part = self.expanded(What::Entry(Data::Memory(plain)), Memory::Bundle);
                return part.unpacked(data.len() as u64, *size).read();
            }
            What::Found(Format::Compressed, data) => {
                let plain = Data::Memory(compressed::expand(data, budget)?);
                let (stored, size) = (data.len() as u64, plain.len() as u64);
                Ok(vec![self.expanded(What::Entry(plain), Memory::Bundle).unpacked(stored, size)])
            }
            What::Found(Format::Bundle, data) => {
                let unit = Unit::new(UnitKind::Bundle, &self.location);
                self.entries(data, bundle::Entries::new(&mut Window::new(data), 0)?, Some(unit))
            }
            What::Found(_, data) => self.entries(data, offload::entries(data)?, self.unit.clone()),
            What::Section(data) => budget.charge(data.len()).and_then(|()| self.section(data)),
            What::Search(data, start) => self.sequence(data, *start, Between::Anything),
            What::Unknown(data) => self.sequence(data, 0, Between::Anything),
            What::Unlisted(error) | What::Failed(error) => Err(error.clone()),
        };
        parts.map(Contents::Parts)
    }

    pub(super) fn expanded(&self, what: What<'a>, memory: Memory) -> Self {
        Self { memory: self.memory.max(memory), ..self.with(what) }
    }

    /// The part for an entry of `data`, or for the error that it has.
    fn inner(
        &self,
        layer: Layer,
        data: &Data<'a>,
        entry: Entry,
        what: fn(Data<'a>) -> What<'a>,
    ) -> Self {
        match entry.range {
            Ok(range) => {
                let location = self.location.inner(layer, &entry.name, range.start);
                self.child(location, what(data.slice(range)))
            }
            Err(error) => self.with(What::Failed(error)),
        }
    }

    fn image(&self, bytes: Bytes<'a>) -> Result<Contents<'a>, Error> {
        Image::new(bytes, self.location.clone(), self.unit.clone(), self.packing)
            .map(Contents::Image)
    }

    pub(super) fn any(&self, data: &Data<'a>) -> Result<Contents<'a>, Error> {
        if self.depth > limits::DEPTH {
            let cause = format!("containers nest past the limit of {}", limits::DEPTH);
            return Err(ErrorKind::Limit(cause).into());
        }
        self.budget.charge(data.len())?;
        let mut head = [0; TAR_BLOCK];
        let head = data.copy(0, &mut head).map(|count| &head[..count])?;
        let parts = match Format::of(head) {
            Format::CodeObject => return self.code_objects(data),
            // Other vendors put their own formats under these labels.
            _ if self.is_for_another_device() => Err(ErrorKind::OtherVendor.into()),
            format @ (Format::Other | Format::Script | Format::Elf) if self.is_listed_as_code() => {
                Err(not_code(format))
            }
            Format::Bundle | Format::Compressed | Format::OffloadBinary => {
                self.sequence(data, 0, Between::Zeroes)
            }
            Format::Archive => {
                let members = archive::members(data, &self.budget)?.into_iter();
                Ok(members
                    .map(|member| self.inner(Layer::Member, data, member, What::Any))
                    .collect())
            }
            Format::Zip => return Ok(self.package(Zip::open(data)?)),
            Format::Tar => return self.tar(data.clone(), false),
            Format::Stream(codec) => return self.stream(data, codec),
            Format::Script => return self.script(data),
            Format::Kpack => return Ok(self.unclaimed(&Archive::read(data.clone(), &self.budget)?)),
            Format::Elf | Format::Other => self.host(data),
            Format::Bitcode if self.location.is_host_entry() => Ok(Vec::new()),
            Format::Bitcode | Format::SpirV | Format::Opaque(_) => {
                Err(not_a_code_object(head).into())
            }
        };
        parts.map(Contents::Parts)
    }

    fn is_listed_as_code(&self) -> bool {
        matches!(self.what, What::Entry(_)) && !self.location.is_host_entry()
    }

    fn is_for_another_device(&self) -> bool {
        self.is_listed_as_code()
            && self.location.label().is_some_and(|id| !id.is_empty() && !id.contains("amdg"))
    }

    /// Bytes that start with a code object are one image, unless more code objects follow it.
    fn code_objects(&self, data: &Data<'a>) -> Result<Contents<'a>, Error> {
        let bytes = data.load(&self.budget.pool)?;
        let data = Data::Memory(bytes.clone());
        match elf::length(&data, &self.budget).ok().filter(|&end| end < data.len()) {
            Some(end) if scan::find(&mut Window::new(&data), end)?.is_some() => {
                self.sequence(&data, 0, Between::Anything).map(Contents::Parts)
            }
            _ => self.image(bytes),
        }
    }

    /// The parts for a container's table of entries. The whole table is read before any is opened,
    /// since a wrong count would make other bytes look like entries.
    fn entries(
        &self,
        data: &Data<'a>,
        entries: impl Iterator<Item = Result<Entry, Error>>,
        unit: Option<Unit>,
    ) -> Parts<'a> {
        let is_empty = |entry: &Entry| entry.range.as_ref().is_ok_and(|range| range.is_empty());
        let part = |entry| Self {
            unit: unit.clone(),
            ..self.inner(Layer::Entry, data, entry, What::Entry)
        };
        entries
            .filter(|entry| !entry.as_ref().is_ok_and(is_empty))
            .map(|entry| entry.map(part))
            .collect()
    }

    fn section(&self, data: &Data<'a>) -> Parts<'a> {
        match Format::of(Window::new(data).get(0, HEAD)?) {
            Format::Bundle
            | Format::Compressed
            | Format::OffloadBinary
            | Format::Other
            | Format::Script => self.sequence(data, 0, Between::Zeroes),
            _ => Ok(vec![self.with(What::Entry(data.clone()))]),
        }
    }

    fn sequence(&self, data: &Data<'a>, start: usize, between: Between) -> Parts<'a> {
        let is_section = matches!(self.what, What::Section(_));
        let section = is_section.then(|| Unit::new(UnitKind::Section, &self.location));
        let part = |(count, found)| {
            budget::check_count(count)?;
            let Found { format, start, range } = found?;
            let (layer, unit) = match format {
                Format::Bundle => (Layer::Bundle, &None),
                Format::Compressed => (Layer::Compressed, &self.unit),
                Format::OffloadBinary => (Layer::OffloadBinary, &section),
                Format::CodeObject => (Layer::Embedded, &None),
                _ => (Layer::Unknown, &None),
            };
            let what =
                range.map_or_else(What::Failed, |range| What::Found(format, data.slice(range)));
            let part = self.child(self.location.inner(layer, b"", start), what);
            Ok(Self { unit: unit.clone().or(part.unit), ..part })
        };
        (1..).zip(Sequence::new(data, start, between, &self.budget)).map(part).collect()
    }

    /// The sections that hold code, and all the bytes between them, which may hold more.
    pub(super) fn host(&self, data: &Data<'a>) -> Parts<'a> {
        let search =
            |start, end| self.child(self.location.clone(), What::Search(data.slice(0..end), start));
        let mut sections = match host::sections(data, &self.budget) {
            Ok(Some(sections)) => sections,
            Ok(None) => {
                return Ok(vec![self.child(self.location.clone(), What::Unknown(data.clone()))]);
            }
            Err(error) => return Ok(vec![self.with(What::Failed(error)), search(0, data.len())]),
        };
        sections.sort_by_key(|(_, section)| section.range.as_ref().map_or(0, |range| range.start));
        let wrappers = sections.iter().filter(|section| section.0 == Role::Wrappers);
        let units =
            wrappers.flat_map(|found| &found.1.range).map(|range| range.len() / WRAPPER_SIZE).sum();
        let is_split = sections.iter().any(|section| section.0 == Role::Marker);
        // An unlinked object has a section for each entry of what would be its bundle.
        let bundle = Unit::new(UnitKind::Bundle, &self.location);

        let (mut parts, mut end) = (Vec::new(), 0);
        for (role, section) in sections.into_iter().filter(|section| section.0 != Role::Wrappers) {
            if let Ok(range) = &section.range {
                parts.extend((end < range.start).then(|| search(end, range.start)));
                end = end.max(range.end);
            }
            match (role, &section.range) {
                // A file of debugging information keeps the headers of sections, and not their bytes.
                (_, Ok(range)) if range.is_empty() => {}
                (Role::Marker, Ok(range)) => {
                    let marker = Marker::parse(&data.slice(range.clone()));
                    let code =
                        marker.and_then(|marker| split::code_of(self, &marker, range.start, units));
                    parts.extend(code.unwrap_or_else(|error| vec![self.with(What::Failed(error))]));
                }
                // kpack cuts out whole pages only. What it leaves is garbage, or stale.
                (Role::Containers, _) if is_split && section.name.starts_with(b".hip_fat") => {}
                (Role::BundleEntry, _) => {
                    let entry = self.inner(Layer::Section, data, section, What::Entry);
                    parts.push(Self { unit: Some(bundle.clone()), ..entry });
                }
                _ => parts.push(self.inner(Layer::Section, data, section, What::Section)),
            }
        }
        parts.extend((end < data.len()).then(|| search(end, data.len())));
        Ok(parts)
    }
}

fn not_code(format: Format) -> Error {
    let what =
        if format == Format::Elf { "an ELF file for another machine" } else { "no code object" };
    ErrorKind::Malformed(format!("it is listed as AMDGPU code, and is {what}")).into()
}
