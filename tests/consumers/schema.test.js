import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import Ajv from "ajv/dist/2020.js";
import { CAPTURES, FIXTURES, PROCESS, TRACE, TWO_EVENTS, profio, report } from "./support.js";

const schema = JSON.parse(readFileSync("share/profio.schema.json", "utf8"));
const ajv = new Ajv({ allowUnionTypes: true, strictTypes: false });

// The schema that ships allows later keys. This copy shows that it knows all of today's.
const closed = structuredClone(schema);
for (const [name, part] of Object.entries(closed.$defs))
  if (name.endsWith("_row") && name !== "report_row") part.additionalProperties = false;
closed.$defs.report.properties.events.items.properties.rows.items.unevaluatedProperties = false;
closed.$defs.ndjson.unevaluatedProperties = false;
ajv.addSchema(closed, "closed");
const isProfios = ajv.compile(schema);

function check(name, value) {
  assert.ok(ajv.validate(`closed#/$defs/${name}`, value), `${name}: ${ajv.errorsText()}`);
  assert.ok(isProfios(value));
}

const linesOf = (text) =>
  text
    .trim()
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
const captures = [
  TWO_EVENTS,
  TRACE,
  [`${FIXTURES}/xlr.pfc`],
  [`${FIXTURES}/sb1250-drain.pfc`],
  [`${CAPTURES}/counting.pmclog`],
  ["-r", "tests/testdata/perf/root", "tests/testdata/perf/node.data"],
  ["tests/testdata/perf/stat.data"],
  ["tests/testdata/perf/sched.data"],
];

test("every document and line fits its schema", () => {
  for (const capture of captures) {
    for (const command of ["report", "callsites", "callgraph", "counters", "info"])
      check(command, JSON.parse(profio(command, "--format", "json", capture)));
    check("diff", JSON.parse(profio("diff", "--format", "json", capture, capture.at(-1))));
    for (const line of linesOf(profio("export", "--to", "ndjson", capture))) check("ndjson", line);
    for (const line of linesOf(profio("dump", "--format", "json", capture))) check("dump", line);
    for (const line of linesOf(profio("dump", "--symbolize", "--format", "json", capture)))
      check("dump", line);
  }
  const two = [PROCESS, `${CAPTURES}/system.pmclog`];
  check("diff", JSON.parse(profio("diff", "--format", "json", "--work", "1,2", two.flat())));
  check("trend", JSON.parse(profio("trend", "--format", "json", two.flat(), PROCESS.at(-1))));
  for (const by of ["line", "address", "image", "process", "thread", "cpu", "time,thread,line"])
    check("report", report("--by", by, PROCESS));
  for (const command of ["timeline", "callgraph"])
    for (const capture of [PROCESS, captures.at(-1)])
      check(
        command,
        JSON.parse(profio(command, "--format", "json", "--by", "thread,cpu,tags", capture)),
      );
  check("ndjson", linesOf(profio("export", "--to", "ndjson", "--by", "time,thread", PROCESS))[0]);
  check("annotate", JSON.parse(profio("annotate", "--format", "json", PROCESS)));
  check(
    "counters",
    JSON.parse(profio("counters", "--format", "json", "--interval", "1", captures[2])),
  );
  const tree = `${CAPTURES}/root/usr/local/bin/tree`;
  for (const line of linesOf(
    profio("symbolize", "--format", "json", "-e", tree, "0x2012e0", "0x1"),
  ))
    check("symbolize", line);
});

test("so do those of a saved profile and of other tools' profiles", () => {
  const files = [
    "saved/version-1/mixed.profio",
    "pprof/go1.26/cpu.pb.gz",
    "folded/dialects.folded",
    "perf_script/inlined.txt",
    "pmcstat_graph/demo.graph",
  ];
  for (const file of files.map((name) => `tests/testdata/${name}`)) {
    for (const command of ["report", "callsites", "callgraph", "info"])
      check(command, JSON.parse(profio(command, "--format", "json", file)));
    if (!/folded|graph/.test(file))
      check("annotate", JSON.parse(profio("annotate", "--format", "json", file)));
    for (const command of ["diff", "trend"])
      check(command, JSON.parse(profio(command, "--format", "json", file, file)));
    for (const by of ["line", "address", "thread", "tags"])
      check("report", report("--by", by, file));
    for (const line of linesOf(profio("export", "--to", "ndjson", file))) check("ndjson", line);
  }
});

test("a document that breaks the contract does not fit", () => {
  const faults = [
    (row) => (row.address = 2101760),
    (row) => delete row.self,
    (row) => (row.self_share = 31.8),
  ];
  for (const fault of faults) {
    const document = report(PROCESS);
    fault(document.events[0].rows[0]);
    assert.equal(isProfios(document), false);
  }
});
