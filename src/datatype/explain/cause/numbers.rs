//! Numbers as spreadsheets and national conventions write them.

use super::Case;
use crate::datatype::quoted;

const GROUP_MARKS: [char; 7] = [',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}'];

pub fn find(case: &Case) -> Option<String> {
    let text = case.text;
    let is_of_number = |c: char| c.is_ascii_digit() || "+-.,".contains(c);
    separators(case)
        .or_else(|| case.repair("its minus sign is not the ASCII hyphen", &text.replace(['−', '–'], "-")))
        .or_else(|| case.repair("the sign comes first", &format!("-{}", text.strip_suffix('-')?)))
        .or_else(|| {
            case.repair(
                "infinity is spelt INF",
                &text.to_uppercase().replace("INITY", "").replace("+INF", "INF"),
            )
        })
        .or_else(|| case.repair(super::LETTER_CASE, "NaN").filter(|_| text.eq_ignore_ascii_case("nan")))
        .or_else(|| {
            let has_exponent =
                text.contains(['e', 'E']) && text.parse::<f64>().is_ok() && !(case.fits)("1E0");
            has_exponent.then(|| "it has an exponent; write out all its digits".to_owned())
        })
        .or_else(|| {
            case.repair("a unit or a currency does not belong in it", text.trim_matches(|c| !is_of_number(c)))
        })
}

fn separators(case: &Case) -> Option<String> {
    let reading = |point| plain(case.text, point).filter(|mended| case.is_mended_by(mended));
    // An integer such as 3.000 may be three, or three thousand.
    let whole = without_zero_fraction(case.text).filter(|whole| case.is_mended_by(whole));
    match (
        whole.map(str::to_owned).or_else(|| reading(',')),
        reading('.').or_else(|| whole.and(reading(','))),
    ) {
        (Some(decimal), Some(grouped)) if decimal != grouped => Some(format!(
            "it has a decimal {} or a thousands separator: write {} or {}",
            if case.text.contains(',') { "comma" } else { "point" },
            quoted(&decimal),
            quoted(&grouped)
        )),
        (Some(mended), None) if whole.is_some() => case.repair("it must have no decimal point", &mended),
        (_, Some(mended)) => case.repair("it has a thousands separator", &mended),
        (Some(mended), None) => {
            let cause = match (case.text.contains(','), mended.len() < case.text.len()) {
                (true, true) => "it has a decimal comma and a thousands separator",
                (true, false) => "it has a decimal comma",
                (false, _) => "it has a thousands separator",
            };
            case.repair(cause, &mended)
        }
        (None, None) => None,
    }
}

/// The number as XML Schema writes it, if `point` is its decimal mark and any others group thousands.
fn plain(text: &str, point: char) -> Option<String> {
    let (whole, fraction) =
        text.split_once(point).map_or((text, None), |(whole, fraction)| (whole, Some(fraction)));
    let groups: Vec<_> = whole.split(GROUP_MARKS).collect();
    let is_grouped_well = match groups[..] {
        [first, .., last] => {
            last.len() == 3 && first.trim_start_matches(['+', '-']).starts_with(|c| matches!(c, '1'..='9'))
        }
        _ => true,
    };
    is_grouped_well
        .then(|| groups.concat() + &fraction.map(|digits| format!(".{digits}")).unwrap_or_default())
}

fn without_zero_fraction(text: &str) -> Option<&str> {
    let (whole, fraction) = text.split_once('.')?;
    fraction.bytes().all(|digit| digit == b'0').then_some(whole)
}
