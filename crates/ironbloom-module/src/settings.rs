//! The module's settings, from load arguments, the server's configuration and `CONFIG SET`.

use std::ops::RangeInclusive;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use ironbloom::redisbloom::{MAX_CAPACITY, MAX_EXPANSION};
use ironbloom_host::{Arg, Setting, Setup, log};

use crate::family::Layout;
use crate::parse::{self, Token};
use crate::refusal::quoted;

#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub layout: Layout,
    pub auto_create: bool,
    pub bf_error_rate: f64,
    pub bf_initial_size: u64,
    pub bf_expansion: u16,
    pub cf_initial_size: u64,
    pub cf_bucket_size: u8,
    pub cf_max_iterations: u16,
    pub cf_expansion: u16,
    pub cf_max_expansions: usize,
    /// Settings that bound each other may be given in any order until this is set.
    loaded: bool,
}

const DEFAULTS: Settings = Settings {
    layout: Layout::Native,
    auto_create: true,
    bf_error_rate: 0.01,
    bf_initial_size: 100,
    bf_expansion: 2,
    cf_initial_size: 1024,
    cf_bucket_size: 2,
    cf_max_iterations: 20,
    cf_expansion: 1,
    cf_max_expansions: 32,
    loaded: false,
};

fn locked() -> MutexGuard<'static, Settings> {
    static CURRENT: Mutex<Settings> = Mutex::new(DEFAULTS);
    CURRENT.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Settings {
    pub fn current() -> Self {
        *locked()
    }

    fn cf_initial_sizes(self) -> RangeInclusive<u64> {
        let bucket_size = if self.loaded { self.cf_bucket_size } else { 1 };
        2 * u64::from(bucket_size)..=MAX_CAPACITY
    }

    fn cf_bucket_sizes(self) -> RangeInclusive<u64> {
        let slots = if self.loaded {
            self.cf_initial_size
        } else {
            MAX_CAPACITY
        };
        1..=(slots / 2).min(u8::MAX.into())
    }
}

macro_rules! integer_setting {
    ($name:literal, $field:ident, $range:expr) => {
        Setting {
            name: $name,
            get: || locked().$field.to_string(),
            set: |name, value| {
                let value = integer(name, value, $range)?;
                locked().$field = value;
                Ok(())
            },
        }
    };
}

static SETTINGS: &[Setting] = &[
    Setting {
        name: c"bf-layout",
        get: || locked().layout.name().into(),
        set: |name, value| {
            let layout = Layout::named(value.bytes());
            locked().layout = layout.ok_or_else(|| one_of(name, "native or redisbloom"))?;
            Ok(())
        },
    },
    Setting {
        name: c"bf-auto-create",
        get: || if locked().auto_create { "yes" } else { "no" }.into(),
        set: |name, value| {
            if !value.is("yes") && !value.is("no") {
                return Err(one_of(name, "yes or no"));
            }
            locked().auto_create = value.is("yes");
            Ok(())
        },
    },
    Setting {
        name: c"bf-error-rate",
        get: || locked().bf_error_rate.to_string(),
        set: |name, value| {
            let rate = parse::error_rate(value.real().ok_or_else(|| invalid(name))?);
            let range = "in the range (0.000000, 1.000000)";
            locked().bf_error_rate = rate.ok_or_else(|| one_of(name, range))?;
            Ok(())
        },
    },
    integer_setting!(c"bf-initial-size", bf_initial_size, 1..=MAX_CAPACITY),
    integer_setting!(
        c"bf-expansion-factor",
        bf_expansion,
        0..=MAX_EXPANSION.into()
    ),
    integer_setting!(
        c"cf-initial-size",
        cf_initial_size,
        Settings::current().cf_initial_sizes()
    ),
    integer_setting!(
        c"cf-bucket-size",
        cf_bucket_size,
        Settings::current().cf_bucket_sizes()
    ),
    integer_setting!(c"cf-max-iterations", cf_max_iterations, 1..=u16::MAX.into()),
    integer_setting!(
        c"cf-expansion-factor",
        cf_expansion,
        0..=MAX_EXPANSION.into()
    ),
    integer_setting!(c"cf-max-expansions", cf_max_expansions, 1..=65536),
];

/// Load arguments other than the settings' own names.
const ALIASES: [(&str, &str); 5] = [
    ("LAYOUT", "bf-layout"),
    ("AUTO_CREATE", "bf-auto-create"),
    ("ERROR_RATE", "bf-error-rate"),
    ("INITIAL_SIZE", "bf-initial-size"),
    ("CF_MAX_EXPANSIONS", "cf-max-expansions"),
];

fn invalid(name: &str) -> String {
    format!("Invalid value for `{name}`")
}

fn one_of(name: &str, allowed: &str) -> String {
    format!("Value for `{name}` must be {allowed}")
}

fn integer<T: TryFrom<u64>>(
    name: &str,
    value: &Arg,
    range: RangeInclusive<u64>,
) -> Result<T, String> {
    let allowed = format!("in the range [{}, {}]", range.start(), range.end());
    let value = value.integer().ok_or_else(|| invalid(name))?;
    parse::within(value, range).ok_or_else(|| one_of(name, &allowed))
}

/// Applies the load arguments, and then the server's configuration, which overrides them.
pub fn load(setup: &Setup) -> Result<(), String> {
    *locked() = DEFAULTS;
    // Start-up scripts pass an unset variable as one empty argument.
    if !matches!(setup.args, [only] if only.bytes().is_empty()) {
        setup.args.chunks(2).try_for_each(apply_argument)?;
    }
    setup.settings(SETTINGS)?;
    let mut settings = locked();
    settings.loaded = true;
    match settings
        .cf_initial_sizes()
        .contains(&settings.cf_initial_size)
    {
        true => Ok(()),
        false => Err(one_of("cf-initial-size", "at least twice `cf-bucket-size`")),
    }
}

fn apply_argument(pair: &[Arg]) -> Result<(), String> {
    let given = &pair[0];
    let alias = ALIASES.iter().find(|(alias, _)| given.is(alias));
    let name = alias.map_or(given.bytes(), |(_, name)| name.as_bytes());
    let is_named = |setting: &&Setting| name.eq_ignore_ascii_case(setting.name.to_bytes());
    match (SETTINGS.iter().find(is_named), pair.get(1)) {
        (Some(setting), Some(value)) => (setting.set)(&setting.name.to_string_lossy(), value),
        (Some(_), None) => Err(format!(
            "the load argument {} has no value",
            quoted(given.bytes())
        )),
        (None, _) => Err(format!("unknown load argument {}", quoted(given.bytes()))),
    }
}

/// Warns, once, that new filters would stand in the way of going back to RedisBloom.
pub fn note_redisbloom_data() {
    static WARNING: Once = Once::new();
    if !WARNING.is_completed() && Settings::current().layout == Layout::Native {
        WARNING.call_once(|| {
            log::warning(
                "ironbloom found filters in RedisBloom's layout, which they keep. New filters get \
                 the native layout, which RedisBloom cannot read. To be able to go back, load the \
                 module with LAYOUT redisbloom",
            );
        });
    }
}
