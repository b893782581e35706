//! Servers that run RedisBloom.

use ironbloom_testkit::{Module, Server};

use crate::doctor::findings;
use crate::shell::{Shell, key, url};

fn redisbloom() -> Server {
    Server::setup().module(Module::RedisBloom).start()
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn the_standard_commands_do_the_same_jobs() {
    let (shell, server) = (Shell::new(), redisbloom());
    let (bloom, cuckoo) = (key(&server, "b"), key(&server, "c"));
    shell.run(format!("add {bloom} members")).ok();
    assert_eq!(shell.present(&bloom, "members"), 10_000);
    assert_eq!(shell.info(&bloom)["error_promised"], 0.01);
    shell
        .run(format!(
            "add {cuckoo} members strangers --cuckoo --capacity 50k"
        ))
        .ok();
    shell.run(format!("remove {cuckoo} strangers")).ok();
    assert_eq!(shell.present(&cuckoo, "members"), 10_000);
    assert_eq!(shell.info(&cuckoo)["items"], 10_000);

    let window = format!("create {} --window 5", key(&server, "w"));
    shell.run(window).fails_with("RedisBloom");
    let mut check = shell.start(format!("check {bloom} --absent"));
    check.send("nobody\n");
    assert_eq!(check.line(), "nobody\n");
    assert_eq!(server.client().run("DEL b").int(), 1);
    check.send("item1\n");
    assert_eq!(check.finish().fails_with("has gone").lines().count(), 1);
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn its_filters_travel_through_ironbloom_and_a_file_and_back() {
    let (shell, theirs, ours) = (Shell::new(), redisbloom(), Server::start());
    for (name, input) in [
        ("bloom", "members"),
        ("cuckoo", "members --cuckoo"),
        ("empty", "--cuckoo"),
    ] {
        let mut source = key(&theirs, name);
        shell.run(format!("add {source} {input}")).ok();
        let check = |filter: &str| {
            shell
                .run(format!("check {filter} members strangers -v"))
                .ok()
        };
        let absent = check(&source);
        for target in [key(&ours, name), name.to_owned(), format!("{source}.back")] {
            shell.run(format!("copy {source} {target}")).ok();
            assert!(check(&target) == absent, "{target}");
            source = target;
        }
    }
    shell.run("add native members").ok();
    let copy = format!("copy native {}", key(&theirs, "native"));
    shell.run(copy).fails_with("cannot read a native filter");
}

#[test]
#[ignore = "needs REDISBLOOM_SO"]
fn plan_gives_its_size_and_doctor_finds_what_hinders_a_move() {
    let (shell, server) = (Shell::new(), redisbloom());
    let mut client = server.client();
    client.run("BF.RESERVE b 0.01 1000000").ok();
    let size = client.run("BF.INFO b").field("Size").int();
    let plan = shell.run("plan --items 1M --json").json();
    assert!((0..200).contains(&(size - plan["redisbloom"]["bytes"].as_i64().unwrap())));

    for sketch in [
        "CMS.INITBYDIM s 9 9",
        "TOPK.RESERVE t 5",
        "TDIGEST.CREATE d",
    ] {
        client.run(sketch).ok();
    }
    shell
        .run(format!("add {} members --cuckoo", key(&server, "c")))
        .ok();
    let ran = shell.run(format!("doctor {} --json", url(&server)));
    assert_eq!(findings(&ran), ["unsupported_type 3", "past_promise 1"]);
}
