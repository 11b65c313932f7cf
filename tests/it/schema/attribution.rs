//! Unique particle attribution against its definition, on random models whose counters the test unrolls.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::*;

struct Particle {
    min: usize,
    max: usize,
    term: Term,
}

enum Term {
    /// A name, and a number that no other particle has.
    Element(Leaf),
    Sequence(Vec<Particle>),
    Choice(Vec<Particle>),
}

type Leaf = (char, u64);

impl Particle {
    fn random(rng: &mut Rng, depth: usize) -> Particle {
        let (min, max) =
            rng.choice([(1, 1), (1, 1), (1, 1), (0, 1), (1, 2), (2, 2), (2, 2), (2, 3), (3, 3)]).unwrap();
        let parts = |rng: &mut Rng| (0..rng.usize(1..=2)).map(|_| Particle::random(rng, depth - 1)).collect();
        let term = match rng.u8(..5) {
            0 | 1 if depth > 0 => Term::Sequence(parts(rng)),
            2 | 3 if depth > 0 => Term::Choice(parts(rng)),
            _ => Term::Element((rng.char('a'..='c'), rng.u64(..))),
        };
        Particle { min, max, term }
    }

    fn spelled(&self) -> String {
        let occurs = format!("minOccurs='{}' maxOccurs='{}'", self.min, self.max);
        let (tag, parts) = match &self.term {
            Term::Element((name, _)) => return format!("<xs:element name='{name}' {occurs}/>"),
            Term::Sequence(parts) => ("sequence", parts),
            Term::Choice(parts) => ("choice", parts),
        };
        format!("<xs:{tag} {occurs}>{}</xs:{tag}>", parts.iter().map(Particle::spelled).collect::<String>())
    }
}

/// The moves from each state. Those without a leaf read nothing.
struct Automaton(Vec<Vec<(Option<Leaf>, usize)>>);

impl Automaton {
    /// A new state, with these moves into it.
    fn join(&mut self, leaf: Option<Leaf>, from: &[usize]) -> usize {
        let state = self.0.len();
        self.0.push(Vec::new());
        from.iter().for_each(|&from| self.0[from].push((leaf, state)));
        state
    }

    fn add(&mut self, particle: &Particle, start: usize) -> usize {
        let mut after = vec![start];
        for round in 0..particle.max {
            after.push(match &particle.term {
                Term::Element(leaf) => self.join(Some(*leaf), &[after[round]]),
                Term::Sequence(parts) => parts.iter().fold(after[round], |state, part| self.add(part, state)),
                Term::Choice(parts) => {
                    let ends: Vec<_> = parts.iter().map(|part| self.add(part, after[round])).collect();
                    self.join(None, &ends)
                }
            });
        }
        self.join(None, &after[particle.min..])
    }

    /// The moves that read a leaf, from these states and from all that they reach without reading.
    fn moves(&self, mut pending: Vec<usize>) -> BTreeSet<(Leaf, usize)> {
        let (mut seen, mut moves) = (BTreeSet::new(), BTreeSet::new());
        while let Some(state) = pending.pop() {
            for &(leaf, to) in &self.0[state] {
                match leaf {
                    Some(leaf) => moves.extend([(leaf, to)]),
                    None => pending.extend(seen.insert(to).then_some(to)),
                }
            }
        }
        moves
    }

    fn is_ambiguous(&self) -> bool {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![vec![0]]);
        while let Some(states) = pending.pop() {
            let moves = Vec::from_iter(self.moves(states));
            for same_name in moves.chunk_by(|((a, _), _), ((b, _), _)| a == b) {
                if same_name.iter().any(|(leaf, _)| *leaf != same_name[0].0) {
                    return true;
                }
                let next: Vec<_> = same_name.iter().map(|&(_, to)| to).collect();
                pending.extend(seen.insert(next.clone()).then_some(next));
            }
        }
        false
    }
}

#[test]
fn agrees_with_the_unrolled_automaton() {
    let (mut rng, site, mut verdicts) = (Rng::with_seed(7), Site::new(), [0; 2]);
    for _ in 0..600 {
        let parts = vec![Particle::random(&mut rng, 3), Particle::random(&mut rng, 0)];
        let model = Particle { min: 1, max: 1, term: Term::Sequence(parts) };
        let mut automaton = Automaton(vec![Vec::new()]);
        automaton.add(&model, 0);
        site.write("main.xsd", xsd("", &root(&model.spelled())));
        let is_refused = messages(&site, STRICT).iter().any(|message| message.id == "schema.ambiguous");
        assert_eq!(is_refused, automaton.is_ambiguous(), "{}", model.spelled());
        verdicts[usize::from(is_refused)] += 1;
    }
    assert!(verdicts.iter().all(|&count| count > 100), "{verdicts:?}");
}

#[test]
fn an_exact_count_can_still_leave_the_round_open() {
    // Six `a` are two rounds or three, so with three rounds the next `x` has two places. With two it never has.
    let model = |rounds| {
        let round = "<xs:element name='a' minOccurs='2' maxOccurs='3'/><xs:element name='x'/>";
        let choice = format!("<xs:choice minOccurs='{rounds}' maxOccurs='{rounds}'>{round}</xs:choice>");
        site(&root(&sequence(&(choice + "<xs:element name='x'/>"))))
    };
    expect(&model(2), STRICT, &[]);
    expect(&model(3), STRICT, &[("schema.ambiguous", 2)]);
}
