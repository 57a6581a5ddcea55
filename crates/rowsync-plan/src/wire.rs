//! The binary encoding of values. Digests and stored state both rest on it, so it cannot change within a format version.

use rowsync_core::{Date, DateTime, Decimal, Error, Row, Time, Value};

pub(crate) const BLANK: u8 = 0;
const TEXT: u8 = 1;
const NEGATIVE: u8 = 0x80;

#[inline]
pub(crate) fn put_number(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

#[inline]
pub(crate) fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_number(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// Equal values give equal bytes, and no value's bytes begin another's.
#[inline(always)]
pub(crate) fn put_value(out: &mut Vec<u8>, value: &Value<'_>) {
    match value {
        Value::Text(text) if !text.is_empty() => {
            out.push(TEXT);
            put_bytes(out, text.as_bytes());
        }
        Value::Blank | Value::Text(_) => out.push(BLANK),
        Value::Bool(value) => out.push(2 + u8::from(*value)),
        Value::Number(number) => put_decimal(out, *number),
        Value::Date(date) => put_date(out, 5, *date),
        Value::Time(time) => {
            out.push(6);
            put_number(out, time.nanos());
        }
        Value::DateTime(local) => put_moment(out, 7, *local),
        Value::Instant(instant) => put_moment(out, 8, instant.utc()),
    }
}

/// Does as [`put_value`], without making a value of text first.
#[inline(always)]
pub(crate) fn put_cell(out: &mut Vec<u8>, row: Row<'_>, column: usize) {
    let Some(text) = row.text_bytes(column) else { return put_value(out, &row.get(column)) };
    out.push(TEXT);
    put_bytes(out, text);
}

#[inline]
fn put_decimal(out: &mut Vec<u8>, number: Decimal) {
    let ends_in_zero = u64::try_from(number.mantissa().unsigned_abs()).map_or(true, |units| units % 10 == 0);
    let number = if ends_in_zero { number.normalize() } else { number };
    let units = number.mantissa().unsigned_abs();
    out.extend_from_slice(&[4, number.scale() as u8 | if number.mantissa() < 0 { NEGATIVE } else { 0 }]);
    put_number(out, units as u64);
    put_number(out, (units >> 64) as u64);
}

#[inline]
fn put_date(out: &mut Vec<u8>, tag: u8, date: Date) {
    out.push(tag);
    out.extend_from_slice(&date.unix_days().to_le_bytes());
}

fn put_moment(out: &mut Vec<u8>, tag: u8, moment: DateTime) {
    put_date(out, tag, moment.date());
    put_number(out, moment.time().nanos());
}

/// Bytes that are not what this module wrote.
#[derive(Debug)]
pub(crate) struct Malformed;

impl From<Malformed> for Error {
    fn from(_: Malformed) -> Self {
        Error::fix_job("DAMAGED_STATE", "stored rows of this job cannot be decoded")
    }
}

/// The bytes that are still to be decoded.
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        let (array, rest) = self.0.split_first_chunk().ok_or(Malformed)?;
        self.0 = rest;
        Ok(*array)
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8, Malformed> {
        self.array().map(|[byte]| byte)
    }

    #[inline]
    pub fn number(&mut self) -> Result<u64, Malformed> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(Malformed)
    }

    #[inline]
    pub fn bytes(&mut self) -> Result<&'a [u8], Malformed> {
        let length = usize::try_from(self.number()?).map_err(|_| Malformed)?;
        let (bytes, rest) = self.0.split_at_checked(length).ok_or(Malformed)?;
        self.0 = rest;
        Ok(bytes)
    }

    #[inline]
    pub fn text(&mut self) -> Result<&'a str, Malformed> {
        str::from_utf8(self.bytes()?).map_err(|_| Malformed)
    }

    #[inline]
    pub fn value(&mut self) -> Result<Value<'a>, Malformed> {
        Ok(match self.byte()? {
            BLANK => Value::Blank,
            TEXT => self.text()?.into(),
            tag @ (2 | 3) => Value::Bool(tag == 3),
            4 => self.decimal()?.into(),
            5 => self.date()?.into(),
            6 => self.time()?.into(),
            7 => self.date()?.at(self.time()?).into(),
            8 => self.date()?.at(self.time()?).in_utc().into(),
            _ => return Err(Malformed),
        })
    }

    fn decimal(&mut self) -> Result<Decimal, Malformed> {
        let scale = self.byte()?;
        let units = i128::from(self.number()?) | i128::from(self.number()? as u32) << 64;
        let units = if scale & NEGATIVE == 0 { units } else { -units };
        Decimal::try_from_i128_with_scale(units, (scale & !NEGATIVE).into()).map_err(|_| Malformed)
    }

    fn date(&mut self) -> Result<Date, Malformed> {
        Date::from_unix_days(i32::from_le_bytes(self.array()?)).ok_or(Malformed)
    }

    fn time(&mut self) -> Result<Time, Malformed> {
        Time::from_nanos(self.number()?).ok_or(Malformed)
    }
}
