//! Paths that only go down by names. Those can be followed in a stream, and in a schema.

use crate::xml::chars::same_name;
use crate::xml::dom::Kind;
use crate::xml::{Attribute, Reader};
use crate::xpath::expr::{Axis, Op, Predicate, SetOperator, Step as AxisStep, Test};
use crate::xpath::{Compiler, ExprId};

/// More alternatives than this are evaluated on a tree, since each `a/(b|c)` doubles them.
const MOST_ROUTES: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NameTest {
    /// `*`
    Any,
    /// `Order`, in any namespace.
    Local(String),
    /// `o:Order`, as the document writes it.
    Written(String),
    /// `{urn:orders}Order`
    Expanded { namespace: String, local: String },
}

impl NameTest {
    /// Takes a name in any of the three spellings.
    pub fn of(name: &str) -> NameTest {
        match name.strip_prefix("Q{").or(name.strip_prefix('{')).and_then(|rest| rest.split_once('}')) {
            Some((namespace, local)) => {
                NameTest::Expanded { namespace: namespace.into(), local: local.into() }
            }
            None if name.contains(':') => NameTest::Written(name.into()),
            None => NameTest::Local(name.into()),
        }
    }

    fn of_test(test: &Test) -> Option<NameTest> {
        match test {
            Test::Kind(Kind::Element | Kind::Attribute) => Some(NameTest::Any),
            Test::Local(Kind::Element | Kind::Attribute, name) | Test::Spelled(_, name) => {
                Some(NameTest::of(name))
            }
            _ => None,
        }
    }

    /// Whether the reader's current element passes. `local` is its local name.
    #[inline(always)]
    pub fn takes_element(&self, local: &str, reader: &Reader<'_>) -> bool {
        match self {
            NameTest::Local(own) => same_name(own, local),
            NameTest::Any => true,
            NameTest::Written(name) => same_name(name, reader.name()),
            NameTest::Expanded { namespace, local: own } => {
                same_name(own, local) && namespace == reader.namespace()
            }
        }
    }

    #[inline]
    pub fn takes_attribute(&self, attribute: Attribute<'_>) -> bool {
        match self {
            NameTest::Any => true,
            NameTest::Local(local) => same_name(local, attribute.local),
            NameTest::Written(name) => same_name(name, attribute.name),
            NameTest::Expanded { namespace, local } => {
                local == attribute.local && namespace == attribute.namespace
            }
        }
    }

    pub fn local(&self) -> Option<&str> {
        match self {
            NameTest::Any => None,
            NameTest::Local(local) | NameTest::Expanded { local, .. } => Some(local),
            NameTest::Written(name) => name.split_once(':').map(|(_, local)| local),
        }
    }
}

/// Where a path starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// Without `--record`, that is the root element.
    Record,
    Document,
    /// So many levels above the record.
    Ancestor(usize),
}

#[derive(Clone, Debug)]
pub struct Step {
    pub name: NameTest,
    /// Whether it comes after `//`.
    pub is_at_any_depth: bool,
    pub predicates: Vec<Predicate>,
}

#[derive(Clone, Debug)]
pub struct Route {
    pub start: Start,
    pub steps: Vec<Step>,
    pub attribute: Option<NameTest>,
    /// Whether predicates may leave out some of what the names lead to.
    pub is_filtered: bool,
}

/// A path as XPath has it: whether it starts at the document, and its steps.
#[derive(Clone, Default)]
pub struct Walk {
    pub is_absolute: bool,
    pub steps: Vec<AxisStep>,
}

/// The paths whose union `expr` is, where `context` leads to the context item.
pub fn walks(compiler: &Compiler, expr: ExprId, context: &[Walk]) -> Option<Vec<Walk>> {
    let filtered = |input, test| {
        let mut all = walks(compiler, input, context)?;
        for walk in &mut all {
            walk.steps.last_mut()?.predicates.push(Predicate::Test(test));
        }
        Some(all)
    };
    let all = match *compiler.op(expr) {
        Op::Context => context.to_vec(),
        Op::Root => vec![Walk { is_absolute: true, steps: Vec::new() }],
        Op::Walk { from, ref steps } => {
            let mut all = walks(compiler, from, context)?;
            all.iter_mut().for_each(|walk| walk.steps.extend_from_slice(steps));
            all
        }
        Op::Path(left, right) => walks(compiler, right, &walks(compiler, left, context)?)?,
        Op::Set(SetOperator::Union, first, second) => {
            [walks(compiler, first, context)?, walks(compiler, second, context)?].concat()
        }
        Op::Filter { input, predicate: Predicate::Test(test) } | Op::Lookup { input, plain: test, .. } => {
            filtered(input, test)?
        }
        _ => return None,
    };
    (1..=MOST_ROUTES).contains(&all.len()).then_some(all)
}

impl Walk {
    /// `None` if it uses other axes or tests than a route has. A last `text()` stands for its element.
    pub fn routes(&self) -> Option<Vec<Route>> {
        let start = if self.is_absolute { Start::Document } else { Start::Record };
        let mut route = Route { start, steps: Vec::new(), attribute: None, is_filtered: false };
        let (mut is_at_any_depth, mut others) = (false, Vec::new());
        for (index, AxisStep { axis, test, predicates }) in self.steps.iter().enumerate() {
            route.is_filtered |= !predicates.is_empty();
            let is_bare = predicates.is_empty() && !is_at_any_depth;
            match (axis, test) {
                _ if route.attribute.is_some() => return None,
                (Axis::Itself, Test::Any) if !is_at_any_depth => {}
                (Axis::Child, Test::Kind(Kind::Text)) if is_bare && index + 1 == self.steps.len() => {}
                (Axis::DescendantOrSelf, Test::Any | Test::Parent) if predicates.is_empty() => {
                    is_at_any_depth = true
                }
                (Axis::Parent, Test::Any) if is_bare && route.steps.is_empty() => {
                    route.start = match route.start {
                        Start::Record => Start::Ancestor(1),
                        Start::Ancestor(levels) => Start::Ancestor(levels + 1),
                        Start::Document => return None,
                    };
                }
                (Axis::Child | Axis::Descendant, _) => route.steps.push(Step {
                    name: NameTest::of_test(test)?,
                    is_at_any_depth: std::mem::take(&mut is_at_any_depth) || *axis == Axis::Descendant,
                    predicates: predicates.clone(),
                }),
                (Axis::Attribute, _) => {
                    route.attribute = Some(NameTest::of_test(test)?);
                    if std::mem::take(&mut is_at_any_depth) {
                        let mut below = route.clone();
                        below.steps.push(Step {
                            name: NameTest::Any,
                            is_at_any_depth: true,
                            predicates: Vec::new(),
                        });
                        others.push(below);
                    }
                }
                _ => return None,
            }
        }
        others.extend((route.start != Start::Document || !route.steps.is_empty()).then_some(route));
        (!is_at_any_depth && !others.is_empty()).then_some(others)
    }
}

/// The routes of all the `walks`, if each has some.
pub fn routes(walks: &[Walk]) -> Option<Vec<Route>> {
    Some(walks.iter().map(Walk::routes).collect::<Option<Vec<_>>>()?.concat())
}
