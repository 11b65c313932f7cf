//! The XPath expressions that name records and fields.
//!
//! A name without a prefix matches in any namespace, and one with a prefix as the document writes it. Arithmetic
//! on what a document holds is exact. An expression is looked at once, to find the cheapest way to its value: a
//! `route` needs no tree, and `reach` tells how much of one any other expression needs. `result` tells its type.

mod reach;
mod result;
mod route;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use reach::{reads_only_attributes, stays_within};
pub(super) use result::{Items, Operation};
pub(super) use route::{NameTest, Route, Start, Step};
use route::{Walk, routes, walks};

use crate::columns::Type;
use crate::limits::Limits;
use crate::xml::Reader;
use crate::xml::dom::{Dom, Node};
use crate::xpath::expr::{Axis, Op, Predicate, Step as AxisStep, Test};
use crate::xpath::{self, Compiler, Evaluator, ExprId, Program, Sequence, Settings, StaticContext};

/// XPath would make doubles of the nodes, and so 0.30000000000000004 of 0.10 + 0.20.
const EXACT_OPERAND: &str = "if (. castable as xs:decimal) then xs:decimal(.) \
    else if (. castable as xs:date) then xs:date(.) else if (. castable as xs:dateTime) then xs:dateTime(.) else .";

fn compile(text: &str) -> Result<(Compiler, ExprId), String> {
    let context = StaticContext { ignores_namespaces: true, ..StaticContext::default() };
    let mut compiler = Compiler::default();
    compiler.operand_conversion = compiler.parse(EXACT_OPERAND, &context).ok();
    let expr = compiler.compile(&with_braced_names(text), &context).map_err(|error| error.to_string())?;
    Ok((compiler, expr))
}

/// XPath writes `{urn:orders}Order` with a `Q` in front.
fn with_braced_names(text: &str) -> String {
    let (mut out, mut closer) = (String::new(), None);
    for c in text.chars() {
        match c {
            _ if closer.is_some() => closer = closer.filter(|&closer| closer != c),
            '\'' | '"' => closer = Some(c),
            '{' => {
                out.extend((!out.ends_with('Q')).then_some('Q'));
                closer = Some('}');
            }
            _ => {}
        }
        out.push(c);
    }
    out
}

/// Where a value is: `Header/Number`, `@id`, `/Orders/@batch`, `sum(Line/Amount)`.
#[derive(Clone, Debug)]
pub struct FieldPath {
    text: String,
    pub(super) compiled: Arc<Compiled>,
}

#[derive(Debug)]
pub(super) struct Compiled {
    program: Program,
    pub whole: ExprId,
    pub access: Access,
    pub items: Items,
    /// Empty if it has one item at most, whatever the schema says.
    pub plural_branches: Vec<Items>,
    /// Whether it reads nothing outside the record.
    pub stays_within: bool,
}

/// How a field gets its value.
#[derive(Debug)]
pub(super) enum Access {
    /// From the stream. The routes have one start.
    Streamed(Vec<Route>),
    /// From outside the record: each element that the route leads to becomes a tree, on which the rest is evaluated.
    Anchored(Route, ExprId),
    /// From a tree of the record.
    Evaluated,
}

impl Compiled {
    /// Lets `take` have the value of `expr` at `node`. Any tree will do: these programs compare names as texts.
    pub fn evaluate<T>(
        &self,
        expr: ExprId,
        node: Node,
        limits: &Limits,
        take: impl FnOnce(xpath::Result<Sequence>) -> T,
    ) -> T {
        let settings = Settings { limits: *limits, ..Settings::default() };
        take(Evaluator::new(&self.program, Some(node.dom), &settings).evaluate(expr, Some(node.into())))
    }

    /// The routes that are followed in the stream.
    pub fn streamed(&self) -> &[Route] {
        match &self.access {
            Access::Streamed(routes) => routes,
            Access::Anchored(route, _) => std::slice::from_ref(route),
            Access::Evaluated => &[],
        }
    }

    pub fn start(&self) -> Start {
        self.streamed().first().map_or(Start::Record, |route| route.start)
    }
}

impl Access {
    fn of(compiler: &mut Compiler, expr: ExprId) -> Option<Access> {
        let walks = walks(compiler, expr, &[Walk::default()])?;
        let routes = routes(&walks)?;
        let is_ancestor_itself =
            |it: &Route| it.start != Start::Record && it.steps.is_empty() && it.attribute.is_none();
        if routes.iter().all(|it| !it.is_filtered && it.start == routes[0].start && !is_ancestor_itself(it)) {
            return Some(Access::Streamed(routes));
        }
        let [Walk { is_absolute, steps }] = &walks[..] else { return None };
        let first = steps.iter().position(|step| !step.predicates.is_empty())?;
        let (mut head, mut rest) = (steps[..first].to_vec(), steps[first..].to_vec());
        // A position counts among siblings, and so needs their parent.
        if !rest[0].is_positional() && rest[0].axis == Axis::Child {
            head.push(AxisStep::new(Axis::Child, std::mem::replace(&mut rest[0].test, Test::Any)));
            rest[0].axis = Axis::Itself;
        }
        let anchor = Walk { is_absolute: *is_absolute, steps: head }.routes()?.pop()?;
        let context = compiler.add(Op::Context);
        let rest = rest.into_iter().fold(context, |from, step| compiler.step(from, step));
        let is_plain = !anchor.steps.is_empty() && anchor.steps.iter().all(|step| !step.is_at_any_depth);
        (anchor.start != Start::Record
            && anchor.attribute.is_none()
            && is_plain
            && stays_within(compiler, rest))
        .then(|| Access::Anchored(anchor, compiler.keep(rest)))
    }
}

impl FromStr for FieldPath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // A last `text()` stands for all the text of its element, and not for each piece between the children.
        let element = text.trim().strip_suffix("text()").filter(|it| it.is_empty() || it.ends_with('/'));
        let element = element.filter(|it| !it.ends_with("//")).map(|it| format!("{it}."));
        let (mut compiler, whole) = compile(element.as_deref().unwrap_or(text))?;
        if *compiler.op(whole) == Op::Root {
            return Err("a path that starts with '/' names the root element first".to_owned());
        }
        let compiled = Compiled {
            whole,
            access: Access::of(&mut compiler, whole).unwrap_or(Access::Evaluated),
            items: Items::of(&compiler, whole, &[Walk::default()]),
            plural_branches: Items::plural_branches(&compiler, whole),
            stays_within: stays_within(&compiler, whole),
            program: compiler.finish(),
        };
        Ok(FieldPath { text: text.trim().to_owned(), compiled: compiled.into() })
    }
}

/// Which elements are records: `/Orders/Order`, or at any depth, `Order`.
#[derive(Clone, Debug)]
pub struct RecordPath {
    text: String,
    /// Each starts at the document, and has a step.
    pub(super) routes: Vec<Route>,
    /// It has the predicates of the steps.
    program: Option<Arc<Program>>,
}

/// Each route that may go on below an element, with the number of its steps that are done.
pub(super) type Progress = smallvec::SmallVec<[(usize, usize); 4]>;

impl FromStr for RecordPath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (mut compiler, expr) = compile(text)?;
        let is_element = |it: &Route| {
            !it.steps.is_empty() && it.attribute.is_none() && !matches!(it.start, Start::Ancestor(_))
        };
        let routes = walks(&compiler, expr, &[Walk::default()]).and_then(|walks| routes(&walks));
        let Some(mut routes) = routes.filter(|routes| routes.iter().all(is_element)) else {
            return Err(
                "a record is an element, so its path goes down by names, and ends with an element's name"
                    .to_owned(),
            );
        };
        for route in &mut routes {
            route.steps[0].is_at_any_depth |=
                std::mem::replace(&mut route.start, Start::Document) == Start::Record;
            let predicates: Vec<_> = route.steps.iter().flat_map(|step| &step.predicates).collect();
            let is_of_tag = |it: &&Predicate| matches!(**it, Predicate::Test(test) if reads_only_attributes(&compiler, test));
            if !predicates.iter().all(is_of_tag) || (route.is_filtered && predicates.is_empty()) {
                return Err("a record is picked at its start tag, so a predicate can test only attributes; \
                            to leave out records by their content, skip them in a script"
                    .to_owned());
            }
            predicates.iter().filter_map(|it| it.expr()).for_each(|test| _ = compiler.keep(test));
        }
        let program = routes.iter().any(|route| route.is_filtered).then(|| compiler.finish().into());
        Ok(RecordPath { text: text.trim().to_owned(), routes, program })
    }
}

impl RecordPath {
    /// The elements that have `wrappers` others around them, and the name `element` if that is given.
    pub fn within(wrappers: usize, element: Option<&str>) -> Self {
        let names =
            std::iter::repeat_n(NameTest::Any, wrappers).chain([element.map_or(NameTest::Any, NameTest::of)]);
        let steps = names.map(|name| Step { name, is_at_any_depth: false, predicates: Vec::new() }).collect();
        let route = Route { start: Start::Document, steps, attribute: None, is_filtered: false };
        RecordPath { text: String::new(), routes: vec![route], program: None }
    }

    /// The progress at the reader's current element, given that at its parent. `None` if the element is a record.
    #[inline]
    pub(super) fn advance(&self, parent: Option<&Progress>, reader: &Reader<'_>) -> Option<Progress> {
        let at_document = (0..self.routes.len()).map(|route| (route, 0)).filter(|_| parent.is_none());
        let mut progress = Progress::new();
        for (route, done) in parent.into_iter().flatten().copied().chain(at_document) {
            let (steps, step) = (self.routes[route].steps.len(), &self.routes[route].steps[done]);
            let passes = step.name.takes_element(reader.local(), reader)
                && (step.predicates.is_empty() || self.holds(step, reader));
            if passes && done + 1 == steps {
                return None;
            }
            for (next, applies) in [((route, done + 1), passes), ((route, done), step.is_at_any_depth)] {
                if applies && !progress.contains(&next) {
                    progress.push(next);
                }
            }
        }
        Some(progress)
    }

    /// A predicate that cannot be evaluated holds, since a record that is not picked is never seen again.
    fn holds(&self, step: &Step, reader: &Reader<'_>) -> bool {
        let Some(program) = &self.program else { return true };
        let (mut tag, settings) = (Dom::new(program.vocabulary().clone()), Settings::default());
        tag.start(reader);
        let (element, _) = (tag.end(), tag.end());
        let evaluator = Evaluator::new(program, Some(&tag), &settings);
        let mut tests = step.predicates.iter().filter_map(|it| it.expr());
        tests.all(|test| evaluator.holds(test, Some(tag.node(element).into())).unwrap_or(true))
    }
}

/// Two paths are the same if they are written alike.
macro_rules! by_text {
    ($($path:ty),+) => {$(
        impl PartialEq for $path {
            fn eq(&self, other: &Self) -> bool {
                self.text == other.text
            }
        }

        impl Eq for $path {}

        impl fmt::Display for $path {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.text)
            }
        }
    )+};
}

by_text!(FieldPath, RecordPath);

/// A column and where its value is: `NAME=PATH`, or `NAME:TYPE=PATH`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub ty: Option<Type>,
    pub path: FieldPath,
}

impl Field {
    /// The name, the type and the path in a field as it is written. A name may have a colon, as in `cbc:ID`.
    pub(crate) fn split(text: &str) -> Option<(&str, Option<Type>, &str)> {
        let (head, path) = text.split_once('=')?;
        let typed = head.rsplit_once(':').and_then(|(name, ty)| Some((name, Some(ty.parse().ok()?))));
        let (name, ty) = typed.unwrap_or((head, None));
        Some((name.trim(), ty, path))
    }
}

impl FromStr for Field {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some((name, ty, path)) = Field::split(text).filter(|(name, ..)| !name.is_empty()) else {
            return Err(
                "a field is written NAME=PATH or NAME:TYPE=PATH, such as number=Header/Number".to_owned()
            );
        };
        // A slip in a type must not become part of the name. One that the path has too is an element's name.
        if let Some((_, unknown)) = name.rsplit_once(':').filter(|(_, it)| ty.is_none() && !path.contains(it))
        {
            unknown.parse::<Type>()?;
        }
        Ok(Field { name: name.to_owned(), ty, path: path.parse()? })
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.ty {
            Some(ty) => write!(f, "{}:{ty}={}", self.name, self.path),
            None => write!(f, "{}={}", self.name, self.path),
        }
    }
}
