// Kettle's helpers for text, numbers and dates. docs/scripts.md lists where they differ from Kettle's on purpose.
// `host` holds the functions that are written in Rust, and `javaRegExps` those of java_regexp.js.
(function (host, javaRegExps) {
  "use strict";
  const { regExpOf, wholeRegExpOf, replacementOf } = javaRegExps;
  // A column may hide any global, and `Date` and `Number` are common names for one.
  const { Date, Math, Number, RangeError, String, TypeError, isNaN } = globalThis;

  const text = (value) => (value == null ? null : String(value));
  const millis = (value) => (value instanceof Date ? value.getTime() : NaN);

  /** Gives `answer` if one of the first `count` arguments is null, and undefined if the first is undefined. */
  const orElse = (answer, count, helper) => (...args) => {
    const at = args.indexOf(null);
    if (at >= 0 && at < count) return answer;
    return args[0] === undefined ? undefined : helper(...args);
  };
  const orNull = (count, helper) => orElse(null, count, helper);
  /** A helper that gives a number answers null with NaN, which no comparison takes for 0. */
  const orNaN = (count, helper) => orElse(NaN, count, helper);

  const padder = (name, join) => orNull(3, (value, filler, size) => {
    if (size === undefined || filler === "") throw new TypeError(`${name} takes a text, a filler and a length`);
    const [whole, unit] = [String(value), String(filler)];
    return join(whole, unit.repeat(Math.max(0, Math.ceil((Math.trunc(size) - whole.length) / unit.length))));
  });
  const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;" };

  const forText = {
    isEmpty(value) {
      if (value === undefined) throw new TypeError("isEmpty: the value is undefined");
      return value === null || String(value) === "";
    },
    trim: orNull(1, (value) => host.trim(String(value))),
    ltrim: orNull(1, (value) => host.ltrim(String(value))),
    rtrim: orNull(1, (value) => host.rtrim(String(value))),
    upper: orNull(1, (value) => String(value).toUpperCase()),
    lower: orNull(1, (value) => String(value).toLowerCase()),
    initCap: orNull(1, (value) =>
      String(value).toLowerCase().replace(/(?<![\p{L}\p{M}\p{Nd}_])\p{L}/gu, (c) => [...c.toUpperCase()][0])),
    indexOf: (value, part, from = 0) =>
      value == null || part == null || from === null ? -1 : String(value).indexOf(part, Math.round(from)),
    substr: orNull(1, (value, from, length = Infinity) => {
      const [whole, start] = [String(value), Math.round(from)];
      if (start >= 0 && start <= whole.length) return whole.substr(start, Math.round(length));
      throw new RangeError(`substr: the start ${start} is outside a text of ${whole.length}`);
    }),
    replace: orNull(2, (value, ...pairs) => {
      if (pairs.length % 2) throw new TypeError("replace takes a text, then pairs of pattern and replacement");
      let result = String(value);
      for (let i = 0; i < pairs.length; i += 2) {
        result = result.replace(regExpOf(String(pairs[i])), replacementOf(String(pairs[i + 1])));
      }
      return result;
    }),
    isRegExp: orNull(2, (value, ...patterns) =>
      patterns.findIndex((pattern) => wholeRegExpOf(String(pattern)).test(value)) + 1 || -1),
    str2RegExp: orNull(2, (value, pattern) => {
      const match = wholeRegExpOf(String(pattern)).exec(value);
      return match?.length > 1 ? match.slice(1).map(text) : null;
    }),
    lpad: padder("lpad", (whole, padding) => padding + whole),
    rpad: padder("rpad", (whole, padding) => whole + padding),
    fillString: orNull(2, (character, count) => {
      if (String(character).length !== 1) throw new TypeError("fillString takes one character, and a count");
      return String(character).repeat(count);
    }),
    getDigitsOnly: (value) => (value === "" ? null : String(value).replace(/\P{Nd}/gu, "")),
    removeCRLF: orNull(1, (value) => String(value).replace(/[\r\n]/g, "")),
    escapeXml: orNull(1, (value) =>
      String(value).replace(/[&<>"'\x80-\u{10ffff}]/gu, (c) => ENTITIES[c] ?? `&#${c.codePointAt(0)};`)),
    LuhnCheck(value) {
      if (value == null || /\D/.test(value)) return false;
      const weighted = (digit, place) => (place % 2 ? ((2 * digit) % 10) + (digit >= 5) : Number(digit));
      return [...String(value)].reverse().reduce((sum, digit, place) => sum + weighted(digit, place), 0) % 10 === 0;
    },
    decode: orNull(2, (value, ...choices) => {
      for (let i = 0; i + 1 < choices.length; i += 2) if (choices[i] === value) return choices[i + 1];
      return choices.length % 2 ? choices.at(-1) : value;
    }),
  };

  const forNumbers = {
    isNum: orNull(1, (value) => !isNaN(Number(value))),
    abs: orNaN(1, Math.abs),
    ceil: orNaN(1, Math.ceil),
    floor: orNaN(1, Math.floor),
    trunc: orNull(1, (value) => {
      if (value instanceof Date) throw new TypeError("trunc: the value is a date; use truncDate");
      return Math.floor(value);
    }),
    str2num: orNaN(3, (value, pattern, language) => {
      if (pattern !== undefined && (value === "" || pattern === "")) return null;
      return host.parseNumber(String(value).trimStart(), text(pattern), text(language));
    }),
    num2str: orNull(3, (value, pattern, language) => {
      if (isNaN(Number(value))) throw new TypeError("num2str: the value is not a number");
      return host.formatNumber(Number(value), text(pattern), text(language));
    }),
  };

  function copyOfDate(helper, value) {
    if (isNaN(millis(value))) throw new TypeError(`${helper}: the value is not a date`);
    return new Date(millis(value));
  }
  const DAY = 86400000;
  const DURATIONS = { hh: 3600000, mi: 60000, ss: 1000 };
  const UNITS = ["y", "m", "w", "d", "wd", "hh", "mi", "ss"];
  /** The time on the local clock, on which a day has no 23 or 25 hours. */
  const localMillis = (date) => date.getTime() - date.getTimezoneOffset() * 60000;
  const dayOf = (date) => Math.floor(localMillis(date) / DAY);
  /** Day 0 was a Thursday. */
  const isWorkday = (day) => (((day + 3) % 7) + 7) % 7 < 5;
  function unitOf(helper, unit, units) {
    const name = String(unit).toLowerCase();
    if (units.includes(name)) return name;
    throw new RangeError(`${helper}: the unit is ${unit}; expected one of ${units.join(", ")}`);
  }
  const field = (date, letter) => Number(host.formatDate(millis(date), letter, null, null));

  function dateAdd(value, unitName, amount) {
    const [date, unit, count] = [copyOfDate("dateAdd", value), unitOf("dateAdd", unitName, UNITS), Math.trunc(amount)];
    if (!Number.isFinite(count)) throw new TypeError("dateAdd: the amount is not a number");
    if (unit in DURATIONS) return new Date(date.getTime() + count * DURATIONS[unit]);
    const day = date.getDate();
    if (unit === "y" || unit === "m") {
      date.setMonth(date.getMonth() + count * (unit === "y" ? 12 : 1));
      // It has run past the end of a shorter month.
      if (date.getDate() !== day) date.setDate(0);
    } else if (unit === "wd") {
      let days = 0;
      for (let left = count, from = dayOf(date); left > 0; ) left -= isWorkday(from + ++days);
      date.setDate(day + days);
    } else {
      date.setDate(day + count * (unit === "w" ? 7 : 1));
    }
    return date;
  }

  function dateDiff(first, second, unitName) {
    const [from, to] = [copyOfDate("dateDiff", first), copyOfDate("dateDiff", second)];
    const [unit, years] = [unitOf("dateDiff", unitName, UNITS), to.getFullYear() - from.getFullYear()];
    if (unit === "y") return years;
    if (unit === "m") return years * 12 + to.getMonth() - from.getMonth();
    const elapsed = localMillis(to) - localMillis(from);
    if (unit !== "wd") return Math.trunc(elapsed / (DURATIONS[unit] ?? (unit === "w" ? 7 * DAY : DAY)));
    // Kettle steps from `to` towards `from` a day at a time, and counts the workdays that it stands on.
    const steps = Math.ceil(Math.abs(elapsed) / DAY);
    let workdays = Math.floor(steps / 7) * 5;
    for (let step = 0; step < steps % 7; step++) workdays += isWorkday(dayOf(to) - step * Math.sign(elapsed));
    return workdays;
  }

  function truncDate(value, level) {
    const date = copyOfDate("truncDate", value);
    if (!/^[0-5]$/.test(level)) throw new RangeError(`truncDate: the level is ${level}; expected 0 to 5`);
    if (level >= 4) date.setMonth(level >= 5 ? 0 : date.getMonth(), 1);
    if (level >= 3) return new Date(date.setHours(0, 0, 0, 0));
    // Setting the minutes would lose which of the two hours is meant when the clocks go back.
    const unit = [DURATIONS.ss, DURATIONS.mi, DURATIONS.hh][level];
    return new Date(date - (((localMillis(date) % unit) + unit) % unit));
  }

  const forDates = {
    isDate: orNull(1, (value) => !isNaN(millis(value))),
    year: orNaN(1, (value) => copyOfDate("year", value).getFullYear()),
    quarter: orNaN(1, (value) => Math.floor(copyOfDate("quarter", value).getMonth() / 3) + 1),
    month: orNaN(1, (value) => copyOfDate("month", value).getMonth()),
    week: orNaN(1, (value) => field(copyOfDate("week", value), "w")),
    getDayNumber: orNaN(1, (value, unitName) => {
      const [date, unit] = [copyOfDate("getDayNumber", value), unitOf("getDayNumber", unitName, ["y", "m", "w", "wm"])];
      return unit === "w" ? date.getDay() + 1 : field(date, { y: "D", m: "d", wm: "F" }[unit]);
    }),
    dateAdd: orNull(3, dateAdd),
    dateDiff: orNaN(3, dateDiff),
    truncDate: orNull(1, truncDate),
    str2date: orNull(4, (value, pattern, language, zone) =>
      value === "" ? null : new Date(host.parseDate(String(value), text(pattern), text(language), text(zone)))),
    date2str: orNull(4, (value, pattern, language, zone) =>
      host.formatDate(millis(copyOfDate("date2str", value)), text(pattern), text(language), text(zone))),
  };

  return { ...forText, ...forNumbers, ...forDates };
})
