//! The C side of the module API, as `redismodule.h` and `valkeymodule.h` publish it.

mod functions;
mod types;

pub(crate) use functions::{Api, api, bind, bound};
pub(crate) use types::*;
