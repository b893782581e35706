//! Help, summaries, pipes and starting a server.

use std::process::Stdio;

use ironbloom_testkit::{Module, Program, wait_until};

use crate::shell::{Ran, Shell, lines};

#[test]
fn a_summary_is_one_line_and_can_be_json_or_silent() {
    let shell = Shell::new();
    let summary = shell.pipe("a\nb\na\n", "add f").stderr();
    assert_eq!(summary, "3 items: 2 added to f, 1 seemed present\n");
    assert_eq!(
        shell.pipe("c\n", "add f --json").ok(),
        "{\"items\":1,\"added\":1}\n"
    );
    assert_eq!(shell.pipe("d\n", "add f --quiet").stderr(), "");
    assert_eq!(shell.pipe("d\n", "check f").stderr(), "");
}

#[test]
fn a_closed_pipe_ends_dedup_quietly_and_unprinted_lines_stay_new() {
    let shell = Shell::new();
    shell.write("many", lines(0..200_000));
    let mut command = shell.command("dedup --filter f many");
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    drop(child.stdout.take());
    let ran = Ran(child.wait_with_output().unwrap());
    assert_eq!((ran.ok(), ran.stderr()), Default::default());
    assert!(!shell.path("f").exists());
}

#[test]
fn every_subcommand_has_an_example_a_completion_and_a_man_page() {
    let shell = Shell::new();
    shell.run("man pages").ok();
    let completions = shell.run("completions bash").ok();
    for name in shell.subcommands() {
        assert!(shell.run(format!("{name} --help")).ok().contains("Example"));
        assert!(completions.contains(&name));
        assert!(shell.path(&format!("pages/ironbloom-{name}.1")).exists());
    }
    assert!(
        shell
            .run("dedup --help")
            .ok()
            .contains("dropped, at the error rate")
    );
}

#[test]
fn serve_starts_a_server_with_the_module_on_loopback() {
    let (shell, program) = (Shell::new(), Program::under_test());
    shell.write("own.conf", "port 0\nbind 0.0.0.0\n");
    let mut serve = shell.command("serve -- own.conf --unixsocket s");
    serve.env("IRONBLOOM_SO", Module::Ironbloom.path());
    serve.env("IRONBLOOM_SERVER", program.path());
    let mut server = serve.stdout(Stdio::null()).spawn().unwrap();
    wait_until("the server listens", || {
        shell.path("s").exists() || server.try_wait().unwrap().is_some()
    });
    let ask = |words: &str| {
        let mut client = shell.program(program.cli().to_str().unwrap());
        Ran(client
            .args(["-s", "s"])
            .args(words.split(' '))
            .output()
            .unwrap())
    };
    let (added, bind) = (ask("BF.ADD f a"), ask("CONFIG GET bind"));
    server.kill().unwrap();
    server.wait().unwrap();
    assert_eq!(added.ok(), "1\n");
    assert_eq!(bind.ok(), "bind\n127.0.0.1\n");
}
