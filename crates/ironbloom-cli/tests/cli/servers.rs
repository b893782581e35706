//! Filters on one server.

use ironbloom_testkit::{Family, Server, WordLists, items, wait_until};

use crate::shell::{Shell, key, lines, url};

#[test]
fn items_are_the_same_here_and_from_any_client() {
    let (shell, server) = (Shell::new(), Server::start());
    let filter = key(&server, "f");
    shell.run(format!("add {filter} members")).ok();
    let mut client = server.client();
    client.assert_holds(Family::Bloom, "f", &items("item", 0..10_000));
    client.add(Family::Bloom, "f", &["żółw", "two\nlines"]);
    let csv = shell.pipe(
        "żółw\n\"two\nlines\"\n",
        format!("check {filter} --column 1 -c"),
    );
    assert_eq!(csv.ok(), "2\n");
    for odd in ["ends\r", "\u{feff}marked"] {
        let add = format!("add {filter} --column 1");
        shell.pipe(format!("\"{odd}\"\n"), add).ok();
        client.assert_holds(Family::Bloom, "f", &[odd]);
    }
}

#[test]
fn every_kind_answers_alike_in_a_file_on_servers_and_back() {
    let (shell, server) = (Shell::new(), Server::start());
    let kinds = ["", "--capacity 2M", "--cuckoo", "--window 1h --seed random"];
    for (file, options) in ["a", "b", "c", "d"].into_iter().zip(kinds) {
        shell.run(format!("add {file} members {options}")).ok();
        let check = |filter: &str| shell.run(format!("check {filter} members strangers")).ok();
        let second = format!("{}/3#{file}", url(&server));
        let mut source = file.to_owned();
        for target in [key(&server, file), second, format!("{file}.back")] {
            shell.run(format!("copy {source} {target}")).ok();
            assert!(check(&target) == check(file), "{target}");
            for figure in ["kind", "items", "error_promised", "window_seconds"] {
                assert_eq!(shell.info(&target)[figure], shell.info(file)[figure]);
            }
            source = target;
        }
        assert_eq!(server.client().run(format!("TTL {file}")).int(), -1);
    }
    assert_eq!(server.client().run("DBSIZE").int(), 4);
}

#[test]
fn real_words_answer_alike_in_a_file_on_a_server_and_back() {
    let (shell, server) = (Shell::new(), Server::start());
    for list in ["polish", "american-english-insane"] {
        std::os::unix::fs::symlink(WordLists::folder().join(list), shell.path(list)).unwrap();
    }
    let filter = key(&server, "words");
    let added = shell.run("add words polish --json").json();
    assert!(added["items"].as_u64() > Some(4_000_000));
    shell.run(format!("copy words {filter}")).ok();
    shell.run(format!("copy {filter} back")).ok();
    let answers = ["words", &filter, "back"].map(|filter| {
        shell
            .run(format!("check {filter} polish --absent"))
            .exits(1);
        shell
            .run(format!("check {filter} american-english-insane"))
            .ok()
    });
    assert!(answers[0] == answers[1] && answers[1] == answers[2]);
}

#[test]
fn the_redisbloom_layout_works_in_a_file_and_returns_bit_for_bit() {
    let (shell, server) = (Shell::new(), Server::start());
    let mut client = server.client();
    client.run("BF.RESERVE b 0.01 1000 LAYOUT redisbloom").ok();
    client.run("CF.RESERVE c 40000 LAYOUT redisbloom").ok();
    for (family, name) in [(Family::Bloom, "b"), (Family::Cuckoo, "c")] {
        let filter = key(&server, name);
        shell.run(format!("add {filter} members")).ok();
        shell.run(format!("copy {filter} {name}")).ok();
        assert_eq!(shell.info(name)["layout"], "redisbloom");
        assert_eq!(shell.present(name, "members"), 10_000);
        shell.run(format!("add {name} strangers")).ok();
        shell.run(format!("add {filter} strangers")).ok();
        shell.run(format!("copy {name} {filter}.back")).ok();
        let back = client.scandump(family, &format!("{name}.back"));
        assert!(back == client.scandump(family, name));
    }
}

#[test]
fn a_cuckoo_filter_counts_removes_and_dedups() {
    let (shell, server) = (Shell::new(), Server::start());
    let filter = key(&server, "c");
    shell
        .run(format!(
            "add {filter} members members --cuckoo --error 1e-9"
        ))
        .ok();
    shell.run(format!("remove {filter} members")).ok();
    assert_eq!(shell.info(&filter)["items"], 10_000);
    let new = shell.run(format!(
        "dedup --filter {filter} members strangers strangers"
    ));
    assert!(new.ok() == lines(10_000..20_000));
}

#[test]
fn a_missing_or_wrong_key_is_an_error_and_never_absent() {
    let (shell, server) = (Shell::new(), Server::start());
    let filter = key(&server, "k");
    shell
        .run(format!("check {filter} members"))
        .fails_with("no such filter");
    server.client().run("SET k text").ok();
    shell.run("add f members").ok();
    for arguments in ["check K members", "add K members", "copy f K --replace"] {
        shell
            .run(arguments.replace('K', &filter))
            .fails_with("not a filter");
    }
    assert_eq!(server.client().run("GET k").text(), "text");
}

#[test]
fn a_filter_that_goes_during_an_add_is_not_made_again() {
    let (shell, server) = (Shell::new(), Server::start());
    let mut add = shell.start(format!("add {}", key(&server, "f")));
    add.send("first\n");
    let mut client = server.client();
    wait_until("the filter is deleted", || client.run("DEL f").int() == 1);
    add.send("second\n");
    add.finish().fails_with("the key f has gone");
    assert_eq!(client.run("DBSIZE").int(), 0);
}

#[test]
fn a_server_that_forbids_adds_to_create_is_obeyed() {
    let server = Server::setup().load_arguments("AUTO_CREATE no").start();
    let (shell, filter) = (Shell::new(), key(&server, "f"));
    shell
        .run(format!("add {filter} members"))
        .fails_with("ironbloom create");
    shell.run(format!("create {filter}")).ok();
    shell.run(format!("add {filter} members")).ok();
}

#[test]
fn a_refused_add_is_an_error() {
    let (shell, server) = (Shell::new(), Server::start());
    server.client().run("BF.RESERVE f 0.01 100 NONSCALING").ok();
    shell
        .run(format!("add {} members", key(&server, "f")))
        .fails_with("full");
}

#[test]
fn copy_replaces_a_key_only_when_asked_and_complete() {
    let server = Server::setup().config("maxmemory 10mb").start();
    let (shell, filter) = (Shell::new(), key(&server, "f"));
    shell.run(format!("add {filter} members")).ok();
    shell.run("add small strangers").ok();
    shell.run("create large --capacity 20M").ok();
    shell
        .run(format!("copy small {filter}"))
        .fails_with("--replace");
    shell
        .run(format!("copy large {filter} --replace"))
        .fails_with("memory");
    assert_eq!(shell.present(&filter, "members"), 10_000);
    assert_eq!(server.client().run("DBSIZE").int(), 1);
    shell.run(format!("copy small {filter} --replace")).ok();
    assert_eq!(shell.present(&filter, "strangers"), 10_000);
}

#[test]
fn merge_goes_between_files_and_keys() {
    let (shell, server) = (Shell::new(), Server::start());
    let (filter, fresh) = (key(&server, "f"), key(&server, "fresh"));
    shell.run(format!("add {filter} members")).ok();
    shell.run("add file strangers").ok();
    for (target, sources) in [
        ("union", format!("file {filter}")),
        (&fresh, format!("file {filter}")),
        (&filter, "file".to_owned()),
    ] {
        shell.run(format!("merge {target} {sources}")).ok();
        assert_eq!(shell.present(target, "members strangers"), 20_000);
    }
    assert_eq!(server.client().run("DBSIZE").int(), 2);
}

#[test]
fn a_server_without_the_module_is_named_as_such() {
    let server = Server::setup().module(None).start();
    let add = format!("add {} members", key(&server, "f"));
    Shell::new().run(add).fails_with("no filter module");
}
