//! A metadata note to kernels, in one pass over its MessagePack.

use std::ops::Range;
use std::sync::Arc;

use amdgpu_abi::{KernelInfo, KernelProperties, KindSet, Processor, PropertyKey};

use crate::error::{Error, reserve};
use crate::formats::msgpack::reader::{Fault, Read, Reader, read_map};
use crate::formats::msgpack::{MetadataValue, entries};
use crate::object::arg_list::{ArgsReader, KnownArgs};
use crate::object::kernel::Kernel;
use crate::object::tables::Tables;

/// No kernel's map is shorter, so a count in the file cannot reserve more than the file warrants.
const LEAST_KERNEL_BYTES: usize = 30;

/// What the notes of one code object hold.
pub struct Metadata<'a> {
    tables: Arc<Tables<'a>>,
    /// A kernel that states nothing, on this processor.
    blank: KernelInfo,
    pub args: ArgsReader<'a>,
    pub kernels: Vec<Kernel<'a>>,
    pub notes: Vec<&'a [u8]>,
    pub needs: KindSet,
    /// The notes' entries other than the kernels.
    pub others: Vec<(&'a [u8], MetadataValue<'a>)>,
}

impl<'a> Metadata<'a> {
    pub fn new(tables: Arc<Tables<'a>>, processor: Option<&Processor>) -> Self {
        let mut blank = KernelInfo::new(tables.elf.version, 0);
        processor.inspect(|processor| blank.properties.set_limits(processor));
        let (args, kernels, notes, others) = Default::default();
        Self { tables, blank, args, kernels, notes, needs: KindSet::EMPTY, others }
    }

    /// Adds the note at `place` in the code object.
    pub fn read_note(&mut self, place: Range<usize>) -> Result<(), Error> {
        let error = |Fault { expected, remaining }, context: &str| {
            Error::malformed(
                place.end - remaining,
                format_args!("metadata{context}: expected {expected}"),
            )
        };
        let outside = |fault| error(fault, "");
        let mut reader = Reader { rest: &self.tables.elf.bytes[place.clone()] };
        self.notes.push(reader.rest);
        for _ in 0..reader.map().map_err(outside)? {
            match reader.key().map_err(outside)? {
                b"amdhsa.kernels" => {
                    let count = reader.array().map_err(outside)? as usize;
                    reserve(&mut self.kernels, count.min(reader.rest.len() / LEAST_KERNEL_BYTES))?;
                    for index in 0..count {
                        let after = self.read_kernel(reader);
                        reader = after.map_err(|fault| error(fault, &describe(index, reader)))?;
                    }
                }
                key => self.others.push((key, MetadataValue::read(&mut reader).map_err(outside)?)),
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn read_kernel(&mut self, mut reader: Reader<'a>) -> Read<Reader<'a>> {
        let start = reader;
        let (mut name, mut symbol, mut segment_size) = (None, &[][..], None);
        let mut known = KnownArgs::default();
        let mut info = self.blank;
        // LLVM sorts the keys. This list only speeds things up, and need not follow the spec.
        read_map!(
            reader,
            [
                b".agpr_count",
                b".args",
                b".gfx1250_revision",
                b".group_segment_fixed_size",
                b".kernarg_segment_align",
                b".kernarg_segment_size",
                b".language",
                b".language_version",
                b".max_flat_workgroup_size",
                b".name",
                b".private_segment_fixed_size",
                b".reqd_workgroup_size",
                b".sgpr_count",
                b".sgpr_spill_count",
                b".symbol",
                b".uniform_work_group_size",
                b".uses_dynamic_stack",
                b".vgpr_count",
                b".vgpr_spill_count",
                b".wavefront_size",
                b".workgroup_processor_mode",
            ],
            |key| {
                let property = KernelProperties::find_key(
                    #[inline(always)]
                    |known| key == known.as_bytes(),
                );
                // A spec may make a property of the segment's size too.
                if key == b".kernarg_segment_size" {
                    segment_size = Some({ reader }.u32()?);
                }
                match property {
                    Some(property) => read_property(&mut reader, &mut info.properties, property)?,
                    None if key == b".args" => known = self.args.read(&mut reader)?,
                    None if key == b".name" => name = Some(reader.str()?),
                    None if key == b".symbol" => symbol = reader.str()?,
                    None => reader.skip()?,
                }
            }
        );
        let (Some(name), Some(kernarg_segment_size)) = (name, segment_size) else {
            return Err(start.fault("a .name and a .kernarg_segment_size"));
        };
        info.kernarg_segment_size = kernarg_segment_size;
        let KnownArgs { args, required: (mut needs, end) } = known;
        if end > kernarg_segment_size.into() {
            let records = self.args.all.records(args.list);
            needs = info.needs(records.iter().map(|record| record.arg(args.bytes)));
        }
        self.needs |= needs;
        let map = &start.rest[..start.rest.len() - reader.rest.len()];
        let tables = self.tables.clone();
        let position = self.kernels.len() as u32;
        self.kernels.push(Kernel { name, symbol, map, position, args, info, needs, tables });
        Ok(reader)
    }
}

#[inline(always)]
fn read_property(
    reader: &mut Reader,
    properties: &mut KernelProperties,
    (property, axis): PropertyKey,
) -> Read<()> {
    let axes = match axis {
        Some(axis) => axis as usize..axis as usize + 1,
        None if property.per_axis && reader.array()? != 3 => {
            return Err(reader.fault("three sizes"));
        }
        None => 0..property.axes(),
    };
    for axis in axes {
        let start = *reader;
        let value = reader.figure()?;
        // Any integer but 0 sets a flag.
        let value = if property.max == 1 { value.min(1) } else { value };
        property.set(properties, axis, value).ok_or_else(|| start.fault("a smaller integer"))?;
    }
    Ok(())
}

/// Names the kernel at `reader` for an error, by its index where its name cannot be reached.
#[cold]
fn describe(index: usize, reader: Reader) -> String {
    let name = entries(reader.rest, &[]).find(|entry| entry.0 == b".name");
    match name.and_then(|entry| entry.1.text()) {
        Some(name) => format!(" of kernel {}", name.escape_ascii()),
        None => format!(" of kernel {index}"),
    }
}
