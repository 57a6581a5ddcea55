//! Serializing one field as a cell.

use std::fmt::{Display, Write};

use serde::Serialize;
use serde::ser::{self, Impossible, Serializer};

use crate::{Decimal, Problem, Value};

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub(super) struct Refusal(pub Problem);

impl ser::Error for Refusal {
    fn custom<T: Display>(message: T) -> Self {
        Self(Problem::new("NOT_SERIALIZABLE", message.to_string()))
    }
}

/// Implements the [`Serializer`] methods that all fail in the same way.
macro_rules! refuse {
    ($why:expr; $($method:ident($($argument:ty),*) -> $output:ty),* $(,)?) => {
        $(fn $method(self, $(_: $argument),*) -> Result<$output, Refusal> {
            Err($why)
        })*

        fn serialize_newtype_variant<T: Serialize + ?Sized>(
            self, _: &'static str, _: u32, _: &'static str, _: &T,
        ) -> Result<Self::Ok, Refusal> {
            Err($why)
        }

        fn serialize_tuple_variant(
            self, _: &'static str, _: u32, _: &'static str, _: usize,
        ) -> Result<Self::SerializeTupleVariant, Refusal> {
            Err($why)
        }

        fn serialize_struct_variant(
            self, _: &'static str, _: u32, _: &'static str, _: usize,
        ) -> Result<Self::SerializeStructVariant, Refusal> {
            Err($why)
        }
    };
}
pub(super) use refuse;

/// A cell that keeps its buffer from row to row.
#[derive(Default)]
pub(super) struct Cell {
    /// Blank if the cell holds text.
    typed: Value<'static>,
    text: String,
    problem: Option<Problem>,
}

impl Cell {
    pub fn clear(&mut self) {
        (self.typed, self.problem) = (Value::Blank, None);
        self.text.clear();
    }

    pub fn set(&mut self, value: &(impl Serialize + ?Sized)) {
        self.clear();
        match value.serialize(Scalar(&mut self.text)) {
            Ok(typed) => self.typed = typed,
            Err(Refusal(problem)) => self.problem = Some(problem),
        }
    }

    pub fn get(&self) -> Result<Value<'_>, Problem> {
        match &self.problem {
            Some(problem) => Err(problem.clone()),
            None if self.typed.is_blank() => Ok(self.text.as_str().into()),
            None => Ok(self.typed.borrowed()),
        }
    }
}

/// Gives a typed value, or writes text and gives blank.
struct Scalar<'a>(&'a mut String);

type Typed = Result<Value<'static>, Refusal>;
type Nested = Impossible<Value<'static>, Refusal>;

impl Scalar<'_> {
    /// Reads a number from its shortest spelling, so that `0.1` is exactly that.
    fn spelled(self, number: impl Display) -> Typed {
        write!(self.0, "{number}").map_err(<Refusal as ser::Error>::custom)?;
        let problem = || Problem::new("NOT_A_NUMBER", format!("{:.40} is not a number of up to 28 digits", self.0));
        self.0.parse::<Decimal>().map(Value::Number).map_err(|_| Refusal(problem()))
    }
}

macro_rules! typed {
    ($($method:ident: $type:ty),*) => {$(
        fn $method(self, value: $type) -> Typed {
            Ok(Value::Number(value.into()))
        }
    )*};
}

macro_rules! through {
    ($via:ident; $($method:ident: $type:ty),*) => {$(
        fn $method(self, value: $type) -> Typed {
            self.$via(&value)
        }
    )*};
}

impl Serializer for Scalar<'_> {
    type Ok = Value<'static>;
    type Error = Refusal;
    type SerializeSeq = Nested;
    type SerializeTuple = Nested;
    type SerializeTupleStruct = Nested;
    type SerializeTupleVariant = Nested;
    type SerializeMap = Nested;
    type SerializeStruct = Nested;
    type SerializeStructVariant = Nested;

    typed!(serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64);
    typed!(serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64);
    through!(spelled; serialize_f32: f32, serialize_f64: f64, serialize_i128: i128, serialize_u128: u128);
    through!(collect_str; serialize_char: char, serialize_str: &str);

    fn serialize_bool(self, value: bool) -> Typed {
        Ok(value.into())
    }

    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Typed {
        write!(self.0, "{value}").map(|()| Value::Blank).map_err(ser::Error::custom)
    }

    fn serialize_none(self) -> Typed {
        Ok(Value::Blank)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Typed {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Typed {
        Ok(Value::Blank)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Typed {
        Ok(Value::Blank)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Typed {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Typed {
        value.serialize(self)
    }

    refuse! {
        Refusal(Problem::new("NESTED_VALUE", "the field holds more than one value. Flatten it, or serialize it as text"));
        serialize_bytes(&[u8]) -> Self::Ok,
        serialize_seq(Option<usize>) -> Nested,
        serialize_tuple(usize) -> Nested,
        serialize_tuple_struct(&'static str, usize) -> Nested,
        serialize_map(Option<usize>) -> Nested,
        serialize_struct(&'static str, usize) -> Nested,
    }
}
