//! Messages, which a lane sends in pieces of up to 7 words, and the text of a whole one
//! (ockl's `services.cl`).

use amdgpu_abi::constants::{HOSTCALL_MESSAGE_BEGIN, HOSTCALL_MESSAGE_END};
use amdgpu_abi::constants::{HOSTCALL_MESSAGE_ID_SHIFT, HOSTCALL_MESSAGE_LENGTH_SHIFT};

use super::stack::Words;
use crate::bytes::little_endian;
use crate::services::conversion::{self, Source};

/// The most bytes that the format and the arguments of one call of printf may have.
pub const MAX_MESSAGE: usize = 16 << 20;
/// The most bytes that a server holds for messages that have not ended.
pub const MAX_OPEN_MESSAGES: usize = 512 << 20;

const BEGIN: u64 = HOSTCALL_MESSAGE_BEGIN as u64;
const END: u64 = HOSTCALL_MESSAGE_END as u64;
const LENGTH: u64 = 7 << HOSTCALL_MESSAGE_LENGTH_SHIFT;
const ID: u64 = u64::MAX << HOSTCALL_MESSAGE_ID_SHIFT;

/// The reply to a piece that failed. A message's last piece gets -1, which printf returns. Any
/// other gets an id that no message has, so that the lane's later pieces are ignored.
pub fn failure(lane: Words) -> u64 {
    if lane.get(0) & END == 0 { ID } else { u64::MAX }
}

/// The result of adding a piece: a reply, or the message that it completes.
pub enum Piece<'a> {
    /// The message goes on, or has failed before, and this is the reply.
    Reply(u64),
    Whole(&'a [u8]),
}

#[derive(Default)]
struct Message {
    bytes: Vec<u8>,
    is_open: bool,
}

/// The messages by id. Each keeps its room for the next of that id, so a warm server allocates nothing.
#[derive(Default)]
pub struct Messages {
    all: Vec<Message>,
    unused: Vec<usize>,
    /// The bytes that they take.
    held: usize,
}

impl Messages {
    /// Takes the piece in one lane's row. A message that fails is dropped.
    #[inline]
    pub fn add(&mut self, lane: Words) -> Result<Piece<'_>, String> {
        let descriptor = lane.get(0);
        let id = match (descriptor & BEGIN != 0, descriptor & ID) {
            (true, _) => self.begin(),
            (false, ID) => return Ok(Piece::Reply(failure(lane))),
            (false, id) => usize::try_from(id >> HOSTCALL_MESSAGE_ID_SHIFT).unwrap_or(usize::MAX),
        };
        let message = self.all.get_mut(id).filter(|message| message.is_open);
        let Message { bytes, is_open } =
            message.ok_or_else(|| format!("no message {id} has begun"))?;
        let (words, room) =
            ((descriptor & LENGTH) >> HOSTCALL_MESSAGE_LENGTH_SHIFT, bytes.capacity());
        (1..=words as usize)
            .for_each(|index| bytes.extend_from_slice(&lane.get(index).to_le_bytes()));
        self.held += bytes.capacity() - room;
        let fault = match () {
            () if descriptor & !(BEGIN | END | LENGTH | ID) != 0 => {
                format!("the descriptor {descriptor:#x} has reserved bits set")
            }
            () if bytes.len() > MAX_MESSAGE => past("a message is", MAX_MESSAGE),
            () if self.held > MAX_OPEN_MESSAGES => past("the open messages are", MAX_OPEN_MESSAGES),
            () if descriptor & END == 0 => {
                return Ok(Piece::Reply(
                    descriptor & LENGTH | (id as u64) << HOSTCALL_MESSAGE_ID_SHIFT,
                ));
            }
            () => {
                *is_open = false;
                self.unused.push(id);
                return Ok(Piece::Whole(bytes));
            }
        };
        self.held -= std::mem::take(bytes).capacity();
        *is_open = false;
        self.unused.push(id);
        Err(fault)
    }

    #[inline]
    fn begin(&mut self) -> usize {
        // Room that ended messages keep must not crowd out the open ones.
        if self.held > MAX_OPEN_MESSAGES / 2 {
            self.unused.iter().rev().take(2).for_each(|&id| {
                self.held -= std::mem::take(&mut self.all[id].bytes).capacity();
            });
        }
        let id = self.unused.pop().unwrap_or(self.all.len());
        if id == self.all.len() {
            // Its entries here and in `unused`, in lists that grow by doubling.
            self.held += 2 * (size_of::<Message>() + size_of::<usize>());
            self.all.push(Message::default());
        }
        self.all[id].bytes.clear();
        self.all[id].is_open = true;
        id
    }
}

fn past(what: &str, limit: usize) -> String {
    format!("{what} past the limit of {} MiB", limit >> 20)
}

/// A whole message: a control word, the format, and then the arguments.
pub struct Call<'m> {
    control: u64,
    arguments: Arguments<'m>,
}

impl<'m> Call<'m> {
    pub fn new(message: &'m [u8]) -> Result<Self, String> {
        let (control, rest) = message.split_first_chunk().ok_or("the message is empty")?;
        match u64::from_le_bytes(*control) {
            control @ (0 | 1) => Ok(Self { control, arguments: Arguments(rest) }),
            control => Err(format!("{control:#x} names no stream")),
        }
    }

    pub fn is_stderr(&self) -> bool {
        self.control == 1
    }

    /// Appends all of its text or none, and returns how many bytes that is.
    #[inline]
    pub fn print(mut self, text: &mut Vec<u8>) -> Result<usize, String> {
        let (format, start) = (self.arguments.string()?, text.len());
        conversion::print(format, &mut self.arguments, text).map_err(|cause| {
            text.truncate(start);
            format!("format \"{}\": {cause}", format[..format.len().min(80)].escape_ascii())
        })?;
        Ok(text.len() - start)
    }
}

/// A value takes a word. A string is inline, with its zero byte, and fills whole words.
struct Arguments<'m>(&'m [u8]);

impl<'m> Source<'m> for Arguments<'m> {
    fn value(&mut self) -> Result<&'m [u8], String> {
        let value;
        (value, self.0) =
            self.0.split_at_checked(8).ok_or("it has more conversions than arguments")?;
        Ok(value)
    }

    fn string(&mut self) -> Result<&'m [u8], String> {
        let length = first_zero(self.0).ok_or("a string is missing or has no end")?;
        let string = &self.0[..length];
        self.0 = &self.0[(length + 1).next_multiple_of(8)..];
        Ok(string)
    }
}

/// Where the first zero byte of these words is. They were just stored a word at a time, and `memchr`'s wider
/// loads would wait for those stores.
fn first_zero(words: &[u8]) -> Option<usize> {
    words.chunks_exact(8).enumerate().find_map(|(index, word)| {
        let word = little_endian(word);
        // The lowest bit that is set here is the top bit of the first zero byte.
        let zeroes = word.wrapping_sub(0x0101_0101_0101_0101) & !word & 0x8080_8080_8080_8080;
        (zeroes != 0).then(|| 8 * index + zeroes.trailing_zeros() as usize / 8)
    })
}
