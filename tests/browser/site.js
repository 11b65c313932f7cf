// A temporary folder to run the program in. XMLGATE names the program.
import { spawnSync } from "node:child_process";
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";

const program = resolve(fileURLToPath(new URL("../..", import.meta.url)), process.env.XMLGATE ?? "target/debug/xmlgate");
export const folder = mkdtempSync(join(tmpdir(), "xmlgate-"));
after(() => rmSync(folder, { recursive: true }));

export function write(name, content) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), content);
}

/** Runs xmlgate with `words`, insists on its exit code, and returns its standard output. */
export function xmlgate(words, code = 0) {
  const ran = spawnSync(program, words.split(" "), { cwd: folder, encoding: "utf8", maxBuffer: 1 << 28 });
  assert.equal(ran.status, code, ran.stderr);
  return ran.stdout;
}

export const [GOOD, LARGE, TORN] = ["<qty>1</qty>", "<qty>10</qty>", "<qty>"];
write("qty.xsd", `<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="qty"><simpleType>
  <restriction base="int"><maxInclusive value="9"/></restriction></simpleType></element></schema>`);
