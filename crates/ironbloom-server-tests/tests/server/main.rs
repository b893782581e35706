//! Tests of `ironbloom.so` on a real server, a module for each concern. `make test-server` runs them.

mod access;
mod accuracy;
mod bulk;
mod cuckoo;
mod dumps;
mod lifecycle;
mod manual;
mod memory;
mod menagerie;
mod monitoring;
mod persistence;
mod redisbloom;
mod replication;
mod replies;
mod reports;
mod settings;
mod transactions;
mod unions;
mod windows;
mod workflows;
