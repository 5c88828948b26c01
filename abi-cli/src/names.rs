//! Kernels' names as people know them.

use std::borrow::Cow;
use std::fmt;

use cpp_demangle::{DemangleOptions, Symbol};

/// A short symbol can expand exponentially, so longer names stay mangled.
const LONGEST: usize = 16 << 10;

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        if self.0.len() > LONGEST { Err(fmt::Error) } else { Ok(()) }
    }
}

fn demangle(name: &str, options: DemangleOptions) -> Cow<'_, str> {
    let attempt = || {
        let symbol = Symbol::new(name).ok()?;
        let mut text = Bounded(String::new());
        symbol.structured_demangle(&mut text, &options).ok().map(|()| text.0)
    };
    // Without the prefix, a kernel named "f" would be read as the type float.
    let mangled = name.starts_with("_Z") && name.len() <= LONGEST;
    mangled.then(attempt).flatten().map_or(name.into(), Cow::Owned)
}

/// The name with its parameters, as in `ns::saxpy<float>(float*, int)`.
pub fn demangled(name: &str) -> Cow<'_, str> {
    demangle(name, DemangleOptions::new().no_return_type())
}

/// The name alone, as in `ns::saxpy<float>`.
pub fn bare(name: &str) -> Cow<'_, str> {
    demangle(name, DemangleOptions::new().no_return_type().no_params())
}
