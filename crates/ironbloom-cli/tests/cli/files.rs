//! Filters in files.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::{Duration, Instant};

use ironbloom_testkit::wait_until;

use crate::shell::{PROGRAM, Ran, Shell, lines};

#[test]
fn check_prints_what_was_added_and_exits_as_grep_does() {
    let shell = Shell::new();
    shell.pipe("ada\ngrace\n", "add f").ok();
    assert_eq!(shell.pipe("ada\nalan\n", "check f").ok(), "ada\n");
    assert_eq!(shell.pipe("ada\nalan\n", "check f --absent").ok(), "alan\n");
    assert_eq!(shell.pipe("alan\n", "check f --count").exits(1), "0\n");
    shell.pipe("ada\n", "check g").fails_with("no such filter");
}

#[test]
fn every_kind_keeps_its_items_and_its_rate_past_its_capacity() {
    let shell = Shell::new();
    for (kind, options) in [
        ("bloom", ""),
        ("cuckoo", "--cuckoo"),
        ("window", "--window 1h"),
    ] {
        let create = format!("create {kind} --capacity 1k --error 0.5% {options}");
        shell.run(&create).ok();
        shell.run(&create).fails_with("exists");
        shell.run(format!("add {kind} members")).ok();
        assert_eq!(shell.present(kind, "members"), 10_000);
        assert!(shell.present(kind, "strangers") < 75);
        let info = shell.info(kind);
        assert_eq!(info["kind"], kind);
        assert_eq!(info["error_promised"], 0.005);
    }
}

#[test]
fn options_that_an_existing_filter_does_not_meet_are_refused() {
    let shell = Shell::new();
    shell.run("add f members --error 1%").ok();
    shell.run("add f members --error 1%").ok();
    shell.run("add f members --error 1e-6").fails_with("1%");
    shell.run("add f members --cuckoo").fails_with("cuckoo");
    shell.run("add f members --window 5").fails_with("window");
    shell.run("add g members --no-create").fails_with("no such");
}

#[test]
fn a_url_without_its_scheme_does_not_become_a_file() {
    let shell = Shell::new();
    shell.run("add host:6379#f members").fails_with("redis://");
    shell.run("add ./list#1 members").ok();
    assert_eq!(shell.present("list#1", "members"), 10_000);
}

#[test]
fn only_a_cuckoo_filter_removes() {
    let shell = Shell::new();
    shell.run("add c members strangers --cuckoo").ok();
    assert_eq!(
        shell.run("remove c strangers --json").json()["removed"],
        10_000
    );
    assert_eq!(shell.present("c", "members"), 10_000);
    assert!(shell.present("c", "strangers") < 100);
    shell.run("add b members").ok();
    shell.run("remove b members").fails_with("--cuckoo");
}

#[test]
fn a_window_forgets_but_not_early() {
    let shell = Shell::new();
    let started = Instant::now();
    shell.run("add f members --window 300ms").ok();
    wait_until("the items expire", || shell.present("f", "members") == 0);
    assert!(started.elapsed() >= Duration::from_millis(300));
}

#[test]
fn dedup_prints_first_sightings_in_order_and_remembers_in_a_filter() {
    let shell = Shell::new();
    assert_eq!(shell.pipe("b\na\nb\nc\na", "dedup").ok(), "b\na\nc\n");
    assert_eq!(shell.run("dedup members members").ok(), lines(0..10_000));
    for filter in ["bloom", "cuckoo --cuckoo"] {
        let dedup = format!("dedup --filter {filter}");
        assert_eq!(shell.pipe("a\nb\na\n", &dedup).ok(), "a\nb\n");
        assert_eq!(shell.pipe("b\nc\n", &dedup).ok(), "c\n");
    }
    assert_eq!(shell.info("bloom")["error_promised"], 1e-9);
    shell.run("create loose").ok();
    let note = shell.run("dedup --filter loose").stderr();
    assert!(note.contains("drops up to 1% of new lines"), "{note}");
}

#[test]
fn merge_unites_filters_that_are_alike_and_changes_nothing_otherwise() {
    let shell = Shell::new();
    shell.run("add a members --capacity 30k").ok();
    shell.run("add b strangers --capacity 30k").ok();
    shell.run("add other strangers --capacity 50k").ok();
    let before = shell.read("a");
    shell.run("merge a b other").fails_with("capacity");
    assert_eq!(shell.read("a"), before);
    shell.run("merge a b").ok();
    assert_eq!(shell.present("a", "members strangers"), 20_000);
}

#[test]
fn copy_replaces_a_file_only_when_asked() {
    let shell = Shell::new();
    shell.run("add a members").ok();
    shell.run("add b strangers").ok();
    shell.run("copy a b").fails_with("--replace");
    shell.run("copy a b --replace").ok();
    assert_eq!(shell.present("b", "members"), 10_000);
}

#[test]
fn foreign_and_damaged_files_are_named_and_left_alone() {
    let shell = Shell::new();
    shell
        .run("add members strangers")
        .fails_with("members: not an ironbloom filter");
    assert_eq!(shell.read("members"), lines(0..10_000).as_bytes());

    shell.run("add f members").ok();
    let mut bytes = shell.read("f");
    shell.write("short", &bytes[..bytes.len() - 1]);
    bytes[1000] ^= 1;
    shell.write("flipped", bytes);
    for name in ["short", "flipped"] {
        shell
            .run(format!("check {name} members"))
            .fails_with("damaged");
        shell
            .run(format!("add {name} members"))
            .fails_with("damaged");
    }
}

#[test]
fn a_few_items_are_checked_without_reading_the_whole_file() {
    let shell = Shell::new();
    shell.run("add f members --capacity 20M").ok();
    assert_eq!(shell.pipe(lines(0..20), "check f").ok(), lines(0..20));
    // Damage shows which checks read the whole.
    let mut bytes = shell.read("f");
    bytes[10_000] ^= 1;
    shell.write("f", bytes);
    assert_eq!(shell.pipe("item1\n", "check f").ok(), "item1\n");
    shell.run("check f members").fails_with("damaged");
}

#[test]
fn writers_at_the_same_time_lose_nothing() {
    let shell = Shell::new();
    let mut writers: Vec<_> = (0..8).map(|_| shell.start("add f --cuckoo")).collect();
    for (number, writer) in writers.iter_mut().enumerate() {
        writer.send(lines(number * 1250..(number + 1) * 1250));
        writer.0.stdin.take();
    }
    for writer in writers {
        writer.finish().ok();
    }
    assert_eq!(shell.present("f", "members"), 10_000);
    assert_eq!(shell.info("f")["items"], 10_000);
}

#[test]
fn a_killed_writer_leaves_the_file_as_it_was_and_hinders_nobody() {
    let shell = Shell::new();
    shell.run("add f members").ok();
    let before = shell.read("f");
    let mut writer = shell.start("dedup --filter f");
    writer.send("new\n");
    assert_eq!(writer.line(), "new\n");
    writer.0.kill().unwrap();
    writer.finish();
    assert_eq!(shell.read("f"), before);
    shell.run("add f strangers").ok();
    assert!(!shell.path(".f.draft").exists());
}

#[test]
fn a_write_that_finds_no_room_leaves_the_file_as_it_was() {
    let shell = Shell::new();
    shell.run("add f members").ok();
    let before = shell.read("f");
    let script = "trap '' XFSZ; ulimit -f 4; exec \"$0\" add f strangers";
    let limited = shell.program("sh").args(["-c", script, PROGRAM]).output();
    Ran(limited.unwrap()).fails_with("the file is as it was");
    assert_eq!(shell.read("f"), before);
    assert!(!shell.path(".f.draft").exists());
}

#[test]
fn a_write_keeps_links_and_permissions() {
    let shell = Shell::new();
    shell.run("create f").ok();
    fs::set_permissions(shell.path("f"), fs::Permissions::from_mode(0o600)).unwrap();
    symlink("f", shell.path("link")).unwrap();
    shell.run("add link members").ok();
    assert_eq!(shell.present("f", "members"), 10_000);
    let mode = fs::metadata(shell.path("f")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
}

#[test]
fn copy_never_replaces_a_file_that_is_not_a_filter() {
    let shell = Shell::new();
    shell.run("add f members").ok();
    let before = shell.read("members");
    shell
        .run("copy f members --replace")
        .fails_with("not a filter");
    assert!(shell.read("members") == before);
}

#[test]
fn a_new_filter_is_made_where_its_link_points() {
    let shell = Shell::new();
    std::os::unix::fs::symlink("real", shell.path("link")).unwrap();
    shell.run("add link members").ok();
    assert!(shell.path("link").is_symlink());
    assert_eq!(shell.present("real", "members"), 10_000);
}
