//! A code object's format strings, from the entries of `amdhsa.printf`.

use std::collections::HashMap;
use std::hash::Hash;

use super::PrintfError;
use crate::{CodeObject, Module};

/// The format strings that a buffer's records refer to.
#[derive(Debug, Clone, Default)]
pub struct Formats {
    /// By id. An id that translation units use for different formats has `None`.
    pub(super) opencl: HashMap<u32, Option<OpenCl>>,
    /// By hash. There is a table, perhaps empty, if the kernels are HIP's.
    pub(super) hip: Option<HashMap<u64, Option<Vec<u8>>>>,
    /// Whether the compiler is known to end every string with a zero byte.
    pub(super) ends_strings: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct OpenCl {
    /// The bytes of each argument in a record.
    pub sizes: Vec<u32>,
    pub format: Vec<u8>,
}

impl Formats {
    /// Those of a code object.
    ///
    /// # Errors
    ///
    /// An entry is malformed.
    pub fn of(object: &CodeObject) -> Result<Self, PrintfError> {
        Self::of_all([object])
    }

    /// Those of all a module's code objects. OpenCL numbers its formats in each, so decode a kernel's
    /// buffer with those of its own code object where several use printf.
    ///
    /// # Errors
    ///
    /// An entry is malformed.
    pub fn of_module(module: &Module) -> Result<Self, PrintfError> {
        Self::of_all(module.objects().iter().map(|parsed| parsed.object()))
    }

    /// Those of any code objects.
    ///
    /// # Errors
    ///
    /// An entry is malformed.
    pub fn of_all<'o, 'a: 'o>(
        objects: impl IntoIterator<Item = &'o CodeObject<'a>, IntoIter: Clone>,
    ) -> Result<Self, PrintfError> {
        let mut users =
            objects.into_iter().filter(|object| object.printf_entries().next().is_some());
        let formats = Self::from_entries(users.clone().flat_map(CodeObject::printf_entries))?;
        Ok(Self { ends_strings: users.all(ends_strings), ..formats })
    }

    /// From the strings of `amdhsa.printf`, for a program with a metadata reader of its own.
    ///
    /// # Errors
    ///
    /// An entry is malformed.
    pub fn from_entries<'e>(
        entries: impl IntoIterator<Item = &'e [u8]>,
    ) -> Result<Self, PrintfError> {
        let mut formats = Self::default();
        for entry in entries {
            formats.add(entry).ok_or_else(|| {
                let start = entry[..entry.len().min(80)].escape_ascii();
                PrintfError {
                    offset: None,
                    cause: format!("amdhsa.printf has a malformed entry: {start}"),
                }
            })?;
        }
        Ok(formats)
    }

    /// Whether there are none, so that the kernels do not use buffered printf.
    pub fn is_empty(&self) -> bool {
        self.opencl.is_empty() && self.hip.is_none()
    }

    /// Whether translation units have different formats of one id, whose records then cannot be read.
    pub fn has_conflicts(&self) -> bool {
        self.opencl.values().any(Option::is_none)
    }

    /// Each format string with its id or hash, in no order. One that is ambiguous is left out.
    pub fn iter(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let opencl = self
            .opencl
            .iter()
            .filter_map(|(&id, entry)| Some((id.into(), &*entry.as_ref()?.format)));
        opencl.chain(
            self.hip
                .iter()
                .flatten()
                .filter_map(|(&hash, format)| Some((hash, format.as_deref()?))),
        )
    }

    fn add(&mut self, entry: &[u8]) -> Option<()> {
        fn text(bytes: &[u8]) -> Option<&str> {
            std::str::from_utf8(bytes).ok()
        }
        // HIP's is `0:0:hash,format` (LLVM's `AMDGPUEmitPrintf.cpp`).
        if let Some(rest) = entry.strip_prefix(b"0:0:") {
            let (hash, format) = rest.split_at(rest.iter().position(|&byte| byte == b',')?);
            let hash = u64::from_str_radix(text(hash)?, 16).ok()?;
            insert(self.hip.get_or_insert_default(), hash, format[1..].to_vec());
            return Some(());
        }
        // OpenCL's is `id:count:size...:format` (`AMDGPUPrintfRuntimeBinding.cpp`). The count can be more
        // than there are sizes, but the format has its own colons escaped.
        let mut fields = entry.split(|&byte| byte == b':');
        let format = unescaped(fields.next_back()?);
        let numbers: Vec<u32> =
            fields.map(|field| text(field)?.parse().ok()).collect::<Option<_>>()?;
        let [id, _count, sizes @ ..] = &numbers[..] else { return None };
        sizes
            .iter()
            .all(|&size| size > 0 && size % 4 == 0)
            .then(|| insert(&mut self.opencl, *id, OpenCl { sizes: sizes.into(), format }))
    }
}

fn insert<K: Hash + Eq, V: PartialEq>(table: &mut HashMap<K, Option<V>>, key: K, value: V) {
    let is_alone = table.get(&key).is_none_or(|known| known.as_ref() == Some(&value));
    table.insert(key, is_alone.then_some(value));
}

/// LLVM escapes these and no others, not even a backslash.
fn unescaped(mut rest: &[u8]) -> Vec<u8> {
    const ESCAPES: [(&[u8], u8); 7] = [
        (br"\72", b':'),
        (br"\a", 7),
        (br"\b", 8),
        (br"\f", 12),
        (br"\n", b'\n'),
        (br"\r", b'\r'),
        (br"\v", 11),
    ];
    let mut format = Vec::with_capacity(rest.len());
    while let [first, after @ ..] = rest {
        let escape =
            ESCAPES.iter().find_map(|(escape, byte)| Some((*byte, rest.strip_prefix(*escape)?)));
        let byte;
        (byte, rest) = escape.unwrap_or((*first, after));
        format.push(byte);
    }
    format
}

/// From LLVM 16 on, a string whose length is a multiple of 4 is stored with no zero byte.
fn ends_strings(object: &CodeObject) -> bool {
    let comment = object.tables.elf.section_named(b".comment").unwrap_or_default();
    let version = memchr::memmem::find(comment, b"clang version ")
        .map(|at| &comment[at + b"clang version ".len()..]);
    matches!(version, Some([b'1', b'0'..=b'5', b'.', ..]))
}
