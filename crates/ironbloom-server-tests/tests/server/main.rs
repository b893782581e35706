//! Tests of `ironbloom.so` on a real server, a module for each concern. `make test-server` runs them.

mod workflows;
