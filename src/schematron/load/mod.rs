//! From the files of rule sets to [`Rules`].
//!
//! `sources` reads the files and follows their includes. `patterns` picks the patterns of the phase,
//! `declarations` compiles the variables, keys and functions, `checks` the rules, and `xslt` the
//! instructions that those may hold. Whatever is not understood and could change a verdict is an error.

mod checks;
mod declarations;
mod expressions;
mod patterns;
mod sources;
mod xslt;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashMap;
use sources::Sources;
pub use sources::read_document;

use super::dispatch::Contexts;
use super::{Pattern, Rule, Rules};
use crate::limits::Limits;
use crate::message::{Condition, Message, shown};
use crate::xml::dom::Node;
use crate::xml::{Input, Reader};
use crate::xpath::{Compiler, Error};

const SCHEMATRON: &str = "http://purl.oclc.org/dsdl/schematron";
const XSLT: &str = "http://www.w3.org/1999/XSL/Transform";

/// For checking a rule set whole: all its patterns, with the variables of all its phases.
pub const EVERY_PHASE: &str = "#EVERY";

pub struct LoadOptions<'a> {
    pub limits: Limits,
    /// `#ALL`, `#DEFAULT`, [`EVERY_PHASE`] or the id of a phase.
    pub phase: Option<&'a str>,
    /// Whether slips that leave the meaning clear are errors.
    pub is_strict: bool,
    /// Whether a `report` whose flag and role name no level is only information.
    pub has_informational_reports: bool,
}

/// Says which file an address in the rules means.
pub trait Host {
    /// The canonical path of what the file `base` calls `location`, or the reason why there is none.
    fn locate(&self, location: &str, base: &Path) -> Result<PathBuf, String>;
}

/// Rules, unless some of the messages are errors.
pub struct Loaded {
    pub rules: Option<Rules>,
    pub messages: Vec<Message>,
}

/// Whether the file is Schematron: by its root element, or by its name.
pub fn is_rules(path: &Path, limits: &Limits) -> bool {
    let by_root = File::open(path).ok().and_then(|mut file| {
        let mut reader = Reader::new(Input::Bytes(&mut file), limits);
        reader.next_tag().ok().map(|_| reader.namespace() == SCHEMATRON)
    });
    by_root.unwrap_or(false) || path.extension().is_some_and(|it| it.eq_ignore_ascii_case("sch"))
}

/// Compiles the rule sets at these canonical paths together.
pub fn load(paths: &[PathBuf], host: &dyn Host, options: &LoadOptions) -> Loaded {
    static NEXT_ID: AtomicU64 = AtomicU64::new(1);
    let sources = match Sources::read(paths, host, &options.limits) {
        Ok(sources) => sources,
        Err(message) => return Loaded { rules: None, messages: vec![*message] },
    };
    let mut loader =
        Loader { sources: &sources, options, output: Output::default(), set: RuleSet::default() };
    let schemas: Vec<_> = paths.iter().filter_map(|path| sources.top_of(path)).collect();
    if loader.check_phase(&schemas) {
        schemas.into_iter().for_each(|schema| loader.rule_set(schema));
    }
    let Output { compiler, patterns, rules, mut messages } = loader.output;
    if messages.iter().any(|message| message.condition >= Condition::Error) {
        return Loaded { rules: None, messages };
    }
    let (reads_other_files, mut files) = (compiler.has_computed_addresses(), sources.paths());
    let needs_address = compiler.asks_for_addresses() || patterns.iter().any(|it| it.documents.is_some());
    let mut program = compiler.finish();
    drop(sources);
    program.load_documents(|address, vocabulary| {
        let read = |path: PathBuf| Ok((read_document(&path, vocabulary, &options.limits)?, path));
        let (dom, path) = host.locate(address, &paths[0]).and_then(read).map_err(|why| {
            messages.push(Message::warning("sch.document", format!("{why}; a rule that needs it will fail")));
            Error::new("FODC0002", why)
        })?;
        files.push(path);
        Ok(dom)
    });
    let (id, contexts) = (NEXT_ID.fetch_add(1, Ordering::Relaxed), Contexts::new(&rules));
    Loaded {
        rules: Some(Rules {
            id,
            program,
            patterns,
            rules,
            contexts,
            files,
            reads_other_files,
            needs_address,
        }),
        messages,
    }
}

#[derive(Default)]
struct Output {
    compiler: Compiler,
    patterns: Vec<Pattern>,
    rules: Vec<Rule>,
    messages: Vec<Message>,
}

/// What holds throughout the rule set that is being compiled.
#[derive(Default)]
struct RuleSet<'s> {
    is_1_0: bool,
    /// From its `ns` elements.
    namespaces: HashMap<&'s str, &'s str>,
    /// Its rules, abstract patterns, diagnostics and properties, by their element's name and their id.
    by_id: HashMap<(&'s str, &'s str), Node<'s>>,
    /// Those of the abstract pattern that is being filled in.
    parameters: patterns::Parameters<'s>,
}

struct Loader<'s> {
    sources: &'s Sources,
    options: &'s LoadOptions<'s>,
    output: Output,
    set: RuleSet<'s>,
}

/// A fault of the rules. `Err` of the loader's methods.
struct Fault {
    message: Box<Message>,
    /// Whether it may mend once more variables and keys are declared.
    is_undeclared: bool,
}

type Step<T> = Result<T, Fault>;

fn is_schematron(node: Node, local: &str) -> bool {
    node.name().is(SCHEMATRON, local)
}

fn attribute<'s>(element: Node<'s>, local: &str) -> Option<&'s str> {
    element.attribute("", local)
}

/// An id or a name, without the spaces that some rule sets have around theirs.
fn token<'s>(element: Node<'s>, local: &str) -> Option<&'s str> {
    attribute(element, local).map(str::trim).filter(|token| !token.is_empty())
}

impl<'s> Loader<'s> {
    fn fault(&self, id: &'static str, at: Node, text: impl Into<String>) -> Fault {
        Fault { message: Box::new(self.sources.placed(Message::error(id, text), at)), is_undeclared: false }
    }

    fn unsupported(&self, element: Node) -> Fault {
        let within = element.parent().map_or("", |parent| parent.name().written);
        let text = format!("<{}> is not supported within <{}>", shown(element.name().written), shown(within));
        self.fault("sch.unsupported", element, text)
    }

    fn required(&self, element: Node<'s>, local: &str) -> Step<&'s str> {
        let text = || format!("<{}> needs the attribute {local}", shown(element.name().written));
        attribute(element, local).ok_or_else(|| self.fault("sch.rules", element, text()))
    }

    /// Notes the fault, if there is one, so that loading can go on and find the others.
    fn note<T>(&mut self, step: Step<T>) -> Option<T> {
        step.map_err(|fault| self.tell(*fault.message)).ok()
    }

    /// A fault that leaves the meaning clear: a warning, and at Strict an error.
    fn slip(&mut self, at: Node, text: String) {
        let condition = if self.options.is_strict { Condition::Error } else { Condition::Warning };
        self.tell(self.sources.placed(Message::new("sch.slip", condition, text), at));
    }

    /// An abstract part is compiled once for each use, and its faults are told once.
    fn tell(&mut self, message: Message) {
        const MOST_MESSAGES: usize = 200;
        let is_first_error = message.condition >= Condition::Error
            && self.output.messages.iter().all(|earlier| earlier.condition < Condition::Error);
        if (self.output.messages.len() < MOST_MESSAGES || is_first_error)
            && !self.output.messages.contains(&message)
        {
            self.output.messages.push(message);
        }
    }
}
