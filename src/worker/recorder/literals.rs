//! Primitive values in type parameters, as Julia code that gives the same value back.

use std::fmt::{Debug, LowerExp};

use crate::julia::object::Data;
use crate::julia::types::float16;

pub fn literal(value: Data, bits: u128) -> String {
    let digits = value.datatype().size().unwrap_or(0) * 2;
    match &*value.datatype().type_name().name().text() {
        "Bool" => (bits != 0).to_string(),
        "Float64" => float(f64::from_bits(bits as u64), "e", "", ""),
        "Float32" => float(f32::from_bits(bits as u32), "f", "f0", "32"),
        "Float16" => format!("Float16({})", float(float16(bits as u16), "e", "", "")),
        "Char" => character(bits as u32),
        "Int128" => format!("Int128({})", bits as i128),
        name if name.starts_with("UInt") => format!("0x{bits:0digits$x}"),
        name => format!("{name}({})", value.integer().unwrap_or(0)),
    }
}

/// A float as Julia prints it. The three strings mark its type, as the `f` in `1.0f6`, the `f0` in `1.0f0` and the `32`
/// in `Inf32` do.
fn float(value: impl Debug + LowerExp, before_exponent: &str, after_plain: &str, after_special: &str) -> String {
    let scientific = format!("{value:e}");
    match scientific.split_once('e') {
        None => scientific.replace("inf", "Inf") + after_special,
        Some((_, exponent)) if matches!(exponent.parse(), Ok(-4..=5)) => format!("{value:?}{after_plain}"),
        Some((digits, exponent)) if digits.contains('.') => format!("{digits}{before_exponent}{exponent}"),
        Some((digit, exponent)) => format!("{digit}.0{before_exponent}{exponent}"),
    }
}

/// A `Char` holds its UTF-8 bytes from the top down, and they need not be valid.
fn character(bits: u32) -> String {
    let bytes = &bits.to_be_bytes()[..(4 - bits.trailing_zeros() as usize / 8).max(1)];
    match str::from_utf8(bytes) {
        Ok("\"") => "'\"'".into(),
        Ok(text) if !text.is_ascii() => format!("'{text}'"),
        _ => format!("'{}'", bytes.escape_ascii()),
    }
}
