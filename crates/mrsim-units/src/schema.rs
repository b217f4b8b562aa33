//! Quantities in a JSON Schema.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use crate::{Bytes, Duration, Frequency, Rate, bytes, cycles, rate, time};

macro_rules! schema_of_text {
    ($($quantity:ty: $title:literal, $notation:path;)*) => {$(
        impl JsonSchema for $quantity {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                $title.into()
            }

            /// Only zero needs no unit.
            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({
                    "title": $title,
                    "type": ["string", "number"],
                    "minimum": 0,
                    "maximum": 0,
                    "examples": [$notation.example],
                })
            }
        }
    )*};
}

schema_of_text! {
    Bytes: "size", bytes::NOTATION;
    Duration: "time", time::NOTATION;
    Frequency: "frequency", cycles::NOTATION;
    Rate: "rate", rate::NOTATION;
}
