//! `format-number`, with the default decimal format (XSLT 2.0, 16.4).

use super::{Arguments, Function, TEXT, function};
use crate::datatype::primitive::Form;
use crate::message::shown;
use crate::xpath::Result;
use crate::xpath::error::fail;
use crate::xpath::value::{Atomic, Decimal, Rounding, Sequence};

pub const FUNCTIONS: &[Function] = &[function("format-number", (2, 2), TEXT, format_number)];

/// One side of a picture's semicolon.
struct Picture<'p> {
    prefix: &'p str,
    whole: &'p str,
    fraction: &'p str,
    suffix: &'p str,
}

impl<'p> Picture<'p> {
    fn parse(text: &'p str) -> Option<Self> {
        let is_active = |c: char| c.is_ascii_digit() || "#.,".contains(c);
        let (prefix, rest) = text.split_at(text.find(is_active)?);
        let (digits, suffix) = rest.split_at(rest.rfind(is_active)? + 1);
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let is_sound = digits.chars().all(is_active)
            && digits.contains(|c| c != '.' && c != ',')
            && !fraction.contains('.')
            && !whole.trim_start_matches(['#', ',']).contains('#')
            && !fraction.trim_end_matches(['#', ',']).contains('#');
        is_sound.then_some(Picture { prefix, whole, fraction, suffix })
    }

    fn digits(&self, number: &Decimal) -> String {
        let required = |part: &str| part.bytes().filter(u8::is_ascii_digit).count();
        let factor = [('%', 100), ('‰', 1000)]
            .into_iter()
            .find(|(sign, _)| [self.prefix, self.suffix].concat().contains(*sign));
        let places = self.fraction.replace(',', "").len();
        let rounded = number
            .abs()
            .multiply(&factor.map_or(1, |it| it.1).into())
            .round(places as i64, Rounding::HalfEven)
            .to_string();
        let (whole, fraction) = rounded.split_once('.').unwrap_or((&rounded, ""));
        let fraction = format!("{fraction:0<0$}", required(self.fraction));
        let width = required(self.whole).max(usize::from(fraction.is_empty()));
        let whole = self.grouped(&format!("{:0>width$}", whole.trim_start_matches('0')));
        if fraction.is_empty() { whole } else { format!("{whole}.{fraction}") }
    }

    /// Separators at even distances go on to the left. Others stand only where the picture has them.
    fn grouped(&self, digits: &str) -> String {
        let widths: Vec<_> = self.whole.rsplit(',').map(str::len).collect();
        let Some((_, inner @ [first, ..])) = widths.split_last() else { return digits.to_owned() };
        let repeats = if inner.iter().all(|width| width == first) { usize::MAX } else { inner.len() };
        let (mut rest, mut groups) = (digits, Vec::new());
        for &width in inner.iter().cycle().take(repeats) {
            if width == 0 || rest.len() <= width {
                break;
            }
            groups.push(&rest[rest.len() - width..]);
            rest = &rest[..rest.len() - width];
        }
        groups.push(rest);
        groups.reverse();
        groups.join(",")
    }
}

fn format_number<'a>(call: &Arguments<'_, 'a>) -> Result<Sequence<'a>> {
    let (number, text) = (call.numeric(0)?.unwrap_or(f64::NAN.into()), call.required_text(1)?);
    let pictures: Option<Vec<_>> = text.split(';').map(Picture::parse).collect();
    let Some([positive, negative @ ..]) = pictures.as_deref().filter(|pictures| pictures.len() <= 2) else {
        fail!("FODF1310", "'{}' is not a picture of a number, such as '#,##0.00'", shown(&text));
    };
    if number.is_nan() {
        return Ok("NaN".into());
    }
    let (sign, picture) = match (number.number().is_sign_negative(), negative.first()) {
        (true, Some(negative)) => ("", negative),
        (is_negative, _) => (if is_negative { "-" } else { "" }, positive),
    };
    // A double counts as the shortest decimal that it is the nearest double to.
    let exact = match &number {
        Atomic::Decimal(_, exact) => Some(exact.clone()),
        Atomic::Float(float) => Decimal::parse(&float.to_string(), Form::Decimal),
        _ => Decimal::parse(&number.number().to_string(), Form::Decimal),
    };
    let digits = exact.map_or_else(|| "Infinity".to_owned(), |exact| picture.digits(&exact));
    Ok(format!("{sign}{}{digits}{}", picture.prefix, picture.suffix).into())
}
