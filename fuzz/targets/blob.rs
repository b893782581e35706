//! The blobs of the bulk commands, against the plainest way to split them.
#![no_main]

use ironbloom_fuzz::{Word, parse, seeds};

libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| run(input));

fn write_seeds() {
    let long = [b"\0\x02", &[b'x'; 63][..], b"\n\n\ry\n", &[b'z'; 70]].concat();
    let short = [&b"\x01\x01\x02\0\0\0ab\0\0\0\0"[..], b"\x04\x01aabbcc"];
    seeds::write("blob", short.map(Vec::from).into_iter().chain([long]));
}

fn lines(blob: &[u8]) -> Option<Vec<&[u8]>> {
    let mut lines: Vec<_> = blob.split(|&byte| byte == b'\n').collect();
    lines.pop_if(|last| last.is_empty());
    let has_crlf = blob.windows(2).any(|pair| pair == b"\r\n");
    (!has_crlf && !blob.starts_with("\u{feff}".as_bytes())).then_some(lines)
}

fn prefixed(mut blob: &[u8]) -> Option<Vec<&[u8]>> {
    let mut items = Vec::new();
    while !blob.is_empty() {
        let length = u32::from_le_bytes(*blob.split_off(..4)?.first_chunk()?);
        items.push(blob.split_off(..length as usize)?);
    }
    Some(items)
}

fn run(input: &[u8]) {
    let [packing, count, blob @ ..] = input else {
        return;
    };
    let width = usize::from(packing.saturating_sub(2));
    let digits = width.to_string();
    let (words, expected) = match packing {
        0 => (vec!["key", "LINES"], lines(blob)),
        1 => (vec!["key", "PREFIXED"], prefixed(blob)),
        _ => {
            let fits = width > 0 && blob.len().is_multiple_of(width);
            let items = fits.then(|| blob.chunks(width).collect());
            (vec!["key", "WIDTH", &digits], items)
        }
    };
    let mut args: Vec<_> = words.iter().map(|word| Word(word.as_bytes())).collect();
    args.push(Word(blob));
    let items = parse::bulk(&args).ok().map(|bulk| bulk.items);
    assert_eq!(items.map(Vec::from_iter), expected);
    let (Some(items), Some(expected)) = (items, expected) else {
        return;
    };
    assert_eq!(items.len(), expected.len());

    // A batch that stopped early is replicated as its accepted items, packed anew.
    let count = expected.len().min((*count).into());
    let accepted = parse::prefixed(items.take(count));
    let args = [Word(b"key"), Word(b"PREFIXED"), Word(&accepted)];
    let part = parse::bulk(&args).expect("whole items").items;
    assert_eq!(Vec::from_iter(part), expected[..count]);
}
