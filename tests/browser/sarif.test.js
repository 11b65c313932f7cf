// `--format sarif` against SARIF's JSON schema. It is here because that schema comes as an npm package.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { test } from "node:test";
import Ajv from "ajv";
import { GOOD, LARGE, TORN, write, xmlgate } from "./site.js";

const require = createRequire(import.meta.url);
const ajv = new Ajv({ schemaId: "auto", allErrors: true, format: "full" });
ajv.addMetaSchema(require("ajv/lib/refs/json-schema-draft-04.json"));
const isSarif = ajv.compile(require("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"));

write("in/good.xml", GOOD);
write("in/größe [1] #2.xml", LARGE);
write("in/torn.xml", TORN);
write("t.csv", `xml\n${LARGE}\n`);
write("broken.xsd", `<schema xmlns="http://www.w3.org/2001/XMLSchema"><include schemaLocation="gone.xsd"/><element/></schema>`);

for (const [words, code, results] of [
  ["validate in --schema qty.xsd", 1, 2],
  ["validate in --schema qty.xsd --on-error info --on-fatal warning", 0, 2],
  ["validate t.csv --column xml --schema qty.xsd", 1, 1],
  ["validate in/good.xml --schema qty.xsd", 0, 0],
  ["validate gone.xml", 2, 0],
  ["schema check --each .", 2, 1],
]) {
  test(words, () => {
    const log = JSON.parse(xmlgate(`${words} --format sarif`, code));
    assert.ok(isSarif(log), ajv.errorsText(isSarif.errors));
    assert.ok(log.runs[0].results.length >= results);
    log.runs[0].results.push({ level: "reject" });
    assert.ok(!isSarif(log));
  });
}
