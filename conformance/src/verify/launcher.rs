//! examples/hsa-launcher runs over the stand-in as far as the doorbell. What it must have written is
//! spelt out here, from hsa.h and AMDGPUUsage.

use anyhow::{Context as _, Result, bail, ensure};

use super::Context;
use crate::stand_in::{Record, StandIn, number};
use crate::tools::{cargo, installed};

/// Each device, and whether its kernels read the apertures from the block.
const DEVICES: [(&str, bool); 3] =
    [("gfx803", true), ("gfx90a:sramecc+:xnack-", false), ("gfx1030", false)];

pub fn run(Context { scratch, .. }: &Context) -> Result<String> {
    cargo("build", "--bin hsa-launcher").both()?;
    let (launcher, stand_in) =
        (std::env::current_exe()?.with_file_name("hsa-launcher"), StandIn::build(scratch)?);
    let library = installed("amdgcn/bitcode/ockl.bc", "rocm-device-libs")?.with_file_name("");
    let fails = |device, clang: &str, records, words: &str| {
        let output = stand_in
            .run(&launcher, device, records)
            .env("CLANG", clang)
            .env("HIP_DEVICE_LIB_PATH", &library)
            .command()
            .output()?;
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.code() == Some(1) && said.contains(words),
            "it says {said:?}, not {words:?}"
        );
        Ok(())
    };
    fails(None, "clang-22", None, "HSA finds no GPU")?;
    fails(Some("gfx1100"), "absent-clang", None, "no clang could compile for gfx1100")?;
    let files = DEVICES.map(|_| scratch.path("records"));
    for ((device, has_apertures), file) in DEVICES.into_iter().zip(&files) {
        // Nothing executes, and the launcher must not take that for a success.
        fails(
            Some(device),
            "clang-22",
            Some(file),
            "wrote nothing\nerror: the launch completed, and the kernel printed nothing",
        )?;
        check(&Record::read_all(file)?, has_apertures).context(device)?;
    }
    Ok(format!(
        "its init kernel, two launches and fini kernel reach the doorbell with the right bytes, on {} processors; none ran",
        DEVICES.len()
    ))
}

fn check(records: &[Record], has_apertures: bool) -> Result<()> {
    let symbols: Vec<_> = records.iter().map(|record| &record.symbol[..]).collect();
    let (
        ["amdgcn.device.init.kd", "report.kd", "amdgcn.device.fini.kd", "allocate_and_print.kd"],
        [init, report, fini, served],
    ) = (&symbols[..], records)
    else {
        bail!("it launches {symbols:?}");
    };
    // The launcher's buffers, which are three different allocations of the stand-in.
    let [out, visits, printf] = [0, 8, 32 + 72].map(|offset| number(&report.kernarg, offset, 8));
    let are_pages =
        [out, visits, printf].iter().all(|address| *address != 0 && address % 4096 == 0);
    ensure!(
        are_pages && out != visits && visits != printf && printf != out,
        "its pointers are not its buffers"
    );

    let apertures = if has_apertures { [0x20000, 0x10000] } else { [0, 0] };
    let services: &[Fields] =
        &[(72, 8, &[printf]), (192, 4, &apertures), (200, 8, &[report.queue])];
    let explicit: &[Fields] =
        &[(0, 8, &[out, visits]), (16, 1, &[0x5a]), (24, 8, &[0x0123_4567_89ab_cdef])];
    let sizes: &[Fields] = &[
        (0, 4, &[6, 2, 2]),
        (12, 2, &[16, 4, 2, 4, 2, 1]),
        (40, 8, &[7, 1 << 40, 9]),
        (64, 2, &[3]),
    ];
    holds(report, &report.kernarg[..32], explicit)?;
    holds(report, &report.kernarg[32..288], &[sizes, services].concat())?;
    holds(report, &report.packet[..32], &[(0, 2, &[0x1502, 3, 16, 4, 2]), (12, 4, &[100, 10, 5])])?;
    for record in [init, fini] {
        let sizes: &[Fields] = &[(0, 4, &[1; 3]), (12, 2, &[1; 3]), (64, 2, &[3])];
        holds(record, &record.kernarg[..256], &[sizes, services].concat())?;
        // Their calls through a table need a dynamic stack.
        holds(
            record,
            &record.packet[..32],
            &[(0, 2, &[0x1502, 3, 1, 1, 1]), (12, 4, &[1, 1, 1, 16384])],
        )?;
    }
    let [hostcall, heap] = [80, 96].map(|offset| number(&served.kernarg, offset, 8));
    ensure!(hostcall != 0 && heap != 0 && hostcall != heap, "it lacks a hostcall buffer or a heap");
    let fields: &[Fields] =
        &[(0, 4, &[3, 1, 1]), (12, 2, &[64, 1, 1]), (64, 2, &[3]), (80, 8, &[hostcall, 0, heap])];
    holds(served, &served.kernarg[..256], &[fields, &services[1..]].concat())?;
    let is_complete =
        |record: &Record| number(&record.packet, 48, 8) == 0 && number(&record.packet, 56, 8) != 0;
    ensure!(
        records.iter().all(is_complete),
        "a packet has no completion signal, or a reserved field set"
    );
    Ok(())
}

/// An offset, a size, and the values of that size which follow one another from there.
type Fields<'a> = (usize, usize, &'a [u64]);

/// `bytes` have these fields, and zeroes elsewhere.
fn holds(record: &Record, bytes: &[u8], fields: &[Fields]) -> Result<()> {
    let mut due = vec![0; bytes.len()];
    for &(offset, size, values) in fields {
        for (field, value) in due[offset..].chunks_mut(size).zip(values) {
            field.copy_from_slice(&value.to_le_bytes()[..size]);
        }
    }
    ensure!(bytes == due, "{} gets {bytes:02x?}, not {due:02x?}", record.symbol);
    Ok(())
}
