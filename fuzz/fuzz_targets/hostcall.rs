//! A device that overwrites any word of a hostcall buffer, between any calls of the server.
#![no_main]

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use amdgpu_abi_loader::heap::DeviceMemory;
use amdgpu_abi_loader::hostcall::{Server, Transport};

const PACKETS: usize = 3;
const HEADERS: usize = 7;
const PAYLOADS: usize = HEADERS + 3 * PACKETS;

// Each step is a byte and some words. It stores a word, or sends one lane's request, or only serves.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let size = Transport::Stack.buffer_size(PACKETS as u32).unwrap();
    let words: Vec<_> = (0..size / 8).map(|_| AtomicU64::new(0)).collect();
    let memory = DeviceMemory::new(
        |size, align| (size < 1 << 32).then_some(align + size % 2),
        |at| assert!(at % 4096 < 2),
    );
    let mut server = Server::new(Transport::Stack, &words, 0x1000)
        .unwrap()
        .with_printer(|_, _| Ok(()))
        .with_memory(Arc::new(memory))
        .with_functions(|function, arguments| {
            (function < 4).then_some([arguments[0], arguments[6]])
        });
    let mut bytes = bytes.iter().copied();
    for _ in 0..64 {
        let Some(step) = bytes.next().map(usize::from) else { return };
        let mut word = || u64::from_le_bytes([(); 8].map(|()| bytes.next().unwrap_or(0)));
        if step < 128 {
            words[step].store(word(), Relaxed);
            continue;
        }
        if step < 255 {
            let (packet, service) = (1 + step % 2, (step / 2 % 8) as u64);
            words[PAYLOADS + 512 * packet..][..8]
                .iter()
                .for_each(|cell| cell.store(word(), Relaxed));
            let header = [words[4].swap(packet as u64, Relaxed), 1, 1 << 32 | service];
            words[HEADERS + 3 * packet..]
                .iter()
                .zip(header)
                .for_each(|(cell, value)| cell.store(value, Relaxed));
        }
        match server.serve() {
            Ok(served) => assert!(served <= PACKETS),
            Err(error) => assert!(!error.to_string().contains(char::is_control)),
        }
        assert_eq!(words[4].load(Relaxed), 0);
    }
});
