//! The module for Redis and Valkey: `BF.*` and `CF.*` on the filters of the `ironbloom` library.
//!
//! `table` lists the commands. Each flows one way: `parse` turns its arguments into a typed
//! request, a handler in `commands` applies that to a `value` within the `limits`, passes the
//! change on through `replicate`, and replies.

mod aof_risk;
mod commands;
mod family;
mod limits;
mod parse;
mod refusal;
mod replicate;
mod settings;
mod spec;
mod table;
mod totals;
mod value;

use std::ffi::CStr;

use ironbloom::Simd;
use ironbloom_host::{Arg, Command, Context, Info, Keyspace, Module, Setup};

use crate::settings::Settings;

const VERSION: &str = env!("CARGO_PKG_VERSION");

struct Ironbloom;

ironbloom_host::export_module!(Ironbloom);

impl Module for Ironbloom {
    // Clients probe for RedisBloom's name, and for the level whose commands it speaks.
    const NAME: &'static CStr = c"bf";
    const VERSION: i32 = 80800;
    const COMMANDS: &'static [Command] = table::COMMANDS;

    fn load(setup: &Setup) -> Result<(), String> {
        settings::load(setup)?;
        value::register_types(setup)?;
        // An ACL file that names one of RedisBloom's other categories would stop the server.
        for category in [c"cms", c"topk", c"tdigest"] {
            setup.acl_category(category);
        }
        setup.notice(format_args!(
            "ironbloom {VERSION}, using {}; new filters get the {} layout",
            Simd::active().name(),
            Settings::current().layout.name(),
        ));
        Ok(())
    }

    fn info(info: &mut Info) {
        info.field(c"version", VERSION);
        info.field(c"simd", Simd::active().name());
        totals::report(info);
        info.field(c"aof_at_risk", u8::from(aof_risk::is_present()));
    }

    fn tick(ctx: &Context) {
        aof_risk::check(ctx);
    }

    fn copied(ctx: &Context, keys: Keyspace, name: &Arg) {
        replicate::copy(ctx, keys, name);
    }
}
