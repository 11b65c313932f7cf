//! Content models against a matcher that simply tries every way.

use std::collections::BTreeSet;

use proptest::prelude::*;
use xmlgate::engine::Verdict;

use super::{Gate, seeded};

#[derive(Clone, Debug)]
enum Term {
    Element(char),
    Sequence(Vec<Particle>),
    Choice(Vec<Particle>),
}

#[derive(Clone, Debug)]
struct Particle(Term, usize, Option<usize>);

impl Particle {
    fn xsd(&self) -> String {
        let max = self.2.map_or("unbounded".to_owned(), |max| max.to_string());
        let occurs = format!(r#"minOccurs="{}" maxOccurs="{max}""#, self.1);
        let group = |kind, inner: &[Particle]| {
            format!("<xs:{kind} {occurs}>{}</xs:{kind}>", inner.iter().map(Particle::xsd).collect::<String>())
        };
        match &self.0 {
            Term::Element(name) => format!(r#"<xs:element name="{name}" type="xs:string" {occurs}/>"#),
            Term::Sequence(inner) => group("sequence", inner),
            Term::Choice(inner) => group("choice", inner),
        }
    }

    /// Where in `children` a match may end that starts at one of `starts`.
    fn ends(&self, children: &[char], starts: &BTreeSet<usize>) -> BTreeSet<usize> {
        let (mut reached, mut ends) = (starts.clone(), BTreeSet::new());
        for count in 0..=self.2.unwrap_or(self.1 + children.len()) {
            if count >= self.1 {
                if reached.is_subset(&ends) {
                    break;
                }
                ends.extend(&reached);
            }
            reached = match &self.0 {
                Term::Element(name) => {
                    reached.iter().filter(|&&at| children.get(at) == Some(name)).map(|at| at + 1).collect()
                }
                Term::Sequence(inner) => {
                    inner.iter().fold(reached, |starts, next| next.ends(children, &starts))
                }
                Term::Choice(inner) => {
                    inner.iter().flat_map(|branch| branch.ends(children, &reached)).collect()
                }
            };
        }
        ends
    }

    /// Children that match, or nearly: a count may be one off.
    fn sample(&self, rng: &mut fastrand::Rng, out: &mut Vec<char>) {
        let most = self.2.unwrap_or(self.1 + 3);
        let counts = [self.1, self.1, most, most, rng.usize(self.1..=most)];
        let count = if rng.u8(..20) == 0 {
            [self.1.saturating_sub(1), most + 1][rng.usize(..2)]
        } else {
            counts[rng.usize(..5)]
        };
        for _ in 0..count {
            match &self.0 {
                _ if out.len() > 60 => return,
                Term::Element(name) => out.push(*name),
                Term::Sequence(inner) => inner.iter().for_each(|next| next.sample(rng, out)),
                Term::Choice(inner) => inner[rng.usize(..inner.len())].sample(rng, out),
            }
        }
    }
}

fn particles() -> impl Strategy<Value = Particle> {
    const BOUNDS: &[(usize, Option<usize>)] = &[
        (1, Some(1)),
        (1, Some(1)),
        (0, Some(1)),
        (0, None),
        (1, None),
        (2, Some(3)),
        (2, None),
        (0, Some(10)),
        (10, Some(12)),
    ];
    fn bounded(term: impl Strategy<Value = Term>) -> impl Strategy<Value = Particle> {
        (term, prop::sample::select(BOUNDS)).prop_map(|(term, (min, max))| Particle(term, min, max))
    }
    bounded(prop::char::range('a', 'd').prop_map(Term::Element)).prop_recursive(3, 8, 3, |inner| {
        let group = prop::collection::vec(inner, 1..4);
        bounded(prop_oneof![group.clone().prop_map(Term::Sequence), group.prop_map(Term::Choice)])
    })
}

fn document(children: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    format!("<r>{}</r>", children.into_iter().map(|name| format!("<{name}/>")).collect::<String>())
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn any_model_takes_exactly_its_language(particle in particles(), seed: u64) {
        let gate = Gate::of_root(&format!("<xs:sequence>{}</xs:sequence>", particle.xsd()));
        let mut rng = fastrand::Rng::with_seed(seed);
        for _ in 0..8 {
            let mut children = Vec::new();
            particle.sample(&mut rng, &mut children);
            if rng.u8(..4) == 0 {
                children.insert(rng.usize(..=children.len()), rng.char('a'..='e'));
            }
            let matches = particle.ends(&children, &BTreeSet::from([0])).contains(&children.len());
            let verdict = gate.judge(&document(&children)).verdict;
            prop_assert_eq!(verdict, if matches { Verdict::Valid } else { Verdict::Invalid }, "{:?}", children);
        }
    }

    #[test]
    fn open_content_takes_what_the_model_has_no_name_for(particle in particles(), interleaves: bool, seed: u64) {
        let mode = if interleaves { "interleave" } else { "suffix" };
        let gate = Gate::of_root(&format!(
            r###"<xs:openContent mode="{mode}"><xs:any notQName="a b c d" processContents="skip"/></xs:openContent>
            <xs:sequence>{}</xs:sequence>"###,
            particle.xsd()
        ));
        let mut rng = fastrand::Rng::with_seed(seed);
        for _ in 0..6 {
            let mut children = Vec::new();
            particle.sample(&mut rng, &mut children);
            let matches = particle.ends(&children, &BTreeSet::from([0])).contains(&children.len());
            let places = [rng.usize(..=children.len()), children.len()];
            let place = places[rng.usize(..2)];
            children.splice(place..place, ['x'; 3]);
            let is_valid = matches && (interleaves || place == places[1]);
            prop_assert_eq!(gate.judge(&document(&children)).is_ok(), is_valid, "{:?}", children);
        }
    }

    #[test]
    fn an_all_group_of_xsd_1_1_counts_each_child(seed: u64) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let bounds = [(0, Some(1)), (1, Some(1)), (0, None), (1, None), (2, None), (1, Some(2))];
        let particles = ['a', 'b', 'c'].map(|name| {
            let (min, max) = bounds[rng.usize(..bounds.len())];
            Particle(Term::Element(name), min, max)
        });
        let spare = rng.usize(..3);
        let gate = Gate::of_root(&format!(
            r#"<xs:all>{}<xs:any processContents="skip" minOccurs="0" maxOccurs="{spare}"/></xs:all>"#,
            particles.iter().map(Particle::xsd).collect::<String>()
        ));
        for _ in 0..30 {
            let children: Vec<_> = (0..rng.usize(..9)).map(|_| rng.char('a'..='c')).collect();
            let counts = ['a', 'b', 'c'].map(|name| children.iter().filter(|&&child| child == name).count());
            let pairs = || particles.iter().zip(counts);
            let surplus: usize = pairs().map(|(it, count)| count.saturating_sub(it.2.unwrap_or(count))).sum();
            let is_valid = surplus <= spare && pairs().all(|(it, count)| count >= it.1);
            prop_assert_eq!(gate.judge(&document(&children)).is_ok(), is_valid, "{:?}", children);
        }
    }

    #[test]
    fn an_all_group_takes_each_child_once_in_any_order(size in prop::sample::select(&[3, 64, 70][..]), seed: u64) {
        let child = |n: usize| format!(r#"<xs:element name="e{n}" minOccurs="{}"/>"#, n % 2);
        let gate = Gate::of_root(&format!("<xs:all>{}</xs:all>", (0..size).map(child).collect::<String>()));
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut order: Vec<usize> = (0..size).collect();
        rng.shuffle(&mut order);
        let faults = |order: &[usize]| gate.faults(&document(order.iter().map(|n| format!("e{n}")))).len();
        prop_assert_eq!(faults(&order) + faults(&order), 0);
        order.insert(rng.usize(..size), order[rng.usize(..size)]);
        prop_assert_eq!(faults(&order), 1);
        let twice = *order.iter().find(|&n| order.iter().filter(|&other| other == n).count() == 2).unwrap();
        order.retain(|&n| n != twice);
        prop_assert_eq!(faults(&order), twice % 2);
    }
}

#[test]
fn large_all_groups_within_and_after_each_other_keep_their_children_apart() {
    let bounds = |n: usize| [(0, Some(1)), (0, None), (0, Some(2)), (usize::from(n == 139), Some(1))][n % 4];
    let child = |n| {
        let (min, max) = bounds(n);
        let max = max.map_or("unbounded".to_owned(), |max| max.to_string());
        format!(r#"<xs:element name="e{n}" minOccurs="{min}" maxOccurs="{max}"/>"#)
    };
    let children: String = (0..140).map(child).collect();
    let gate = Gate::of_root(&format!(
        r#"<xs:all>{children}<xs:element ref="r" minOccurs="0" maxOccurs="unbounded"/></xs:all>"#
    ));
    fn sample(
        rng: &mut fastrand::Rng,
        depth: usize,
        bounds: &dyn Fn(usize) -> (usize, Option<usize>),
    ) -> (String, bool) {
        let mut numbers: Vec<_> =
            (0..rng.usize(..4)).map(|_| [0, 64, 128][rng.usize(..3)] + rng.usize(..4)).collect();
        numbers.extend((rng.u8(..20) > 0).then_some(139));
        let count = |n| numbers.iter().filter(|&&other| other == n).count();
        let mut is_valid = (0..140).all(|n| (bounds(n).0..=bounds(n).1.unwrap_or(9)).contains(&count(n)));
        let mut parts: Vec<_> = numbers.iter().map(|n| format!("<e{n}/>")).collect();
        for _ in 0..rng.usize(..=depth) {
            let (inner, is_inner_valid) = sample(rng, depth - 1, bounds);
            parts.push(inner);
            is_valid &= is_inner_valid;
        }
        rng.shuffle(&mut parts);
        (format!("<r>{}</r>", parts.concat()), is_valid)
    }
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..300 {
        let (document, is_valid) = sample(&mut rng, 2, &bounds);
        assert_eq!(gate.judge(&document).is_ok(), is_valid, "{document}");
    }
}

#[test]
fn large_bounds_are_exact() {
    let gate = Gate::of_root(
        r#"<xs:sequence><xs:element name="v" minOccurs="4000" maxOccurs="5000"/></xs:sequence>"#,
    );
    let faults = |count| gate.faults(&document(std::iter::repeat_n("v", count))).len();
    assert_eq!([3999, 4000, 5000, 5001].map(faults), [1, 0, 0, 1]);
}

#[test]
fn bounds_within_bounds_are_exact_however_far_each_has_run() {
    let element = |name, min, max| Particle(Term::Element(name), min, max);
    let mut rng = fastrand::Rng::with_seed(1);
    for outer in [(1, Some(9)), (9, Some(11)), (1, None)] {
        for (min, max) in [(0, Some(9)), (1, Some(64)), (2, Some(66)), (66, Some(68)), (66, None)] {
            for group in [Term::Sequence, Term::Choice] {
                let inner = vec![element('a', 1, Some(1)), element('b', min, max)];
                let particle = Particle(group(inner), outer.0, outer.1);
                let gate = Gate::of_root(&particle.xsd());
                for _ in 0..6 {
                    let (most, mut children) = (max.unwrap_or(70), Vec::new());
                    for _ in 0..[1, 4, 5, 9, 10, 11][rng.usize(..6)] {
                        let count =
                            [min, min, most, most, most - 1, most + 1][rng.usize(..5) + rng.usize(..9) / 8];
                        children.push('a');
                        children.extend(std::iter::repeat_n('b', count));
                    }
                    let matches = particle.ends(&children, &BTreeSet::from([0])).contains(&children.len());
                    assert_eq!(
                        gate.judge(&document(&children)).is_ok(),
                        matches,
                        "{particle:?} {children:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn what_a_thread_remembers_is_dropped_in_mid_document_without_harm() {
    let inner = r#"<xs:element name="v" maxOccurs="100"/>"#;
    let gate = Gate::of_root(&format!(r#"<xs:sequence maxOccurs="200">{inner}</xs:sequence>"#));
    let faults = |count| gate.faults(&document(std::iter::repeat_n("v", count))).len();
    assert_eq!([20_000, 20_001].map(faults), [0, 1]);
}

#[test]
fn an_ambiguous_child_is_judged_by_the_declaration_that_the_rest_calls_for() {
    let branch = |ty, then| {
        format!(
            r#"<xs:sequence><xs:element name="a" type="xs:{ty}"/><xs:element name="{then}"/></xs:sequence>"#
        )
    };
    let gate =
        Gate::of_root(&format!("<xs:choice>{}{}</xs:choice>", branch("int", "b"), branch("date", "c")));
    gate.accepts("<r><a>1</a><b/></r>");
    gate.accepts("<r><a>2027-01-02</a><c/></r>");
    for wrong in ["<r><a>1</a><c/></r>", "<r><a>2027-01-02</a><b/></r>", "<r><a>x</a><c/></r>"] {
        assert_eq!(gate.faults(wrong).len(), 1, "{wrong}");
    }
}
