//! One filter over the three primaries of a real cluster.

use ironbloom_testkit::{Reply, Server, wait_until};

use crate::doctor::findings;
use crate::shell::{Shell, key, lines, url};

struct Cluster([Server; 3]);

impl Cluster {
    fn start() -> Self {
        let cluster = Self([(); 3].map(|()| Server::setup().start_node()));
        for (number, server) in cluster.0.iter().enumerate() {
            let mut client = server.client();
            let slots = (number * 16384 / 3..(number + 1) * 16384 / 3).map(|it| it.to_string());
            client
                .run_with("CLUSTER ADDSLOTS", slots.collect::<Vec<_>>())
                .ok();
            client
                .run(format!("CLUSTER SET-CONFIG-EPOCH {}", number + 1))
                .ok();
        }
        for (from, to) in [(0, 1), (0, 2), (1, 2)] {
            let meet = format!("CLUSTER MEET 127.0.0.1 {}", cluster.0[to].port());
            cluster.0[from].client().run(meet).ok();
        }
        for server in &cluster.0 {
            wait_until("the cluster is up", || {
                let info = server.client().run("CLUSTER INFO");
                info.text().contains("cluster_state:ok")
            });
        }
        cluster
    }

    fn owner(&self, key: &str) -> usize {
        let has_slot = |server: &Server| !server.client().run(format!("EXISTS {key}")).is_error();
        self.0.iter().position(has_slot).unwrap()
    }

    fn run(&self, key: &str, command: String) -> Reply {
        self.0[self.owner(key)].client().run(command)
    }

    /// Moves a key's slot to the next node as `redis-cli --cluster` does, and calls `between` after
    /// each step.
    fn move_slot(&self, key: &str, mut between: impl FnMut()) {
        let owner = self.owner(key);
        let (port, third) = (self.0[(owner + 1) % 3].port(), &self.0[(owner + 2) % 3]);
        let (mut from, mut to) = (self.0[owner].client(), self.0[(owner + 1) % 3].client());
        let slot = from.run(format!("CLUSTER KEYSLOT {key}")).int();
        let (from_id, to_id) = (from.run("CLUSTER MYID"), to.run("CLUSTER MYID"));
        let set = |state: &str, id: &Reply| format!("CLUSTER SETSLOT {slot} {state} {}", id.text());
        to.run(set("IMPORTING", &from_id)).ok();
        from.run(set("MIGRATING", &to_id)).ok();
        between();
        from.run(format!("MIGRATE 127.0.0.1 {port} {key} 0 60000"))
            .ok();
        between();
        for client in [&mut to, &mut from, &mut third.client()] {
            client.run(set("NODE", &to_id)).ok();
        }
        between();
    }
}

#[test]
fn a_sharded_filter_loses_and_repeats_no_item_while_slots_move() {
    let (shell, cluster) = (Shell::new(), Cluster::start());
    let filter = key(&cluster.0[0], "f");
    shell
        .run(format!("create {filter} --cuckoo --shards 6"))
        .ok();
    for server in &cluster.0 {
        assert!(server.client().run("DBSIZE").int() > 0);
    }
    let mut add = shell.start(format!("add {filter}"));
    let mut sent = 0;
    for shard in 0..6 {
        cluster.move_slot(&format!("f:shard:{shard}"), || {
            shell.write("added", lines(0..sent));
            // More than a pipe holds, so adds are under way during the check and the next step.
            add.send(lines(sent..sent + 20_000));
            wait_until("the earlier items are in", || {
                shell.present(&filter, "added") == sent
            });
            sent += 20_000;
        });
    }
    add.finish().ok();
    shell.write("added", lines(0..sent));
    assert_eq!(shell.present(&filter, "added"), sent);
    assert_eq!(shell.info(&filter)["items"], sent);
    let errors = cluster
        .0
        .iter()
        .flat_map(|it| it.client().info("errorstats"));
    assert!(errors.into_iter().any(|(name, _)| name == "errorstat_ASK"));
}

#[test]
fn shards_follow_the_documented_rule_and_travel_together() {
    let (shell, cluster) = (Shell::new(), Cluster::start());
    let [filter, copy, plain] = ["f", "copy", "odd}{name"].map(|it| key(&cluster.0[1], it));
    shell
        .run(format!("add {filter} members --shards 7 --capacity 20k"))
        .ok();
    assert!(shell.present(&filter, "strangers") < 100);
    // 0xcbf43926, the CRC-32 of these digits, is 5 modulo 7.
    shell.pipe("123456789", format!("add {filter}")).ok();
    assert_eq!(cluster.run("f", "HGET f shards".into()).text(), "7");
    assert!(
        cluster
            .run("f:shard:5", "BF.EXISTS f:shard:5 123456789".into())
            .flag()
    );

    shell
        .run(format!("add {copy} strangers --shards 7 --capacity 20k"))
        .ok();
    shell.run(format!("merge {filter} {copy}")).ok();
    shell.run(format!("copy {filter} {copy} --replace")).ok();
    assert_eq!(shell.present(&copy, "members strangers"), 20_000);

    shell.run("add file members").ok();
    shell.run(format!("copy file {plain}")).ok();
    assert_eq!(shell.present(&plain, "members"), 10_000);
    shell
        .run(format!("copy file {filter} --replace"))
        .fails_with("shards");
    shell
        .run(format!("copy {filter} whole"))
        .fails_with("one shard");
    let tagged = format!("create {} --shards 3", key(&cluster.0[0], "{tag}"));
    shell.run(tagged).fails_with("one node");
    let report = shell
        .run(format!("doctor {} --json", url(&cluster.0[2])))
        .json();
    assert_eq!(report["filters"], 15);
}

#[test]
fn a_missing_shard_or_count_is_an_error_and_is_not_made_again() {
    let (shell, server) = (Shell::new(), Server::start());
    for (name, lost, cause) in [
        ("a", "a:shard:2", "a:shard:2 is missing"),
        ("b", "b", "HSET b shards"),
    ] {
        let (filter, mut client) = (key(&server, name), server.client());
        shell.run(format!("add {filter} members --shards 4")).ok();
        assert_eq!(client.run(format!("DEL {lost}")).int(), 1);
        for verb in ["check", "add", "add --shards 4", "dedup --filter"] {
            shell
                .run(format!("{verb} {filter} members"))
                .fails_with(cause);
        }
        assert_eq!(client.run(format!("EXISTS {lost}")).int(), 0);
    }
    let ran = shell.run(format!("doctor {} --json", url(&server)));
    assert_eq!(findings(&ran)[0], "broken_shards 2");
}
