//! The functions that `kettle.js` builds the helpers on. They are all that a script can reach.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use rquickjs::function::{Func, IntoJsFunc};
use rquickjs::{Ctx, Exception, FromJs, Object, Result, Value};

use super::cells;
use super::format::{DateFormat, Locale, NumberFormat};
use super::shared::{Effects, Shared};
use crate::log::Level;
use crate::message::{Condition, Message, Position};
use crate::records::{FieldPath, Selectable};
use crate::rows::Finding;

/// What the run of a script that is under way has done so far.
pub struct Host {
    pub shared: Arc<Shared>,
    pub effects: RefCell<Effects>,
    /// The file and the place of the latest `throw`.
    pub thrown_at: RefCell<Option<(String, Position)>>,
    /// The size of the messages in `effects`, which QuickJS cannot count.
    pub held: Cell<usize>,
    /// The row's document, once `select` has read it.
    pub selectable: RefCell<Option<std::result::Result<Selectable, String>>>,
    /// The paths that `select` has compiled.
    paths: RefCell<foldhash::HashMap<String, FieldPath>>,
}

/// A string from a script, which may have cut a surrogate pair in two.
struct Text(String);

impl<'js> FromJs<'js> for Text {
    fn from_js(_: &Ctx<'js>, value: Value<'js>) -> Result<Text> {
        rquickjs::String::from_value(value)?.to_string_lossy().map(Text)
    }
}

impl Host {
    pub fn new(shared: Arc<Shared>) -> Rc<Host> {
        Rc::new(Host {
            shared,
            effects: RefCell::default(),
            thrown_at: RefCell::default(),
            held: Cell::new(0),
            selectable: RefCell::default(),
            paths: RefCell::default(),
        })
    }

    pub fn to_object<'js>(self: &Rc<Self>, ctx: &Ctx<'js>) -> Result<Object<'js>> {
        let object = Object::new(ctx.clone())?;
        object.set("stage", &*self.shared.program.stage)?;
        let host = self.clone();
        add(&object, "outOfMemory", move || host.out_of_memory())?;
        let host = self.clone();
        add(&object, "hasPlace", move || host.thrown_at.borrow().is_some())?;
        let host = self.clone();
        add(&object, "thrownAt", move |thrown: Value, file: Option<String>, line, column| {
            file.is_some_and(|file| host.note_throw(&thrown, file, line, column))
        })?;
        let host = self.clone();
        add(&object, "putError", move |count, text, field, code| host.put_error(count, text, field, code))?;
        let host = self.clone();
        add(&object, "log", move |level: String, Text(text)| host.log(&level, text))?;
        let host = self.clone();
        add(&object, "variable", move |Text(name)| host.shared.program.variables.get(&name).cloned())?;
        let host = self.clone();
        add(&object, "typeOf", move |index: usize| {
            host.shared
                .batch()
                .current()
                .and_then(|row| row.cells.values.get(index))
                .map_or("None", cells::type_name)
        })?;
        let host = self.clone();
        add(&object, "select", move |ctx: Ctx, Text(path)| or_throw(&ctx, "select", || host.select(&path)))?;
        add_conversions(&object)?;
        Ok(object)
    }

    pub fn out_of_memory(&self) {
        self.shared.halt.get_or_init(|| self.shared.program.out_of_memory());
    }

    /// Returns whether the place is in one of the user's files.
    fn note_throw(&self, thrown: &Value, file: String, line: f64, column: f64) -> bool {
        let Some(script) = self.shared.program.scripts().find(|script| script.file == file) else {
            return false;
        };
        // Each script is compiled after one line of ours, and before another.
        let line = (line as usize).saturating_sub(1).min(script.text.lines().count()).max(1);
        // A null that no `throw` has thrown is how QuickJS says that it had no room for an Error.
        if thrown.is_null() && !script.text.lines().nth(line - 1).is_some_and(|it| it.contains("throw")) {
            self.out_of_memory();
        }
        self.thrown_at.replace(Some((file, Position { line: line as u64, column: (column as u64).max(1) })));
        true
    }

    fn put_error(&self, count: f64, description: Option<Text>, field: Option<Text>, code: Option<Text>) {
        let given = |text: Option<Text>| text.map(|Text(text)| text).filter(|text| !text.is_empty());
        let text = given(description).unwrap_or_else(|| "the script rejected the row".into());
        let mut message = Message::error("script.rejected", text);
        message.id = given(code).map_or(message.id, Into::into);
        message.path = given(field);
        if self.has_room_for(&message) {
            let mut effects = self.effects.borrow_mut();
            effects.error_count =
                effects.error_count.saturating_add(if count.is_nan() { 1 } else { count as u64 });
            effects.errors.push(message);
        }
    }

    fn log(&self, level: &str, text: String) {
        let level = match level {
            "warning" => Level::Warning,
            "trace" => Level::Trace,
            _ => Level::Info,
        };
        let message = Message::new("script.log", Condition::Warning, text);
        if self.has_room_for(&message) {
            self.effects.borrow_mut().logged.push(Finding { message, level });
        }
    }

    fn has_room_for(&self, message: &Message) -> bool {
        let texts = message.id.len() + message.text.len() + message.path.as_ref().map_or(0, String::len);
        self.held.update(|held| held.saturating_add(size_of::<Finding>() + texts));
        let fits = self.held.get() <= self.shared.program.max_memory;
        if !fits {
            self.out_of_memory();
        }
        fits
    }

    fn select(&self, path: &str) -> std::result::Result<Vec<String>, String> {
        const MOST_PATHS: usize = 1000;
        let (mut paths, mut selectable) = (self.paths.borrow_mut(), self.selectable.borrow_mut());
        if !paths.contains_key(path) {
            let has_room = paths.len() < MOST_PATHS;
            paths.retain(|_, _| has_room);
            paths.insert(path.into(), path.parse()?);
        }
        match selectable.get_or_insert_with(|| self.read_document()) {
            Ok(document) => document.select(&paths[path]),
            Err(why) => Err(why.clone()),
        }
    }

    fn read_document(&self) -> std::result::Result<Selectable, String> {
        let (batch, reading) = (self.shared.batch(), &self.shared.reading);
        let row = batch.current().ok_or("a start or end script has no row")?;
        let (envelope, base) =
            (row.origin.envelope.as_ref().map_or("", |it| &it.tags), row.origin.file.base.as_deref());
        let (limits, should_stop) = (&reading.limits, || reading.stop.is_requested());
        let document = row.open(reading, |opened| match &self.shared.program.validator {
            None => opened.with_input(|input| Selectable::read(input, envelope, limits)),
            Some(validator) if envelope.is_empty() => {
                Selectable::validated(validator, opened.into_document(base).until(&should_stop), limits)
            }
            Some(validator) => opened
                .with_input(|input| Selectable::validated_record(validator, input, envelope, base, limits)),
        });
        document.map_err(|message| message.to_string())?
    }
}

/// The helpers that need no row.
fn add_conversions(object: &Object) -> Result<()> {
    fn numbers(
        pattern: Option<String>,
        language: Option<String>,
    ) -> std::result::Result<NumberFormat, String> {
        NumberFormat::new(pattern.as_deref(), Locale::of(language.as_deref())?)
    }
    fn dates([pattern, language, zone]: [Option<String>; 3]) -> std::result::Result<DateFormat, String> {
        DateFormat::new(pattern.as_deref(), Locale::of(language.as_deref())?, zone.as_deref())
    }
    // Kettle's `trim` goes by Java's `isWhitespace`, and its `ltrim` and `rtrim` by `\s`, which is ASCII.
    let is_space = |c: char| match c {
        '\u{1c}'..='\u{1f}' => true,
        '\u{85}' | '\u{a0}' | '\u{2007}' | '\u{202f}' => false,
        _ => c.is_whitespace(),
    };
    let is_ascii_space = |c: char| c.is_ascii() && c.is_whitespace();
    add(object, "trim", move |Text(text)| text.trim_matches(is_space).to_owned())?;
    add(object, "ltrim", move |Text(text)| text.trim_start_matches(is_ascii_space).to_owned())?;
    add(object, "rtrim", move |Text(text)| text.trim_end_matches(is_ascii_space).to_owned())?;
    // The ranges of a Unicode block, for a class in a regular expression.
    add(object, "block", |Text(name)| {
        let plain = |name: &str| name.replace([' ', '_', '-'], "").to_lowercase();
        let rows = crate::datatype::BLOCKS.iter().filter(|row| plain(row.0) == plain(&name));
        rows.map(|(_, first, last)| format!("\\u{{{first:x}}}-\\u{{{last:x}}}")).collect::<String>()
    })?;
    add(object, "parseNumber", |ctx: Ctx, Text(text), pattern, language| {
        or_throw(&ctx, "str2num", || numbers(pattern, language)?.parse(&text))
    })?;
    add(object, "formatNumber", |ctx: Ctx, number, pattern, language| {
        or_throw(&ctx, "num2str", || Ok(numbers(pattern, language)?.format(number)))
    })?;
    add(object, "parseDate", |ctx: Ctx, Text(text), pattern, language, zone| {
        or_throw(&ctx, "str2date", || Ok(dates([pattern, language, zone])?.parse(&text)? as f64))
    })?;
    add(object, "formatDate", |ctx: Ctx, milliseconds, pattern, language, zone| {
        or_throw(&ctx, "date2str", || {
            Ok(dates([pattern, language, zone])?
                .format(milliseconds)
                .ok_or("the year has more than four digits")?)
        })
    })
}

fn add<'js, P>(object: &Object<'js>, name: &str, function: impl IntoJsFunc<'js, P> + 'js) -> Result<()> {
    object.set(name, Func::new(function))
}

fn or_throw<T>(ctx: &Ctx, helper: &str, work: impl FnOnce() -> std::result::Result<T, String>) -> Result<T> {
    work().map_err(|fault| Exception::throw_message(ctx, &format!("{helper}: {fault}")))
}
