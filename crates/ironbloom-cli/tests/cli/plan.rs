//! Sizing.

use crate::shell::Shell;

#[test]
fn four_bits_for_each_of_100_million_addresses_are_47_7_mib() {
    let plan = Shell::new().run("plan --items 100M --bits-per-item 4").ok();
    let row = |name| plan.lines().find(|line| line.starts_with(name)).unwrap();
    assert!(
        row("A classic filter, k = 3").contains("47.68 MiB"),
        "{plan}"
    );
    assert!(row("A classic filter").ends_with("14.7%"), "{plan}");
    assert!(row("The items as text").contains("2.79 GiB"), "{plan}");
}

#[test]
fn planned_memory_is_what_a_filter_takes() {
    let shell = Shell::new();
    for (name, options) in [("b", "--error 1e-4"), ("c", "--cuckoo")] {
        let plan = shell
            .run(format!("plan --items 1M {options} --json"))
            .json();
        shell
            .run(format!("create {name} --capacity 1M {options}"))
            .ok();
        assert_eq!(plan["ironbloom"]["bytes"], shell.info(name)["bytes"]);
    }
}

#[test]
fn memory_gives_the_most_items_or_the_lowest_rate_that_fit() {
    let shell = Shell::new();
    for given in ["--items 20M", "--error 1%"] {
        let plan = shell
            .run(format!("plan --memory 50MB {given} --json"))
            .json();
        let bytes = plan["ironbloom"]["bytes"].as_u64().unwrap();
        assert!((49_900_000..=50_000_000).contains(&bytes), "{plan}");
    }
    shell
        .run("plan --items 1G --memory 1kB")
        .fails_with("too little");
    shell
        .run("plan --items 1M --memory 1MB --error 1%")
        .fails_with("two of");
}

#[test]
fn the_table_has_the_classic_rates() {
    let table = Shell::new().run("plan --table").ok();
    let row: Vec<_> = table.lines().nth(3).unwrap().split_whitespace().collect();
    assert_eq!(row[..6], ["4", "2.77", "0.221", "0.155", "0.147", "0.160"]);
    assert_eq!(table.lines().count(), 32);
}
