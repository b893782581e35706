//! The ways to send a batch of items, and to read the answers.

use std::fmt::NumBuffer;
use std::io::Read;
use std::ops::Range;

use memchr::{memchr, memchr_iter, memchr2_iter};

/// How the items of a batch are put into commands.
#[derive(Clone, Copy, Debug)]
pub enum Packing {
    /// One command, with an argument for each item.
    Arguments,
    /// One command, with the items end to end in its last argument.
    Blob,
    /// A command for each item, pipelined.
    Pipeline,
    /// One script, with the items as its keys and the filter's name after them. It answers with
    /// one number, which counts as that many ones.
    Script,
}

/// A command that takes items, and answers 1 or 0 for each, or in RESP3 true or false.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    /// The words before the items, separated by spaces, with `{key}` for the filter's name; or
    /// the text of a script.
    pub command: &'static str,
    /// How the items follow.
    pub packing: Packing,
}

/// A call with [`Packing::Arguments`].
pub const fn arguments(command: &'static str) -> Call {
    Call {
        command,
        packing: Packing::Arguments,
    }
}

/// A call with [`Packing::Blob`].
pub const fn blob(command: &'static str) -> Call {
    Call {
        command,
        packing: Packing::Blob,
    }
}

/// A call with [`Packing::Pipeline`].
pub const fn pipeline(command: &'static str) -> Call {
    Call {
        command,
        packing: Packing::Pipeline,
    }
}

/// A call with [`Packing::Script`].
pub const fn script(text: &'static str) -> Call {
    Call {
        command: text,
        packing: Packing::Script,
    }
}

impl Call {
    /// Appends the request for a batch to `wire`. `item` appends the item that has a given number.
    pub(crate) fn encode(
        self,
        key: &str,
        numbers: Range<u64>,
        item: &impl Fn(u64, &mut Vec<u8>),
        wire: &mut Vec<u8>,
    ) {
        let (numbers_in_argument, arguments_in_command) = match self.packing {
            Packing::Arguments | Packing::Script => (1, numbers.end - numbers.start),
            Packing::Blob => (numbers.end - numbers.start, 1),
            Packing::Pipeline => (1, 1),
        };
        let key_count = arguments_in_command.to_string();
        let (words, last_word) = match self.packing {
            Packing::Script => (vec!["EVAL", self.command, &key_count], Some(key)),
            _ => {
                let with_key = |word| if word == "{key}" { key } else { word };
                (self.command.split(' ').map(with_key).collect(), None)
            }
        };
        let mut head = Vec::new();
        let length = words.len() + arguments_in_command as usize + last_word.iter().len();
        put_length(b'*', length, &mut head);
        for word in words {
            put_string(word.as_bytes(), &mut head);
        }

        let mut argument = Vec::new();
        let firsts = numbers.step_by(numbers_in_argument as usize);
        for (position, first) in (0..).zip(firsts) {
            if position % arguments_in_command == 0_u64 {
                wire.extend_from_slice(&head);
            }
            argument.clear();
            (first..first + numbers_in_argument).for_each(|number| item(number, &mut argument));
            put_string(&argument, wire);
        }
        if let Some(word) = last_word {
            put_string(word.as_bytes(), wire);
        }
    }

    /// Reads the reply to a batch of `items`, and counts its ones. Any refusal is fatal, since a
    /// refused item costs the server less than a stored one.
    pub(crate) fn read_ones(self, items: u64, stream: &mut impl Read, buffer: &mut [u8]) -> u64 {
        let lines = match self.packing {
            Packing::Arguments => items + 1,
            Packing::Blob => 2,
            Packing::Pipeline => items,
            Packing::Script => 1,
        };
        let (mut filled, mut seen) = (0, 0);
        while seen < lines {
            let count = stream
                .read(&mut buffer[filled..])
                .expect("a reply from the server");
            assert!(count > 0, "the server hung up");
            let fresh = &buffer[filled..filled + count];
            if let Some(start) = memchr(b'-', fresh) {
                panic!(
                    "{} was refused: {:.200}",
                    self.command,
                    String::from_utf8_lossy(&fresh[start..])
                );
            }
            seen += memchr_iter(b'\n', fresh).count() as u64;
            filled += count;
        }
        let reply = &buffer[..filled];
        // The answers follow the line with their count, which has digits of its own.
        let answers = match self.packing {
            Packing::Arguments | Packing::Blob => &reply[memchr(b'\n', reply).expect("a line")..],
            Packing::Pipeline => reply,
            Packing::Script => {
                let number = String::from_utf8_lossy(&reply[1..]).trim_end().parse();
                return number.expect("a number from the script");
            }
        };
        memchr2_iter(b'1', b't', answers).count() as u64
    }
}

fn put_length(kind: u8, length: usize, wire: &mut Vec<u8>) {
    wire.push(kind);
    wire.extend_from_slice(length.format_into(&mut NumBuffer::new()).as_bytes());
    wire.extend_from_slice(b"\r\n");
}

fn put_string(bytes: &[u8], wire: &mut Vec<u8>) {
    put_length(b'$', bytes.len(), wire);
    wire.extend_from_slice(bytes);
    wire.extend_from_slice(b"\r\n");
}
