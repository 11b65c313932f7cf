//! The stage that runs JavaScript on each row, as Pentaho Kettle's JavaScript step does.

mod options;
#[cfg(feature = "script")]
mod quickjs;

use std::collections::BTreeMap;

pub use options::ScriptOptions;

use super::Check;
use crate::engine::Validator;
use crate::rows::Failure;

/// Reads and compiles the scripts of the stage `name`. `getVariable` answers from `variables`, and `select`
/// has the default values from `validator`.
#[cfg(feature = "script")]
pub fn script(
    name: &str,
    options: &ScriptOptions,
    variables: &BTreeMap<String, String>,
    validator: Option<Validator>,
) -> Result<Box<dyn Check>, Failure> {
    Ok(Box::new(quickjs::Scripts::new(name, options, variables, validator)?))
}

/// Says how to get the script stage.
#[cfg(not(feature = "script"))]
pub fn script(
    _: &str,
    _: &ScriptOptions,
    _: &BTreeMap<String, String>,
    _: Option<Validator>,
) -> Result<Box<dyn Check>, Failure> {
    let text = "this build cannot run scripts; build xmlgate with `--features script`";
    Err(Failure::setup("script.not-built", text))
}
