// What Kettle's JavaScript step gives a script: `_step_`, variables, logging and the row's metadata.
// `host` holds the functions that are written in Rust, and `helpers` those of helpers.js.
(function (host, helpers) {
  "use strict";
  // A column may hide any global, and `Date` and `Number` are common names for one.
  const { Error, Math, Number, Object, String } = globalThis;

  const hidden = (object, name, value) => Object.defineProperty(object, name, { value, writable: true });
  function locked(object, name, value) {
    object[name] = value; // For a setter to see.
    Object.defineProperty(object, name, { value, writable: false, configurable: false });
  }
  const text = (value) => (value == null ? null : String(value));

  // QuickJS calls this for each frame that a thrown value leaves. It is the only way to learn the line of
  // a `throw` of something other than an Error. When memory is too short even for an Error, QuickJS throws
  // a null that can be caught, and has no `sites` to give: so this must not allocate before it looks.
  let lastThrown = host;
  locked(Error, "stackTraceLimit", 10);
  locked(Error, "prepareStackTrace", (thrown, sites) => {
    if (sites === null || (thrown === null && sites.length === 0)) return host.outOfMemory();
    if (Object.is(thrown, lastThrown) && host.hasPlace()) return;
    lastThrown = thrown;
    for (let i = 0; i < sites.length; i++) {
      const site = sites[i];
      if (host.thrownAt(thrown, site.getFileName(), site.getLineNumber(), site.getColumnNumber())) return;
    }
  });

  /** What `setVariable` has set. */
  const variables = new Map();

  const LEVELS = { e: "warning", l: "trace", d: "trace", r: "trace" };
  const logger = (level) => (message) => void (message == null || host.log(level, String(message)));
  let rowMeta;
  const job = host.variable("job") ?? host.stage;

  Object.assign(globalThis, helpers, {
    _TransformationName_: job,
    getTransformationName: () => job,
    getInputRowMeta: () => rowMeta,
    select: (path) => host.select(String(path)),
    getVariable: (name, fallback = null) =>
      variables.get(String(name)) ?? host.variable(String(name)) ?? text(fallback),
    setVariable: (name, value) => void variables.set(String(name), text(value)),
    Alert: logger("info"),
    writeToLog(...args) {
      const level = args.length > 1 && LEVELS[String(args[0]).toLowerCase()];
      logger(level || "info")(args.at(-1));
    },

    _step_: {
      putError(meta, row, count, description, field, code) {
        host.putError(Number(count ?? 1), text(description), text(field), text(code));
      },
      getInputRowMeta: () => rowMeta,
      getStepname: () => host.stage,
      logError: logger("warning"),
      logMinimal: logger("info"),
      logBasic: logger("info"),
      logDetailed: logger("trace"),
      logDebug: logger("trace"),
      logRowlevel: logger("trace"),
    },
    trans_Status: 0,
  });
  for (const [name, status] of [["CONTINUE", 0], ["SKIP", 1], ["ABORT", -1], ["ERROR", -2]]) {
    locked(globalThis, `${name}_TRANSFORMATION`, status);
  }

  // What it queues would never run.
  delete globalThis.queueMicrotask;

  // Rhino, Kettle's engine, gives these to every string.
  hidden(String.prototype, "equals", function (other) {
    return String(this) === String(other);
  });
  hidden(String.prototype, "equalsIgnoreCase", function (other) {
    return String(this).toLowerCase() === String(other).toLowerCase();
  });

  /** Kettle's types, by their numbers. */
  const TYPES = ["None", "Number", "String", "Date", "Boolean", "Integer"];

  function valueMeta(name, index) {
    const type = () => host.typeOf(index);
    return {
      getName: () => name,
      getType: () => TYPES.indexOf(type()),
      getTypeDesc: type,
      isString: () => type() === "String",
      isDate: () => type() === "Date",
      isBoolean: () => type() === "Boolean",
      isInteger: () => type() === "Integer",
      isNumber: () => type() === "Number",
      isNumeric: () => type() === "Integer" || type() === "Number",
      toString: () => `${name} ${type()}`,
    };
  }

  /** The host calls this with the names of the columns, before the first row and whenever they change. */
  return function describe(names) {
    const values = names.map(valueMeta);
    const folded = names.map((name) => name.toLowerCase());
    const indexOfValue = (name) =>
      names.includes(name) ? names.indexOf(name) : folded.indexOf(String(name).toLowerCase());
    const getter = (convert) => (row, column, fallback = null) => {
      const value = row[typeof column === "number" ? column : indexOfValue(column)];
      return value == null ? fallback : convert(value);
    };
    rowMeta = {
      size: () => names.length,
      isEmpty: () => names.length === 0,
      indexOfValue,
      getFieldNames: () => names.slice(),
      getValueMeta: (index) => values[index] ?? null,
      searchValueMeta: (name) => values[indexOfValue(name)] ?? null,
      getString: getter(String),
      getNumber: getter(Number),
      getInteger: getter(Math.round),
      isNull: (row, index) => row[index] == null || row[index] === "",
      clone: () => rowMeta,
      toString: () => values.map((value) => `[${value}]`).join(", "),
    };
    globalThis.rowMeta = rowMeta;
  };
})
