//! A complete packet, of whichever sort its kernel takes.

use core::fmt;
use core::sync::atomic::{AtomicU32, Ordering};

use crate::cluster_packet::ClusterPacket;
use crate::packet::{DispatchPacket, SIZE};
use crate::{Plain, as_host_bytes, from_host_bytes};

/// The complete packet of a launch, as the device reads it. It is the ordinary one, or AMD's extended
/// one for a launch in clusters.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(C, align(8))]
pub struct Packet(pub(super) [u64; SIZE / 8]);

// SAFETY: it is SIZE bytes of integers.
unsafe impl Plain<SIZE> for Packet {}

impl Packet {
    /// HSA's `HSA_PACKET_TYPE_VENDOR_SPECIFIC`.
    const VENDOR_TYPE: u8 = 0;

    /// The packet that the device reads in these bytes.
    #[inline]
    pub const fn from_bytes(bytes: [u8; SIZE]) -> Self {
        from_host_bytes(&bytes)
    }

    /// Its bytes.
    #[inline]
    pub const fn as_bytes(&self) -> &[u8; SIZE] {
        as_host_bytes(self)
    }

    /// Its header and the two bytes after it, as the word that one atomic store puts in a queue last.
    #[inline]
    pub const fn first_word(&self) -> u32 {
        let [a, b, c, d, ..] = *self.as_bytes();
        u32::from_ne_bytes([a, b, c, d])
    }

    /// Its fields, if it is the ordinary packet.
    pub fn ordinary(&self) -> Option<DispatchPacket> {
        (self.as_bytes()[0] != Self::VENDOR_TYPE)
            .then(|| DispatchPacket::from_bytes(self.as_bytes()))
    }

    /// Its fields, if it is the packet for clusters.
    pub fn clustered(&self) -> Option<ClusterPacket> {
        (self.as_bytes()[0] == Self::VENDOR_TYPE)
            .then(|| ClusterPacket::from_bytes(self.as_bytes()))
    }

    /// Copies it into its slot of a queue. The first word, which tells the device that the rest is
    /// there, goes last and in one atomic store. Ring the doorbell after this.
    ///
    /// # Safety
    ///
    /// `slot` is aligned to 4 and has room for a packet, and no one else writes it meanwhile.
    #[inline]
    pub unsafe fn publish(&self, slot: *mut u8) {
        // SAFETY: the caller gives this thread the slot, and `self` is a separate value.
        unsafe {
            slot.add(4).copy_from_nonoverlapping(self.as_bytes()[4..].as_ptr(), SIZE - 4);
            AtomicU32::from_ptr(slot.cast()).store(self.first_word(), Ordering::Release);
        }
    }
}

impl fmt::Debug for Packet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ordinary() {
            Some(packet) => packet.fmt(f),
            None => ClusterPacket::from_bytes(self.as_bytes()).fmt(f),
        }
    }
}
