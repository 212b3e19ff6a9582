//! Finds a NaN or an infinity in a value. serde_json would silently write it as null.

use std::fmt;

use serde::ser::{self, Serialize};

pub fn first_non_finite<T: Serialize + ?Sized>(value: &T) -> Option<f64> {
    if let Err(Found(float)) = value.serialize(NonFiniteFinder) { float } else { None }
}

#[derive(Clone, Copy)]
struct NonFiniteFinder;

/// The error that ends the search. It holds `None` if the value's own `Serialize` failed.
#[derive(Debug)]
struct Found(Option<f64>);

impl fmt::Display for Found {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }
}

impl std::error::Error for Found {}

impl ser::Error for Found {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self(None)
    }
}

macro_rules! methods {
    (pass $returned:ty = $value:expr; $($name:ident($($argument:ty),*))*) => {$(
        fn $name(self $(, _: $argument)*) -> Result<$returned, Found> { Ok($value) }
    )*};
    (enter $receiver:ty; $($name:ident($($argument:ty),*))*) => {$(
        fn $name<T: Serialize + ?Sized>(self: $receiver, $(_: $argument,)* value: &T) -> Result<(), Found> {
            value.serialize(NonFiniteFinder)
        }
    )*};
}

type Name = &'static str;

impl ser::Serializer for NonFiniteFinder {
    type Ok = ();
    type Error = Found;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    fn serialize_f32(self, value: f32) -> Result<(), Found> {
        self.serialize_f64(value.into())
    }

    fn serialize_f64(self, value: f64) -> Result<(), Found> {
        if value.is_finite() { Ok(()) } else { Err(Found(Some(value))) }
    }

    methods! { pass () = ();
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8])
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
        serialize_none() serialize_unit() serialize_unit_struct(Name) serialize_unit_variant(Name, u32, Name)
    }
    methods! { pass Self = NonFiniteFinder;
        serialize_seq(Option<usize>) serialize_map(Option<usize>) serialize_tuple(usize)
        serialize_tuple_struct(Name, usize) serialize_tuple_variant(Name, u32, Name, usize)
        serialize_struct(Name, usize) serialize_struct_variant(Name, u32, Name, usize)
    }
    methods! { enter Self;
        serialize_some() serialize_newtype_struct(Name) serialize_newtype_variant(Name, u32, Name)
    }
}

macro_rules! compound {
    ($($kind:ident: $($name:ident($($argument:ty),*))+;)*) => {$(
        impl ser::$kind for NonFiniteFinder {
            type Ok = ();
            type Error = Found;
            methods! { enter &mut Self; $($name($($argument),*))+ }
            methods! { pass () = (); end() }
        }
    )*};
}

compound! {
    SerializeSeq: serialize_element();
    SerializeTuple: serialize_element();
    SerializeTupleStruct: serialize_field();
    SerializeTupleVariant: serialize_field();
    SerializeMap: serialize_key() serialize_value();
    SerializeStruct: serialize_field(Name);
    SerializeStructVariant: serialize_field(Name);
}
