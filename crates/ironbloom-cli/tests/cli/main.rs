//! The `ironbloom` program as users run it, on files and real servers.

mod cluster;
mod connections;
mod doctor;
mod files;
mod input;
mod manners;
mod manual;
mod plan;
mod redisbloom;
mod servers;
mod shell;
