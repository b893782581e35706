//! Replicas: attaching, waiting for, comparing and promoting them.

use crate::{Server, wait_until};

impl Server {
    /// Starts a server with the default set-up as a replica of this one.
    #[track_caller]
    pub fn replica(&self) -> Self {
        let replica = Self::setup().program(self.program().clone()).start();
        replica.follow(self);
        replica
    }

    /// Makes this server a replica, and waits until it has the primary's data.
    #[track_caller]
    pub fn follow(&self, primary: &Self) {
        self.client()
            .run(format!("REPLICAOF 127.0.0.1 {}", primary.port()))
            .ok();
        primary.wait_for(self);
    }

    /// Makes this replica a primary.
    #[track_caller]
    pub fn promote(&self) {
        self.client().run("REPLICAOF NO ONE").ok();
    }

    /// Waits until the replica has applied everything that this server has written so far.
    #[track_caller]
    pub fn wait_for(&self, replica: &Self) {
        let written = self.client().info_int("replication", "master_repl_offset");
        let mut replica = replica.client();
        wait_until("the replica has caught up", || {
            let state = replica.info("replication");
            state["master_link_status"] == "up"
                && state["slave_repl_offset"]
                    .parse()
                    .is_ok_and(|applied: i64| applied >= written)
        });
    }

    /// Waits for the replica, and asserts that it has the same digest and refused no command.
    #[track_caller]
    pub fn assert_same_as(&self, replica: &Self) {
        self.wait_for(replica);
        assert!(
            !replica.log().contains("== CRITICAL =="),
            "the replica refused a command"
        );
        assert_eq!(
            self.client().digest(),
            replica.client().digest(),
            "the replica differs"
        );
    }
}
