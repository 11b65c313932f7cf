//! The scripts of one stage, compiled in QuickJS, and their runs.

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashSet;
use rquickjs::context::EvalOptions;
use rquickjs::{
    Array, Atom, Coerced, Context, Ctx, Error, Exception, Function, Object, Result, Runtime, Value,
};

use super::cells::Converter;
use super::host::Host;
use super::output::Output;
use super::program::Script;
use super::shared::{Effects, Shared, Status};
use crate::log::Level;
use crate::message::{Condition, Message, shown};
use crate::rows::{Columns, Finding, Row};

/// The most stack that QuickJS may take. Deeper recursion is an exception.
pub const STACK: usize = 4 << 20;

/// Names that no column can take from a script. Such a column is still in `row`.
const RESERVED: [&str; 6] = ["row", "trans_Status", "_step_", "undefined", "NaN", "Infinity"];

pub struct Interpreter<'js> {
    ctx: Ctx<'js>,
    host: Rc<Host>,
    globals: Object<'js>,
    converter: Converter<'js>,
    describe: Function<'js>,
    /// The row script. It returns the outputs.
    main: Function<'js>,
    row: Atom<'js>,
    status: Atom<'js>,
    columns: Columns,
    /// One for each column.
    variables: Vec<Option<Variable<'js>>>,
    /// The optional columns that are not among them.
    absent: Vec<Atom<'js>>,
    /// The columns that the script has been searched for.
    checked: HashSet<String>,
}

/// A global that holds a column's value.
struct Variable<'js> {
    name: Atom<'js>,
    /// What had the name before.
    hidden: Option<Value<'js>>,
}

/// Gives `work` an interpreter, or the reason why the scripts do not compile.
pub fn with_interpreter(shared: Arc<Shared>, work: impl FnOnce(std::result::Result<Interpreter, Message>)) {
    let context = match context(&shared) {
        Ok(context) => context,
        Err(_) => return work(Err(shared.program.out_of_memory())),
    };
    let host = Host::new(shared);
    context.with(|ctx| {
        work(Interpreter::new(&ctx, &host).map_err(|error| {
            let message = explain(&ctx, &host, error);
            let syntax = Message { id: "script.syntax".into(), condition: Condition::Fatal, ..message };
            host.shared.halt.get().cloned().unwrap_or(syntax)
        }));
    });
}

/// A context with the language's own objects, and with nothing that reaches outside it.
fn context(shared: &Arc<Shared>) -> Result<Context> {
    let runtime = Runtime::new()?;
    runtime.set_memory_limit(shared.program.max_memory);
    runtime.set_max_stack_size(STACK);
    let watched = shared.clone();
    runtime.set_interrupt_handler(Some(Box::new(move || watched.halt.get().is_some())));
    // A rule in a promise would be checked after its row has passed, and a promise swallows exceptions.
    let watched = shared.clone();
    runtime.set_promise_hook(Some(Box::new(move |_, _, _, _| {
        let text = "a script must finish with its row: it cannot use promises, `async` or `import`";
        watched.halt.get_or_init(|| Message::fatal("script.async", text));
    })));
    Context::full(&runtime)
}

impl<'js> Interpreter<'js> {
    fn new(ctx: &Ctx<'js>, host: &Rc<Host>) -> Result<Self> {
        let program = &host.shared.program;
        let (natives, load) = (host.to_object(ctx)?, |source| ctx.eval::<Function, &str>(source));
        let regexps: Object = load(include_str!("java_regexp.js"))?.call((natives.clone(),))?;
        let helpers: Object = load(include_str!("helpers.js"))?.call((natives.clone(), regexps))?;
        let describe = load(include_str!("kettle.js"))?.call((natives, helpers))?;
        // These run later, and in a block their `let`s are not declared twice.
        for script in program.start.iter().chain(&program.end) {
            declare(ctx, host, script, ["{", "}"])?;
        }
        declare(ctx, host, &program.main, ["", ""])?;
        // Only a function can be compiled once and run often. `with` keeps its `var`s global.
        let outputs = program
            .outputs
            .iter()
            .map(|Output { name, .. }| format!("typeof {name} === 'undefined' ? null : {name}"));
        let tail = format!(";return [{}] }} }}", outputs.collect::<Vec<_>>().join(","));
        let mut interpreter = Interpreter {
            main: evaluate(ctx, &program.main, "() => { with (this) {", &tail)?,
            ctx: ctx.clone(),
            host: host.clone(),
            globals: ctx.globals(),
            converter: Converter::new(ctx)?,
            describe,
            row: Atom::from_str(ctx.clone(), "row")?,
            status: Atom::from_str(ctx.clone(), "trans_Status")?,
            columns: Arc::new([]),
            variables: Vec::new(),
            absent: Vec::new(),
            checked: HashSet::default(),
        };
        interpreter.adopt(Arc::new([]))?;
        Ok(interpreter)
    }

    /// Runs a start or an end script. There is no row to reject, so an error is the stage's failure.
    pub fn run_once(&mut self, script: &Script) -> Effects {
        let mut effects = self.run(|it| {
            let first = it.host.shared.batch().rows.first().map(|row| row.cells.columns.clone());
            first.map_or(Ok(()), |columns| it.describe(&columns))?;
            evaluate(&it.ctx, script, "", "")
        });
        if let Some(error) = effects.errors.pop() {
            effects.status = Status::Fail(Message { condition: Condition::Fatal, ..error }.into());
        }
        effects
    }

    /// Runs the row script on the batch's current row.
    pub fn run_row(&mut self) -> Effects {
        self.run(|it| {
            it.bind_row()?;
            let outputs: Array = it.main.call(())?;
            let declared = &it.host.shared.program.outputs;
            // A row that does not pass gets no outputs, so it is no fault if they do not fit.
            if !declared.is_empty()
                && it.host.effects.borrow().errors.is_empty()
                && it.globals.get::<_, Coerced<f64>>(it.status.clone())?.0 == 0.0
            {
                let cells = outputs
                    .iter()
                    .zip(declared)
                    .map(|(value, output)| it.converter.to_output(value?, output));
                let cells = cells.collect::<Result<_>>()?;
                it.host.effects.borrow_mut().outputs = cells;
            }
            Ok(())
        })
    }

    fn run(&mut self, script: impl FnOnce(&mut Self) -> Result<()>) -> Effects {
        let ran = self.globals.set(self.status.clone(), 0).and_then(|()| script(self));
        ran.unwrap_or_else(|error| self.reject(error));
        self.host.thrown_at.take();
        let status = self.status().map_err(|error| self.reject(error)).unwrap_or_default();
        self.host.held.take();
        self.host.selectable.take();
        let effects = Effects { status, ..self.host.effects.take() };
        match self.host.shared.halt.get() {
            Some(halt) => Effects::failed(halt.clone()),
            None => effects,
        }
    }

    fn reject(&self, error: Error) {
        let mut message = explain(&self.ctx, &self.host, error);
        if message.text.starts_with("ReferenceError: ") && message.text.ends_with(" is not defined") {
            message.text.push_str("; if it is a column that some rows lack, name it in --optional-columns");
        }
        let mut effects = self.host.effects.borrow_mut();
        effects.errors.push(message);
        effects.error_count = effects.error_count.saturating_add(1);
    }

    fn status(&self) -> Result<Status> {
        let value: Value = self.globals.get(self.status.clone())?;
        Ok(match value.get::<Coerced<f64>>()?.0 {
            0.0 => Status::Continue,
            1.0 => Status::Skip,
            -1.0 => Status::Abort,
            -2.0 => {
                let text = "the script set trans_Status to ERROR_TRANSFORMATION";
                Status::Fail(Message::fatal("script.error", text).into())
            }
            _ => {
                let found = shown(&value.get::<Coerced<String>>()?.0);
                let text =
                    format!("trans_Status is {found}; expected one of the four _TRANSFORMATION constants");
                return Err(Exception::throw_range(&self.ctx, &text));
            }
        })
    }

    fn bind_row(&mut self) -> Result<()> {
        let convert = |row: &Row| {
            let values: Result<Vec<_>> =
                row.cells.iter().map(|(column, cell)| self.converter.to_js(column, cell)).collect();
            (values, (!Arc::ptr_eq(&self.columns, &row.cells.columns)).then(|| row.cells.columns.clone()))
        };
        let Some((values, new_columns)) = self.host.shared.batch().current().map(convert) else {
            return Ok(());
        };
        new_columns.map_or(Ok(()), |columns| self.adopt(columns))?;
        let row = Array::new(self.ctx.clone())?;
        for (index, (value, variable)) in values?.into_iter().zip(&self.variables).enumerate() {
            if let Some(variable) = variable {
                self.globals.set(variable.name.clone(), value.clone())?;
            }
            row.set(index, value)?;
        }
        for name in &self.absent {
            self.globals.set(name.clone(), rquickjs::Null)?;
        }
        self.globals.set(self.row.clone(), row)
    }

    /// Makes `columns` the shape of the rows. The earlier ones leave no trace, or a verdict would depend on
    /// the order of the rows.
    fn adopt(&mut self, columns: Columns) -> Result<()> {
        for Variable { name, hidden } in std::mem::take(&mut self.variables).into_iter().flatten() {
            match hidden {
                Some(value) => self.globals.set(name, value)?,
                None => self.globals.remove(name)?,
            }
        }
        let atom = |name: &str| Atom::from_str(self.ctx.clone(), name);
        let variable = |name: &str| {
            let name = atom(name)?;
            let hidden = self.globals.contains_key(name.clone())?.then(|| self.globals.get(name.clone()));
            Ok(Variable { hidden: hidden.transpose()?, name })
        };
        let names = || columns.iter().map(|column| column.name.as_str());
        let is_free = |name: &str| !RESERVED.contains(&name);
        self.variables =
            names().map(|name| is_free(name).then(|| variable(name)).transpose()).collect::<Result<_>>()?;
        let program = &self.host.shared.program;
        let absent =
            program.optional_columns.iter().filter(|it| is_free(it) && names().all(|name| name != *it));
        self.absent = absent.map(|name| atom(name)).collect::<Result<_>>()?;

        let unchecked = columns.iter().filter(|it| it.is_empty_null && self.checked.insert(it.name.clone()));
        for message in unchecked.filter_map(|column| program.check_empty_tests(&column.name)) {
            self.host.effects.borrow_mut().logged.push(Finding { message, level: Level::Warning });
        }
        self.describe(&columns)?;
        self.columns = columns;
        Ok(())
    }

    fn describe(&self, columns: &Columns) -> Result<()> {
        self.describe.call((columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>(),))
    }
}

/// Evaluates `script` in sloppy mode, between a line of ours and another.
fn evaluate<'js, T: rquickjs::FromJs<'js>>(
    ctx: &Ctx<'js>,
    script: &Script,
    head: &str,
    tail: &str,
) -> Result<T> {
    let mut options = EvalOptions::default();
    options.strict = false;
    options.filename = Some(script.file.clone());
    ctx.eval_with_options(format!("{head}\n{}\n{tail}", script.text), options)
}

/// Checks the syntax of `script`, and creates its global variables and functions without running it.
fn declare(ctx: &Ctx, host: &Host, script: &Script, [head, tail]: [&str; 2]) -> Result<()> {
    _ = evaluate::<()>(ctx, script, &format!("throw 0; {head}"), tail);
    let thrown = ctx.catch();
    if !thrown.is_number() {
        return Err(ctx.throw(thrown));
    }
    host.thrown_at.take();
    Ok(())
}

/// The message for an exception that no script has caught.
fn explain(ctx: &Ctx, host: &Host, error: Error) -> Message {
    let place = host.thrown_at.take();
    let text = match error {
        Error::Exception => describe_thrown(ctx, host, ctx.catch()),
        other => Some(other.to_string()),
    };
    let message =
        Message::error("SCR-001", text.unwrap_or_else(|| "the script threw a value that has no text".into()));
    // After an overflow of the stack, QuickJS reports the place of no `throw` until one has been caught.
    if ctx.eval::<(), _>("try { throw 0 } catch {}").is_err() || ctx.has_exception() {
        ctx.catch();
    }
    match place {
        Some((file, position)) => message.in_file(file).at(position),
        None => message.in_file(&host.shared.program.main.file),
    }
}

fn describe_thrown<'js>(ctx: &Ctx<'js>, host: &Host, thrown: Value<'js>) -> Option<String> {
    let text = |value: &Value<'js>| value.get::<Coerced<rquickjs::String>>().ok()?.to_string_lossy().ok();
    let own_message = thrown.as_object().and_then(|it| it.get::<_, Option<Value>>("message").ok()?);
    let own_message = own_message.as_ref().and_then(text);
    if thrown.is_uncatchable_error() && own_message.as_ref().is_none_or(|it| it.starts_with("out of memory"))
    {
        host.out_of_memory();
    }
    if thrown.is_error() || !thrown.is_object() {
        return text(&thrown);
    }
    own_message.or_else(|| ctx.json_stringify(thrown).ok()??.to_string().ok())
}
