// The report in headless Chromium. CHROMIUM names the browser if it is not on PATH.
// With SCREENSHOTS set to a folder, pictures and printed pages are saved there.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { GOOD, LARGE, TORN, folder, write, xmlgate } from "./site.js";

const SIZES = { desktop: { width: 1280, height: 900 }, phone: { width: 390, height: 844 } };
const MARKUP = `</script><!--<img src=x onerror="alert(1)">`;
const many = (count, item) => Array(count).fill(item);
let browser;

/** Runs the job `name` over `tables`, each a list of documents under its file name. It writes `name`.html. */
function run(name, tables, title = name) {
  for (const [table, documents] of Object.entries(tables)) {
    write(table, documents.map((xml) => JSON.stringify({ xml })).join("\n"));
  }
  write(`${name}.toml`, `name = ${JSON.stringify(title)}
    input = ${JSON.stringify(Object.keys(tables))}
    column = "xml"
    report = "${name}.html"
    [[stage]]
    name = "check"
    schema = "qty.xsd"`);
  xmlgate(`run ${name}.toml`);
}

/** Two suppliers' files of orders, after 30 earlier runs. Müller has 178 rejects, and Bolt has 3. */
function runOrders() {
  write("orders.xsd", `<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="Orders"><complexType><sequence>
    <element name="Order" maxOccurs="unbounded"><complexType><sequence><element name="Quantity" type="int" maxOccurs="9"/>
    </sequence><attribute name="id"/><attribute name="due" type="date"/></complexType></element>
    </sequence><attribute name="from"/></complexType></element></schema>`);
  const order = (id, quantities, due = "2027-01-31") =>
    `<Order id="${id}" due="${due}">${quantities.map((it) => `<Quantity>${it}</Quantity>`).join("")}</Order>\n`;
  const file = (name, from, orders) => write(`inbox/${name}`, `<Orders from="${from}">\n${order("OK", [1])}${orders.join("")}</Orders>`);
  write("orders.toml", `input = "inbox"\nreport = "orders.html"\nif-exists = "append"\n[[stage]]\nname = "schema"\nschema = "orders.xsd"
    record = "Order"\nfield = { id = "@id", supplier = "/Orders/@from" }\nrejects = "rejects.csv"`);
  for (let day = 0; day < 30; day++) {
    file("bolt/orders-2027-01-31.xml", "Bolt", [...many(day % 7, order("OLD", ["x"])), ...many(9, order("OK", [1]))]);
    xmlgate("run orders.toml");
  }
  write("inbox/bolt/readme.txt", "");
  file("bolt/orders-2027-01-31.xml", "Bolt", [
    order("=HYPERLINK(1)", ["1,5"]), order("STRASSE-7", [..."abcdef"]), order("B-3", [1], "31.01.2027"),
  ]);
  file("mueller/purchase-orders-2027-01-31.xml", "Mu\u0308ller", Array.from({ length: 178 }, (_, at) => order(`M-${1000 + at}`, ["12 St."])));
  xmlgate("run orders.toml");
}

before(async () => {
  run("small", { "a.jsonl": [GOOD, GOOD] });
  run("small", { "a.jsonl": [GOOD, LARGE, LARGE], "b.jsonl": [TORN] });
  run("markup", { "<i>.jsonl": [GOOD, `<qty><![CDATA[${MARKUP}]]></qty>`] }, "<u>job</u>");
  runOrders();
  xmlgate("report logs/orders.jsonl --split-by supplier --output senders");
  write("failing.toml", `input = "a.jsonl"\ncolumn = "xml"\n[[stage]]\nschema = "qty.xsd"\nmax-rejects = 0`);
  write("night.toml", `jobs = ["small.toml", "failing.toml"]\nmax-failed = 2\nlog = "night.jsonl"\nreport = "night.html"`);
  xmlgate("run night.toml --log night.jsonl");
  xmlgate("report night.jsonl --since 24h --output morning.html");
  xmlgate("report logs/small.jsonl --output small.html");
  xmlgate("validate a.jsonl --column xml --schema qty.xsd --log lost.jsonl", 1);
  xmlgate("report lost.jsonl --output lost.html");
  browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
  });
});

after(() => browser?.close());

/** Opens a report, and fails the test if the page has an error or asks for anything else. */
async function open(t, name, viewport, fragment = "") {
  const page = await browser.newPage({ viewport });
  const url = pathToFileURL(join(folder, `${name}.html`)).href;
  const faults = [];
  page.on("request", (request) => request.url().startsWith(pathToFileURL(folder).href) || faults.push(request.url()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => faults.push(message.text()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url + fragment);
  return page;
}

const range = (page) => page.locator(".range").first().textContent();
const sizes = (page, selector, side) => page.$$eval(`${selector}:visible`, (all, side) => all.map((it) => it[side]), side);

/** The words that are broken over two lines. A break after a hyphen or a slash, or before a slash, is fine. */
const brokenWords = (page) => page.evaluate(() => {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const broken = [];
  for (let node; (node = walker.nextNode()); ) {
    if (node.parentElement.tagName === "SCRIPT") continue;
    for (const { 0: word, index } of node.data.matchAll(/[\p{L}\d]+/gu)) {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + word.length);
      if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) broken.push(word);
    }
  }
  return broken;
});

for (const [size, viewport] of Object.entries(SIZES)) describe(size, () => {
  test("shows the counts, the causes, the runs, and each reject with its place", async (t) => {
    const page = await open(t, "small", viewport);
    assert.equal(await page.textContent("#status"), "finished");
    assert.deepEqual((await page.locator("#stages td").allTextContents()).map((it) => it.trim()), ["check", "4", "1", "3", "75%"]);
    const [most, fewer] = await sizes(page, "#causes .bar i", "offsetWidth");
    assert.ok(Math.abs(most - 2 * fewer) <= 2 && fewer > 50);
    const [clean, dirty] = await sizes(page, "#trend i", "offsetHeight");
    assert.ok(clean <= 1 && dirty > 50);
    assert.match(await page.locator("article").first().innerText(), /a\.jsonl\s+row 2\s+.*10.*\s+line 1, column \d+ · \/qty · xsd\.range/);
  });

  test("fits the screen, with whole words and bars that can be seen", async (t) => {
    for (const name of ["orders", "morning", "night", "senders/Bolt"]) {
      const page = await open(t, name, viewport);
      if (process.env.SCREENSHOTS) {
        const clip = { x: 0, y: 0, width: viewport.width, height: 2000 };
        await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name.replace("/", "-")}-${size}.png`), fullPage: true, clip });
      }
      await page.$$eval("details", (all) => all.forEach((it) => (it.open = true)));
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), viewport.width);
      assert.deepEqual(await brokenWords(page), []);
      assert.ok((await sizes(page, "#trend i", "offsetWidth")).every((width) => width >= 8));
    }
  });

  test("finds a record by its key, and searches columns and messages in any case and normal form", async (t) => {
    const page = await open(t, "orders", viewport);
    for (const [words, count] of [["m-1177", 1], ["MÜLLER", 178], ["straße-7", 1], ["31.01.2027", 1], ["BOLT/", 3], ["xsd.datatype", 181]]) {
      await page.fill("#search", words);
      assert.match(await range(page), new RegExp(` of ${count}$`), words);
    }
    await page.fill("#search", "M-1177");
    const text = await page.innerText("article");
    assert.ok(text.includes("id M-1177") && text.match(/record/g).length === 1, text);
    await page.fill("#search", "OLD");
    assert.equal(await range(page), "No rejects match");
  });

  test("opens the further messages of a row, and the figures of earlier runs", async (t) => {
    const page = await open(t, "orders", viewport, "#search=STRASSE-7");
    assert.equal(await page.locator(".message:visible").count(), 3);
    await page.getByText("3 more in this row").click();
    assert.equal(await page.locator(".message:visible").count(), 6);
    await page.click("#figures summary");
    assert.match(await page.locator("#figures tbody tr").nth(1).innerText(), /finished\s+11\s+1\s+9\.1%/);
  });

  test("keeps the filter and the page in the URL, through a reload and Back", async (t) => {
    const page = await open(t, "orders", viewport);
    await page.locator("#search").pressSequentially("müller");
    await page.locator(".next").last().click();
    const state = async () => [await page.inputValue("#search"), await range(page)];
    assert.deepEqual(await state(), ["müller", "101–178 of 178"]);
    await page.reload();
    assert.deepEqual(await state(), ["müller", "101–178 of 178"]);
    await page.goto(pathToFileURL(join(folder, "small.html")).href);
    for (const expected of [["müller", "101–178 of 178"], ["müller", "1–100 of 178"], ["", "1–100 of 181"]]) {
      await page.goBack();
      assert.deepEqual(await state(), expected);
    }
  });

  test("downloads all that the filter finds, as a CSV in which nothing runs", async (t) => {
    const page = await open(t, "orders", viewport, "#search=mueller");
    const downloaded = async () => {
      const [download] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
      return readFileSync(await download.path(), "utf8").trimEnd().split("\r\n");
    };
    const [header, ...lines] = await downloaded();
    assert.equal(header.replaceAll('"', ""), "\ufeffsource,row,record,id,supplier,line,column,path,cause,message");
    assert.ok(lines.length === 178 && lines.every((line) => line.includes("Mu\u0308ller") && !line.includes("Bolt")));
    await page.fill("#search", "hyperlink");
    assert.ok((await downloaded())[1].includes(`,"'=HYPERLINK(1)",`));
  });

  test("prints all that the filter finds, without anyone else's figures", async (t) => {
    const page = await open(t, "orders", viewport, "#search=müller");
    const printed = async (name) => {
      const path = join(process.env.SCREENSHOTS ?? folder, `${name}-${size}.pdf`);
      await page.pdf({ path, format: "A4", margin: { top: "15mm", bottom: "15mm", left: "15mm", right: "15mm" } });
      return execFileSync("pdftotext", [path, "-"], { encoding: "utf8" });
    };
    const text = await printed("filtered");
    assert.equal(text.match(/M-1\d{3}/g).length, 178);
    assert.doesNotMatch(text, /Passed|bolt|181/i);
    assert.equal(await page.locator("article").count(), 100);
    await page.fill("#search", "");
    assert.match(await printed("whole"), /Passed[^]*readme\.txt/);
  });

  test("lists nothing for a cause whose rejects were not kept", async (t) => {
    const page = await open(t, "lost", viewport);
    await page.click("#causes button");
    assert.deepEqual([await page.inputValue("#cause"), await range(page)], ["xsd.range", "No rejects match"]);
    assert.equal(await range(await open(t, "orders", viewport, "#cause=xml.gone")), "No rejects match");
  });

  test("names a sequence's failed job, and why it failed", async (t) => {
    for (const name of ["night", "morning"]) {
      assert.match(await (await open(t, name, viewport)).innerText("#overview"), /failing failed.*max-rejects/);
    }
  });

  test("shows the text of documents and names as text", async (t) => {
    const page = await open(t, "markup", viewport);
    const text = await page.innerText("body");
    for (const part of [MARKUP, "<u>job</u>", "<i>.jsonl"]) assert.ok(text.includes(part), part);
    assert.equal(await page.locator("img, u, #rejects i").count(), 0);
  });
});

test("stays usable with 100,000 rejects, and filters them by cause and source", async (t) => {
  run("large", { "north.jsonl": [GOOD, ...many(70_000, LARGE)], "south.jsonl": [...many(29_750, LARGE), ...many(250, TORN)] });
  const page = await open(t, "large", SIZES.desktop);
  assert.equal(await range(page), "1–100 of 100,000");
  assert.equal(await page.locator("article").count(), 100);
  await page.fill("#search", "SOUTH");
  assert.equal(await range(page), "1–100 of 30,000");
  await page.selectOption("#cause", "xsd.range");
  assert.equal(await range(page), "1–100 of 29,750");
  await page.locator("#causes button").last().click();
  await page.locator(".next").first().click();
  await page.locator(".next").last().click();
  assert.equal(await range(page), "201–250 of 250");
  assert.ok(await page.locator(".next").last().isDisabled());
  await page.fill("#search", "north");
  assert.equal(await range(page), "No rejects match");
});
