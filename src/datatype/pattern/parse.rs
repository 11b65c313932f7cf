//! From a pattern's text to the tree that the matchers are built from.
//!
//! XSD's dialect subtracts classes, and has no anchors, lazy quantifiers, flags or back references.
//! XPath's dialect adds those.

use regex_syntax::hir::{Capture, Class, ClassUnicode, ClassUnicodeRange, Hir, Look, Repetition};

use super::classes;
use crate::datatype::Version;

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
pub fn parse(source: &str, budget: usize, version: Version) -> Parsed<(Hir, Option<Slip>)> {
    let mut parser = Parser { version, ..Parser::new(source, budget, None) };
    Ok((parser.whole()?, parser.tolerated))
}

/// The flags of XPath that change what a pattern's tree is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Flags {
    pub dot_matches_all: bool,
    pub is_multiline: bool,
    pub ignores_case: bool,
}

/// The tree has no node for a back reference. It stands there as an empty group whose name is this,
/// followed by the number of the group that it refers to.
pub const BACK_REFERENCE: &str = "back";

/// As [`parse`], in XPath's dialect. The number is that of its capturing groups.
pub fn parse_xpath(source: &str, budget: usize, flags: Flags) -> Parsed<(Hir, usize)> {
    let mut parser = Parser::new(source, budget, Some(flags));
    Ok((parser.whole()?, parser.groups.len()))
}

struct Parser<'a> {
    source: &'a str,
    rest: &'a str,
    depth: usize,
    budget: usize,
    tolerated: Option<Slip>,
    version: Version,
    /// `None` for XSD's dialect.
    xpath: Option<Flags>,
    /// For each capturing group so far, whether it has been closed.
    groups: Vec<bool>,
}

enum Escape {
    Character(char),
    Class(ClassUnicode),
}

impl<'a> Parser<'a> {
    fn new(source: &'a str, budget: usize, xpath: Option<Flags>) -> Self {
        Parser {
            source,
            rest: source,
            depth: 0,
            budget,
            tolerated: None,
            version: Version::V1_0,
            xpath,
            groups: Vec::new(),
        }
    }

    fn whole(&mut self) -> Parsed<Hir> {
        let hir = self.alternatives()?;
        if self.eat(')') { self.fail("this ) closes no group; write \\) for the character") } else { Ok(hir) }
    }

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
                    let greedy = !(self.xpath.is_some() && self.eat('?'));
                    Hir::repetition(Repetition { min, max, greedy, sub: Box::new(atom) })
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
        if let Some(flags) = self.xpath
            && let Some(atom) = self.xpath_atom(first, flags)?
        {
            return Ok(atom);
        }
        let atom = match first {
            '(' => return self.group(),
            '[' => Escape::Class(self.nested(Self::class)?),
            '.' => Escape::Class(classes::wildcard()),
            '\\' => self.escape()?,
            '?' | '*' | '+' | '{' if self.xpath.is_some() => return self.fail("there is nothing to repeat"),
            '?' | '*' | '+' | '{' => {
                return self.fail(
                    "there is nothing to repeat; XML Schema has no lazy quantifiers and no (?...) groups",
                );
            }
            ']' | '}' => return self.fail("this bracket closes nothing; put a backslash before it"),
            _ => Escape::Character(first),
        };
        Ok(match atom {
            Escape::Character(c) if self.ignores_case() => Hir::class(Class::Unicode(self.range(c, c))),
            Escape::Character(c) => Hir::literal(c.encode_utf8(&mut [0; 4]).as_bytes()),
            Escape::Class(class) => Hir::class(Class::Unicode(class)),
        })
    }

    /// An atom that XSD's dialect lacks, or reads in another way.
    fn xpath_atom(&mut self, first: char, flags: Flags) -> Parsed<Option<Hir>> {
        Ok(Some(match first {
            '^' => Hir::look(if flags.is_multiline { Look::StartLF } else { Look::Start }),
            '$' => Hir::look(if flags.is_multiline { Look::EndLF } else { Look::End }),
            '.' if flags.dot_matches_all => {
                Hir::class(Class::Unicode(classes::negated(ClassUnicode::empty())))
            }
            '(' if self.rest.starts_with("?:") => {
                self.rest = &self.rest[2..];
                self.group()?
            }
            '(' => {
                self.groups.push(false);
                let (index, sub) = (self.groups.len(), Box::new(self.group()?));
                self.groups[index - 1] = true;
                Hir::capture(Capture { index: index as u32, name: None, sub })
            }
            '\\' if self.rest.starts_with(|c| matches!(c, '1'..='9')) => self.back_reference()?,
            _ => return Ok(None),
        }))
    }

    /// It takes as many digits as still name a group that has been opened.
    fn back_reference(&mut self) -> Parsed<Hir> {
        let mut number = 0;
        while let Some(digit) = self.rest.chars().next().and_then(|c| c.to_digit(10))
            && (number == 0 || number * 10 + digit as usize <= self.groups.len())
        {
            number = number * 10 + digit as usize;
            self.next();
        }
        if self.groups.get(number - 1) != Some(&true) {
            return self.fail("a back reference needs a group that ends before it");
        }
        let name = Some(format!("{BACK_REFERENCE}{number}").into());
        Ok(Hir::capture(Capture { index: 0, name, sub: Box::new(Hir::empty()) }))
    }

    fn ignores_case(&self) -> bool {
        self.xpath.is_some_and(|flags| flags.ignores_case)
    }

    /// The characters from `first` to `last`, in either case if case is ignored.
    fn range(&self, first: char, last: char) -> ClassUnicode {
        let mut class = classes::of_ranges(&[(first, last)]);
        if self.ignores_case() {
            class.case_fold_simple();
        }
        class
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
                if self.version == Version::V1_0 {
                    self.tolerate(REASON);
                }
            }
            ranges.push(ClassUnicodeRange::new('-', '-'));
            return Ok(());
        }
        match self.class_atom()? {
            Escape::Class(class) => ranges.extend(class.iter()),
            Escape::Character(first) => {
                let last = self.range_end(first)?;
                ranges.extend(self.range(first, last).iter());
            }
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
            Some('$') if self.xpath.is_some() => return Ok(Escape::Character('$')),
            Some(c) if self.xpath.is_none() && (c.is_ascii_punctuation() || c == ' ') => {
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
        // In XSD 1.1, a block that a later Unicode may define matches every character.
        let is_block = |block: &str| {
            !block.is_empty() && block.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-')
        };
        let is_future = self.version == Version::V1_1 && name.strip_prefix("Is").is_some_and(is_block);
        classes::property(name)
            .or_else(|| is_future.then(|| classes::negated(ClassUnicode::empty())))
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
