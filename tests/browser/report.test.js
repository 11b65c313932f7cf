// The report in headless Chromium. XMLGATE names the program, and CHROMIUM the browser if it is not on PATH.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, before, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const program = resolve(fileURLToPath(new URL("../..", import.meta.url)), process.env.XMLGATE ?? "target/debug/xmlgate");
const folder = mkdtempSync(join(tmpdir(), "xmlgate-report-"));
const SCHEMA = `<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="qty"><simpleType>
  <restriction base="int"><maxInclusive value="9"/></restriction></simpleType></element></schema>`;
const [GOOD, LARGE, TORN] = ["<qty>1</qty>", "<qty>10</qty>", "<qty>"];
let browser;

before(async () => {
  writeFileSync(join(folder, "qty.xsd"), SCHEMA);
  browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: ["--disable-gpu", "--disable-quic"],
  });
});

after(async () => {
  await browser?.close();
  rmSync(folder, { recursive: true });
});

/** Runs the job `name` over `tables`, each a list of documents under its file name. */
function run(name, tables) {
  for (const [table, documents] of Object.entries(tables)) {
    writeFileSync(join(folder, table), documents.map((xml) => JSON.stringify({ xml })).join("\n"));
  }
  const job = `name = ${JSON.stringify(name)}
    input = ${JSON.stringify(Object.keys(tables))}
    column = "xml"
    report = "report.html"
    [[stage]]
    name = "check"
    schema = "qty.xsd"`;
  writeFileSync(join(folder, "job.toml"), job);
  execFileSync(program, ["run", "job.toml"], { cwd: folder, stdio: ["ignore", "ignore", "pipe"], maxBuffer: 1 << 28 });
}

/** Opens the last report, and fails the test if the page has an error or asks for anything else. */
async function open(t) {
  const page = await browser.newPage();
  const url = pathToFileURL(join(folder, "report.html")).href;
  const faults = [];
  page.on("request", (request) => request.url() === url || faults.push(request.url()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => faults.push(message.text()));
  t.after(() => assert.deepEqual(faults, []));
  await page.goto(url);
  return page;
}

const range = (page) => page.textContent("#range");

test("shows the counts, the causes, the runs, and each reject with its place", async (t) => {
  run("small", { "a.jsonl": [GOOD, GOOD] });
  run("small", { "a.jsonl": [GOOD, LARGE, LARGE], "b.jsonl": [TORN] });
  const page = await open(t);
  assert.equal(await page.textContent("#status"), "finished");
  assert.deepEqual(await page.locator("#stages td").allInnerTexts(), ["check", "4", "1", "3", "75%"]);
  const sizes = (selector, side) => page.$$eval(selector, (all, side) => all.map((it) => it[side]), side);
  const [most, fewer] = await sizes("#causes .bar i", "offsetWidth");
  assert.ok(Math.abs(most - 2 * fewer) <= 2 && fewer > 20);
  const [clean, dirty] = await sizes("#trend i", "offsetHeight");
  assert.ok(clean <= 1 && dirty > 50);
  const first = await page.locator("#rejects tbody").first().innerText();
  assert.match(first, /a\.jsonl\s+row 2\s+line 1, column \d+\s+\/qty\s+xsd\.range\s+.*10/);
});

test("stays usable with 100,000 rejects, and filters them by cause and source", async (t) => {
  const many = (count, xml) => Array(count).fill(xml);
  run("large", { "north.jsonl": [GOOD, ...many(70_000, LARGE)], "south.jsonl": [...many(29_750, LARGE), ...many(250, TORN)] });
  const page = await open(t);
  assert.equal(await range(page), "1–100 of 100,000");
  assert.equal(await page.locator("#rejects tbody").count(), 100);
  await page.fill("#source", "SOUTH");
  assert.equal(await range(page), "1–100 of 30,000");
  await page.selectOption("#cause", "xsd.range");
  assert.equal(await range(page), "1–100 of 29,750");
  await page.locator("#causes button").last().click();
  await page.click("#next");
  await page.click("#next");
  assert.equal(await range(page), "201–250 of 250");
  assert.ok(await page.isDisabled("#next"));
  await page.fill("#source", "north");
  assert.equal(await range(page), "No rejects");
});

test("shows the text of documents and names as text", async (t) => {
  const markup = `</script><!--<img src=x onerror="alert(1)">`;
  run("<b>job</b>", { "<i>.jsonl": [GOOD, `<qty><![CDATA[${markup}]]></qty>`] });
  const page = await open(t);
  const text = await page.innerText("body");
  for (const part of [markup, "<b>job</b>", "<i>.jsonl"]) assert.ok(text.includes(part), part);
  assert.equal(await page.locator("img, b, #rejects i").count(), 0);
});
