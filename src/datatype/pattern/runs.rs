//! Patterns such as `[A-Z]{2}\d{2}\w{1,30}`: a row of classes, all but the last with an exact count.
//! They need no automaton, and a count costs nothing however great it is.

use std::slice;

use regex_syntax::hir::{ClassUnicode, Hir, HirKind};

use super::classes;

/// With more, the tables would outweigh an automaton.
const MOST_RUNS: usize = 32;

#[derive(Debug)]
pub struct Runs {
    runs: Vec<Run>,
    /// For each ASCII character, a bit for each run that allows it.
    ascii: Box<[u32; 256]>,
}

#[derive(Debug)]
struct Run {
    class: ClassUnicode,
    min: usize,
    max: usize,
}

impl Runs {
    pub fn suit(hir: &Hir) -> bool {
        let is_single = |hir: &Hir| matches!(hir.kind(), HirKind::Class(_)) || classes::of_hir(hir).is_some();
        let pieces = pieces(hir);
        let runs = pieces.iter().enumerate().map(|(index, piece)| match piece.kind() {
            HirKind::Literal(literal) => Some(literal.0.len()),
            HirKind::Class(_) => Some(1),
            HirKind::Repetition(counted) if counted.max == Some(counted.min) || index + 1 == pieces.len() => {
                is_single(&counted.sub).then_some(1)
            }
            _ => None,
        });
        runs.sum::<Option<usize>>().is_some_and(|runs| runs <= MOST_RUNS)
    }

    /// For a pattern that they [`suit`](Self::suit).
    pub fn new(hir: &Hir) -> Self {
        let once = |class| Run { class, min: 1, max: 1 };
        let mut runs = Vec::new();
        for piece in pieces(hir) {
            match piece.kind() {
                HirKind::Literal(literal) => {
                    runs.extend(
                        String::from_utf8_lossy(&literal.0)
                            .chars()
                            .map(|c| once(classes::of_ranges(&[(c, c)]))),
                    );
                }
                HirKind::Repetition(counted) => {
                    let (min, max) =
                        (counted.min as usize, counted.max.map_or(usize::MAX, |max| max as usize));
                    runs.extend(classes::of_hir(&counted.sub).map(|class| Run { class, min, max }));
                }
                _ => runs.extend(classes::of_hir(piece).map(once)),
            }
        }
        let mut ascii = Box::new([0; 256]);
        for (number, run) in runs.iter().enumerate() {
            for code in
                run.class.iter().flat_map(|range| range.start()..=range.end()).take_while(char::is_ascii)
            {
                ascii[code as usize] |= 1 << number;
            }
        }
        Runs { runs, ascii }
    }

    #[inline]
    pub fn matches(&self, text: &str) -> bool {
        self.matches_ascii(text.as_bytes()) || (!text.is_ascii() && self.matches_characters(text))
    }

    #[inline(always)]
    fn matches_ascii(&self, mut rest: &[u8]) -> bool {
        for (number, run) in self.runs.iter().enumerate() {
            let taken;
            (taken, rest) = rest.split_at(run.max.min(rest.len()));
            let allowed = taken.iter().fold(1 << number, |runs, &byte| runs & self.ascii[usize::from(byte)]);
            if allowed == 0 || taken.len() < run.min {
                return false;
            }
        }
        rest.is_empty()
    }

    #[inline(never)]
    fn matches_characters(&self, text: &str) -> bool {
        let mut rest = text.chars();
        let mut runs = self.runs.iter().enumerate();
        runs.all(|(number, run)| {
            let allows = |c: char| match c.is_ascii() {
                true => self.ascii[c as usize] & 1 << number != 0,
                false => classes::contains(&run.class, c),
            };
            let taken = rest.by_ref().take(run.max).try_fold(0, |taken, c| allows(c).then_some(taken + 1));
            taken.is_some_and(|taken| taken >= run.min)
        }) && rest.next().is_none()
    }
}

fn pieces(hir: &Hir) -> &[Hir] {
    match hir.kind() {
        HirKind::Concat(pieces) => pieces,
        _ => slice::from_ref(hir),
    }
}
