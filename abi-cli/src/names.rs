//! Kernels' names as people know them.
//!
//! A short symbol can take exponential time to parse, and expand exponentially. So names are
//! demangled on a thread that can be abandoned, and past either bound they stay mangled.

use std::cell::Cell;
use std::fmt;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use cpp_demangle::{DemangleOptions, Symbol};

const LONGEST: usize = 16 << 10;
/// Real names take a hundredth of this.
const TIME_PER_BYTE: Duration = Duration::from_micros(5);

thread_local! {
    /// The time left for demangling, which each name adds to, or `None` once it has run out.
    static TIME: Cell<Option<Duration>> = const { Cell::new(Some(Duration::from_secs(2))) };
}

#[derive(Clone, Copy)]
pub enum Form {
    /// As in `ns::saxpy<float>(float*, int)`.
    Full,
    /// As in `ns::saxpy<float>`.
    Bare,
}

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        if self.0.len() > LONGEST { Err(fmt::Error) } else { Ok(()) }
    }
}

fn demangle(name: &str, form: Form) -> Option<String> {
    // Without the prefix, a kernel named "f" would be read as the type float.
    let name = Some(name).filter(|name| name.starts_with("_Z") && name.len() <= LONGEST)?;
    let options = match form {
        Form::Full => DemangleOptions::new().no_return_type(),
        Form::Bare => DemangleOptions::new().no_return_type().no_params(),
    };
    let mut text = Bounded(String::new());
    Symbol::new(name).ok()?.structured_demangle(&mut text, &options).ok()?;
    Some(text.0)
}

/// Each of `names`, demangled if it can be.
pub fn demangle_all<'a>(names: impl Iterator<Item = &'a str> + Clone, form: Form) -> Vec<String> {
    let copies = || names.clone().map(str::to_owned).collect::<Vec<_>>();
    let attempt = || {
        let bytes: usize = names.clone().map(|name| name.len().min(LONGEST)).sum();
        let allowed = TIME.take()? + TIME_PER_BYTE.mul_f64(bytes as f64);
        let (start, names, (sender, receiver)) = (Instant::now(), copies(), mpsc::channel());
        let work = move || {
            sender
                .send(names.into_iter().map(|name| demangle(&name, form).unwrap_or(name)).collect())
        };
        std::thread::Builder::new().spawn(work).ok()?;
        let demangled = receiver.recv_timeout(allowed).ok()?;
        TIME.set(allowed.checked_sub(start.elapsed()));
        Some(demangled)
    };
    attempt().unwrap_or_else(copies)
}
