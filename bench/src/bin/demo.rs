//! A tour of the module on a real server: a redis-cli session, then a dictionary in a filter.

use std::process::Command;

use ironbloom_bench::{Pass, arguments, settled_memory};
use ironbloom_testkit::{Family, Server, WordLists};

const WALK_THROUGH: &[&str] = &[
    "bf.reserve test 0.1 1000000",
    "bf.reserve test 0.1 1000000",
    "bf.add test one",
    "bf.add test two",
    "bf.madd test 1 2 3 4",
    "bf.exists test one",
    "bf.exists test two",
    "bf.exists test three",
    "bf.mexists test 1 2 3 5",
    "bf.info test",
    "bf.debug test",
    "cf.reserve test3 100000000",
    "cf.add test3 1",
    "cf.add test3 2",
    "cf.exists test3 2",
    "cf.del test3 2",
    "cf.exists test3 2",
    "bf.scandump test 0",
];

fn main() {
    let server = Server::start();
    println!(
        "{} is running with ironbloom on 127.0.0.1:{}.\n",
        server.program(),
        server.port()
    );
    walk_through(&server);
    filter_a_dictionary(&server);
}

fn walk_through(server: &Server) {
    for command in WALK_THROUGH {
        type_into_cli(server, command);
    }
    // Chunks are binary, so a program has to pass them on.
    let mut client = server.client();
    let chunks = client.scandump(Family::Bloom, "test");
    client.load_chunks(Family::Bloom, "copy", &chunks);
    println!(
        "(all {} chunks of bf.scandump test go to bf.loadchunk copy)",
        chunks.len()
    );
    type_into_cli(server, "bf.mexists copy one two three");
}

fn type_into_cli(server: &Server, command: &str) {
    println!("> {command}");
    let cli = server.program().cli();
    let status = Command::new(&cli)
        .args([
            "-h",
            "127.0.0.1",
            "-p",
            &server.port().to_string(),
            "--no-raw",
        ])
        .args(command.split(' '))
        .env_remove("REDISCLI_AUTH")
        .status();
    status.unwrap_or_else(|error| panic!("{} should be beside the server: {error}", cli.display()));
}

fn filter_a_dictionary(server: &Server) {
    let lists = WordLists::read();
    let (english, polish) = (lists.english(), lists.only_polish());
    let send = |command, words: &[&str]| {
        let call = arguments(command);
        Pass::run(server, call, 1000, words.len() as u64, |number, item| {
            item.extend_from_slice(words[number as usize].as_bytes());
        })
    };

    println!(
        "\nAdding {} English words to a filter that nobody reserved, then checking",
        english.len()
    );
    println!(
        "them and {} Polish words, in batches of 1,000.\n",
        polish.len()
    );
    let empty = settled_memory(server);
    let adds = send("BF.MADD words", &english);
    let bytes = (settled_memory(server) - empty) as f64;
    let hits = send("BF.MEXISTS words", &english);
    let misses = send("BF.MEXISTS words", &polish);

    let wrong = 100.0 * misses.ones as f64 / misses.items as f64;
    println!("English words lost     {}", hits.items - hits.ones);
    println!("Polish words accepted  {wrong:.2}% (promised: at most 1%)");
    println!(
        "Memory                 {:.2} MB, {:.1} bits a word",
        bytes / 1e6,
        bytes * 8.0 / adds.items as f64
    );
    for (name, pass) in [
        ("Adds", adds),
        ("Checks, present", hits),
        ("Checks, absent", misses),
    ] {
        let (throughput, cpu) = (pass.throughput(), pass.cpu_per_item());
        println!("{name:22} {throughput:.1} million a second, {cpu:.0} ns of server CPU each");
    }
    assert_eq!(hits.ones, hits.items, "the filter lost words");
}
