//! Passwords, TLS, timeouts and connections that break.

use std::net::TcpListener;

use ironbloom_testkit::{Server, wait_until};

use crate::shell::{Ran, Shell, key, lines};

#[test]
fn a_password_comes_from_the_url_or_the_environment_and_is_never_printed() {
    let (shell, server) = (Shell::new(), Server::start());
    let mut client = server.client();
    client.run("ACL SETUSER ada on >s3cret# ~f +@all").ok();
    client.run("CONFIG SET requirepass s3cret").ok();
    let at = |login: &str| format!("redis://{login}127.0.0.1:{}#f", server.port());

    let mut from_environment = shell.command(format!("add {} members", at("")));
    from_environment.env("IRONBLOOM_PASSWORD", "s3cret");
    let runs = [
        (0, Ran(from_environment.output().unwrap())),
        (0, shell.run(format!("add {} members", at(":s3cret@")))),
        (0, shell.run(format!("copy {} f", at("ada:s3cret%23@")))),
        (2, shell.run(format!("info {}", at(":s3cretive@")))),
        (2, shell.run(format!("info {}", at("ada:s3cret#@")))),
        (2, shell.run(format!("info f {}", at(":s3cret@")))),
        (2, shell.run(format!("add f {}", at(":s3cret@")))),
        (2, shell.run(format!("info f {}", at("s3cret@")))),
        (2, shell.run("info ada:s3cret@127.0.0.1#f")),
        (2, shell.run(format!("doctor {}", at(":s3cret@")))),
    ];
    for (status, ran) in runs {
        let printed = ran.exits(status) + &ran.stderr();
        assert!(!printed.contains("s3cret"), "{printed}");
    }
    shell
        .run(format!("info {}", at("")))
        .fails_with("IRONBLOOM_PASSWORD");
}

#[test]
fn tls_verifies_the_server_and_presents_a_certificate() {
    let shell = Shell::new();
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 \
        -keyout key.pem -out cert.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1 \
        -addext basicConstraints=critical,CA:FALSE";
    let openssl = shell.program("openssl").args(request.split(' ')).output();
    Ran(openssl.expect("openssl is installed")).ok();
    let port = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let _server = Server::setup()
        .file("cert.pem", shell.read("cert.pem"))
        .file("key.pem", shell.read("key.pem"))
        .config(format!("tls-port {port}\ntls-ca-cert-file cert.pem"))
        .config("tls-cert-file cert.pem\ntls-key-file key.pem")
        .start();
    let filter = format!("rediss://127.0.0.1:{port}#f --cert cert.pem --key key.pem");
    shell
        .run(format!("add {filter} members"))
        .fails_with("certificate");
    shell
        .run(format!("add {filter} members --cacert cert.pem"))
        .ok();
    assert_eq!(shell.present(&filter, "members --cacert cert.pem"), 10_000);
}

#[test]
fn a_silent_server_is_given_up_on() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let info = format!(
        "info redis://{}#f --timeout 100ms",
        silent.local_addr().unwrap()
    );
    Shell::new().run(info).fails_with("--timeout");
}

#[test]
fn a_line_from_a_slow_pipe_is_answered_at_once() {
    let (shell, server) = (Shell::new(), Server::start());
    let mut dedup = shell.start(format!("dedup --filter {}", key(&server, "f")));
    for line in ["1\n", "two\n"] {
        dedup.send(line);
        assert_eq!(dedup.line(), line);
    }
    dedup.finish().ok();
}

#[test]
fn a_lost_connection_says_how_far_it_got_and_adds_nothing_twice() {
    let (shell, server) = (Shell::new(), Server::start());
    let (filter, mut client) = (key(&server, "c"), server.client());
    shell.run(format!("create {filter} --cuckoo")).ok();
    let mut add = shell.start(format!("add {filter}"));
    add.send(lines(0..100));
    wait_until("the first items are in", || {
        client.run("CF.STATS c").field("items").int() == 100
    });
    assert!(client.run("CLIENT KILL TYPE normal").int() >= 1);
    add.send(lines(100..150));
    let message = add.finish().fails_with("lost the connection");
    assert!(
        message.contains("after 100 items; some of the next 50 "),
        "{message}"
    );
    assert_eq!(shell.info(&filter)["items"], 100);
}

#[test]
fn bad_input_stops_an_add_after_all_that_came_before_it() {
    let (shell, server) = (Shell::new(), Server::start());
    let filter = key(&server, "f");
    shell.write("bad", "a\rb");
    shell
        .run(format!("add {filter} members bad"))
        .fails_with("stopped after 10,000 items: bad");
    assert_eq!(shell.present(&filter, "members"), 10_000);
}
