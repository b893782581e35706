//! The `redis` crate's Bloom methods, and raw cuckoo commands, on the server at `REDIS_URL`.

use std::collections::HashMap;
use std::env;

use redis::bloom::BloomFilterScalingOptions::ExpansionRate;
use redis::bloom::{BloomFilterDumpIterator, BloomFilterInfoType, BloomFilterInsertOptions};
use redis::{Client, Connection, FromRedisValue, RedisResult, ToRedisArgs, TypedCommands, cmd};

fn in_both_protocols(name: &str, test: impl Fn(&mut Connection, &str) -> RedisResult<()>) {
    let url = env::var("REDIS_URL").expect("REDIS_URL should name a server with the module");
    for protocol in ["resp2", "resp3"] {
        let client = Client::open(format!("{url}?protocol={protocol}")).unwrap();
        let key = format!("redis-crate:{name}:{protocol}");
        test(&mut client.get_connection().unwrap(), &key).expect(protocol);
    }
}

fn raw<T: FromRedisValue>(redis: &mut Connection, name: &str, arguments: impl ToRedisArgs) -> T {
    cmd(name).arg(arguments).query(redis).expect(name)
}

#[test]
fn bloom_methods_work() {
    in_both_protocols("bloom", |redis, key| {
        redis.bf_reserve_options(key, 0.001, 1000, ExpansionRate(4))?;
        let again = redis.bf_reserve(key, 0.001, 1000).unwrap_err();
        assert_eq!(again.detail(), Some("item exists"));
        assert!(redis.bf_add(key, "a")?);
        assert_eq!(redis.bf_madd(key, &["a", "b"])?, [false, true]);
        let no_create = BloomFilterInsertOptions::default().nocreate();
        assert_eq!(
            redis.bf_insert_options(key, &["b", "c"], no_create)?,
            [false, true]
        );
        assert!(redis.bf_exists(key, "a")?);
        assert_eq!(redis.bf_mexists(key, &["c", "z"])?, [true, false]);
        assert_eq!(redis.bf_card(key)?, 3);
        assert_eq!(redis.bf_info(key)?["Expansion rate"], 4.0);
        assert_eq!(
            redis.bf_info_type(key, BloomFilterInfoType::Capacity)?,
            1000.0
        );
        Ok(())
    });
}

#[test]
fn cuckoo_commands_work() {
    in_both_protocols("cuckoo", |redis, key| {
        raw::<()>(redis, "CF.RESERVE", (key, 1000, "BUCKETSIZE", 4));
        assert!(raw::<bool>(redis, "CF.ADD", (key, "a")));
        assert!(!raw::<bool>(redis, "CF.ADDNX", (key, "a")));
        let added: Vec<bool> = raw(redis, "CF.INSERT", (key, "ITEMS", "a", "b"));
        assert_eq!(added, [true, true]);
        let added: Vec<i64> = raw(redis, "CF.INSERTNX", (key, "ITEMS", "b", "c"));
        assert_eq!(added, [0, 1]);
        assert_eq!(raw::<u64>(redis, "CF.COUNT", (key, "a")), 2);
        assert!(raw::<bool>(redis, "CF.DEL", (key, "b")));
        assert!(!raw::<bool>(redis, "CF.EXISTS", (key, "b")));
        let info: HashMap<String, u64> = raw(redis, "CF.INFO", key);
        assert_eq!(
            (info["Number of items inserted"], info["Bucket size"]),
            (3, 4)
        );
        Ok(())
    });
}

#[test]
fn a_grown_bloom_filter_is_dumped_and_loaded() {
    in_both_protocols("bloom-dump", |redis, key| {
        let (copy, items) = (format!("{key}:copy"), Vec::from_iter(0..5000));
        redis.bf_insert(key, &items)?;
        for chunk in Vec::from_iter(BloomFilterDumpIterator::new(redis, key)) {
            redis.bf_loadchunk(&copy, chunk?)?;
        }
        assert_eq!(redis.bf_mexists(&copy, &items)?, [true; 5000]);
        Ok(())
    });
}

#[test]
fn a_grown_cuckoo_filter_is_dumped_and_loaded() {
    in_both_protocols("cuckoo-dump", |redis, key| {
        let (copy, items) = (format!("{key}:copy"), Vec::from_iter(0..5000));
        raw::<()>(redis, "CF.INSERT", (key, "ITEMS", &items));
        let mut chunk: (i64, Option<Vec<u8>>) = raw(redis, "CF.SCANDUMP", (key, 0));
        while let (iterator @ 1.., Some(data)) = chunk {
            raw::<()>(redis, "CF.LOADCHUNK", (&copy, iterator, data));
            chunk = raw(redis, "CF.SCANDUMP", (key, iterator));
        }
        let found: Vec<bool> = raw(redis, "CF.MEXISTS", (&copy, &items));
        assert_eq!(found, [true; 5000]);
        Ok(())
    });
}
