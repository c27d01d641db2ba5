//! Every bound on a plugin, with its default and its flag. Defaults may rise in a later release, but not fall.

use std::collections::BTreeMap;
use std::time::Duration;

const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;
const SECOND: u64 = 1000;

macro_rules! limits {
    ($($(#[doc = $doc:literal])+ $name:ident: $unit:ident = $default:expr,)*) => {
        /// Sizes are bytes, and times are milliseconds.
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct Limits {
            $($(#[doc = $doc])+ pub $name: u64,)*
        }

        impl Default for Limits {
            fn default() -> Self {
                Self { $($name: $default,)* }
            }
        }

        /// Each limit's name, meaning and unit.
        pub const ALL: &[(&str, &str, Unit)] = &[$((stringify!($name), concat!($($doc),+), Unit::$unit),)*];

        impl Limits {
            pub fn to_map(&self) -> BTreeMap<String, u64> {
                BTreeMap::from([$((stringify!($name).to_owned(), self.$name),)*])
            }

            pub fn from_map(map: &BTreeMap<String, u64>) -> Self {
                Self { $($name: map.get(stringify!($name)).copied().unwrap_or($default),)* }
            }

            /// A limit's flag and value as a user would type them: `--max-memory 1GiB`.
            pub fn flag(&self, name: &str) -> String {
                let value = match name {
                    $(stringify!($name) => Unit::$unit.show(self.$name),)*
                    _ => "?".to_owned(),
                };
                format!("--{} {value}", name.replace('_', "-"))
            }
        }
    };
}

limits! {
    /// Time that a plugin may run, sleep or wait for its vendor's API, per record
    timeout: Seconds = 300 * SECOND,
    /// Instructions, roughly, that a plugin may run per record
    max_fuel: Count = 30_000_000_000,
    /// Memory of one instance, over all its memories and tables
    max_memory: Size = GIB,
    /// Memory of all live instances; one that would pass it waits its turn
    max_total_memory: Size = 4 * GIB,
    /// Resource handles that an instance may hold at once
    max_handles: Count = 4096,
    /// Bytes that a plugin may pass to the host in one call, and the largest HTTP body
    max_call_size: Size = 64 * MIB,
    /// Bytes of all model, embedding, source and HTTP requests and replies, per record
    max_transfer: Size = 256 * MIB,
    /// Size of a review, or of a review's verdicts
    max_output: Size = MIB,
    /// Size of a plugin's log per record, standard output and error included
    max_log: Size = MIB,
    /// Model calls per plugin and record
    max_llm_calls: Count = 64,
    /// Model tokens, in and out, per plugin and record
    max_llm_tokens: Count = 2_000_000,
    /// Texts that a plugin may embed per record
    max_embed_texts: Count = 2048,
    /// HTTP requests per record
    max_http_calls: Count = 256,
    /// Reads, lists, searches and outlines of source files per plugin and record
    max_source_calls: Count = 20_000,
    /// Processes and threads of a command reviewer
    max_processes: Count = 1024,
    /// Size of the files that a command reviewer writes, its checkout included
    max_scratch: Size = 4 * GIB,
    /// Size of a command reviewer's image, unpacked
    max_image_size: Size = 16 * GIB,
    /// Size of a plugin's file
    max_plugin_size: Size = 128 * MIB,
    /// Time to compile a plugin
    compile_timeout: Seconds = 600 * SECOND,
    /// Memory to compile a plugin
    max_compile_memory: Size = 4 * GIB,
}

/// The upper end of every limit. It keeps sums of limits, and deadlines, from overflowing.
const HIGHEST: u64 = 1_000_000_000_000_000;

/// These only refuse a file or slow a run, and change no result.
const HARMLESS: [&str; 5] =
    ["max_total_memory", "max_plugin_size", "compile_timeout", "max_compile_memory", "max_image_size"];

/// Whole programs need more than components do.
const COMMAND_DEFAULTS: [(&str, u64); 8] = [
    ("timeout", 1800 * SECOND),
    ("max_memory", 4 * GIB),
    ("max_call_size", 16 * MIB),
    ("max_transfer", 2 * GIB),
    ("max_output", 8 * MIB),
    ("max_log", 16 * MIB),
    ("max_llm_calls", 1000),
    ("max_llm_tokens", 50_000_000),
];

/// The limits that an operator gave, by name.
pub type Given = BTreeMap<String, u64>;

pub fn command_default(name: &str) -> Option<u64> {
    COMMAND_DEFAULTS.iter().find(|(known, _)| *known == name).map(|(_, value)| *value)
}

/// Holds limits from a file to what the flags take.
pub fn check(given: &Given) -> anyhow::Result<()> {
    for (name, value) in given {
        anyhow::ensure!(ALL.iter().any(|(known, ..)| known == name), "there is no limit {name}");
        anyhow::ensure!(*value <= HIGHEST, "the limit {name} is {value}, and none may pass {HIGHEST}");
    }
    Ok(())
}

/// Those that differ from a default in force and can change a result.
pub fn changed(given: &Given, with_commands: bool) -> Given {
    let defaults = Limits::default().to_map();
    let differs = |name: &str, value: u64| {
        defaults.get(name) != Some(&value) || with_commands && command_default(name).is_some_and(|usual| usual != value)
    };
    let mut changed = given.clone();
    changed.retain(|name, value| differs(name, *value) && !HARMLESS.contains(&name.as_str()));
    changed
}

impl Limits {
    pub fn for_command(given: &Given) -> Self {
        let defaults = COMMAND_DEFAULTS.map(|(name, value)| (name.to_owned(), value));
        Self::from_map(&defaults.into_iter().chain(given.clone()).collect())
    }

    /// The cause of a failure at a limit: "ran out of memory (--max-memory 1GiB)".
    pub fn breach(&self, what: &str, name: &str) -> String {
        format!("{what} ({})", self.flag(name))
    }

    pub fn time(&self) -> Duration {
        Duration::from_millis(self.timeout)
    }
}

/// A limit as a length or an index.
pub fn as_usize(limit: u64) -> usize {
    usize::try_from(limit).unwrap_or(usize::MAX)
}

#[derive(Clone, Copy)]
pub enum Unit {
    Size,
    Count,
    Seconds,
}

impl Unit {
    pub fn value_name(self) -> &'static str {
        match self {
            Self::Size => "SIZE",
            Self::Count => "N",
            Self::Seconds => "SECONDS",
        }
    }

    pub fn parse(self, text: &str) -> Result<u64, String> {
        let text = text.trim().replace('_', "").to_lowercase();
        let number = text.trim_end_matches(char::is_alphabetic);
        let (scale, example) = match (self, &text[number.len()..]) {
            (Self::Size, suffix) => (size_scale(suffix), "a size such as 512MiB or 2G"),
            (Self::Count, suffix) => (suffix.is_empty().then_some(1), "a number such as 100 or 5e9"),
            (Self::Seconds, suffix) => (matches!(suffix, "" | "s").then_some(SECOND), "seconds, such as 30 or 0.5"),
        };
        let value = scale.zip(number.trim().parse::<f64>().ok()).map(|(scale, number)| number * scale as f64);
        value
            .filter(|value| (0.0..=HIGHEST as f64).contains(value))
            .map(|value| value.round() as u64)
            .ok_or(format!("expected {example}"))
    }

    pub fn show(self, value: u64) -> String {
        match self {
            Self::Size => {
                let units = [(GIB, "GiB"), (MIB, "MiB"), (1 << 10, "KiB")];
                let whole = units.into_iter().find(|(scale, _)| value > 0 && value.is_multiple_of(*scale));
                whole.map_or(value.to_string(), |(scale, unit)| format!("{}{unit}", value / scale))
            }
            Self::Count => value.to_string(),
            Self::Seconds => (value as f64 / SECOND as f64).to_string(),
        }
    }
}

/// Powers of 1024 in every spelling, as memory sizes usually are.
fn size_scale(suffix: &str) -> Option<u64> {
    match suffix {
        "" | "b" => Some(1),
        "k" | "kb" | "kib" => Some(1 << 10),
        "m" | "mb" | "mib" => Some(MIB),
        "g" | "gb" | "gib" => Some(GIB),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_people_type() {
        assert_eq!(Unit::Size.parse("1.5 GiB"), Ok(1536 * MIB));
        assert_eq!(Unit::Size.parse("64mb"), Ok(64 * MIB));
        assert_eq!(Unit::Count.parse("5e9"), Ok(5_000_000_000));
        assert_eq!(Unit::Seconds.parse("0.25"), Ok(250));
        for bad in ["", "-1", "nan", "inf", "12 apples", "1e30", "é"] {
            assert!(Unit::Size.parse(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn only_limits_that_bear_on_results_count_as_changed() {
        let limits = Limits { timeout: 500, max_total_memory: GIB, ..Limits::default() };
        assert_eq!(changed(&limits.to_map(), false), BTreeMap::from([("timeout".to_owned(), 500)]));
        let usual = Given::from([("timeout".to_owned(), Limits::default().timeout)]);
        assert_eq!((changed(&usual, false).len(), changed(&usual, true).len()), (0, 1));
        assert_eq!(limits.flag("timeout"), "--timeout 0.5");
    }
}
