// Tests run from the top folder, with profio on PATH.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "playwright-core";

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
 */
export function toyCapture(name, names, chains) {
  const start = (index) => 0xffffffff80001000n + 0x100n * BigInt(index);
  const record = (type, size) => {
    const bytes = Buffer.alloc(size);
    bytes.writeUInt32LE(0xee000000 + (type << 16) + size);
    return bytes;
  };
  const first = record(3, 112);
  first.writeUInt32LE(0x0a000000, 16);
  const samples = chains.map((chain) => {
    const bytes = record(16, 32 + 8 * chain.length);
    chain.forEach((index, depth) => bytes.writeBigUInt64LE(start(index) + 16n, 32 + 8 * depth));
    return bytes;
  });
  const listing = names.map((each, i) => `${start(i).toString(16)} 0000000000000100 T ${each}\n`);
  writeFileSync(scratch(`${name}.pmclog`), Buffer.concat([first, ...samples]));
  writeFileSync(scratch(`${name}.nm`), listing.join(""));
  return ["--set", "address_bytes=8", "-k", scratch(`${name}.nm`), scratch(`${name}.pmclog`)];
}

/** 100,000 distinct chains of 20 frames in 20,000 functions, of which the last 15 are seldom shared. */
export function manyStacks() {
  let seed = 1;
  const draw = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const chains = Array.from({ length: 100000 }, (_, chain) => [
    ...Array.from({ length: 15 }, () => draw(20000)),
    ...[1, 10, 100, 1000, 10000].map(
      (place, level) => 10 * level + (Math.floor(chain / place) % 10),
    ),
  ]);
  return toyCapture(
    "many",
    Array.from({ length: 20000 }, (_, index) => `f${index}`),
    chains,
  );
}

export function launchBrowser() {
  const executablePath =
    process.env.CHROMIUM ??
    execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath });
}
