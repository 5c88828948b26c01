//! A wavefront's side of hostcall, with literal offsets.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

/// Where the device sees the buffer.
pub const ADDRESS: u64 = 0x7000_0000;
pub const BEGIN: u64 = 1;
pub const END: u64 = 2;

pub struct Device(pub Vec<AtomicU64>);

/// A packet that a wavefront has pushed, as its entry in the stacks.
#[derive(Clone, Copy)]
pub struct Sent(u64);

impl Device {
    /// Memory of `size` bytes that is not yet a buffer.
    pub fn new(size: usize) -> Self {
        Self((0..size / 8).map(|_| AtomicU64::new(0xdead_beef_dead_beef)).collect())
    }

    pub fn word(&self, offset: u64) -> &AtomicU64 {
        &self.0[offset as usize / 8]
    }

    pub fn get(&self, offset: u64) -> u64 {
        self.word(offset).load(SeqCst)
    }

    pub fn header(&self, Sent(entry): Sent) -> u64 {
        self.get(0) - ADDRESS + 24 * (entry & self.get(40))
    }

    fn row(&self, Sent(entry): Sent, lane: u64) -> u64 {
        self.get(8) - ADDRESS + 4096 * (entry & self.get(40)) + 64 * lane
    }

    fn push(&self, stack: u64, packet: Sent) {
        let link = |top| {
            self.word(self.header(packet)).store(top, SeqCst);
            Some(packet.0)
        };
        self.word(stack).fetch_update(SeqCst, SeqCst, link).unwrap();
    }

    /// Makes a request with some words for each of some lanes.
    pub fn send(&self, service: u32, lanes: &[(u64, &[u64])]) -> Sent {
        let below = |top| (top != 0).then(|| self.get(self.header(Sent(top))));
        let packet =
            Sent(self.word(24).fetch_update(SeqCst, SeqCst, below).expect("a packet is free"));
        for (lane, words) in lanes {
            let row = (self.row(packet, *lane)..).step_by(8);
            row.zip(*words).for_each(|(at, word)| self.word(at).store(*word, SeqCst));
        }
        self.word(self.header(packet) + 8)
            .store(lanes.iter().map(|lane| 1 << lane.0).sum(), SeqCst);
        self.word(self.header(packet) + 16).store(1 << 32 | u64::from(service), SeqCst);
        self.push(32, packet);
        packet
    }

    pub fn is_waiting(&self, packet: Sent) -> bool {
        self.get(self.header(packet) + 16) >> 32 & 1 != 0
    }

    /// Frees a packet that has been served, and gives the reply to each of its lanes.
    pub fn receive(&self, packet: Sent) -> Vec<[u64; 2]> {
        assert!(!self.is_waiting(packet));
        let lanes = (0..64).filter(|lane| self.get(self.header(packet) + 8) >> lane & 1 != 0);
        let replies =
            lanes.map(|lane| [0, 8].map(|at| self.get(self.row(packet, lane) + at))).collect();
        self.push(24, Sent(packet.0 + self.get(40) + 1));
        replies
    }

    /// Sends a whole message from lane 0, calls `wait` for each piece, and gives printf's result.
    pub fn printf(&self, message: &[u64], mut wait: impl FnMut(Sent)) -> i64 {
        let mut descriptor = BEGIN;
        for (index, piece) in message.chunks(7).enumerate() {
            let end = if 7 * index + 7 >= message.len() { END } else { 0 };
            let first = descriptor & !0xe0 | (piece.len() as u64) << 5 | end;
            let packet = self.send(2, &[(0, &[&[first], piece].concat())]);
            wait(packet);
            descriptor = self.receive(packet)[0][0];
        }
        descriptor as i64
    }
}

/// A string as a message has it.
pub fn inline(text: &str) -> Vec<u64> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((text.len() + 1).next_multiple_of(8), 0);
    bytes.chunks(8).map(|word| u64::from_le_bytes(word.try_into().unwrap())).collect()
}

/// The message of a call that prints to standard output.
pub fn call(format: &str, arguments: &[u64]) -> Vec<u64> {
    [&[0], &inline(format)[..], arguments].concat()
}
