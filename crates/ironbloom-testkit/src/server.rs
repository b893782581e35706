//! A server process in a temporary folder of its own. Both go when it is dropped.

use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;

use tempfile::TempDir;

use crate::{Client, Program, Protocol, Setup, client, wait_until};

const LOG: &str = "server.log";
const CONFIGURATION: &str = "server.conf";
/// Another process may take a free port before the server binds it.
const PORT_ATTEMPTS: usize = 5;

/// A running server, or one that was stopped and whose files remain.
#[derive(Debug)]
pub struct Server {
    setup: Setup,
    folder: TempDir,
    port: u16,
    process: Option<Child>,
}

impl Server {
    /// Starts the server under test with ironbloom.
    #[track_caller]
    pub fn start() -> Self {
        Self::setup().start()
    }

    /// The defaults, to change before starting.
    pub fn setup() -> Setup {
        Setup::default()
    }

    pub(crate) fn launch(mut setup: Setup) -> Result<Self, String> {
        let folder = TempDir::with_prefix("ironbloom-").expect("a temporary folder");
        setup.write_files(folder.path());
        let mut server = Self {
            setup,
            folder,
            port: free_port(),
            process: None,
        };
        server.spawn().map(|()| server)
    }

    /// A new RESP2 connection.
    pub fn client(&self) -> Client {
        self.connect(Protocol::Resp2)
    }

    /// A new connection.
    pub fn connect(&self, protocol: Protocol) -> Client {
        Client::connect(self.port(), protocol)
    }

    /// A new bare connection, for those who encode their own requests.
    pub fn socket(&self) -> TcpStream {
        client::socket(self.port())
    }

    /// Its port on 127.0.0.1. It can change in a restart.
    pub fn port(&self) -> u16 {
        assert!(self.process.is_some(), "the server is stopped");
        self.port
    }

    /// Its process id.
    pub fn pid(&self) -> u32 {
        self.process.as_ref().expect("a running server").id()
    }

    /// Its program.
    pub fn program(&self) -> &Program {
        &self.setup.program
    }

    /// Where its RDB, AOF and log are.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// What it has logged since it last started.
    pub fn log(&self) -> String {
        let bytes = fs::read(self.folder().join(LOG)).expect("the server's log");
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Shuts it down with a save, and starts it on the same files.
    #[track_caller]
    pub fn restart(&mut self) {
        self.shut_down();
        self.start_again();
    }

    /// Kills it, starts it on the same files, and asserts that the AOF brought back the same data.
    #[track_caller]
    pub fn crash_and_recover(&mut self) {
        let before = self.client().digest();
        self.kill();
        self.start_again();
        assert_eq!(
            self.client().digest(),
            before,
            "the AOF replayed differently"
        );
    }

    /// Shuts it down with a save.
    #[track_caller]
    pub fn shut_down(&mut self) {
        let mut client = self.client();
        client.send(["SHUTDOWN", "SAVE"]);
        wait_until("the server has shut down", || self.has_exited());
        let status = self.process.take().map(|mut process| process.wait());
        assert!(
            matches!(status, Some(Ok(status)) if status.success()),
            "{status:?}"
        );
    }

    /// Ends it with `SIGKILL`.
    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            // Both fail only if the process is gone already.
            let _ = process.kill();
            let _ = process.wait();
        }
    }

    /// Starts a stopped server on the files that it left.
    #[track_caller]
    pub fn start_again(&mut self) {
        if let Err(log) = self.try_start_again_as(self.setup.clone()) {
            panic!("the server did not start again:\n{log}");
        }
    }

    /// Starts a stopped server on the files that it left, with another module or configuration.
    /// If it exits instead, this returns its log.
    pub fn try_start_again_as(&mut self, mut setup: Setup) -> Result<(), String> {
        assert!(self.process.is_none(), "the server is still running");
        setup.write_files(self.folder());
        self.setup = setup;
        self.spawn()
    }

    fn spawn(&mut self) -> Result<(), String> {
        for _ in 0..PORT_ATTEMPTS {
            let configuration = self.folder().join(CONFIGURATION);
            fs::write(&configuration, self.setup.configuration(self.port))
                .expect("a writable folder");
            let log = File::create(self.folder().join(LOG)).expect("a writable folder");
            let process = Command::new(self.program().path())
                .arg(configuration)
                .envs(self.setup.environment.iter().cloned())
                .current_dir(self.folder())
                .stdin(Stdio::null())
                .stderr(log.try_clone().expect("an open log"))
                .stdout(log)
                .spawn();
            self.process = Some(process.expect("the server program runs"));
            // The log, unlike a reply on the port, cannot come from somebody else's server.
            wait_until("the server is ready", || {
                self.is_ready() || self.has_exited()
            });
            if self.is_ready() {
                return Ok(());
            }
            self.kill();
            if !self.log().contains("Address already in use") {
                break;
            }
            self.port = free_port();
        }
        Err(self.log())
    }

    fn is_ready(&self) -> bool {
        self.log().contains("Ready to accept connections")
    }

    fn has_exited(&mut self) -> bool {
        self.process
            .as_mut()
            .is_none_or(|process| !matches!(process.try_wait(), Ok(None)))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
        if thread::panicking() {
            eprintln!(
                "--- log of the server on port {} ---\n{}",
                self.port,
                self.log()
            );
        }
    }
}

fn free_port() -> u16 {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0));
    listener
        .and_then(|listener| listener.local_addr())
        .expect("a free loopback port")
        .port()
}
