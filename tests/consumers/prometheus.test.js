// The textfile collector serves the exports, and Prometheus answers the dashboard's and the manual's
// queries from them. Both listen on loopback only.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { FIXTURES, PROCESS, profio, scratch, toyCapture } from "./support.js";

const servers = [];
const written = [];
let exporter, prometheus;

async function serve(program, ...flags) {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const address = `127.0.0.1:${probe.address().port}`;
  await once(probe.close(), "close");
  servers.push(spawn(program, [`--web.listen-address=${address}`, ...flags], { stdio: "ignore" }));
  return address;
}

async function patiently(attempt) {
  for (let tries = 0; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (tries === 300) throw error;
      await sleep(200);
    }
  }
}

async function ask(query) {
  const answer = await (
    await fetch(`http://${prometheus}/api/v1/query?query=${encodeURIComponent(query)}`)
  ).json();
  assert.ok(answer.data?.result.length, `${query}: ${answer.error ?? "no series"}`);
  return answer.data.result.map(({ metric, value }) => ({ ...metric, value: Number(value[1]) }));
}

before(async () => {
  const folder = scratch("textfiles");
  mkdirSync(folder);
  const odd = toyCapture("odd", ['say "hi\\', "\u00e9\u001b"], [[0], [1]]);
  for (const [board, capture] of Object.entries({
    apu: PROCESS,
    xlr: [`${FIXTURES}/xlr.pfc`],
    odd,
  })) {
    profio(
      "export",
      "--to",
      "prometheus",
      "--label",
      `board=${board}`,
      "-o",
      `${folder}/${board}.prom`,
      capture,
    );
    written.push(...readFileSync(`${folder}/${board}.prom`, "utf8").match(/^profio_.*/gm));
  }
  exporter = await serve(
    "prometheus-node-exporter",
    "--collector.disable-defaults",
    "--collector.textfile",
    `--collector.textfile.directory=${folder}`,
  );
  const job = {
    job_name: "node",
    scrape_interval: "1s",
    static_configs: [{ targets: [exporter] }],
  };
  writeFileSync(scratch("prometheus.yml"), JSON.stringify({ scrape_configs: [job] }));
  prometheus = await serve(
    "prometheus",
    `--config.file=${scratch("prometheus.yml")}`,
    `--storage.tsdb.path=${scratch("data")}`,
  );
  await patiently(() => ask("profio_samples"));
});

after(() => Promise.all(servers.map((server) => server.kill() && once(server, "exit"))));

test("the collector serves every series", async () => {
  const served = await (await fetch(`http://${exporter}/metrics`)).text();
  assert.match(served, /^node_textfile_scrape_error 0$/m);
  assert.equal(served.match(/^profio_/gm).length, written.length);
});

test("the totals are profio's", async () => {
  for (const metric of ["profio_samples", "profio_function_self_samples", "profio_event_weight"])
    assert.deepEqual(await ask(`sum(${metric}{board="apu"})`), [{ value: 1679 }]);
  const odd = await ask('profio_function_self_samples{board="odd"}');
  assert.deepEqual(odd.map((series) => series.function).sort(), ['say "hi\\', "\u00e9\\x1b"]);
});

test("each query of the dashboard has an answer", async () => {
  const { panels } = JSON.parse(readFileSync("share/grafana-dashboard.json", "utf8"));
  const answers = {};
  for (const { title, targets } of panels.filter(({ type }) => type !== "flamegraph"))
    answers[title] = await ask(
      targets[0].expr.replaceAll("$instance", ".*").replaceAll("$event", "CLOCK.HARD"),
    );
  assert.equal(answers.Unresolved[0].value, 241 / 1679);
  assert.deepEqual(answers["Hottest functions"][0], {
    function: "leaf",
    image: "/usr/local/bin/tree",
    value: 534 / 1679,
  });

  const [row] = JSON.parse(profio("export", "--to", "grafana", PROCESS));
  const { columns } = panels.find(({ type }) => type === "flamegraph").targets[0];
  assert.deepEqual(
    columns.map(({ selector, type }) => [selector, type]),
    Object.entries(row).map(([key, value]) => [key, typeof value]),
  );
});

test("so has each query of the manual", async () => {
  const page = readFileSync("docs/export.md", "utf8");
  const block = /```promql\n([^`]*)```/.exec(page)[1];
  for (const query of block.match(/^[^#\n].*/gm)) await ask(query);
});
