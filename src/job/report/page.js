"use strict";
// The list of rejects. Only one page of it is in the document at a time, and its text is only ever set as text.
const PAGE_SIZE = 100;
const MESSAGES_SHOWN = 3;
const CELLS_SHOWN = 4;
/** A browser cannot lay out many more for printing. */
const MOST_PRINTED = 10000;

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const grouped = (number) => number.toLocaleString("en");

// A text is a number, its place in `texts`, since most occur many times. list.rs has the order of the fields.
const { texts, rejects: packed } = JSON.parse(byId("data").textContent);
const rejects = packed.map(([source, row, record, run, cells, messages, omitted]) => (
  { source, row, record, run, cells, messages, omitted }));

// Filtering

/** The filter and the page. The URL's fragment has the same, so that Back, a reload and a link all agree. */
let view;
let matching = rejects;
let foldedTexts;

/** Capitals, since "ß" and "ς" have only one form there. */
const folded = (text) => text.normalize("NFKC").toLowerCase().toUpperCase().normalize("NFKC");
const placeOf = ({ row, record }) => [row && `row ${row}`, record && `record ${record}`].filter(Boolean).join(", ");

/** Which of the texts hold what is searched for; null if nothing is. */
let hits = null;
const isHit = ([id, , , path, text]) => hits[id] || hits[path] || hits[text];
const hasCause = ([id]) => !view.cause || texts[id] === view.cause;

function filter() {
  const wanted = folded(view.search.trim());
  hits = wanted ? (foldedTexts ??= texts.map(folded)).map((text) => text.includes(wanted)) : null;
  const isFound = (reject) =>
    hits[reject.source] || hits[reject.run] || reject.cells.some(([, value]) => hits[value]) || reject.messages.some(isHit);
  matching = rejects.filter((reject) => (!view.cause || reject.messages.some(hasCause)) && (!hits || isFound(reject)));
}

// Showing

function add(parent, tag, text, className) {
  const element = parent.appendChild(document.createElement(tag));
  if (text) element.textContent = text;
  if (className) element.className = className;
  return element;
}

/** Shows the first `most` of `items`, and the rest behind a line that opens. */
function addSome(parent, items, most, noun, addItem, isOpen) {
  const shown = items.length > most + 1 ? most : items.length;
  items.slice(0, shown).forEach((item) => addItem(parent, item));
  if (shown === items.length) return;
  const more = add(parent, "details");
  more.open = isOpen;
  add(more, "summary", `${grouped(items.length - shown)} more ${noun}`);
  items.slice(shown).forEach((item) => addItem(more, item));
}

/** `items`, with those first that `isWanted`. */
const wantedFirst = (items, isWanted) => [...items.filter(isWanted), ...items.filter((item) => !isWanted(item))];

function addCell(parent, [name, value]) {
  add(add(parent, "div", `${texts[name]} `, "cell"), "b", texts[value]);
}

function addMessage(parent, [id, line, column, path, text]) {
  const message = add(parent, "div", "", "message");
  add(message, "p", texts[text]);
  const place = add(message, "small", line ? `line ${line}, column ${column} · ` : "");
  // A long path may break before a step.
  for (const step of texts[path].split(/(?=\/)/)) add(place, "span", step).after(document.createElement("wbr"));
  if (texts[path]) place.append(" · ");
  add(place, "code", texts[id]);
}

function article(reject, isOpen) {
  const element = document.createElement("article");
  const head = add(element, "div");
  const source = add(head, "h3");
  for (const part of (texts[reject.source] || "Source not recorded").split(/(?<=\/)/)) source.append(part, document.createElement("wbr"));
  for (const detail of [placeOf(reject), texts[reject.run]].filter(Boolean)) add(head, "small", detail);
  addSome(head, wantedFirst(reject.cells, ([, value]) => hits?.[value]), CELLS_SHOWN, "columns", addCell, isOpen);
  const body = add(element, "div");
  const messages = wantedFirst(wantedFirst(reject.messages, (message) => hits && isHit(message)), hasCause);
  addSome(body, messages, MESSAGES_SHOWN, "in this row", addMessage, isOpen);
  if (reject.omitted) add(body, "small", `${grouped(reject.omitted)} more fault(s) were counted, but their messages were not kept.`);
  return element;
}

function show() {
  const pages = Math.max(1, Math.ceil(matching.length / PAGE_SIZE));
  view.page = Math.min(Math.max(1, view.page), pages);
  const first = (view.page - 1) * PAGE_SIZE;
  const page = matching.slice(first, first + PAGE_SIZE);
  byId("rejects").replaceChildren(...page.map((reject) => article(reject, false)));
  const isFiltered = Boolean(view.cause || hits);
  const range = `${grouped(first + 1)}–${grouped(first + page.length)} of ${grouped(matching.length)}`;
  for (const label of all(".range")) label.textContent = page.length ? range : isFiltered ? "No rejects match" : "No rejects to list";
  for (const button of all(".previous")) button.disabled = view.page === 1;
  for (const button of all(".next")) button.disabled = view.page === pages;
  for (const bar of all("#causes button")) bar.setAttribute("aria-pressed", bar.dataset.cause === view.cause);
  byId("download").disabled = page.length === 0;
  document.body.classList.toggle("filtered", isFiltered);
  document.body.classList.toggle("one-page", pages === 1);
}

function addCause(id, rows) {
  byId("cause").add(new Option(`${id} (${grouped(rows)})`, id));
}

/** Makes the controls and the list follow the URL. */
function readUrl() {
  const given = new URLSearchParams(location.hash.slice(1));
  view = { cause: given.get("cause") ?? "", search: given.get("search") ?? "", page: parseInt(given.get("page")) || 1 };
  if (![...byId("cause").options].some((option) => option.value === view.cause)) addCause(view.cause, 0);
  byId("cause").value = view.cause;
  if (byId("search").value !== view.search) byId("search").value = view.search;
  filter();
  show();
}

/** Typing makes one step in the browser's history, not one for each letter. */
let isTyping = false;
function go(changes) {
  const { page, ...filters } = { ...view, page: 1, ...changes };
  const given = Object.entries({ ...filters, page: page > 1 && page }).filter(([, value]) => value);
  const isTyped = "search" in changes;
  history[isTyped && isTyping ? "replaceState" : "pushState"](null, "", `#${new URLSearchParams(given)}`);
  isTyping = isTyped;
  readUrl();
}

// Taking the list elsewhere

/** A cell that starts like a formula gets an apostrophe, as in a reject CSV. */
function csvCell(value) {
  const text = String(value);
  const isFormula = /^\s*[=+\-@＝＋－＠]/.test(text) && !/^[+-]?\d+([.,]\d+)?$/.test(text);
  return `"${isFormula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

/** One line for each message of the matching rejects. */
function download() {
  const names = [...new Set(matching.flatMap(({ cells }) => cells.map(([name]) => name)))];
  const hasRuns = matching.some(({ run }) => texts[run]);
  const toLine = (cells) => `${cells.map(csvCell).join(",")}\r\n`;
  const lines = [toLine(["source", "row", "record", ...(hasRuns ? ["run"] : []), ...names.map((name) => texts[name]),
    "line", "column", "path", "cause", "message"])];
  for (const { source, row, record, run, cells, messages } of matching) {
    const values = new Map(cells);
    const start = [texts[source], row || "", record || "", ...(hasRuns ? [texts[run]] : []),
      ...names.map((name) => texts[values.get(name)] ?? "")];
    const ends = messages.map(([id, line, column, path, text]) => [line || "", column || "", texts[path], texts[id], texts[text]]);
    for (const end of ends.length ? ends : [Array(5).fill("")]) lines.push(toLine([...start, ...end]));
  }
  const link = document.createElement("a");
  // Excel reads UTF-8 only after a byte order mark.
  link.href = URL.createObjectURL(new Blob(["\ufeff"].concat(lines), { type: "text/csv" }));
  link.download = "rejects.csv";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

function showAllForPrinting() {
  for (const details of all("#warnings details")) details.open = true;
  const filters = [view.cause && ` with the cause ${view.cause}`, hits && ` that contain “${view.search.trim()}”`];
  const rest = matching.length > MOST_PRINTED ? ` The first ${grouped(MOST_PRINTED)} are printed; the CSV has all.` : "";
  byId("printed").textContent = `${grouped(matching.length)} reject(s)${filters.filter(Boolean).join("")}.${rest}`;
  byId("rejects").replaceChildren(...matching.slice(0, MOST_PRINTED).map((reject) => article(reject, true)));
}

// Starting

const rowsByCause = new Map();
for (const { messages } of rejects) {
  for (const id of new Set(messages.map(([id]) => texts[id]))) rowsByCause.set(id, (rowsByCause.get(id) ?? 0) + 1);
}
for (const [id, rows] of [...rowsByCause].sort((a, b) => b[1] - a[1])) addCause(id, rows);

function on(selector, event, act) {
  for (const element of all(selector)) element.addEventListener(event, () => act(element));
}
function turnPage(pages) {
  go({ page: view.page + pages });
  byId("list").scrollIntoView();
}
on("#causes button", "click", ({ dataset }) => go({ cause: view.cause === dataset.cause ? "" : dataset.cause }));
on("#cause", "change", ({ value }) => go({ cause: value }));
on("#search", "input", ({ value }) => go({ search: value }));
on(".previous", "click", () => turnPage(-1));
on(".next", "click", () => turnPage(1));
on("#download", "click", download);
on("#print", "click", () => print());
for (const event of ["popstate", "pageshow"]) {
  addEventListener(event, () => {
    isTyping = false;
    readUrl();
  });
}
addEventListener("beforeprint", showAllForPrinting);
addEventListener("afterprint", show);
readUrl();
