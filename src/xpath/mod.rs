//! XPath 2.0, with the rules of 1.0 on request and the small additions of 3.1.
//!
//! A [`Compiler`] takes any number of expressions and makes one immutable [`Program`] of them, in
//! which they share their names and their common parts. An [`Evaluator`] runs the program's
//! expressions on one document.
//!
//! ```
//! use xmlgate::xml::Input;
//! use xmlgate::xml::dom::Dom;
//! use xmlgate::xpath::{Compiler, Evaluator, Settings, StaticContext};
//!
//! let mut compiler = Compiler::default();
//! let total = compiler.compile("sum(//price/xs:decimal(.))", &StaticContext::default())?;
//! let program = compiler.finish();
//!
//! let mut xml = "<order><price>0.10</price><price>0.20</price></order>".as_bytes();
//! let settings = Settings::default();
//! let dom = Dom::parse(program.vocabulary().clone(), Input::Bytes(&mut xml), &settings.limits)?;
//! let evaluator = Evaluator::new(&program, Some(&dom), &settings);
//! assert_eq!(&*evaluator.evaluate(total, Some(dom.root().into()))?[0].string(), "0.3");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | module | its job |
//! |---|---|
//! | `value` | items, sequences, and the operators on atomic values |
//! | `expr`, `program` | the form that expressions take once they are compiled |
//! | `paths_read` | the children and attributes that an expression names |
//! | `parse` | the grammar |
//! | `compile` | building expressions in their cheapest form, and what can be told of them beforehand |
//! | `eval` | running them |
//! | `functions` | the library, one file for each family |

mod compile;
mod error;
mod eval;
pub(crate) mod expr;
mod functions;
mod parse;
mod paths_read;
mod program;
mod value;

pub use compile::{Alternative, Compiler, StaticContext};
pub use error::{Error, Result};
pub use eval::{Documents, Evaluator, Mismatch, Settings, Types};
pub use expr::{ExprId, SequenceType};
pub use program::Program;
pub(crate) use value::Arithmetic;
pub use value::{Atomic, AtomicType, Decimal, Duration, Item, Moment, QName, Sequence, Text};

/// The namespace of the built-in types and of their constructor functions.
pub const XSD_NAMESPACE: &str = "http://www.w3.org/2001/XMLSchema";
/// The namespace of the function library.
pub const FUNCTIONS_NAMESPACE: &str = "http://www.w3.org/2005/xpath-functions";

/// Grows the stack if what is left may not be enough for some more levels of an expression.
pub(crate) fn with_more_stack<T>(run: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, run)
}
