//! Opening the parts that are files, or that hold files: folders, packages and compressed files.

use std::path::Path;
use std::sync::Arc;

use super::origin::{Archive, FileSystem, Origin};
use super::part::{Contents, Memory, Part, What, archives_last};
use super::split;
use crate::budget::Budget;
use crate::error::Error;
#[cfg(not(feature = "tar"))]
use crate::error::ErrorKind;
use crate::formats::format::{Format, TAR_BLOCK};
use crate::formats::package::Package;
use crate::formats::script;
use crate::formats::stream::{Codec, Stream};
use crate::formats::zip::Zip;
#[cfg(feature = "tar")]
use crate::formats::{stream::SMALL, tar::Tar, tarball::Tarball};
use crate::io::{Data, folder};
use crate::location::Layer;

impl<'a> Part<'a> {
    pub(super) fn file(&self) -> Result<Contents<'a>, Error> {
        let origin = self.origin.as_ref();
        if let Some(archive) =
            origin.filter(|_| self.is_kpack_file()).and_then(Origin::known_archive)
        {
            self.budget.include(archive.data.len());
            return Ok(self.unclaimed(&archive));
        }
        let data = match (&self.what, origin.map(|origin| (origin, origin.files.package()))) {
            (What::Member(index), Some((_, Some(package)))) => {
                return self.any(&package.read(*index, &self.budget)?);
            }
            (What::File(Some(data)), _) => data.clone(),
            (_, Some((origin, _))) if !self.location.is_in_member() && origin.path.is_dir() => {
                return self.folder(origin);
            }
            (_, origin) => Data::open(origin.map_or(Path::new(""), |(origin, _)| &origin.path))?,
        };
        self.budget.include(data.len());
        self.any(&data)
    }

    /// Each file of a folder has limits of its own.
    fn folder(&self, Origin { files, path }: &Origin<'a>) -> Result<Contents<'a>, Error> {
        let part = |(name, listed): folder::Listed| {
            let what =
                listed.map_or_else(|error| What::Unlisted(error.into()), |()| What::File(None));
            Self {
                budget: Budget::new(self.budget.options).into(),
                origin: Some(Origin { files: files.clone(), path: path.join(&name).into() }),
                ..self.child(self.location.member(&name.to_string_lossy()), what)
            }
        };
        Ok(Contents::Files(archives_last(folder::files_in(path)?.into_iter().map(part).collect())))
    }

    pub(super) fn package(&self, package: impl Package<'a> + 'a) -> Contents<'a> {
        let files = Arc::new(FileSystem::of_package(package));
        let members = files.package().into_iter().flat_map(|package| &package.directory().members);
        let parts = members.enumerate().map(|(index, member)| Self {
            memory: self.memory.max(if member.is_compressed {
                Memory::File
            } else {
                Memory::Nothing
            }),
            origin: Some(Origin { files: files.clone(), path: Path::new(&member.name).into() }),
            ..self
                .child(self.location.member(&member.name), What::Member(index))
                .unpacked(member.stored, member.size)
        });
        let damage = files.package().and_then(|package| package.directory().damage.clone());
        let damage = damage.map(|error| self.expanded(What::Failed(error), Memory::File));
        Contents::Files(archives_last(damage.into_iter().chain(parts).collect()))
    }

    /// The entries of a kpack archive that no library has claimed. If all are claimed, the result
    /// is an empty list of files, so that the archive is not reported as having no code.
    pub(super) fn unclaimed(&self, archive: &Archive<'a>) -> Contents<'a> {
        let part = |entry| split::part_of(self, &self.location, archive, entry);
        match archive.unclaimed().into_iter().map(part).collect::<Vec<_>>() {
            parts if parts.is_empty() => Contents::Files(parts),
            parts => Contents::Parts(parts),
        }
    }

    pub(super) fn stream(&self, data: &Data<'a>, codec: Codec) -> Result<Contents<'a>, Error> {
        let mut stream = Stream::new(data, codec, Some(self.budget.clone()));
        let location = self.location.inner(Layer::Stream(codec.name()), b"", 0);
        if Format::of(stream.peek(TAR_BLOCK)) == Format::Tar {
            return Ok(match self.tarball(stream)? {
                Contents::Files(files) => {
                    let size = files.iter().map(|file| file.size() as u64).sum();
                    let unpacked = |file: Self| file.unpacked(data.len() as u64, size);
                    Contents::Files(files.into_iter().map(unpacked).collect())
                }
                other => other,
            });
        }
        let plain = Data::Memory(stream.expand(&self.budget)?);
        let (stored, size) = (data.len() as u64, plain.len() as u64);
        let part = self.expanded(What::Any(plain), Memory::File).unpacked(stored, size);
        Ok(Contents::Parts(vec![Self { location, ..part }]))
    }

    pub(super) fn script(&self, data: &Data<'a>) -> Result<Contents<'a>, Error> {
        let parts = match script::payload(data)? {
            // Its offsets may count from the start of the script.
            Some((_, Format::Zip)) => return Ok(self.package(Zip::open(data)?)),
            Some((start, _)) => {
                let location = self.location.inner(Layer::Unknown, b"", start);
                vec![self.child(location, What::Any(data.from(start)))]
            }
            None => self.host(data)?,
        };
        Ok(Contents::Parts(parts))
    }
}

#[cfg(feature = "tar")]
impl<'a> Part<'a> {
    pub(super) fn tar(&self, data: Data<'a>, was_compressed: bool) -> Result<Contents<'a>, Error> {
        Ok(self.package(Tar::open(data, was_compressed, &self.budget)))
    }

    fn tarball(&self, mut stream: Stream<'a>) -> Result<Contents<'a>, Error> {
        match stream.whole(SMALL.min(self.budget.room(None)?)) {
            Some(plain) => self.tar(Data::Memory(plain), true),
            None => Ok(self.package(Tarball::open(stream, &self.budget))),
        }
    }
}

#[cfg(not(feature = "tar"))]
impl<'a> Part<'a> {
    pub(super) fn tar(&self, _: Data<'a>, _: bool) -> Result<Contents<'a>, Error> {
        Err(ErrorKind::NeedsFeature("tar").into())
    }

    fn tarball(&self, _: Stream<'a>) -> Result<Contents<'a>, Error> {
        Err(ErrorKind::NeedsFeature("tar").into())
    }
}
