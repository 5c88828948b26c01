//! Opening one part: which reader its bytes go to, and what that one's entries become.

use std::collections::HashSet;
use std::sync::Arc;

use super::Home;
use super::part::{ArchiveEntry, Contents, Label, Part, What};
use super::split::Marker;
use crate::formats::expand::{self, Method};
use crate::formats::format::{Format, HEAD, not_a_code_object};
use crate::formats::host::{self, Role};
use crate::formats::kpack::{self, Packed};
use crate::formats::sequence::{Between, Found, Sequence};
use crate::formats::{Entry, Zip, archive, bundle, compressed, elf, offload, scan};
use crate::io::{Bytes, Data, Window};
use crate::location::Layer;
use crate::{Error, ErrorKind, Image, Location, budget, limits};

/// HIP's `__CudaFatBinaryWrapper`.
const WRAPPER_SIZE: usize = 24;

type Parts<'a> = Result<Vec<Part<'a>>, Error>;

impl<'a> Part<'a> {
    pub(super) fn read(&self) -> Result<Contents<'a>, Error> {
        let budget = &*self.budget;
        let parts = match &self.what {
            What::Any(data) | What::Entry(data) => return self.any(data),
            What::Found(Format::CodeObject, data) => return self.image(data.load(&budget.pool)?),
            What::Member(zip, index) => return self.any(&zip.expand(*index, budget)?),
            What::Frame(data, size) => {
                budget.pass(data.len())?;
                let plain = expand::expand(data, Method::Zstd, Some(*size), budget)?;
                return self.same_place(What::Entry(Data::Memory(plain))).read();
            }
            What::Found(Format::Compressed, data) => {
                let plain = compressed::expand(data, budget)?;
                Ok(vec![self.same_place(What::Entry(Data::Memory(plain)))])
            }
            What::Found(Format::Bundle, data) => {
                self.entries(data, bundle::Entries::new(&mut Window::new(data), 0)?)
            }
            What::Found(_, data) => self.entries(data, offload::entries(data)?),
            What::Section(data) => budget.pass(data.len()).and_then(|()| self.section(data)),
            What::Loose(data, start) => self.sequence(data, *start, Between::Anything),
            What::Failed(error) => Err(error.clone()),
        };
        parts.map(Contents::Parts)
    }

    fn at(&self, location: Location, what: What<'a>) -> Self {
        let depth = self.depth
            + usize::from(matches!(what, What::Any(_) | What::Entry(_) | What::Member(..)));
        Self {
            what,
            location,
            depth,
            budget: self.budget.clone(),
            home: self.home.clone(),
            packed: None,
        }
    }

    fn same_place(&self, what: What<'a>) -> Self {
        self.at(self.location.clone(), what)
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
            Ok(range) => self
                .at(self.location.inner(layer, &entry.name, range.start), what(data.slice(range))),
            Err(error) => self.same_place(What::Failed(error)),
        }
    }

    fn image(&self, bytes: Bytes<'a>) -> Result<Contents<'a>, Error> {
        Image::new(bytes, self.location.clone()).map(Contents::Image)
    }

    fn any(&self, data: &Data<'a>) -> Result<Contents<'a>, Error> {
        if self.depth >= limits::DEPTH {
            return Err(ErrorKind::Limit(format!(
                "containers nest past the limit of {}",
                limits::DEPTH
            ))
            .into());
        }
        self.budget.pass(data.len())?;
        let mut head = [0; HEAD];
        let head = data.copy(0, &mut head).map(|count| &head[..count])?;
        let parts = match Format::of(head) {
            Format::CodeObject => return self.code_objects(data),
            // Other vendors put their own formats under these labels.
            _ if self.is_for_another_device() => Err(ErrorKind::OtherVendor.into()),
            format @ (Format::Other | Format::Elf) if self.is_listed_as_code() => {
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
            Format::Zip => Ok(self.members(data)?.into_iter().map(|member| member.1).collect()),
            Format::Zstd => {
                let plain = Data::Memory(expand::expand(data, Method::Zstd, None, &self.budget)?);
                Ok(vec![self.at(self.location.inner(Layer::Zstd, b"", 0), What::Any(plain))])
            }
            Format::Kpack => {
                let entries = kpack::entries(data, None, &self.budget)?;
                let home = self.home.as_ref().filter(|_| self.location.is_whole_file());
                Ok(self.packed(&self.location, data, home, entries))
            }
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

    /// A code object is all of its file, unless more of them follow it.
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

    /// A table is read whole first: with a wrong count, what follows it is not entries.
    fn entries(
        &self,
        data: &Data<'a>,
        entries: impl Iterator<Item = Result<Entry, Error>>,
    ) -> Parts<'a> {
        let is_empty = |entry: &Entry| entry.range.as_ref().is_ok_and(|range| range.is_empty());
        (entries.filter(|entry| !entry.as_ref().is_ok_and(is_empty)))
            .map(|entry| Ok(self.inner(Layer::Entry, data, entry?, What::Entry)))
            .collect()
    }

    fn section(&self, data: &Data<'a>) -> Parts<'a> {
        match Format::of(Window::new(data).get(0, HEAD)?) {
            Format::Bundle | Format::Compressed | Format::OffloadBinary | Format::Other => {
                self.sequence(data, 0, Between::Zeroes)
            }
            _ => Ok(vec![self.same_place(What::Entry(data.clone()))]),
        }
    }

    fn sequence(&self, data: &Data<'a>, start: usize, between: Between) -> Parts<'a> {
        let part = |(count, found)| {
            budget::check_count(count)?;
            let Found { format, start, range } = found?;
            let layer = match format {
                Format::Bundle => Layer::Bundle,
                Format::Compressed => Layer::Compressed,
                Format::OffloadBinary => Layer::OffloadBinary,
                Format::CodeObject => Layer::Embedded,
                _ => Layer::Unknown,
            };
            let what =
                range.map_or_else(What::Failed, |range| What::Found(format, data.slice(range)));
            Ok(self.at(self.location.inner(layer, b"", start), what))
        };
        (1..).zip(Sequence::new(data, start, between, &self.budget)).map(part).collect()
    }

    /// The sections that hold code, and all the bytes between them, which may hold more.
    fn host(&self, data: &Data<'a>) -> Parts<'a> {
        let loose = |start, end| self.same_place(What::Loose(data.slice(0..end), start));
        let mut sections = match host::sections(data, &self.budget) {
            Ok(sections) => sections.unwrap_or_default(),
            Err(error) => {
                return Ok(vec![self.same_place(What::Failed(error)), loose(0, data.len())]);
            }
        };
        sections.sort_by_key(|(_, section)| section.range.as_ref().map_or(0, |range| range.start));
        let sized = |role| {
            sections.iter().filter(move |found| found.0 == role).flat_map(|found| &found.1.range)
        };
        let units = sized(Role::Wrappers).map(|range| range.len() / WRAPPER_SIZE).sum();
        let is_split = sections.iter().any(|section| section.0 == Role::Marker);

        let (mut parts, mut end) = (Vec::new(), 0);
        for (role, section) in sections.into_iter().filter(|section| section.0 != Role::Wrappers) {
            if let Ok(range) = &section.range {
                parts.extend((end < range.start).then(|| loose(end, range.start)));
                end = end.max(range.end);
            }
            match (role, &section.range) {
                // A file of debugging information keeps the headers of sections, and not their bytes.
                (_, Ok(range)) if range.is_empty() => {}
                (Role::Marker, Ok(range)) => {
                    let archives = self.split(&data.slice(range.clone()), range.start, units);
                    parts.extend(
                        archives.unwrap_or_else(|error| vec![self.same_place(What::Failed(error))]),
                    );
                }
                // kpack cuts out whole pages only. What it leaves is garbage, or stale.
                (Role::Containers, _) if is_split && section.name.starts_with(b".hip_fat") => {}
                (Role::BundleEntry, _) => {
                    parts.push(self.inner(Layer::Section, data, section, What::Entry))
                }
                _ => parts.push(self.inner(Layer::Section, data, section, What::Section)),
            }
        }
        parts.extend((end < data.len()).then(|| loose(end, data.len())));
        Ok(parts)
    }

    /// A split library's code, from each archive that has some. The first to have a key and a target wins.
    fn split(&self, marker: &Data, offset: usize, units: usize) -> Parts<'a> {
        let home = self.home.as_ref().ok_or(ErrorKind::KpackSplit)?;
        let marker = Marker::parse(marker)?;
        let (mut parts, mut seen) = (Vec::new(), HashSet::new());
        for candidate in marker.candidates(home)? {
            let Some(data) = candidate.home.open(&self.budget) else { continue };
            let path = candidate.home.path();
            let name = path.file_name().unwrap_or_default().as_encoded_bytes();
            let location = self.location.inner(Layer::Kpack { units }, name, offset);
            let read = data.and_then(|data| {
                self.budget.include(data.len());
                let mut entries = kpack::entries(&data, Some(&marker.library), &self.budget)?;
                entries.retain(|entry| seen.insert((entry.key.clone(), entry.target.clone())));
                Ok(self.packed(&location, &data, Some(&candidate.home), entries))
            });
            parts.extend(read.unwrap_or_else(|error| {
                let label =
                    Label { target: candidate.target.and_then(|id| id.parse().ok()), entry: None };
                vec![Self { packed: Some(label.into()), ..self.at(location, What::Failed(error)) }]
            }));
            budget::check_count(parts.len() as u64)?;
        }
        if parts.is_empty() { Err(marker.not_installed()) } else { Ok(parts) }
    }

    fn packed(
        &self,
        archive: &Location,
        data: &Data<'a>,
        home: Option<&Home>,
        entries: Vec<Packed>,
    ) -> Vec<Self> {
        let place = home.map(|home| Arc::new((home.zip_number(), home.path())));
        let part = |Packed { key, target, range, plain_size }| {
            let entry = place.clone().map(|place| ArchiveEntry(place, range.start));
            let name = format!("{key} amdgcn-amd-amdhsa--{target}");
            let (location, bytes) =
                (archive.inner(Layer::Entry, name.as_bytes(), range.start), data.slice(range));
            let what =
                plain_size.map_or(What::Entry(bytes.clone()), |size| What::Frame(bytes, size));
            Self {
                packed: Some(Label { target: target.parse().ok(), entry }.into()),
                ..self.at(location, what)
            }
        };
        entries.into_iter().map(part).collect()
    }

    pub(super) fn members(&self, data: &Data<'a>) -> Result<Vec<(String, Self)>, Error> {
        let zip = Arc::new(Zip::open(data)?);
        let part = |(index, member): (usize, &crate::formats::zip::Member)| {
            let location =
                self.location.inner(Layer::Zipped, member.name.as_bytes(), member.offset);
            let home = Some(Home::in_zip(zip.clone(), &member.name));
            (
                member.name.clone(),
                Self { home, ..self.at(location, What::Member(zip.clone(), index)) },
            )
        };
        Ok(zip.members.iter().enumerate().map(part).collect())
    }
}

fn not_code(format: Format) -> Error {
    let what =
        if format == Format::Elf { "an ELF file for another machine" } else { "no code object" };
    ErrorKind::Malformed(format!("it is listed as AMDGPU code, and is {what}")).into()
}
