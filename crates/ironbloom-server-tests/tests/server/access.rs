//! What the server knows of each command: flags, keys, ACL categories and documentation.

use ironbloom::Plan;
use ironbloom_testkit::{Client, Reply, Server};

const READS: &[&str] = &[
    "BF.EXISTS b a",
    "BF.MEXISTS b a",
    "BF.BULKEXISTS b LINES a",
    "BF.CARD b",
    "BF.INFO b",
    "BF.STATS b",
    "BF.DEBUG b",
    "BF.SCANDUMP b 0",
    "CF.EXISTS c a",
    "CF.MEXISTS c a",
    "CF.BULKEXISTS c LINES a",
    "CF.COUNT c a",
    "CF.INFO c",
    "CF.STATS c",
    "CF.DEBUG c",
    "CF.SCANDUMP c 0",
];

const WRITES: &[&str] = &[
    "BF.RESERVE b 0.01 100",
    "BF.ADD b a",
    "BF.MADD b a",
    "BF.INSERT b ITEMS a",
    "BF.BULKADD b LINES a",
    "BF.LOADCHUNK b 1 data",
    "BF.MERGE b b",
    "BF.CLEAR b",
    "BF.ROTATE b 0",
    "CF.RESERVE c 100",
    "CF.ADD c a",
    "CF.ADDNX c a",
    "CF.INSERT c ITEMS a",
    "CF.INSERTNX c ITEMS a",
    "CF.BULKADD c LINES a",
    "CF.DEL c a",
    "CF.BULKDEL c LINES a",
    "CF.COMPACT c",
    "CF.LOADCHUNK c 1 data",
    "CF.CLEAR c",
];

fn all_commands() -> impl Iterator<Item = &'static str> {
    READS.iter().chain(WRITES).copied()
}

fn name_of(command: &str) -> String {
    command.split(' ').next().unwrap().to_lowercase()
}

/// A connection of a user who has the given ACL rules, or the server's refusal of those rules.
fn user(server: &Server, rules: &str) -> Result<Client, Reply> {
    let mut client = server.client();
    let created = client.run(format!("ACL SETUSER tester reset on nopass {rules}"));
    if created.is_error() {
        return Err(created);
    }
    client.run("AUTH tester any").ok();
    Ok(client)
}

fn permitted(client: &mut Client) -> Vec<&'static str> {
    let is_refused =
        |reply: Reply| matches!(reply, Reply::Error(text) if text.starts_with("NOPERM"));
    all_commands()
        .filter(|command| !is_refused(client.run(command)))
        .collect()
}

#[test]
fn every_command_is_flagged_as_a_read_or_a_write_and_names_its_key() {
    let server = Server::start();
    let mut client = server.client();
    let listed = client.run("COMMAND");
    let is_ours = |entry: &&Reply| {
        matches!(
            entry.array()[0].text().to_lowercase().split_once('.'),
            Some(("bf" | "cf", _))
        )
    };
    assert_eq!(
        listed.array().iter().filter(is_ours).count(),
        all_commands().count()
    );

    for command in all_commands() {
        let info = client.run(format!("COMMAND INFO {}", name_of(command)));
        let flags = info.array()[0].array()[2].array();
        let is_write = WRITES.contains(&command);
        assert_eq!(
            flags.contains(&Reply::status("write")),
            is_write,
            "{command}"
        );
        assert_eq!(
            flags.contains(&Reply::status("readonly")),
            !is_write,
            "{command}"
        );
        let keys = client.run(format!("COMMAND GETKEYS {command}"));
        assert_eq!(
            keys.array()[0].text(),
            command.split(' ').nth(1).unwrap(),
            "{command}"
        );
    }
    let merged = client.run("COMMAND GETKEYS BF.MERGE x y z");
    assert_eq!(merged.array(), ["x", "y", "z"].map(Reply::bulk));
}

#[test]
fn the_read_and_write_categories_admit_just_their_commands() {
    let server = Server::start();
    let has_categories = server
        .program()
        .has("ACL categories for module commands", 7, 2);
    for (category, commands) in [("read", READS), ("write", WRITES)] {
        let mut client = user(&server, &format!("~* +@{category}")).unwrap();
        assert_eq!(
            permitted(&mut client),
            if has_categories { commands } else { &[] }
        );
    }
}

#[test]
fn the_bloom_and_cuckoo_categories_admit_just_their_family() {
    let server = Server::start();
    for (category, prefix) in [("bloom", "BF."), ("cuckoo", "CF.")] {
        let client = user(&server, &format!("~* +@{category}"));
        if server
            .program()
            .has("ACL categories of a module's own", 7, 4)
        {
            let family: Vec<_> = all_commands()
                .filter(|command| command.starts_with(prefix))
                .collect();
            assert_eq!(permitted(&mut client.unwrap()), family);
        } else {
            client.err().unwrap().fails_with("category");
        }
    }
}

#[test]
fn a_merge_needs_to_write_its_destination_and_to_read_each_source() {
    let server = Server::start();
    if !server.program().has("read and write key permissions", 7, 0) {
        assert!(user(&server, "%R~* +@all").is_err());
        return;
    }
    let mut merger = user(&server, "~mine %R~shared +@all").unwrap();
    server.client().run("BF.ADD shared a");
    merger.run("BF.MERGE mine shared").ok();
    merger.run("BF.MERGE shared mine").fails_with("NOPERM");
    merger
        .run("BF.MERGE mine shared secret")
        .fails_with("NOPERM");
    let script = "return redis.call('BF.MERGE', 'mine', unpack(ARGV))";
    merger.eval(script, &[], &["shared"]).ok();
    server.client().run("BF.ADD secret a");
    merger
        .eval(script, &[], &["shared", "secret"])
        .fails_with("access");
}

#[test]
fn key_permissions_admit_just_their_commands_also_in_scripts() {
    let server = Server::start();
    let mut cases = vec![("~other", vec![]), ("~*", all_commands().collect())];
    if server.program().has("read and write key permissions", 7, 0) {
        // A merge reads its sources.
        let writes = WRITES.iter().filter(|it| !it.starts_with("BF.MERGE"));
        cases.extend([
            ("%R~*", READS.to_vec()),
            ("%W~*", writes.copied().collect()),
        ]);
    }
    // It names no key, so only the check of the command inside it can refuse.
    let script = "local reply = redis.pcall(unpack(ARGV))
        return type(reply) == 'table' and reply.err or ''";
    for (pattern, expected) in cases {
        let mut client = user(&server, &format!("{pattern} +@all")).unwrap();
        assert_eq!(permitted(&mut client), expected, "{pattern}");
        let in_script = all_commands().filter(|command| {
            let reply = client.eval(script, &[], &command.split(' ').collect::<Vec<_>>());
            !["No permissions", "can't access"]
                .iter()
                .any(|it| reply.text().contains(it))
        });
        assert_eq!(in_script.collect::<Vec<_>>(), expected, "{pattern}");
    }
}

#[test]
fn the_forms_that_carry_a_plan_or_a_time_need_to_write_their_key_and_nothing_else() {
    let server = Server::start();
    let mut admin = server.client();
    let mut cases = vec![("~other ~PLAN ~TIME", false), ("~key", true)];
    if server.program().has("read and write key permissions", 7, 0) {
        cases.extend([("%R~*", false), ("%W~key", true)]);
    }
    let [bloom, cuckoo] =
        [Plan::bloom, Plan::cuckoo].map(|plan| plan(100, 0.01).unwrap().to_bytes());
    for (command, decision, rest) in [
        ("BF.INSERT key PLAN", &bloom[..], "ITEMS a"),
        ("BF.BULKADD key PLAN", &bloom, "LINES a"),
        ("CF.INSERT key PLAN", &cuckoo, "ITEMS a"),
        ("CF.INSERTNX key PLAN", &cuckoo, "ITEMS a"),
        ("CF.BULKADD key PLAN", &cuckoo, "LINES a"),
        ("BF.INSERT key TIME", b"1000", "ITEMS a"),
        ("BF.BULKADD key TIME", b"1000", "LINES a"),
    ] {
        let words = |text: &'static str| text.split(' ').map(str::as_bytes);
        let words: Vec<_> = words(command)
            .chain([decision])
            .chain(words(rest))
            .collect();
        let keys = admin.run_with("COMMAND GETKEYS", &words);
        assert_eq!(keys.array(), [Reply::bulk("key")], "{command}");
        // The script names no key, so only the check of the command inside it can refuse.
        for prefix in [&[][..], &["EVAL", "return redis.call(unpack(ARGV))", "0"]] {
            for &(pattern, may) in &cases {
                admin.run("DEL key");
                if command.ends_with("TIME") {
                    admin.run("BF.RESERVE key 0.01 100 WINDOW 1000").ok();
                }
                let mut client = user(&server, &format!("{pattern} +@all")).unwrap();
                let prefix = prefix.iter().map(|word| word.as_bytes());
                let reply = client.call(prefix.chain(words.iter().copied()));
                let added = admin.run(format!("{}.EXISTS key a", &command[..2])).flag();
                assert_eq!(
                    (!reply.is_error(), added),
                    (may, may),
                    "{command} {pattern}: {reply:?}"
                );
            }
        }
    }
}

#[test]
fn every_command_has_the_documentation_that_redis_cli_shows_as_hints() {
    let server = Server::start();
    let mut client = server.client();
    if !server.program().has("COMMAND DOCS", 7, 0) {
        client
            .run("COMMAND DOCS bf.add")
            .fails_with("unknown subcommand");
        return;
    }
    for name in all_commands().map(name_of) {
        let reply = client.run(format!("COMMAND DOCS {name}"));
        let docs = &reply.array()[1];
        assert!(!docs.field("summary").text().is_empty(), "{name}");
        assert_eq!(
            docs.field("arguments").array()[0].field("type").text(),
            "key",
            "{name}"
        );
    }
}
