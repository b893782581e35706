//! Input as people save it. `dedup` prints the items that it read.

use std::io::Write;

use flate2::write::GzEncoder;

use crate::shell::{Shell, lines};

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_way_to_save_lines_gives_the_same_items() {
    let (shell, clean) = (Shell::new(), "ada\nżółw\n");
    for saved in [
        "ada\r\nżółw\r\n".into(),
        "\u{feff}ada\n\u{feff}żółw".into(),
        "\n\r\nada\n\n\nżółw\r".into(),
        utf16("\u{feff}ada\r\nżółw\r\n", u16::to_le_bytes),
        utf16("\u{feff}ada\nżółw", u16::to_be_bytes),
        [gzip("ada\n"), gzip("żółw\n")].concat(),
        zstd::encode_all(clean.as_bytes(), 1).unwrap(),
    ] {
        assert_eq!(shell.pipe(&saved, "dedup").ok(), clean, "{saved:?}");
    }
    let legacy = shell.pipe(b"ada\n\xbf\xf3\xb3w\n", "dedup --encoding windows-1250");
    assert_eq!(legacy.ok(), clean);
    let long = lines(0..50_000).replace("item", "żółw🐢");
    let unmarked = utf16(&long, u16::to_le_bytes);
    assert!(shell.pipe(unmarked, "dedup --encoding utf-16le").ok() == long);
}

#[test]
fn other_bytes_pass_unchanged() {
    let odd = b" padded \n\xff\xfe\x00\n\ttab\na\rb\n\"quoted\",x\n";
    assert_eq!(Shell::new().pipe(odd, "dedup").0.stdout, odd);
}

#[test]
fn lines_are_whole_across_reads_and_apart_across_files() {
    let shell = Shell::new();
    let text = lines(0..50_000) + &"x".repeat(1 << 20) + "\nlast";
    shell.write("a", text.replace('\n', "\r\n"));
    assert!(shell.pipe("next", "dedup a -").ok() == text + "\nnext\n");
}

#[test]
fn input_that_cannot_be_read_is_named_and_nothing_is_saved() {
    let shell = Shell::new();
    let long = "a\n\n".to_owned() + &"x".repeat((16 << 20) + 1) + "\n";
    shell.pipe(long, "add f").fails_with("line 3 is longer");
    shell.pipe("a\rb\r", "add f").fails_with("carriage return");
    shell
        .pipe("a\rb\r\n", "add f")
        .fails_with("carriage return");
    shell.pipe(b"PK\x03\x04", "add f").fails_with("spreadsheet");
    for (saved, cause) in [
        (utf16("ada\r\n", u16::to_le_bytes), "--encoding utf-16le"),
        (utf16("a\n", u16::to_be_bytes), "--encoding utf-16be"),
        (b"\xff\xfe\0\0a\0\0\0".into(), "UTF-32"),
        (b"\xff\xfea\0\n\0b".into(), "not UTF-16LE"),
    ] {
        shell.pipe(saved, "add f").fails_with(cause);
    }
    shell
        .pipe(b"a\x81\xff\n", "add f --encoding shift_jis")
        .fails_with("not Shift_JIS");
    shell.run("add f members typo").fails_with("typo");
    let text = lines(0..1000);
    for packed in [gzip(&text), zstd::encode_all(text.as_bytes(), 1).unwrap()] {
        shell.write("cut", &packed[..packed.len() - 3]);
        shell.run("add f cut").fails_with("cut: ");
    }
    assert!(!shell.path("f").exists());
}

#[test]
fn every_way_to_save_a_table_gives_the_same_column() {
    let shell = Shell::new();
    for saved in [
        "id,email\n1,a@x\n2,b@x\n",
        "\u{feff}email,id\r\na@x,1\r\nb@x,2",
        "id;email\n1,5;a@x\n2,5;b@x\n",
        "id\tEmail\r1\ta@x\r2\tb@x\r",
        "Our users, 2026\n\nid|email\n1|a@x\n|\n3|\n2|b@x\n",
        "\"note\",\"email\"\n\"one,\n\"\"two\"\"\",\"a@x\"\n,b@x,,\n",
        "id, email\n1, a@x\n2, b@x\n",
        "email\na@x\nb@x\n",
        "Email,\nid,email\n1,a@x\n2,b@x\n",
        "Email\nid;email\n1;a@x\n2;b@x\n",
        "email,id\r\na@x,1\r\n\u{feff}\"b@x\",2\r\n",
    ] {
        let items = shell.pipe(saved, "dedup --column email").ok();
        assert_eq!(items, "a@x\nb@x\n", "{saved:?}");
    }
    for saved in [
        "id;email\n1;a@x\n",
        "Users\nid,email\n1,a@x\n",
        "Users,\nid, email\n1, a@x\n",
        ",email\n0,a@x\n",
        "id,email\n1,a@x,more\n2,,more\n",
    ] {
        let numbered = shell.pipe(saved, "dedup --column 2 --header");
        assert_eq!(numbered.ok(), "a@x\n", "{saved:?}");
    }
    let colons = shell.pipe("1:a,b\n", "dedup --column 2 --delimiter :");
    assert_eq!(colons.ok(), "a,b\n");
}

#[test]
fn a_header_that_may_be_the_first_of_two_is_shown() {
    let (shell, dedup) = (Shell::new(), "dedup --column 2 --header");
    let doubtful = shell.pipe("Who,,When\nid,email,day\n1,a@x,2\n", dedup);
    assert!(doubtful.stderr().ends_with("a name: Who,,When\n"));
    assert_eq!(shell.pipe("id,email\n1,a@x\n", dedup).stderr(), "");
}

#[test]
fn a_long_table_is_read_to_its_end() {
    let table = "id,item\n".to_owned() + &lines(0..50_000).replace("item", "\"\n\",item");
    assert!(Shell::new().pipe(table, "dedup --column item").ok() == lines(0..50_000));
}

#[test]
fn an_unclear_table_is_refused_with_the_cause() {
    let shell = Shell::new();
    for (saved, column, cause) in [
        ("id,mail\n1,a@x\n", "email", "begins:\n  id,mail\n  1,a@x"),
        ("email,email\na,b\n", "email", "columns 1 and 2"),
        (
            "name,email\r\n\r\nDoe, J,a@x\r\n",
            "email",
            "line 3 has 3 fields",
        ),
        ("name,email\nDoe\n", "email", "line 2 has no column 2"),
        (
            "email,note\na@x,\"open\nb@x,\n",
            "email",
            "line 2 is never closed",
        ),
        ("1,5;a\n2,5;b\n", "2", "--delimiter"),
    ] {
        let add = format!("add f --column {column}");
        shell.pipe(saved, add).fails_with(cause);
    }
}
