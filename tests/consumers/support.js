// Tests run from the top folder, with profio on PATH.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium, firefox } from "playwright-core";

export const CAPTURES = "tests/testdata/freebsd";
export const FIXTURES = "tests/testdata/container/version-1";
export const ROOT = ["-r", `${CAPTURES}/root`];
export const PROCESS = [...ROOT, `${CAPTURES}/process.pmclog`];
export const TWO_EVENTS = [...ROOT, `${CAPTURES}/two-events-U.pmclog`];
export const TRACE = ["--image", `demux=${FIXTURES}/demux.nm`, `${FIXTURES}/bperf.pfc`];

const folder = mkdtempSync(join(tmpdir(), "profio-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));

export const scratch = (name) => join(folder, name);

export const profio = (...words) =>
  execFileSync("profio", words.flat(), { encoding: "utf8", maxBuffer: 1 << 30, stdio: "pipe" });

export const report = (...words) => JSON.parse(profio("report", "--format", "json", ...words));

/**
 * Writes a version 10 pmclog of kernel chains, each a list of indexes into `names` with the
 * innermost first, and a listing of those functions. Returns the options that read them.
 * `placeOf` gives a sample's pid, tid and ns by its index.
 */
export function toyCapture(name, names, chains, placeOf) {
  const start = (index) => 0xffffffff80001000n + 0x100n * BigInt(index);
  const record = (type, size) => {
    const bytes = Buffer.alloc(size);
    bytes.writeUInt32LE(0xee000000 + (type << 16) + size);
    return bytes;
  };
  const first = record(3, 112);
  first.writeUInt32LE(0x0a000000, 16);
  if (placeOf) first.writeBigUInt64LE(1000000000n, 24);
  const samples = chains.map((chain, sample) => {
    const bytes = record(16, 32 + 8 * chain.length);
    const { pid = 0, tid = 0, ns = 0 } = placeOf?.(sample) ?? {};
    bytes.writeBigUInt64LE(BigInt(ns), 8);
    bytes.writeUInt32LE(pid, 16);
    bytes.writeUInt32LE(tid, 20);
    chain.forEach((index, depth) => bytes.writeBigUInt64LE(start(index) + 16n, 32 + 8 * depth));
    return bytes;
  });
  const listing = names.map((each, i) => `${start(i).toString(16)} 0000000000000100 T ${each}\n`);
  writeFileSync(scratch(`${name}.pmclog`), Buffer.concat([first, ...samples]));
  writeFileSync(scratch(`${name}.nm`), listing.join(""));
  return ["--set", "address_bytes=8", "-k", scratch(`${name}.nm`), scratch(`${name}.pmclog`)];
}

/** `counts` are the samples of three functions that main calls. */
export const toyRun = (name, counts) =>
  toyCapture(
    name,
    ["slower", "faster", "steady", "main"],
    counts.flatMap((count, index) => Array(count).fill([index, 3])),
  );

function seeded() {
  let seed = 1;
  return (limit) => (seed = (seed * 48271) % 2147483647) % limit;
}

const MANY_NAMES = Array.from({ length: 20000 }, (_, index) => `f${index}`);

/** Distinct chains of 20 frames in 20,000 functions, of which the last 15 are seldom shared. */
function distinctChains(length) {
  const draw = seeded();
  return Array.from({ length }, (_, chain) => [
    ...Array.from({ length: 15 }, () => draw(20000)),
    ...[1, 10, 100, 1000, 10000].map(
      (place, level) => 10 * level + (Math.floor(chain / place) % 10),
    ),
  ]);
}

export const manyStacks = () => toyCapture("many", MANY_NAMES, distinctChains(100000));

/** 100 threads of 10 processes, each sampled every 10 ms, in any of 20,000 chains. */
export function manySamples(length) {
  const [chains, draw] = [distinctChains(20000), seeded()];
  return toyCapture(
    `samples-${length}`,
    MANY_NAMES,
    Array.from({ length }, () => chains[draw(chains.length)]),
    (sample) => ({ pid: 1 + (sample % 10), tid: 100 + (sample % 100), ns: sample * 100000 }),
  );
}

const installed = (program) =>
  execFileSync("sh", ["-c", `command -v ${program}`], { encoding: "utf8" }).trim();

/** With BROWSER=firefox it is the installed Firefox, which Playwright 1.65 can no longer drive. */
export function launchBrowser() {
  if (process.env.BROWSER === "firefox")
    return firefox.launch({
      channel: "moz-firefox",
      executablePath: installed("firefox-esr"),
      // Playwright does not notice a page that comes back from the cache.
      firefoxUserPrefs: { "browser.sessionhistory.max_total_viewers": 0 },
    });
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? installed("chromium") });
}
