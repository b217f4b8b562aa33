//! Avro's binary encoding, shown to serde in the shape of its JSON encoding.
//!
//! A general Avro library builds a tree of owned values for each record. This borrows its strings
//! from the input, and tells a record that is not all there yet from a damaged one.

use std::{collections::BTreeMap, fmt, sync::Arc};

use serde::de::{self, DeserializeSeed, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

/// Hadoop's events nest 8 deep.
const MOST_DEPTH: u32 = 32;

/// A type. No type holds itself and each value takes a byte, so decoding ends with its input.
#[derive(Clone)]
pub(super) enum Schema {
    Boolean,
    Integer,
    /// So many bytes that no event has a use for.
    Opaque(usize),
    String,
    Enum(Arc<[String]>),
    Array(Arc<Schema>),
    Map(Arc<Schema>),
    Record(Arc<[(String, Schema)]>),
    /// Each branch with its name; none for null.
    Union(Arc<[Option<(String, Schema)>]>),
}

/// The named types so far, each with its depth.
type Names = BTreeMap<String, (Schema, u32)>;

impl Schema {
    pub(super) fn parse(json: &[u8]) -> Option<Self> {
        Some(Self::of(&serde_json::from_slice(json).ok()?, &mut Names::new())?.0)
    }

    fn of(json: &Value, names: &mut Names) -> Option<(Self, u32)> {
        let mut depth = 0;
        let mut inner = |json: &Value| {
            let (schema, below) = Self::of(json, names)?;
            depth = depth.max(below + 1);
            Some(schema)
        };
        let schema = if let Some(branches) = json.as_array() {
            let branch = |json: &Value| match name(json)? {
                "null" => Some(None),
                name => Some(Some((name.to_owned(), inner(json)?))),
            };
            Self::Union(branches.iter().map(branch).collect::<Option<_>>()?)
        } else {
            match json.as_str().or(json["type"].as_str())? {
                "boolean" => Self::Boolean,
                "int" | "long" => Self::Integer,
                "float" => Self::Opaque(4),
                "double" => Self::Opaque(8),
                "string" | "bytes" => Self::String,
                "array" => Self::Array(inner(&json["items"])?.into()),
                "map" => Self::Map(inner(&json["values"])?.into()),
                "enum" => {
                    let symbols = json["symbols"].as_array()?.iter();
                    Self::Enum(
                        symbols.map(|it| Some(it.as_str()?.to_owned())).collect::<Option<_>>()?,
                    )
                }
                "record" => {
                    let fields = json["fields"].as_array().filter(|fields| !fields.is_empty())?;
                    let field = |it: &Value| Some((name(it)?.to_owned(), inner(&it["type"])?));
                    Self::Record(fields.iter().map(field).collect::<Option<_>>()?)
                }
                _ => return names.get(name(json)?).cloned(),
            }
        };
        if let Self::Record(_) | Self::Enum(_) = schema {
            names.insert(name(json)?.to_owned(), (schema.clone(), depth));
        }
        (depth <= MOST_DEPTH).then_some((schema, depth))
    }

    /// The first value in `bytes`, and its length.
    pub(super) fn decode<'de, T: de::Deserialize<'de>>(
        &self,
        bytes: &'de [u8],
    ) -> Result<(T, usize), Fault> {
        let mut input = Input(bytes);
        let value = T::deserialize(Datum { schema: self, input: &mut input })?;
        Ok((value, bytes.len() - input.0.len()))
    }
}

/// A type's or field's name, without its namespace.
fn name(json: &Value) -> Option<&str> {
    json.as_str().or(json["name"].as_str()).or(json["type"].as_str())?.rsplit('.').next()
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error("the input ends inside the value")]
    Incomplete,
    #[error("the value does not fit its schema")]
    Damaged,
}

impl de::Error for Fault {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self::Damaged
    }
}

struct Input<'de>(&'de [u8]);

impl<'de> Input<'de> {
    fn take(&mut self, length: usize) -> Result<&'de [u8], Fault> {
        self.0.split_off(..length).ok_or(Fault::Incomplete)
    }

    /// Zigzag, seven bits to a byte.
    fn integer(&mut self) -> Result<i64, Fault> {
        let mut bits = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.take(1)?[0];
            bits |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok((bits >> 1) as i64 ^ -((bits & 1) as i64));
            }
        }
        Err(Fault::Damaged)
    }

    fn index(&mut self) -> Result<usize, Fault> {
        self.integer()?.try_into().map_err(|_| Fault::Damaged)
    }

    fn choice<'s, T>(&mut self, options: &'s [T]) -> Result<&'s T, Fault> {
        options.get(self.index()?).ok_or(Fault::Damaged)
    }

    fn bytes(&mut self) -> Result<&'de [u8], Fault> {
        let length = self.index()?;
        self.take(length)
    }
}

struct Datum<'a, 'de> {
    schema: &'a Schema,
    input: &'a mut Input<'de>,
}

impl<'de> de::Deserializer<'de> for Datum<'_, 'de> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let input = self.input;
        match self.schema {
            Schema::Boolean => visitor.visit_bool(input.take(1)? != [0]),
            Schema::Integer => visitor.visit_i64(input.integer()?),
            Schema::Opaque(length) => visitor.visit_bytes(input.take(*length)?),
            Schema::String => {
                let text = str::from_utf8(input.bytes()?).map_err(|_| Fault::Damaged)?;
                visitor.visit_borrowed_str(text)
            }
            Schema::Enum(symbols) => visitor.visit_str(input.choice(symbols)?),
            Schema::Array(item) => visitor.visit_seq(Blocks { item, input, left: 0 }),
            Schema::Map(item) => visitor.visit_map(Blocks { item, input, left: 0 }),
            Schema::Record(fields) => visitor.visit_map(Fields { fields, input }),
            Schema::Union(branches) => match input.choice(branches)? {
                None => visitor.visit_unit(),
                Some(branch) => {
                    visitor.visit_map(Fields { fields: std::slice::from_ref(branch), input })
                }
            },
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let Schema::Union(branches) = self.schema else { return visitor.visit_some(self) };
        match self.input.choice(branches)? {
            None => visitor.visit_none(),
            Some((_, schema)) => visitor.visit_some(Datum { schema, input: self.input }),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.schema {
            Schema::String => visitor.visit_bytes(self.input.bytes()?),
            _ => self.deserialize_any(visitor),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier
    }
}

/// The fields of a record that are still to come.
struct Fields<'a, 'de> {
    fields: &'a [(String, Schema)],
    input: &'a mut Input<'de>,
}

impl<'de> MapAccess<'de> for Fields<'_, 'de> {
    type Error = Fault;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Fault> {
        let name = self.fields.first().map(|(name, _)| name.as_str());
        name.map(|name| seed.deserialize(name.into_deserializer())).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Fault> {
        let (_, schema) = self.fields.split_off_first().ok_or(Fault::Damaged)?;
        seed.deserialize(Datum { schema, input: self.input })
    }
}

/// The items of an array or a map, which come in counted blocks.
struct Blocks<'a, 'de> {
    item: &'a Schema,
    input: &'a mut Input<'de>,
    left: u64,
}

impl<'de> Blocks<'_, 'de> {
    fn next<S: DeserializeSeed<'de>>(
        &mut self,
        schema: &Schema,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        if self.left == 0 {
            let count = self.input.integer()?;
            if count < 0 {
                let _block_size = self.input.integer()?;
            }
            self.left = count.unsigned_abs();
        }
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(Datum { schema, input: self.input }).map(Some)
    }
}

impl<'de> SeqAccess<'de> for Blocks<'_, 'de> {
    type Error = Fault;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Fault> {
        self.next(self.item, seed)
    }
}

impl<'de> MapAccess<'de> for Blocks<'_, 'de> {
    type Error = Fault;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Fault> {
        self.next(&Schema::String, seed)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Fault> {
        seed.deserialize(Datum { schema: self.item, input: self.input })
    }
}
