use regex_automata::meta::Regex;
use regex_syntax::hir::Look;

use super::*;
use crate::datatype::testing::*;

#[track_caller]
fn assert_matches(pattern: &str, valid: &str, invalid: &str) {
    assert_values(&restrict("string", &[&format!("pattern={pattern}")]), valid, invalid);
}

fn refusal(pattern: &str) -> Option<String> {
    Pattern::default()
        .add_branch(pattern, Version::V1_0, &Limits::default())
        .err()
        .map(|message| message.id.into_owned())
}

#[test]
fn the_dialect_differs_from_perls() {
    assert_matches(r"^\d{5}$", "^40210$", "40210");
    assert_matches("a|ab|", "a|ab|", "b|aba");
    assert_matches(".", "\u{85}|😀", "\n|\r|");
    assert_matches(r"\w", "a|+|$|é", "_|-| ");
    assert_matches(r"\s", " |\t", "\u{a0}|\u{2003}");
    assert_matches(r"\d", "7|٣", "²");
    assert_matches(r"\i\c*", "a-1|:é", "1a");
    assert_matches("[a&&b~~]", "a|&|b|~", "c");
    assert_matches("[-a][a-][^-]", "--a|aab", "aa-");
}

#[test]
fn classes_subtract_and_name_blocks() {
    assert_matches("[a-z-[b-y-[m]]]", "a|m|z", "b|y");
    assert_matches("[^a-c-[x]]", "d", "a|x");
    assert_matches(r"[\p{IsBasicLatin}\p{IsLatin-1Supplement}-[\p{Cc}]]+", "Mühle Nord", "a\tb|Ł");
    assert_matches(r"\p{IsGreek}\P{IsGreekandCoptic}\p{Lu}", "αaÄ", "ααA|αaa");
    assert_matches("[a-[a]]?", "", "a");
}

#[test]
fn patterns_of_one_step_are_alternatives_and_steps_all_apply() {
    let base = restrict("string", &["pattern=a+", "pattern=(bc)+"]);
    assert_values(&try_restrict(&base, &["pattern=.."]).unwrap(), "aa|bc", "a|ab|bcbc");
}

#[test]
fn syntax_errors_are_found_at_load() {
    let wrong = r"( ) [ ] [] [^] a** a+? (?:a) a{ a{,2} a{2,1} \ \b \1 \p{Xx} \p{IsNowhere} \pL [b-a] [a-\d] [--e] [a-[b]c] [[a]]";
    for pattern in wrong.split(' ').chain(["(".repeat(100_000).as_str(), "[a-".repeat(100_000).as_str()]) {
        assert_eq!(refusal(pattern).as_deref(), Some("schema.pattern"), "{pattern}");
    }
}

#[test]
fn large_counts_are_cheap_or_refused() {
    let letters = |count| "é".repeat(count);
    assert_matches(r"\p{L}{1,4000}", &letters(4000), &letters(4001));
    assert_matches(r".{2,4000000000}", "ab", "a");
    assert_matches(
        r"\p{L}{1,4000}-\w{1,500}",
        &format!("{}-ß", letters(4000)),
        &format!("{}-ß", letters(4001)),
    );
    assert_eq!(refusal("((ab){1000}){1000}").as_deref(), Some("limit.pattern-size"));
    assert_eq!(refusal(&r"\p{L}".repeat(10_000)).as_deref(), Some("limit.pattern-size"));
}

#[test]
fn hard_patterns_neither_backtrack_nor_explode() {
    assert_matches("(a+)+b", "aab", &"a".repeat(10_000));
    assert_matches("[aé]*a[aé]{30}", &format!("éa{}", "é".repeat(30)), &format!("a{}", "é".repeat(31)));
}

#[test]
fn counts_within_counts_are_exact_at_their_bounds() {
    let lines = |count| format!("{}\n", "x".repeat(34)).repeat(count);
    assert_matches(r"(.{0,35}\n?){0,100}", &format!("{}|{}", lines(100), "x".repeat(3500)), &lines(101));
    assert_matches(r"(.{0,35}\n?){0,100}", "", &"x".repeat(3501));
    let words = |count| "déf ".repeat(count);
    assert_matches(
        r"(\w{1,50}\s?){150,200}",
        &format!("{}|{}", words(50), words(200)),
        &format!("{}|{}", words(49), words(201)),
    );
}

#[test]
fn counting_agrees_with_counts_that_are_written_out() {
    fn pattern(random: &mut fastrand::Rng, depth: u32) -> String {
        const COUNTS: [&str; 10] = ["", "?", "*", "+", "{2}", "{3}", "{0,2}", "{1,3}", "{2,4}", "{2,}"];
        let piece = |random: &mut fastrand::Rng| {
            let atom = match random.u8(..if depth > 0 { 6 } else { 3 }) {
                kind @ ..3 => ["a", "é", "[aé]"][usize::from(kind)].to_owned(),
                3 => format!("({}|{})", pattern(random, depth - 1), pattern(random, depth - 1)),
                _ => format!("({})", pattern(random, depth - 1)),
            };
            atom + random.choice(COUNTS).unwrap()
        };
        (0..random.usize(1..3)).map(|_| piece(random)).collect()
    }
    let mut random = fastrand::Rng::with_seed(9);
    for _ in 0..200 {
        let (source, mut parsed) = (pattern(&mut random, 2), Pattern::default());
        parsed.add_branch(&source, Version::V1_0, &Limits::default()).unwrap();
        let counting = counting::Counting::new(&parsed.branches[0], vec!['é']);
        let whole =
            Hir::concat(vec![Hir::look(Look::Start), parsed.branches[0].clone(), Hir::look(Look::End)]);
        let plain = Regex::builder().configure(Regex::config().dfa(false)).build_from_hir(&whole).unwrap();
        for _ in 0..30 {
            let text = random_text(&mut random, &["a", "a", "aa", "é"], 10);
            assert_eq!(counting.matches(text.chars()), plain.is_match(&text), "{source} on {text}");
        }
    }
}

#[test]
fn the_deepest_pattern_compiles() {
    assert_matches(&format!("{}a{}", "(b|c".repeat(100), ")?".repeat(100)), "ccb", "a");
}

fn random_pattern(random: &mut fastrand::Rng, depth: u32) -> String {
    const ATOMS: [&str; 10] = ["a", "b", "é", "1", ".", r"\d", r"\p{Ll}", "[aβ]", "[^é]", "[α-ω-[β]]"];
    const COUNTS: [&str; 9] = ["", "", "", "?", "*", "+", "{2}", "{0,2}", "{0}"];
    let pieces = (0..random.usize(..4)).map(|_| {
        let atom = match depth > 0 && random.u8(..4) == 0 {
            true => format!("({}|{})", random_pattern(random, depth - 1), random_pattern(random, depth - 1)),
            false => random.choice(ATOMS).unwrap().to_owned(),
        };
        atom + random.choice(COUNTS).unwrap()
    });
    pieces.collect()
}

#[test]
fn the_matchers_agree_with_a_plain_engine() {
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..200 {
        let source = random_pattern(&mut random, 2);
        let mut pattern = Pattern::default();
        pattern.add_branch(&source, Version::V1_0, &Limits::default()).unwrap();
        let whole =
            Hir::concat(vec![Hir::look(Look::Start), pattern.branches[0].clone(), Hir::look(Look::End)]);
        let plain = Regex::builder().configure(Regex::config().dfa(false)).build_from_hir(&whole).unwrap();
        for _ in 0..60 {
            let text = random_text(&mut random, &["a", "b", "é", "1", "٣", "β", "γ", "Ω"], 4);
            assert_eq!(pattern.matches(&text), plain.is_match(&text), "{source} on {text}");
        }
    }
}
