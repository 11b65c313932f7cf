//! The patterns of `java.text.DecimalFormat`, such as `#,##0.00;(#)`.

use super::{Locale, malformed, split_digits, unquote};
use crate::message::shown;

pub struct NumberFormat {
    locale: &'static Locale,
    positive: Affixes,
    negative: Affixes,
    /// 100 for a percentage.
    multiplier: f64,
    digits: Digits,
}

#[derive(Default, PartialEq)]
struct Affixes {
    prefix: String,
    suffix: String,
}

/// What the part between prefix and suffix asks for.
struct Digits {
    min_integer: usize,
    /// Counts only with an exponent.
    max_integer: usize,
    min_fraction: usize,
    max_fraction: usize,
    always_point: bool,
    group: Option<usize>,
    min_exponent: Option<usize>,
}

impl NumberFormat {
    pub fn new(pattern: Option<&str>, locale: &'static Locale) -> Result<Self, String> {
        let pattern = pattern.filter(|pattern| !pattern.is_empty()).unwrap_or("#,##0.###");
        let chars = unquote(pattern)?;
        let mut halves = chars.split(|&c| c == (';', false)).map(|half| split_affixes(half, locale));
        let (positive, digits) = halves.next().unwrap_or_default();
        let negative = match halves.next() {
            Some((negative, _)) if negative != positive && negative != Affixes::default() => negative,
            _ => Affixes { prefix: format!("-{}", positive.prefix), suffix: positive.suffix.clone() },
        };
        let scale = [('%', 100.0), ('‰', 1000.0)].into_iter().find(|&(c, _)| chars.contains(&(c, false)));
        let digits = Digits::new(&digits).map_err(|reason| malformed(pattern, reason))?;
        Ok(NumberFormat { locale, positive, negative, multiplier: scale.map_or(1.0, |it| it.1), digits })
    }

    pub fn format(&self, number: f64) -> String {
        let Affixes { prefix, suffix } =
            if number.is_sign_negative() { &self.negative } else { &self.positive };
        let size = number.abs() * self.multiplier;
        let digits = match self.digits.min_exponent {
            _ if size.is_infinite() => "∞".into(),
            Some(width) => self.scientific(size, width),
            None => self.plain(size),
        };
        format!("{prefix}{digits}{suffix}")
    }

    /// As in Java, what follows the number and its suffix is ignored.
    pub fn parse(&self, text: &str) -> Result<f64, String> {
        let reading = |affixes: &Affixes, sign: f64| {
            let (size, rest) = self.read_size(text.strip_prefix(&affixes.prefix)?)?;
            let matched = (affixes.prefix.len(), affixes.suffix.len());
            rest.starts_with(&affixes.suffix).then_some((matched, sign * size / self.multiplier))
        };
        let readings = [reading(&self.negative, -1.0), reading(&self.positive, 1.0)];
        let best = readings.into_iter().flatten().max_by_key(|&(matched, _)| matched);
        best.map(|(_, number)| number)
            .ok_or_else(|| format!("`{}` is not a number like `{}`", shown(text), self.format(1234.5)))
    }

    fn plain(&self, size: f64) -> String {
        let Digits { min_integer, min_fraction, max_fraction, always_point, group, .. } = self.digits;
        // The shortest digits that give the number back; if they are too many, its exact value is rounded.
        let mut text = size.to_string();
        if text.split_once('.').is_some_and(|(_, fraction)| fraction.len() > max_fraction) {
            text = format!("{size:.max_fraction$}");
        }
        let (integer, fraction) = text.split_once('.').unwrap_or((&text, ""));
        let fraction = zeros_after(fraction.trim_end_matches('0'), min_fraction);
        let min_integer = min_integer.max(fraction.is_empty().into());
        let integer = zeros_before(integer.trim_start_matches('0'), min_integer);

        let mut out = String::new();
        for (index, digit) in integer.char_indices() {
            if index > 0 && group.is_some_and(|group| (integer.len() - index).is_multiple_of(group)) {
                out.push(self.locale.grouping);
            }
            out.push(digit);
        }
        if always_point || !fraction.is_empty() {
            out.push(self.locale.decimal);
        }
        out + &fraction
    }

    fn scientific(&self, size: f64, width: usize) -> String {
        let Digits { min_integer, max_integer, min_fraction, max_fraction, .. } = self.digits;
        let precision = (max_integer + max_fraction).saturating_sub(1);
        let mut text = format!("{size:e}");
        if text.find('e').is_some_and(|end| end > precision + 2) {
            text = format!("{size:.precision$e}");
        }
        let (mantissa, power) = text.split_once('e').unwrap_or_default();
        let power: isize = power.parse().unwrap_or_default();
        // `##0.#E0` asks for an exponent that is a multiple of three.
        let integer_length = if max_integer > min_integer.max(1) {
            power.rem_euclid(max_integer as isize) as usize + 1
        } else {
            min_integer
        };
        let exponent = if size == 0.0 { 0 } else { power + 1 - integer_length as isize };
        let length = integer_length.max(min_integer + min_fraction);
        let mut digits = zeros_after(mantissa.replace('.', "").trim_end_matches('0'), length);
        if digits.len() > integer_length || self.digits.always_point {
            digits.insert(integer_length, self.locale.decimal);
        }
        let sign = if exponent < 0 { "-" } else { "" };
        format!("{digits}E{sign}{}", zeros_before(&exponent.abs().to_string(), width))
    }

    /// The number without a sign that `text` starts with, and the rest.
    fn read_size<'t>(&self, text: &'t str) -> Option<(f64, &'t str)> {
        if let Some(rest) = text.strip_prefix('∞') {
            return Some((f64::INFINITY, rest));
        }
        // Which kind of space groups French digits depends on the Java version, and people type a plain one.
        let is_separator = |c: char| {
            c == self.locale.grouping || (c.is_whitespace() && self.locale.grouping.is_whitespace())
        };
        let groups = |c| self.digits.group.is_some() && is_separator(c);
        let integer = text.len() - text.trim_start_matches(|c: char| c.is_ascii_digit() || groups(c)).len();
        let mut rest = &text[text[..integer].trim_end().len()..];
        let mut plain = text[..text.len() - rest.len()].replace(groups, "");
        if let Some(after) = rest.strip_prefix(self.locale.decimal) {
            let fraction;
            (fraction, rest) = split_digits(after);
            plain = format!("{plain}.{fraction}");
        }
        for mark in ["E-", "E"] {
            if let Some((exponent, after)) = rest.strip_prefix(mark).map(split_digits)
                && !exponent.is_empty()
            {
                return Some((format!("{plain}{mark}{exponent}").parse().ok()?, after));
            }
        }
        Some((plain.parse().ok()?, rest))
    }
}

impl Digits {
    fn new(pattern: &str) -> Result<Digits, &'static str> {
        let (mantissa, exponent) = pattern.split_once('E').map_or((pattern, None), |(m, e)| (m, Some(e)));
        let (grouped, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let integer = grouped.replace(',', "");
        let group = grouped.rsplit_once(',').map(|(_, last)| last.len());
        let zeros = |part: &str| part.matches('0').count();
        if pattern.len() > 1000 {
            return Err("it has over 1,000 digits");
        } else if fraction.contains(['.', ',']) || group == Some(0) {
            return Err("a separator is out of place; in a pattern, `.` is the point and `,` groups digits");
        } else if integer.contains("0#") || fraction.contains("#0") {
            return Err("`#` stands between `0` and the point");
        } else if exponent.is_some_and(|it| it.is_empty() || zeros(it) < it.len()) {
            return Err("`E` must be followed by zeros");
        }
        let has_point = mantissa.contains('.');
        // With a point and no zero, the `#` next to the point counts as one.
        let implied = has_point && mantissa.contains('#') && zeros(mantissa) == 0;
        Ok(Digits {
            min_integer: zeros(&integer) + usize::from(implied && !integer.is_empty()),
            max_integer: integer.len(),
            min_fraction: zeros(fraction) + usize::from(implied && integer.is_empty()),
            max_fraction: fraction.len(),
            always_point: has_point && (integer.is_empty() || fraction.is_empty()),
            group,
            min_exponent: exponent.map(str::len),
        })
    }
}

/// Parts a pattern into the text around the number, and the characters that describe its digits.
fn split_affixes(chars: &[(char, bool)], locale: &Locale) -> (Affixes, String) {
    let (mut affixes, mut digits) = (Affixes::default(), String::new());
    for run in chars.chunk_by(|a, b| *a == ('¤', false) && a == b) {
        let (c, quoted) = run[0];
        let text = if run[0] == ('¤', false) {
            locale.currency[run.len().min(2) - 1].into()
        } else {
            c.to_string()
        };
        let is_exponent = c == 'E' && !digits.is_empty() && affixes.suffix.is_empty();
        if !quoted && (matches!(c, '#' | '0' | ',' | '.') || is_exponent) {
            digits.push(c);
        } else if digits.is_empty() {
            affixes.prefix += &text;
        } else {
            affixes.suffix += &text;
        }
    }
    (affixes, digits)
}

fn zeros_before(digits: &str, length: usize) -> String {
    format!("{digits:0>length$}")
}

fn zeros_after(digits: &str, length: usize) -> String {
    format!("{digits:0<length$}")
}
