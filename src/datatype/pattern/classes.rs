//! The character classes that escapes stand for.

use std::sync::{LazyLock, OnceLock};

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind};

use super::blocks::BLOCKS;
use crate::xml::chars::{NAME_RANGES, NAME_START_RANGES};

const CATEGORIES: [&str; 36] = [
    "L", "Lu", "Ll", "Lt", "Lm", "Lo", "M", "Mn", "Mc", "Me", "N", "Nd", "Nl", "No", "P", "Pc", "Pd", "Ps",
    "Pe", "Pi", "Pf", "Po", "Z", "Zs", "Zl", "Zp", "S", "Sm", "Sc", "Sk", "So", "C", "Cc", "Cf", "Co", "Cn",
];

pub fn of_ranges(ranges: &[(char, char)]) -> ClassUnicode {
    ClassUnicode::new(ranges.iter().map(|&(first, last)| ClassUnicodeRange::new(first, last)))
}

pub fn negated(mut class: ClassUnicode) -> ClassUnicode {
    class.negate();
    class
}

/// The characters that `hir` matches, if it matches exactly one at a time.
pub fn of_hir(hir: &Hir) -> Option<ClassUnicode> {
    match hir.kind() {
        HirKind::Class(Class::Unicode(class)) => Some(class.clone()),
        HirKind::Class(Class::Bytes(class)) => class.to_unicode_class(),
        HirKind::Literal(literal) => {
            let only = str::from_utf8(&literal.0).ok()?.parse().ok()?;
            Some(of_ranges(&[(only, only)]))
        }
        _ => None,
    }
}

pub fn contains(class: &ClassUnicode, c: char) -> bool {
    let ranges = class.ranges();
    ranges.get(ranges.partition_point(|range| range.end() < c)).is_some_and(|range| range.start() <= c)
}

/// `[37a] WildcardEsc`
pub fn wildcard() -> ClassUnicode {
    negated(of_ranges(&[('\n', '\n'), ('\r', '\r')]))
}

/// `[37] MultiCharEsc`, by the letter after the backslash.
pub fn multi_character(letter: char) -> Option<ClassUnicode> {
    static WORD: LazyLock<ClassUnicode> = LazyLock::new(|| {
        let mut others = ClassUnicode::empty();
        ["P", "Z", "C"].into_iter().filter_map(category).for_each(|class| others.union(&class));
        negated(others)
    });
    let class = match letter.to_ascii_lowercase() {
        's' => of_ranges(&[(' ', ' '), ('\t', '\n'), ('\r', '\r')]),
        'i' => of_ranges(NAME_START_RANGES),
        'c' => of_ranges(&[NAME_START_RANGES, NAME_RANGES].concat()),
        'd' => category("Nd")?,
        'w' => WORD.clone(),
        _ => return None,
    };
    Some(if letter.is_ascii_uppercase() { negated(class) } else { class })
}

/// `[27] charProp`
pub fn property(name: &str) -> Option<ClassUnicode> {
    name.strip_prefix("Is").map_or_else(|| category(name), block)
}

fn category(name: &str) -> Option<ClassUnicode> {
    static CLASSES: [OnceLock<Option<ClassUnicode>>; CATEGORIES.len()] = [const { OnceLock::new() }; _];
    let index = CATEGORIES.iter().position(|&known| known == name)?;
    CLASSES[index].get_or_init(|| of_hir(&regex_syntax::parse(&format!(r"\p{{gc={name}}}")).ok()?)).clone()
}

fn block(name: &str) -> Option<ClassUnicode> {
    let mut rows = BLOCKS.iter().filter(|&&(known, ..)| known == name).peekable();
    rows.peek()?;
    // The blocks of surrogates hold no characters.
    let range =
        |&(_, first, last): &_| Some(ClassUnicodeRange::new(char::from_u32(first)?, char::from_u32(last)?));
    Some(ClassUnicode::new(rows.filter_map(range)))
}
