// What scripts written for Kettle expect to find, as far as it is best said in JavaScript.
// `host` holds the functions that are written in Rust.
(function (host) {
  "use strict";
  // A column may hide any global, and `Date` and `Number` are common names for one.
  const { Date, Error, Math, Number, Object, RangeError, RegExp, String, TypeError, isNaN } = globalThis;

  const hidden = (object, name, value) => Object.defineProperty(object, name, { value, writable: true });
  function locked(object, name, value) {
    object[name] = value; // For a setter to see.
    Object.defineProperty(object, name, { value, writable: false, configurable: false });
  }
  const text = (value) => (value == null ? null : String(value));
  const millis = (value) => (value instanceof Date ? value.getTime() : NaN);
  /** Most helpers answer null with null, and undefined with undefined. */
  const unlessNull = (helper) => (value, ...rest) => (value == null ? value : helper(value, ...rest));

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

  const POSIX = {
    Alnum: "a-zA-Z0-9", Alpha: "a-zA-Z", ASCII: "\\0-\\x7f", Blank: " \\t", Cntrl: "\\0-\\x1f\\x7f",
    Digit: "0-9", Graph: "!-~", Lower: "a-z", Print: " -~", Punct: "!-\\/:-@\\[-`\\{-~",
    Space: " \\t-\\r", Upper: "A-Z", XDigit: "0-9a-fA-F",
  };
  const ESCAPES = {
    A: "(?<![^])", z: "(?![^])", Z: "(?=\\r?\\n?(?![^]))", R: "(?:\\r\\n|[\\n-\\r\\x85\\u2028\\u2029])",
    s: "[ \\t-\\r]", S: "[^ \\t-\\r]", h: "[\\t\\p{Zs}]", e: "\\x1b", a: "\\x07",
  };
  const TOKEN =
    /\\Q[^]*?(?:\\E|$)|\\[pPx]\{[^}]*\}|\\k<\w+>|\\[^]|\(\?(?:<\w+>|<?[=!]|[ims-]*:)|\[\^?|\{\d+,?\d*\}|&&|[^]/gu;
  // With the flag `v`, QuickJS holds these to the rules of a class even outside one.
  const PUNCTUATION = /^[\]}\-\/!#%&,:;<=>@`~]+$/;
  const literal = (chars) => chars.replace(/[^]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);

  function translateEscape(token) {
    const [kind, name] = [token[1], token.slice(3, -1).replace(/^Is/, "")];
    if (kind === "Q") return literal(token.slice(2).replace(/\\E$/, ""));
    if (!/^\\[a-zA-Z0-9]/.test(token)) return literal(token.slice(1));
    if (token.length === 2 || kind === "k") return ESCAPES[kind] ?? token;
    if (kind === "x") return `\\u{${name}}`;
    return name in POSIX ? `[${kind === "P" ? "^" : ""}${POSIX[name]}]` : `\\${kind}{${name}}`;
  }

  /** A regular expression in Java's dialect. */
  function javaRegExp(pattern) {
    const [inline, flags] = /^\(\?([imsu]+)\)/.exec(pattern) ?? ["", ""];
    let depth = 0;
    const source = pattern.slice(inline.length).replace(TOKEN, (token, at, all) => {
      if (token[0] === "\\") return translateEscape(token);
      // The operands of `&&` need brackets of their own.
      if (token[0] === "[") return depth++, token + "[";
      if (depth === 0 && token === "$" && !flags.includes("m")) return ESCAPES.Z;
      if (depth === 0) return PUNCTUATION.test(token) ? literal(token) : token;
      if (token === "]") return depth--, "]]";
      if (token === "&&") return "]&&[";
      const isRange = token === "-" && all[at + 1] !== "]" && !/(^|[^\\])(\[\^?|\\[dsw])$/i.test(all.slice(0, at));
      return isRange || /^\w$/.test(token) ? token : literal(token);
    });
    return new RegExp(source, "gv" + flags.replace("u", ""));
  }

  const javaReplacement = (replacement) =>
    replacement.replace(/\\([^])|\$0|\$\{(\w+)\}/g, (_, escaped, name) =>
      escaped === "$" ? "$$" : (escaped ?? (name ? `$<${name}>` : "$&")));

  /** Remembers what `make` made of the last few hundred texts. */
  function cached(make) {
    const known = new Map();
    return (key) => {
      if (known.size > 500) known.clear();
      if (!known.has(key)) known.set(key, make(key));
      return known.get(key);
    };
  }
  const [regExpOf, replacementOf] = [cached(javaRegExp), cached(javaReplacement)];

  const padder = (name, join) => unlessNull((value, filler, size) => {
    if (filler === null || size === null) return null;
    if (size === undefined || filler === "") throw new TypeError(`${name} takes a text, a filler and a length`);
    const [whole, unit] = [String(value), String(filler)];
    return join(whole, unit.repeat(Math.max(0, Math.ceil((Math.trunc(size) - whole.length) / unit.length))));
  });
  /** A helper that gives a number answers null with NaN, which no comparison takes for 0. */
  const numeric = (helper) => (value) => (value === null ? NaN : unlessNull(helper)(value));

  function copyOfDate(helper, value) {
    if (isNaN(millis(value))) throw new TypeError(`${helper}: the value is not a date`);
    return new Date(millis(value));
  }
  const DAY = 86400000;
  const DURATIONS = { hh: 3600000, mi: 60000, ss: 1000 };
  /** Counted on the local clock, so that a day has no 23 or 25 hours. */
  const localDays = (date) => (date.getTime() - date.getTimezoneOffset() * 60000) / DAY;
  /** Day 0 was a Thursday. */
  const isWorkday = (day) => (((day + 3) % 7) + 7) % 7 < 5;
  function unitOf(helper, unit) {
    const name = String(unit).toLowerCase();
    if (/^(y|m|w|d|wd|hh|mi|ss)$/.test(name)) return name;
    throw new RangeError(`${helper}: the unit is ${unit}; expected y, m, w, d, wd, hh, mi or ss`);
  }

  function dateAdd(value, unitName, amount) {
    if (unitName === null || amount === null) return null;
    const [date, unit, count] = [copyOfDate("dateAdd", value), unitOf("dateAdd", unitName), Math.trunc(amount)];
    if (!Number.isFinite(count)) throw new TypeError("dateAdd: the amount is not a number");
    if (unit in DURATIONS) return new Date(date.getTime() + count * DURATIONS[unit]);
    const day = date.getDate();
    if (unit === "y" || unit === "m") {
      date.setMonth(date.getMonth() + count * (unit === "y" ? 12 : 1));
      // It has run past the end of a shorter month.
      if (date.getDate() !== day) date.setDate(0);
    } else if (unit === "wd") {
      let days = 0;
      for (let left = Math.abs(count), from = Math.floor(localDays(date)); left > 0; ) {
        if (isWorkday(from + (days += Math.sign(count)))) left--;
      }
      date.setDate(day + days);
    } else {
      date.setDate(day + count * (unit === "w" ? 7 : 1));
    }
    return date;
  }

  function dateDiff(first, second, unitName) {
    if (first == null || second == null || unitName === null) return NaN;
    const [from, to] = [copyOfDate("dateDiff", first), copyOfDate("dateDiff", second)];
    const [unit, years] = [unitOf("dateDiff", unitName), to.getFullYear() - from.getFullYear()];
    if (unit === "y") return years;
    if (unit === "m") return years * 12 + to.getMonth() - from.getMonth();
    const elapsed = to - from - (to.getTimezoneOffset() - from.getTimezoneOffset()) * 60000;
    if (unit !== "wd") return Math.trunc(elapsed / (DURATIONS[unit] ?? (unit === "w" ? 7 * DAY : DAY)));
    const [start, end] = [from, to].map((date) => Math.floor(localDays(date))).sort((a, b) => a - b);
    const weeks = Math.floor((end - start) / 7);
    let days = weeks * 5;
    for (let day = start + weeks * 7; day < end; day++) days += isWorkday(day);
    return days * Math.sign(elapsed);
  }

  /** What `setVariable` has set. */
  const variables = new Map();

  const LEVELS = { e: "warning", l: "trace", d: "trace", r: "trace" };
  const logger = (level) => (message) => void (message == null || host.log(level, String(message)));
  let rowMeta;

  Object.assign(globalThis, {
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

    isEmpty(value) {
      if (value === undefined) throw new TypeError("isEmpty: the value is undefined");
      return value === null || String(value) === "";
    },
    isNum: unlessNull((value) => !isNaN(Number(value))),
    isDate: unlessNull((value) => !isNaN(millis(value))),
    trim: unlessNull((value) => host.trim(String(value))),
    ltrim: unlessNull((value) => host.ltrim(String(value))),
    rtrim: unlessNull((value) => host.rtrim(String(value))),
    upper: unlessNull((value) => String(value).toUpperCase()),
    lower: unlessNull((value) => String(value).toLowerCase()),
    initCap: unlessNull((value) => String(value).toLowerCase().replace(/(?<!\S)\S/gu, (c) => c.toUpperCase())),
    indexOf: unlessNull((value, part, from) => (part == null ? part : String(value).indexOf(part, from))),
    substr: unlessNull((value, from, length = Infinity) => {
      const [whole, start, count] = [String(value), Math.round(from), Math.round(length)];
      if (start >= 0 && start <= whole.length && count >= 0) return whole.slice(start, start + count);
      throw new RangeError(`substr: from ${start}, length ${count}, is outside a text of ${whole.length}`);
    }),
    replace: unlessNull((value, ...pairs) => {
      if (pairs.length % 2) throw new TypeError("replace takes a text, then pairs of pattern and replacement");
      if (pairs[0] === null) return null;
      let result = String(value);
      for (let i = 0; i < pairs.length; i += 2) {
        result = result.replace(regExpOf(String(pairs[i])), replacementOf(String(pairs[i + 1])));
      }
      return result;
    }),
    lpad: padder("lpad", (whole, padding) => padding + whole),
    rpad: padder("rpad", (whole, padding) => whole + padding),

    abs: numeric(Math.abs),
    ceil: numeric(Math.ceil),
    floor: numeric(Math.floor),
    trunc: numeric((value) => {
      if (value instanceof Date) throw new TypeError("trunc: the value is a date, not a number");
      return Math.trunc(value);
    }),
    year: numeric((value) => copyOfDate("year", value).getFullYear()),
    month: numeric((value) => copyOfDate("month", value).getMonth()),
    dateAdd: unlessNull(dateAdd),
    dateDiff,

    str2num(value, pattern, language) {
      if (value == null) return value === null ? NaN : value;
      if (pattern !== undefined && (value === "" || pattern === "")) return null;
      return host.parseNumber(String(value).trimStart(), text(pattern), text(language));
    },
    num2str: unlessNull((value, pattern, language) => {
      if (isNaN(Number(value))) throw new TypeError("num2str: the value is not a number");
      return host.formatNumber(Number(value), text(pattern), text(language));
    }),
    str2date: unlessNull((value, pattern, language, zone) =>
      value === "" ? null : new Date(host.parseDate(String(value), text(pattern), text(language), text(zone)))),
    date2str: unlessNull((value, pattern, language, zone) => {
      if (isNaN(millis(value))) throw new TypeError("date2str: the value is not a date");
      return host.formatDate(millis(value), text(pattern), text(language), text(zone));
    }),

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
  };
})
