//! From a pattern's text to the tree that the matchers are built from.
//!
//! The dialect has no anchors, lazy quantifiers, flags or back references, and it subtracts classes.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, Repetition};

use super::classes;

/// The tree is walked by recursion, here and in the libraries.
const DEEPEST_NESTING: usize = 100;
/// About what a node of the tree takes.
const NODE_SIZE: usize = 128;

#[derive(Debug)]
pub enum Refusal {
    Syntax(Slip),
    TooLarge,
}

/// A place where a pattern leaves the dialect.
#[derive(Debug)]
pub struct Slip {
    pub column: usize,
    pub reason: &'static str,
}

type Parsed<T> = Result<T, Refusal>;

/// Refuses a pattern whose tree would take more than `budget` bytes. The slip is the first of those
/// that other validators pass over, and that can mean only one thing.
pub fn parse(source: &str, budget: usize) -> Parsed<(Hir, Option<Slip>)> {
    let mut parser = Parser { source, rest: source, depth: 0, budget, tolerated: None };
    let hir = parser.alternatives()?;
    if parser.eat(')') {
        parser.fail("this ) closes no group; write \\) for the character")
    } else {
        Ok((hir, parser.tolerated))
    }
}

struct Parser<'a> {
    source: &'a str,
    rest: &'a str,
    depth: usize,
    budget: usize,
    tolerated: Option<Slip>,
}

enum Escape {
    Character(char),
    Class(ClassUnicode),
}

impl Parser<'_> {
    /// `[1] regExp`
    fn alternatives(&mut self) -> Parsed<Hir> {
        let mut branches = vec![self.branch()?];
        while self.eat('|') {
            self.spend(NODE_SIZE)?;
            branches.push(self.branch()?);
        }
        Ok(Hir::alternation(branches))
    }

    /// `[2] branch`
    fn branch(&mut self) -> Parsed<Hir> {
        let mut pieces = Vec::new();
        while !self.rest.starts_with(['|', ')'])
            && let Some(first) = self.next()
        {
            let atom = self.atom(first)?;
            pieces.push(match self.quantifier()? {
                Some((min, max)) => {
                    Hir::repetition(Repetition { min, max, greedy: true, sub: Box::new(atom) })
                }
                None => atom,
            });
        }
        Ok(Hir::concat(pieces))
    }

    /// `[4] quantifier`
    fn quantifier(&mut self) -> Parsed<Option<(u32, Option<u32>)>> {
        for (sign, counts) in [('?', (0, Some(1))), ('*', (0, None)), ('+', (1, None))] {
            if self.eat(sign) {
                return Ok(Some(counts));
            }
        }
        if !self.eat('{') {
            return Ok(None);
        }
        let min = self.count();
        let max = if self.eat(',') { self.count() } else { min };
        match min {
            Some(min) if self.eat('}') => match max {
                Some(max) if max < min => self.fail("the first count is greater than the second"),
                _ => Ok(Some((min, max))),
            },
            _ => self.fail("a count is written {3}, {3,} or {3,5}; write \\{ for the character"),
        }
    }

    fn count(&mut self) -> Option<u32> {
        let digits;
        (digits, self.rest) = self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_digit).count());
        (!digits.is_empty()).then(|| digits.parse().unwrap_or(u32::MAX))
    }

    /// `[9] atom`
    fn atom(&mut self, first: char) -> Parsed<Hir> {
        self.spend(NODE_SIZE)?;
        let atom = match first {
            '(' => return self.group(),
            '[' => Escape::Class(self.nested(Self::class)?),
            '.' => Escape::Class(classes::wildcard()),
            '\\' => self.escape()?,
            '?' | '*' | '+' | '{' => {
                return self.fail(
                    "there is nothing to repeat; XML Schema has no lazy quantifiers and no (?...) groups",
                );
            }
            ']' | '}' => return self.fail("this bracket closes nothing; put a backslash before it"),
            _ => Escape::Character(first),
        };
        Ok(match atom {
            Escape::Character(c) => Hir::literal(c.encode_utf8(&mut [0; 4]).as_bytes()),
            Escape::Class(class) => Hir::class(Class::Unicode(class)),
        })
    }

    fn group(&mut self) -> Parsed<Hir> {
        let group = self.nested(Self::alternatives)?;
        if self.eat(')') { Ok(group) } else { self.fail("a group is not closed with )") }
    }

    /// `[12] charClassExpr`, after its opening bracket.
    fn class(&mut self) -> Parsed<ClassUnicode> {
        let is_negative = self.eat('^');
        let mut ranges = Vec::new();
        let mut is_first = true;
        while is_first || !(self.rest.starts_with(']') || self.rest.starts_with("-[")) {
            self.class_member(is_first, &mut ranges)?;
            is_first = false;
        }
        let mut class = ClassUnicode::new(ranges);
        if is_negative {
            class.negate();
        }
        if let Some(rest) = self.rest.strip_prefix("-[") {
            self.rest = rest;
            class.difference(&self.nested(Self::class)?);
        }
        if self.eat(']') { Ok(class) } else { self.fail("a subtraction must come last in its class") }
    }

    /// `[17] charRange` or `[23] charClassEsc`
    fn class_member(&mut self, is_first: bool, ranges: &mut Vec<ClassUnicodeRange>) -> Parsed<()> {
        if self.eat('-') {
            if !is_first && !self.rest.starts_with(']') && !self.rest.starts_with("-[") {
                const REASON: &str = "in a class, a hyphen stands first or last, or is written \\-";
                // After a range or a class escape it joins nothing. Other dialects let a hyphen start a range.
                if self.rest.starts_with('-') || ranges.last().is_some_and(|last| last.start() == '-') {
                    return self.fail(REASON);
                }
                self.tolerate(REASON);
            }
            ranges.push(ClassUnicodeRange::new('-', '-'));
            return Ok(());
        }
        match self.class_atom()? {
            Escape::Class(class) => ranges.extend(class.iter()),
            Escape::Character(first) => ranges.push(ClassUnicodeRange::new(first, self.range_end(first)?)),
        }
        Ok(())
    }

    /// The last character of the range that starts with `first`: itself, if no range follows.
    fn range_end(&mut self, first: char) -> Parsed<char> {
        if ["-]", "-[", "--["].iter().any(|end| self.rest.starts_with(end)) || !self.eat('-') {
            return Ok(first);
        }
        if self.eat('-') {
            return self.fail("a hyphen that ends a range is written \\-");
        }
        match self.class_atom()? {
            Escape::Character(last) if last >= first => Ok(last),
            Escape::Character(_) => self.fail("the range runs backwards"),
            Escape::Class(_) => self.fail("a range must end in a single character"),
        }
    }

    fn class_atom(&mut self) -> Parsed<Escape> {
        match self.next() {
            None => self.fail("a class is not closed with ]"),
            Some('\\') => self.escape(),
            Some('[' | ']') => {
                self.fail("a class cannot be empty, and brackets in it are written \\[ and \\]")
            }
            Some(c) => Ok(Escape::Character(c)),
        }
    }

    /// `[23] charClassEsc`, after its backslash.
    fn escape(&mut self) -> Parsed<Escape> {
        let class = match self.next() {
            Some('n') => return Ok(Escape::Character('\n')),
            Some('r') => return Ok(Escape::Character('\r')),
            Some('t') => return Ok(Escape::Character('\t')),
            Some(c) if r"\|.?*+(){}-[]^".contains(c) => return Ok(Escape::Character(c)),
            Some(c) if c.is_ascii_punctuation() || c == ' ' => {
                self.tolerate("this character takes no backslash");
                return Ok(Escape::Character(c));
            }
            Some('p') => self.property()?,
            Some('P') => classes::negated(self.property()?),
            letter => match letter.and_then(classes::multi_character) {
                Some(class) => class,
                None => {
                    return self
                        .fail("XML Schema has no such escape; write the character itself, or as &#x…;");
                }
            },
        };
        self.spend(size_of_val(class.ranges()))?;
        Ok(Escape::Class(class))
    }

    fn property(&mut self) -> Parsed<ClassUnicode> {
        let Some((name, rest)) = self.rest.strip_prefix('{').and_then(|inner| inner.split_once('}')) else {
            return self.fail("\\p and \\P are followed by a name in braces");
        };
        self.rest = rest;
        classes::property(name)
            .map_or_else(|| self.fail("there is no Unicode category or block of this name"), Ok)
    }

    fn nested<T>(&mut self, parse: fn(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == DEEPEST_NESTING {
            return self.fail("groups and classes may nest 100 deep at most");
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn spend(&mut self, bytes: usize) -> Parsed<()> {
        self.budget = self.budget.checked_sub(bytes).ok_or(Refusal::TooLarge)?;
        Ok(())
    }

    fn next(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let next = characters.next();
        self.rest = characters.as_str();
        next
    }

    fn eat(&mut self, expected: char) -> bool {
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }

    fn fail<T>(&self, reason: &'static str) -> Parsed<T> {
        Err(Refusal::Syntax(self.slip(reason)))
    }

    fn tolerate(&mut self, reason: &'static str) {
        if self.tolerated.is_none() {
            self.tolerated = Some(self.slip(reason));
        }
    }

    /// Blames the character that was read last.
    fn slip(&self, reason: &'static str) -> Slip {
        Slip { column: self.source[..self.source.len() - self.rest.len()].chars().count(), reason }
    }
}
