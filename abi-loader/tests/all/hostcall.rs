//! The hostcall server against a simulated wavefront. `cargo xtask verify` runs AMD's own device code.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use crate::common::device::{ADDRESS, BEGIN, Device, END, call, inline};
use amdgpu_abi::Processor;
use amdgpu_abi_loader::heap::{self, DeviceMemory};
use amdgpu_abi_loader::hostcall::{self, HostcallError, Server, Stream, Transport};
use proptest::prelude::*;

fn device(packets: u32) -> Device {
    Device::new(Transport::Stack.buffer_size(packets).unwrap())
}

/// What is printed goes to `log`, with `2>` before each write to standard error.
fn server<'m>(device: &'m Device, log: &'m Mutex<String>) -> Server<'m> {
    Server::new(Transport::Stack, &device.0, ADDRESS).unwrap().with_printer(|stream, text| {
        let mark = if stream == Stream::Stderr { "2>" } else { "" };
        *log.lock().unwrap() += &format!("{mark}{}", String::from_utf8_lossy(text));
        Ok(())
    })
}

/// The reply to a request of one lane, and how serving it ended.
fn ask(
    device: &Device,
    server: &mut Server,
    service: u32,
    words: &[u64],
) -> ([u64; 2], Result<usize, HostcallError>) {
    let packet = device.send(service, &[(3, words)]);
    let served = server.serve();
    (device.receive(packet)[0], served)
}

#[test]
fn a_new_buffer_has_these_bytes() {
    let (device, log) = (device(3), Mutex::default());
    assert_eq!(server(&device, &log).serve(), Ok(0));
    let words: Vec<_> = (0..16).map(|index| device.get(8 * index)).collect();
    assert_eq!(words[..7], [ADDRESS + 56, ADDRESS + 128, ADDRESS + 12416, 2, 0, 3, 0]);
    assert_eq!(words[7..], [0, 0, 0, 4, 0, 0, 1, 0, 0]);
    assert!(device.0.len() * 8 == 12480 && (12416..12480).all(|at| device.get(at) == 0));
    let _with_signal = server(&device, &log).with_doorbell(0x4000).unwrap();
    assert_eq!(device.get(16), 0x4000);
}

#[test]
fn a_buffer_has_the_packets_that_its_size_was_asked_for() {
    for packets in [1, 2, 7, 8, 9, 64] {
        let (device, log) = (device(packets), Mutex::default());
        let mut server = server(&device, &log);
        for _ in 0..3 {
            let sent: Vec<_> = (0..packets).map(|_| device.send(3, &[(63, &[0, 8])])).collect();
            assert_eq!((device.get(24), server.serve()), (0, Ok(packets as usize)));
            assert!(sent.into_iter().all(|packet| device.receive(packet)[0][0] == 0));
        }
    }
    assert_eq!(
        [0, hostcall::MAX_PACKETS + 1].map(|count| Transport::Stack.buffer_size(count)),
        [None; 2]
    );
    let device = device(1);
    let refusal = |words: usize, address| {
        Server::new(Transport::Stack, &device.0[..words], address).unwrap_err()
    };
    assert!(matches!(refusal(device.0.len() - 1, ADDRESS), HostcallError::BufferSize { .. }));
    for address in [0, 4, u64::MAX - 7] {
        assert_eq!(refusal(device.0.len(), address), HostcallError::BadAddress(address));
    }
    assert_eq!(device.get(0), 0xdead_beef_dead_beef);
}

#[test]
fn there_is_a_packet_for_each_wave_slot() {
    let packets = |name, units| hostcall::packets_for(Processor::from_name(name).unwrap(), units);
    assert_eq!(
        [packets("gfx906", 60), packets("gfx942", 304), packets("gfx1100", 96)],
        [2400, 9728, 3072].map(Some)
    );
    assert_eq!([packets("gfx90a", 0), packets("gfx90a", u32::MAX)], [None; 2]);
}

#[test]
fn messages_interleave_and_print_before_their_wave_goes_on() {
    let (device, log) = (device(4), Mutex::default());
    let mut server = server(&device, &log);
    let begun = device.send(2, &[(0, &[BEGIN | 1 << 5, 0]), (40, &[BEGIN | 1 << 5, 1])]);
    assert_eq!(server.serve(), Ok(1));
    let ids: Vec<_> = device.receive(begun).iter().map(|reply| reply[0] & !0xff).collect();
    let end = |id: u64, words: &[u64]| [&[id | END | (words.len() as u64) << 5], words].concat();
    let first = end(ids[1], &[inline("%5s|%hhd\n"), inline("ab"), vec![0x1ff]].concat());
    let second = end(ids[0], &[inline("%.*f%s"), vec![1, 2.25f64.to_bits()], inline("")].concat());
    let sent = [device.send(2, &[(40, &first)]), device.send(2, &[(0, &second)])];
    assert_eq!(server.serve(), Ok(2));
    assert_eq!(sent.map(|packet| device.receive(packet)[0][0]), [9, 3]);
    assert_eq!(*log.lock().unwrap(), "2>   ab|-1\n2.2");

    let waits = |_, _: &[u8]| {
        assert!((56..152).step_by(24).any(|header| device.get(header + 16) >> 32 == 1));
        Err(std::io::ErrorKind::BrokenPipe.into())
    };
    let mut server = server.with_printer(waits);
    device.printf(&call("x", &[]), |_| {
        assert!(matches!(server.serve(), Err(HostcallError::Output(..))))
    });
}

#[test]
fn waves_on_other_threads_lose_no_line() {
    let (device, log) = (device(4), Mutex::default());
    let (mut server, device) = (server(&device, &log), &device);
    let format = "wave %d says a line that takes more than one packet to send: %d\n";
    std::thread::scope(|scope| {
        let wave = |number| {
            let wait = |packet| {
                while device.is_waiting(packet) {
                    std::thread::yield_now()
                }
            };
            scope.spawn(move || {
                (0..50).all(|line| device.printf(&call(format, &[number, line]), wait) > 60)
            })
        };
        let waves = [0, 1, 2, 3].map(wave);
        while !waves.iter().all(|wave| wave.is_finished()) {
            server.serve().unwrap();
            std::thread::yield_now();
        }
        assert!(waves.into_iter().all(|wave| wave.join().unwrap()));
    });
    let lines: std::collections::HashSet<_> =
        log.lock().unwrap().lines().map(String::from).collect();
    assert_eq!(lines.len(), 200);
}

#[test]
fn a_bad_message_is_one_error_and_prints_nothing() {
    let (device, log) = (device(1), Mutex::default());
    let mut server = server(&device, &log);
    let endless = vec![u64::MAX; hostcall::MAX_MESSAGE / 8 + 100];
    let bad = [
        (call("a %d %d", &[1]), "format \"a %d %d\": it has more conversions than arguments"),
        (call("%s", &[u64::MAX]), "a string is missing or has no end"),
        (call("%*d", &[1 << 20, 1]), "past the limit of 65536"),
        (vec![2, 0], "0x2 names no stream"),
        (endless, "a message is past the limit of 16 MiB"),
    ];
    for (message, expected) in bad {
        let mut errors = Vec::new();
        assert_eq!(device.printf(&message, |_| errors.extend(server.serve().err())), -1);
        assert!(errors.len() == 1 && errors[0].to_string().ends_with(expected), "{errors:?}");
    }
    for descriptor in [END, 77 << 8 | END, BEGIN | END | 4, BEGIN | END] {
        let (reply, served) = ask(&device, &mut server, 2, &[descriptor]);
        assert!(reply[0] == u64::MAX && matches!(served, Err(HostcallError::Printf(_))));
    }
    assert_eq!(device.printf(&call("fine", &[]), |_| _ = server.serve().unwrap()), 4);
    assert_eq!(*log.lock().unwrap(), "fine");
}

#[test]
fn device_memory_is_aligned_shared_and_freed_once() {
    let events = Arc::new(Mutex::new(Vec::new()));
    let (on_allocate, on_free) = (events.clone(), events.clone());
    let memory = Arc::new(DeviceMemory::new(
        move |size, align| {
            on_allocate.lock().unwrap().push([size, align]);
            (size < 1 << 30).then_some(3 * align + size % 2)
        },
        move |address| on_free.lock().unwrap().push([address, 0]),
    ));
    let (devices, log) = ([device(1), device(1)], Mutex::default());
    let mut servers =
        devices.each_ref().map(|device| server(device, &log).with_memory(memory.clone()));
    let mut on = |queue: usize, words: [u64; 2]| {
        let (reply, served) = ask(&devices[queue], &mut servers[queue], 3, &words);
        served.map(|_| reply[0])
    };
    assert_eq!(
        [2 << 20, 4000, 1 << 30, u64::MAX].map(|size| on(0, [0, size])),
        [6 << 20, 0x3000, 0, 0].map(Ok)
    );
    assert_eq!(on(1, [0x3000, 0]), Ok(0));
    assert_eq!(on(0, [0x3000, 0]), Err(HostcallError::NotAllocated { address: 0x3000 }));
    assert_eq!(
        on(0, [0, 5001]),
        Err(HostcallError::MisalignedAllocation { address: 0x3001, align: 4096 })
    );
    drop((servers, memory));
    let expected = [
        [2 << 20; 2],
        [4000, 4096],
        [1 << 30, 4096],
        [0x3000, 0],
        [5001, 4096],
        [0x3001, 0],
        [6 << 20, 0],
    ];
    assert_eq!(*events.lock().unwrap(), expected);
}

#[test]
fn what_is_not_allowed_or_known_is_refused_and_the_rest_is_served() {
    let (device, log) = (device(2), Mutex::default());
    let mut server = server(&device, &log);
    let request = [0x500, 1, 2, 3, 4, 5, 6, 7];
    assert_eq!(
        ask(&device, &mut server, 1, &request),
        ([0, 0], Err(HostcallError::CallRefused(0x500)))
    );
    let report = HostcallError::Sanitizer { address: 0x500, size: 7, pc: 1 };
    assert_eq!(ask(&device, &mut server, 4, &request).1, Err(report));
    let mut server =
        server.with_functions(|at, words| (at == 0x500).then_some([words[0], words[6]]));
    let sent = [9, 1].map(|service| device.send(service, &[(0, &request)]));
    assert_eq!(server.serve(), Err(HostcallError::UnknownService(9)));
    assert_eq!(sent.map(|packet| device.receive(packet)[0]), [[0, 0], [1, 7]]);
}

#[test]
fn a_damaged_stack_is_an_error() {
    let cases = [
        (3, "packet 3, which is past the last"),
        (2, "packet 2 twice"),
        (1, "packet 1, for which no wavefront waits"),
    ];
    for (next, expected) in cases {
        let (device, log) = (device(3), Mutex::default());
        let mut server = server(&device, &log);
        let packet = device.send(3, &[(0, &[0, 8])]);
        device.word(device.header(packet)).store(next, SeqCst);
        let error = server.serve().unwrap_err();
        assert_eq!(error, HostcallError::Corrupt(format!("its ready stack has {expected}")));
        assert!(!device.is_waiting(packet));
    }
}

#[test]
fn a_heap_is_zeroes_and_sixteen_words() {
    let mut memory = vec![7; 131073];
    assert!(heap::prepare(&mut memory[..131071]).is_err() && memory[0] == 7);
    heap::prepare(&mut memory).unwrap();
    let set: Vec<_> = memory.iter().copied().enumerate().filter(|byte| byte.1 != 0).collect();
    assert_eq!(set, (0..16).map(|k| (4097 + 128 * k, 1)).chain([(131072, 7)]).collect::<Vec<_>>());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(18), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_overwritten_word_makes_a_panic_or_a_hang(
        edits in prop::collection::vec((0..160u64, prop_oneof![0..8u64, any::<u64>()]), 1..12),
    ) {
        let (device, log) = (device(3), Mutex::default());
        let mut server = server(&device, &log);
        let message = [&[BEGIN | END | 3 << 5], &call("%d", &[1])[..]].concat();
        (0..3).for_each(|_| _ = device.send(2, &[(0, &message)]));
        edits.into_iter().for_each(|(at, word)| device.word(at * at % 200).store(word, SeqCst));
        prop_assert!(server.serve().is_ok_and(|count| count <= 3) || device.get(32) == 0);
        prop_assert_eq!(server.serve(), Ok(0));
    }
}
