//! Numbers and quantities that check their range as they are read.

use mrsim_units::{Bytes, Duration, Frequency, Rate};
use schemars::{JsonSchema, Schema, json_schema};
use serde::de::DeserializeOwned;
use toml::Value;

use super::Text;
use super::values::{read, value_type};

const ANY_WHOLE: u32 = 1_000_000_000;
const ANY_REAL: u64 = 1_000_000_000_000_000;

/// A number, also in quotes or as a percentage.
fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Integer(whole) => Some(*whole as f64),
        Value::Float(real) => Some(*real),
        Value::String(text) => match text.trim().strip_suffix('%') {
            Some(percent) => percent.trim().parse().ok().map(|percent: f64| percent / 100.0),
            None => text.trim().parse().ok(),
        },
        _ => None,
    }
}

fn schema(kind: &str, least: u32, most: u64) -> Schema {
    let title = match () {
        () if most < ANY_WHOLE.into() => format!("{least} to {most}"),
        () if kind == "integer" => format!("{least} or more"),
        () => "number".to_owned(),
    };
    json_schema!({"title": title, "type": [kind, "string"], "minimum": least, "maximum": most})
}

/// A whole number in a range.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Whole<const LEAST: u32, const MOST: u32 = ANY_WHOLE>(pub u32);

value_type! {
    [const LEAST: u32, const MOST: u32] Whole<LEAST, MOST>,
    |_| schema("integer", LEAST, MOST.into()),
    |value| {
        let fits = |number: &f64| number.fract() == 0.0 && (LEAST.into()..=MOST.into()).contains(number);
        let whole = number(&value).filter(fits).map(|whole| Self(whole as u32));
        whole.ok_or_else(|| format!("{value} will not do; write a whole number from {LEAST} to {MOST}"))
    }
}

/// A seed, which may have more digits than a fraction holds.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SeedValue(pub u64);

value_type! {
    [] SeedValue,
    |_| schema("integer", 0, u64::MAX),
    |value| {
        let seed = read::<Text>(value)?.0.trim().parse().map(Self);
        seed.map_err(|_| "this will not do; write a whole number from 0 up".to_owned())
    }
}

/// A number from zero up to a limit.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd)]
pub(crate) struct Real<const MOST: u64 = ANY_REAL>(pub f64);

value_type! {
    [const MOST: u64] Real<MOST>,
    |_| schema("number", 0, MOST),
    |value| {
        let real = number(&value).filter(|number| (0.0..=MOST as f64).contains(number));
        real.map(Self).ok_or_else(|| format!("{value} will not do; write a number from 0 to {MOST}"))
    }
}

pub(crate) type Fraction = Real<1>;

/// A quantity or number that is not zero.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Positive<T>(pub T);

value_type! {
    [T: DeserializeOwned + JsonSchema + Default + PartialEq] Positive<T>,
    T::json_schema,
    |value| {
        let amount = Some(read(value)?).filter(|amount| *amount != T::default());
        amount.map(Self).ok_or_else(|| "zero will not do; write more than that".to_owned())
    }
}

macro_rules! bounded {
    ($($name:ident($inner:ty) in $range:expr, $remedy:literal;)*) => {$(
        #[derive(Debug, Clone, Copy)]
        pub(crate) struct $name(pub $inner);

        value_type! {
            [] $name,
            <$inner>::json_schema,
            |value| {
                let amount = Some(read::<Positive<$inner>>(value)?.0).filter(|it| ($range).contains(it));
                amount.map(Self).ok_or_else(|| concat!("this is beyond any real cluster; write ", $remedy).to_owned())
            }
        }
    )*};
}

// Past these bounds a unit was mistaken, and the run would take years of simulated time.
bounded! {
    Speed(Rate) in Rate::from_bytes_per_second(1e3).., "at least 1 kB/s";
    Burst(Bytes) in Bytes(512).., "at least 512 B";
    Clock(Frequency) in Frequency::ghz(0.001).., "at least 1 MHz";
    Oversubscription(Real<10_000>) in Real(0.001).., "at least 0.001";
    Slowdown(Fraction) in Real(0.0001).., "at least 0.0001";
}

/// A wait that recurs, of at most so many minutes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Lag<const MINUTES: u64 = 1>(pub Duration);

value_type! {
    [const MINUTES: u64] Lag<MINUTES>,
    Duration::json_schema,
    |value| {
        let lag = Some(read(value)?).filter(|&lag| lag <= Duration::from_secs(60 * MINUTES));
        lag.map(Self).ok_or_else(|| format!("this is beyond any real cluster; write at most {MINUTES} min"))
    }
}
