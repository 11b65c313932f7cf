"use strict";
// Only one page of rejects is in the document at a time, and their text is only ever set as text.
const PAGE_SIZE = 100;
const byId = (id) => document.getElementById(id);
const grouped = (number) => number.toLocaleString("en");

// A text is a number, its place in `texts`, since most occur many times.
const { texts, rejects } = JSON.parse(byId("data").textContent);
const causesIn = ([ids]) => texts[ids].split(",");
let matching = rejects;
let first = 0;

function addCell(row, tag, text, detail) {
  const cell = row.insertCell();
  cell.appendChild(document.createElement(tag)).textContent = text;
  if (detail) cell.appendChild(document.createElement("small")).textContent = detail;
  return cell;
}

function rejectRows([source, within, messages, omitted]) {
  const body = document.createElement("tbody");
  const cause = byId("cause").value;
  const chosen = messages.filter((message) => !cause || causesIn(message).includes(cause));
  const rest = omitted + messages.length - chosen.length;
  chosen.forEach((message, index) => {
    const [, line, column, path, text] = message;
    const row = body.insertRow();
    if (index === 0) addCell(row, "span", texts[source], texts[within]).rowSpan = chosen.length;
    addCell(row, "span", line ? `line ${line}, column ${column}` : "", texts[path]);
    addCell(row, "code", causesIn(message).join("\n"));
    const isLast = index === chosen.length - 1;
    addCell(row, "span", texts[text], isLast && rest > 0 ? `and ${grouped(rest)} more in this row` : "");
  });
  return body;
}

function showPage(start) {
  first = start;
  const page = matching.slice(first, first + PAGE_SIZE);
  const table = byId("rejects");
  table.replaceChildren(table.tHead, ...page.map(rejectRows));
  const range = `${grouped(first + 1)}–${grouped(first + page.length)} of ${grouped(matching.length)}`;
  byId("range").textContent = page.length > 0 ? range : "No rejects";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE_SIZE >= matching.length;
}

function applyFilters() {
  const cause = byId("cause").value;
  const part = byId("source").value.trim().toLowerCase();
  matching = rejects.filter(
    ([source, , messages]) =>
      (!cause || messages.some((message) => causesIn(message).includes(cause))) &&
      (!part || texts[source].toLowerCase().includes(part)),
  );
  for (const bar of bars) bar.setAttribute("aria-pressed", bar.dataset.cause === cause);
  showPage(0);
}

function listCauses() {
  const rows = new Map();
  for (const [, , messages] of rejects) {
    for (const id of new Set(messages.flatMap(causesIn))) rows.set(id, (rows.get(id) ?? 0) + 1);
  }
  for (const [id, count] of [...rows].sort((a, b) => b[1] - a[1])) {
    byId("cause").add(new Option(`${id} (${grouped(count)})`, id));
  }
}

const bars = byId("causes").querySelectorAll("button");
for (const bar of bars) {
  bar.addEventListener("click", () => {
    byId("cause").value = byId("cause").value === bar.dataset.cause ? "" : bar.dataset.cause;
    applyFilters();
  });
}
byId("cause").addEventListener("change", applyFilters);
byId("source").addEventListener("input", applyFilters);
byId("previous").addEventListener("click", () => showPage(first - PAGE_SIZE));
byId("next").addEventListener("click", () => showPage(first + PAGE_SIZE));
listCauses();
applyFilters();
