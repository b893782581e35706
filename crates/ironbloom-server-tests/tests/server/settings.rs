//! Load arguments and settings choose the defaults of new filters.

use ironbloom_testkit::{Client, Module, Program, Reply, Server};

/// The capacity and error rate of a filter that an add creates.
fn bloom_defaults(client: &mut Client) -> (i64, f64) {
    client.run("DEL k");
    client.run("BF.ADD k a").flag();
    (
        client.run("BF.INFO k").field("Capacity").int(),
        client.run("BF.STATS k").field("error_promised").float(),
    )
}

#[test]
fn load_arguments_set_the_defaults_in_any_letter_case() {
    for arguments in [
        "INITIAL_SIZE 400 ERROR_RATE 0.004",
        "bf-initial-size 400 error_rate 0.004",
    ] {
        let server = Server::setup().load_arguments(arguments).start();
        assert_eq!(bloom_defaults(&mut server.client()), (400, 0.004));
    }
}

#[test]
fn a_bad_load_argument_stops_the_server_with_a_line_that_names_it() {
    for (arguments, name) in [
        ("INITIAL_SIZES 400", "initial_sizes"),
        ("ERROR_RATE 2", "error"),
        ("LAYOUT", "layout"),
        ("LAYOUT banana", "layout"),
    ] {
        let log = Server::setup()
            .load_arguments(arguments)
            .try_start()
            .unwrap_err();
        assert!(
            log.lines()
                .any(|line| line.contains("<bf>") && line.to_lowercase().contains(name)),
            "{log}"
        );
    }
}

#[test]
fn settings_have_their_defaults_and_refuse_bad_values() {
    let server = Server::start();
    let mut client = server.client();
    let has_settings = server.program().has("module settings", 7, 0);
    for (name, default, bad) in [
        ("bf-error-rate", "0.01", "1"),
        ("bf-initial-size", "100", "0"),
        ("bf-expansion-factor", "2", "32769"),
        ("cf-initial-size", "1024", "1"),
        ("cf-bucket-size", "2", "256"),
        ("cf-max-iterations", "20", "0"),
        ("cf-expansion-factor", "1", "-1"),
        ("cf-max-expansions", "32", "0"),
        ("bf-layout", "native", "banana"),
        ("bf-auto-create", "yes", "perhaps"),
    ] {
        let name = server.program().setting(name);
        assert!(
            client.run(format!("CONFIG SET {name} {bad}")).is_error(),
            "{name}"
        );
        let expected = if has_settings {
            vec![Reply::bulk(&name), Reply::bulk(default)]
        } else {
            Vec::new()
        };
        assert_eq!(client.run(format!("CONFIG GET {name}")).array(), expected);
    }
}

#[test]
fn a_setting_in_the_file_overrides_a_load_argument_and_config_set_overrides_both() {
    let program = Program::under_test();
    let setup = Server::setup()
        .load_arguments("INITIAL_SIZE 400 ERROR_RATE 0.004")
        .config(format!("{} 900", program.setting("bf-initial-size")));
    if !program.has("module settings", 7, 0) {
        assert!(setup.try_start().unwrap_err().contains("Bad directive"));
        return;
    }
    let server = setup.start();
    let mut client = server.client();
    assert_eq!(bloom_defaults(&mut client), (900, 0.004));
    client
        .run(format!(
            "CONFIG SET {} 0.05",
            program.setting("bf-error-rate")
        ))
        .ok();
    assert_eq!(bloom_defaults(&mut client), (900, 0.05));
}

#[test]
fn a_typo_in_loading_the_module_into_a_running_server_is_an_error_that_it_survives() {
    let program = Program::under_test();
    let mut setup = Server::setup().module(None);
    let mut typos = vec![("MODULE LOAD", ["LAYOUT", "native", "LAYUOT"])];
    if program.has("MODULE LOADEX", 7, 0) {
        setup = setup.config("enable-module-command yes");
        // An unknown name there crashes Valkey 9.1 with any module that has a data type.
        let typo = match program.is_valkey() {
            true => ["CONFIG", "bf.bf-layout", "natvie"],
            false => ["CONFIG", "bf-layuot", "native"],
        };
        typos.push(("MODULE LOADEX", typo));
    }
    let (server, path) = (setup.start(), Module::Ironbloom.path());
    let mut client = server.client();
    for (command, typo) in typos {
        let words = [path.to_str().unwrap()].into_iter().chain(typo);
        client.run_with(command, words).fails_with("Error loading");
    }
    // The server's periodic work must not call a module that is gone.
    client.run("BLPOP missing 0.3");
    client.run("SET key text").ok();
}
