// Regular expressions in the dialect of java.util.regex, translated to JavaScript's.
(function (host) {
  "use strict";
  // A column may hide any global.
  const { Map, RegExp, SyntaxError } = globalThis;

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
    /\\Q[^]*?(?:\\E|$)|\\[pPx]\{[^}]*\}|\\k<\w+>|\\[^]|\(\?(?:<\w+>|<?[=!]|[ims-]*:)|\[\^?\]?|\{\d+,?\d*\}|&&|[^]/gu;
  // With the flag `v`, QuickJS holds these to the rules of a class even outside one.
  const PUNCTUATION = /^[\]}\-\/!#%&,:;<=>@`~]+$/;
  const literal = (chars) => chars.replace(/[^]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);

  function translateEscape(token) {
    const [kind, name] = [token[1], token.slice(3, -1).replace(/^Is/, "")];
    if (kind === "Q") return literal(token.slice(2).replace(/\\E$/, ""));
    if (!/^\\[a-zA-Z0-9]/.test(token)) return literal(token.slice(1));
    if (token.length === 2 || kind === "k") return ESCAPES[kind] ?? token;
    if (kind === "x") return `\\u{${name}}`;
    const block = /^(?:In|blk=|block=)(.+)/.exec(token.slice(3, -1))?.[1];
    const ranges = block ? host.block(block) : POSIX[name];
    if (block && !ranges) throw new SyntaxError(`${block} is no Unicode block`);
    return ranges ? `[${kind === "P" ? "^" : ""}${ranges}]` : `\\${kind}{${name}}`;
  }

  /** With `isWhole` it matches only a whole text; without, it finds each match in one. */
  function javaRegExp(pattern, isWhole) {
    const [inline, flags] = /^\(\?([imsu]+)\)/.exec(pattern) ?? ["", ""];
    let depth = 0;
    const source = pattern.slice(inline.length).replace(TOKEN, (token, at, all) => {
      if (token[0] === "\\") return translateEscape(token);
      // The operands of `&&` need brackets of their own. A `]` that comes first in a class is no end.
      if (token[0] === "[") return depth++, token.replace("]", "") + (token.endsWith("]") ? "[\\]" : "[");
      if (depth === 0 && token === "$" && !flags.includes("m")) return ESCAPES.Z;
      if (depth === 0) return PUNCTUATION.test(token) ? literal(token) : token;
      if (token === "]") return depth--, "]]";
      if (token === "&&") return "]&&[";
      const isRange = token === "-" && all[at + 1] !== "]" && !/(^|[^\\])(\[\^?|\\[dsw])$/i.test(all.slice(0, at));
      return isRange || /^\w$/.test(token) ? token : literal(token);
    });
    const anchored = isWhole ? `${ESCAPES.A}(?:${source})${ESCAPES.z}` : source;
    return new RegExp(anchored, (isWhole ? "v" : "gv") + flags.replace("u", ""));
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

  return {
    regExpOf: cached((pattern) => javaRegExp(pattern, false)),
    wholeRegExpOf: cached((pattern) => javaRegExp(pattern, true)),
    replacementOf: cached(javaReplacement),
  };
})
