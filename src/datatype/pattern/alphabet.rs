//! Beyond ASCII, a pattern tells only a few kinds of character apart. With one stand-in for each
//! kind, `\p{L}` costs an automaton a few states rather than hundreds.

use foldhash::{HashMap, HashSet};
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind};

const BEYOND_ASCII: char = '\u{80}';

#[derive(Debug)]
pub struct Alphabet {
    /// Where each stretch of characters that the pattern treats alike starts, in order.
    starts: Vec<char>,
    /// For each stretch, the first character of its kind.
    stand_ins: Vec<char>,
}

type Ranges = Vec<(char, char)>;

impl Alphabet {
    pub fn new(hir: &Hir) -> Self {
        let classes = foreign_classes(hir);
        let edges =
            classes.iter().flatten().flat_map(|&(first, last)| [Some(first), (last..=char::MAX).nth(1)]);
        let mut starts: Vec<char> = edges.flatten().chain([BEYOND_ASCII]).collect();
        starts.sort_unstable();
        starts.dedup();

        // Each class splits every kind into the part inside it, which gets a new number, and the rest.
        let mut kinds = vec![0; starts.len()];
        let mut newest = 0_usize;
        for class in &classes {
            let mut inside = HashMap::default();
            for &(first, last) in class {
                let stretches = starts.partition_point(|&start| start < first)
                    ..starts.partition_point(|&start| start <= last);
                for kind in &mut kinds[stretches] {
                    *kind = *inside.entry(*kind).or_insert_with(|| {
                        newest += 1;
                        newest
                    });
                }
            }
        }
        let mut firsts = HashMap::default();
        let stand_ins =
            kinds.iter().zip(&starts).map(|(kind, &start)| *firsts.entry(kind).or_insert(start)).collect();
        Alphabet { starts, stand_ins }
    }

    pub fn stand_in(&self, c: char) -> char {
        if c.is_ascii() { c } else { self.stand_ins[self.starts.partition_point(|&start| start <= c) - 1] }
    }

    pub fn stand_ins(&self) -> &[char] {
        &self.stand_ins
    }

    /// The pattern that matches the stand-ins of what `hir` matches.
    pub fn narrow(&self, hir: &Hir) -> Hir {
        let stand_ins = self.stand_ins.iter().map(|&c| ClassUnicodeRange::new(c, c));
        narrowed(hir, &ClassUnicode::new(stand_ins.chain([ClassUnicodeRange::new('\0', '\x7f')])))
    }
}

fn narrowed(hir: &Hir, kept: &ClassUnicode) -> Hir {
    let each = |parts: &[Hir]| parts.iter().map(|part| narrowed(part, kept)).collect();
    match hir.kind() {
        HirKind::Class(Class::Unicode(class)) if !class.is_ascii() => {
            let mut class = class.clone();
            class.intersect(kept);
            Hir::class(Class::Unicode(class))
        }
        HirKind::Repetition(counted) => Hir::repetition(counted.with(narrowed(&counted.sub, kept))),
        HirKind::Concat(parts) => Hir::concat(each(parts)),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)),
        _ => hir.clone(),
    }
}

/// The part beyond ASCII of each class and each literal character that has one, without repeats.
pub fn foreign_classes(hir: &Hir) -> HashSet<Ranges> {
    let mut classes = HashSet::default();
    let mut pending = vec![hir];
    while let Some(hir) = pending.pop() {
        match hir.kind() {
            HirKind::Class(Class::Unicode(class)) if !class.is_ascii() => {
                let foreign = class.iter().filter(|range| !range.end().is_ascii());
                classes.insert(foreign.map(|range| (range.start().max(BEYOND_ASCII), range.end())).collect());
            }
            HirKind::Literal(literal) => {
                let text = String::from_utf8_lossy(&literal.0);
                classes.extend(text.chars().filter(|c| !c.is_ascii()).map(|c| vec![(c, c)]));
            }
            kind => pending.extend(kind.subs()),
        }
    }
    classes
}
