//! Serving printf's packets, beside the listener of AMD's HIP runtime.

use std::ffi::{CStr, c_char, c_void};
use std::sync::atomic::AtomicU64;
use std::time::{Duration, Instant};

use amdgpu_abi_loader::hostcall::{Server, Transport};
use anyhow::{Context as _, Result, ensure};

use super::{Context, MILLI, heap};
use crate::stand_in::HipListener;
use crate::tools::Library;

const FORMATS: [&CStr; 6] = [
    c"reached the end of the loop\n",
    c"item %d\n",
    c"block %u, thread %u: index %d at %#010x\n",
    c"%s:%d: a value is out of range\n",
    c"x[%d] = %f\n",
    c"loss %.4e, rate %g, norm %8.3f\n",
];
/// As many as HIP's buffer has on the stand-in's GPU.
const PACKETS: u32 = 2048;
/// The wavefronts whose packets are ready at once.
const WAVES: u64 = 32;
/// HIP is in another process, and the two sides take this many turns, so that noise hits them alike.
const TURNS: usize = 3;

/// `device` in peers/hostcall_packets.c.
#[repr(C)]
struct Device {
    buffer: *const AtomicU64,
    serve: extern "C" fn(&mut Server) -> u64,
    server: *mut c_void,
    waves: u64,
    lanes: u64,
    nanos: u64,
    bytes: u64,
}

type PrintLines = unsafe extern "C" fn(&mut Device, *const c_char);
type Sink = unsafe extern "C" fn(*const u8, usize);

extern "C" fn serve(server: &mut Server) -> u64 {
    let start = Instant::now();
    server.serve().expect("the packets are sound");
    start.elapsed().as_nanos() as u64
}

/// A server that prints to /dev/null, and the wavefronts that call it.
struct InRust<'m> {
    memory: &'m [AtomicU64],
    server: Server<'m>,
    print_lines: PrintLines,
}

impl<'m> InRust<'m> {
    fn new(memory: &'m [AtomicU64], packets: &Library) -> Result<Self> {
        // SAFETY: those are their types in peers/hostcall_packets.c.
        let (print_lines, sink): (_, Sink) =
            unsafe { (packets.function("print_lines")?, packets.function("sink")?) };
        let server = Server::new(Transport::Stack, memory, memory.as_ptr() as u64)?;
        let server = server.with_printer(move |_, text| {
            // SAFETY: the size is the text's.
            unsafe { sink(text.as_ptr(), text.len()) };
            Ok(())
        });
        Ok(Self { memory, server, print_lines })
    }

    /// The server's nanoseconds and the bytes, when every lane prints `times` lines.
    fn print(&mut self, format: &CStr, waves: u64, lanes: u64, times: u64) -> [u64; 2] {
        let (buffer, server) = (self.memory.as_ptr(), (&raw mut self.server).cast());
        let mut device = Device { buffer, serve, server, waves, lanes, nanos: 0, bytes: 0 };
        assert!(waves <= PACKETS.into() && (1..=64).contains(&lanes));
        // SAFETY: the buffer has that many packets and lanes, and `serve` gets this server.
        (0..times).for_each(|_| unsafe { (self.print_lines)(&mut device, format.as_ptr()) });
        [device.nanos, device.bytes]
    }
}

/// The least that `job` gives in a fifth of a second.
fn least(mut job: impl FnMut() -> u64) -> u64 {
    let deadline = Instant::now() + Duration::from_millis(200);
    let rounds = (0..).take_while(|&round| round < 3 || Instant::now() < deadline);
    rounds.map(|_| job()).fold(u64::MAX, u64::min)
}

pub fn run(context: &Context) -> Result<()> {
    let Context { args, scratch, built, .. } = context;
    let library = built.join("libamdgpu_abi_capi.a");
    let peer = HipListener::build(&args.hip, scratch, "peers/hostcall.c", "-rdynamic", &library)?;
    let packets = &context.c_side("gcc", "hostcall_packets")?;
    let size = Transport::Stack.buffer_size(PACKETS).context("too many packets")?;
    let memory: Vec<_> = (0..size / 8).map(|_| AtomicU64::new(0)).collect();

    println!(
        "\nServing printf through hostcall, in ns a line, with {WAVES} wavefronts ready at once\n"
    );
    println!("| format | lanes | HIP | Rust | times faster | C | times faster |");
    println!("|---|{}", "--:|".repeat(6));
    for (format, lanes) in FORMATS.into_iter().flat_map(|format| [(format, 1), (format, 64)]) {
        let (mut ours, text) = (InRust::new(&memory, packets)?, format.to_str()?);
        let [_, bytes] = ours.print(format, WAVES, lanes, 2);
        let warm = heap::measure(|| _ = ours.print(format, WAVES, lanes, 2));
        ensure!(warm.allocations == 0, "a warm server allocates for {format:?}");

        let mut best = [u64::MAX; 3];
        for _ in 0..TURNS {
            let run = peer.run(scratch).arg(text).words(&format!("{WAVES} {lanes}"));
            let (_, said) = run.both()?;
            let numbers: Vec<u64> = said.split_whitespace().flat_map(str::parse).collect();
            let [hip, hip_bytes, in_c, c_bytes] =
                numbers[..].try_into().with_context(|| format!("HIP's peer says: {said}"))?;
            ensure!([hip_bytes, c_bytes] == [bytes / 2; 2], "the sides differ on {format:?}");
            let times = [hip, least(|| ours.print(format, WAVES, lanes, 1)[0]), in_c];
            best.iter_mut().zip(times).for_each(|(best, time)| *best = time.min(*best));
        }
        let [hip, rust, in_c] = best.map(|nanos| nanos as f64 / (WAVES * lanes) as f64);
        println!(
            "| `{}` | {lanes} | {hip:.0} | {rust:.0} | {:.1} | {in_c:.0} | {:.1} |",
            text.trim_end(),
            hip / rust,
            hip / in_c
        );
    }
    growth(&memory, packets)
}

/// Ten times the lines, from more calls and from more wavefronts.
fn growth(memory: &[AtomicU64], packets: &Library) -> Result<()> {
    let format = FORMATS[2];
    println!("\n| wavefronts | lines | ms | ns a line | MB allocated |\n|{}", "--:|".repeat(5));
    for (waves, times) in [(WAVES, 1), (WAVES, 10), (10 * WAVES, 1)] {
        let (mut ours, lines) = (InRust::new(memory, packets)?, waves * 64 * times);
        let cold = heap::measure(|| _ = ours.print(format, waves, 64, times));
        let nanos = (0..TURNS).map(|_| least(|| ours.print(format, waves, 64, times)[0]));
        let nanos = nanos.fold(u64::MAX, u64::min) as f64;
        let (millis, each, megabytes) =
            (nanos / MILLI, nanos / lines as f64, cold.bytes as f64 / 1e6);
        println!("| {waves} | {lines} | {millis:.2} | {each:.0} | {megabytes:.1} |");
    }
    Ok(())
}
