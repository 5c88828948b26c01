//! Kernels' names as people know them.
//!
//! A crafted name of a few dozen bytes can keep the demangler busy for years, and it cannot be told to stop.
//! No limit on recursion helps: 20 nested `new` expressions take seconds, and shipped names go deeper.
//! So each thread has a helper that does the demangling, and that can be left behind.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use amdgpu_abi_loader::{CodeObject, Kernel, Variable};
use anyhow::{Context, Result, ensure};
use cpp_demangle::{DemangleOptions, Symbol};
use wildmatch::WildMatch;

/// A name that is longer, or that expands past the second size, stays mangled.
const LONGEST: [usize; 2] = [16 << 10, 64 << 10];

/// A name stays mangled if this many polls in a row find a helper still working on it, which is
/// over ten thousand times what a real name takes. Polls are counted, and not time, so suspending
/// the process changes no result.
const POLLS_PER_NAME: usize = 100;
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// After this many polls in all that find no progress, the input is refused.
const MAX_POLLS: usize = 1000;
static FRUITLESS_POLLS: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone, Copy)]
pub enum Form {
    /// As in `ns::saxpy<float>(float*, int)`.
    Full,
    /// As in `ns::saxpy<float>`.
    Bare,
}

/// What `--kernel` takes: a part of a name, or all of it with `*` and `?`.
#[derive(Clone)]
pub struct Pattern(pub String, pub WildMatch);

impl From<&str> for Pattern {
    fn from(text: &str) -> Self {
        Self(text.into(), WildMatch::new(text))
    }
}

impl Pattern {
    pub fn matches(&self, mangled: &str, demangled: &str) -> bool {
        [mangled, demangled].iter().any(|name| name.contains(&self.0) || self.1.matches(name))
    }
}

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        if self.0.len() > LONGEST[1] { Err(fmt::Error) } else { Ok(()) }
    }
}

fn demangle(name: &str, form: Form) -> Option<String> {
    let options = match form {
        Form::Full => DemangleOptions::new().no_return_type(),
        Form::Bare => DemangleOptions::new().no_return_type().no_params(),
    };
    let mut text = Bounded(String::new());
    Symbol::new(name).ok()?.structured_demangle(&mut text, &options).ok()?;
    Some(text.0)
}

type Names = Vec<Arc<str>>;

struct Helper {
    work: Sender<(Names, Form)>,
    /// The names of the present batch that are done.
    results: Arc<Mutex<Names>>,
    finished: Receiver<()>,
}

impl Helper {
    fn start() -> Result<Self> {
        let ((work, batches), (finish, finished)) =
            (mpsc::channel::<(Names, Form)>(), mpsc::channel());
        let results = Arc::new(Mutex::new(Vec::new()));
        let shared = Arc::downgrade(&results);
        let serve = move || -> Option<()> {
            loop {
                let (names, form) = batches.recv().ok()?;
                for name in names {
                    let demangled = demangle(&name, form).map_or(name, Into::into);
                    shared.upgrade()?.lock().ok()?.push(demangled);
                }
                finish.send(()).ok()?;
            }
        };
        std::thread::Builder::new().spawn(serve).context("cannot start a thread")?;
        Ok(Self { work, results, finished })
    }

    /// The first of `names` demangled: all of them, or those before one that does not end.
    fn run(&self, names: Names, form: Form) -> Result<Names> {
        let results = || self.results.lock().unwrap_or_else(PoisonError::into_inner);
        self.work.send((names, form)).context("the demangler has ended")?;
        let (mut done, mut polls) = (0, 0);
        while polls < POLLS_PER_NAME
            && self.finished.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout)
        {
            let now = results().len();
            (done, polls) = (now, if now == done { polls + 1 } else { 0 });
            let fruitless = FRUITLESS_POLLS.fetch_add(usize::from(polls > 1), Relaxed);
            ensure!(
                fruitless < MAX_POLLS,
                "too many of its kernels' names are past the limit on the work of demangling"
            );
        }
        Ok(std::mem::take(&mut results()))
    }
}

#[derive(Default)]
struct Demangler {
    helper: Option<Helper>,
    /// A library has each name once for every target.
    known: [HashMap<Arc<str>, Arc<str>>; 2],
}

impl Demangler {
    fn learn(&mut self, mut names: &[Arc<str>], form: Form) -> Result<()> {
        while !names.is_empty() {
            let helper = self.helper.take().map_or_else(Helper::start, Ok)?;
            let mut results = helper.run(names.into(), form)?;
            match names.get(results.len()) {
                Some(endless) => results.push(endless.clone()),
                None => self.helper = Some(helper),
            }
            let done;
            (done, names) = names.split_at(results.len());
            self.known[form as usize].extend(done.iter().cloned().zip(results));
        }
        Ok(())
    }
}

/// Each of `names`, demangled if it can be.
pub fn demangle_all<'a>(names: impl Iterator<Item = &'a str> + Clone, form: Form) -> Result<Names> {
    thread_local!(static DEMANGLER: RefCell<Demangler> = RefCell::default());
    // Without the prefix, a kernel named "f" would be read as the type float.
    let is_mangled = |name: &&str| name.starts_with("_Z") && name.len() <= LONGEST[0];
    DEMANGLER.with_borrow_mut(|demangler| {
        let known = &demangler.known[form as usize];
        let new: Names = names
            .clone()
            .filter(is_mangled)
            .filter(|&name| !known.contains_key(name))
            .map(Into::into)
            .collect();
        demangler.learn(&new, form)?;
        let known = &demangler.known[form as usize];
        Ok(names.map(|name| known.get(name).cloned().unwrap_or_else(|| name.into())).collect())
    })
}

/// The kernels that `pattern` matches, or all of them, each with its demangled name.
pub fn matching<'o, 'a>(
    code: &'o CodeObject<'a>,
    pattern: Option<&Pattern>,
) -> Result<Vec<(&'o Kernel<'a>, Arc<str>)>> {
    select(code.kernels(), |kernel| kernel.name(), pattern)
}

/// The same for variables.
pub fn matching_variables<'o>(
    code: &'o CodeObject,
    pattern: Option<&Pattern>,
) -> Result<Vec<(&'o Variable, Arc<str>)>> {
    select(code.variables()?, |variable| &variable.name, pattern)
}

fn select<'o, T>(
    all: &'o [T],
    name_of: fn(&T) -> &str,
    pattern: Option<&Pattern>,
) -> Result<Vec<(&'o T, Arc<str>)>> {
    let named = all.iter().zip(demangle_all(all.iter().map(name_of), Form::Full)?);
    Ok(named.filter(|(it, name)| pattern.is_none_or(|p| p.matches(name_of(it), name))).collect())
}
