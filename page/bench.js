// Times the page and its routes on a large collection, and prints tables.
//
//     node page/bench.js COLLECTION PICTURES
//
// The collection is one that the example `scale` has filled. The first run gives it a synthetic
// catalogue and a map. PICTURES is a folder that is added while clients search, and removed again.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { get as httpGet } from "node:http";
import { join } from "node:path";
import { binary, launch, start } from "./tests/processes.js";

const [collection, pictures] = process.argv.slice(2);
const gestus = (...rest) => execFileSync(binary, ["-c", collection, ...rest], { encoding: "utf8" });
const { images, figures } = JSON.parse(gestus("status", "--json"));

let seed = 1;
const chance = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
const below = (end) => Math.floor(chance() * end);
/** Low numbers are common, as famous names and subjects are. */
const skewed = (end) => Math.floor(end ** chance());
const word = () => `motif${skewed(20_000)}x`;

if (!gestus("columns").includes("genre")) {
  const row = (_, at) =>
    `${at + 1}.jpg,${word()} ${word()} ${word()},Master ${skewed(50_000)},${1300 + below(650)},genre ${skewed(40)}`;
  const catalogue = join(collection, "synthetic.csv");
  writeFileSync(
    catalogue,
    ["file,title,artist,date,genre", ...Array.from({ length: images }, row)].join("\n"),
  );
  gestus("add", "--metadata", catalogue);
  gestus("map", "--part", "whole", "--out", join(collection, "map.png"));
}

async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

function report(name, times) {
  const at = (share) =>
    times.toSorted((a, b) => a - b)[Math.ceil(share * times.length) - 1].toFixed(0);
  console.log(`| ${name} | ${times.length} | ${at(0.5)} | ${at(0.95)} | ${at(1)} |`);
}

const browser = await launch();
const { server, address } = await start(collection, "serve");

async function opening(hash, selector) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(`${address}#${hash}`, { waitUntil: "commit" });
  const shownAt = await page.waitForFunction(
    (all) => document.querySelector(all) && performance.now(),
    selector,
  );
  const time = await shownAt.jsonValue();
  await page.close();
  return time;
}

async function get(route, parameters = {}) {
  const [answer] = await once(
    httpGet(`${address}api/${route}?${new URLSearchParams(parameters)}`),
    "response",
  );
  const body = Buffer.concat(await answer.toArray());
  if (answer.statusCode !== 200) throw new Error(`${route}: ${body}`);
}

async function repeated(name, count, measure) {
  const times = [];
  while (times.length < count) times.push(await measure());
  report(name, times);
}

console.log(
  `| Of ${figures} figures | Runs | Median ms | 95th percentile | Worst |\n|---|---|---|---|---|`,
);
const usable = "body:has(.counts) .card";
await repeated("Opening the page as the server starts", 1, () => opening("", usable));
await get("timeline");
await new Promise((resolve) => setTimeout(resolve, 3000));
await repeated("Opening the page", 5, () => opening("", usable));
await repeated("Opening a search", 5, () =>
  opening(`figure=${1000 + below(figures - 1000)}`, usable),
);
await repeated("Opening the map", 5, () => opening("show=map", ".region"));
await repeated("Opening a timeline", 5, () => opening("show=time&posture=31A233", ".chart"));

const POSTURES = ["31A231", "31A233", "31A235", "31A236", "31A2511", "31A26211"];
const FILTERS = {
  artist: () => ({ where: `artist=Master ${skewed(50_000)}` }),
  years: (from = 1300 + below(600)) => ({ from, to: from + 10 + below(200) }),
  posture: () => ({ posture: POSTURES[below(POSTURES.length)] }),
  column: () => ({ where: `genre=genre ${skewed(40)}` }),
  word: () => ({ text: word() }),
  "years, posture and column": () => ({
    ...FILTERS.years(),
    ...FILTERS.posture(),
    ...FILTERS.column(),
  }),
};
const anyFilter = () => Object.values(FILTERS)[below(6)]();
const search = (filter) =>
  get("search", { figure: 1000 + below(figures - 1000), limit: 48, adapt: true, ...filter });

for (const [name, make] of Object.entries(FILTERS)) {
  await repeated(`Search, a new filter each time: ${name}`, 200, () => timed(() => search(make())));
}
for (const route of ["count", "postures", "timeline", "search"]) {
  await repeated(`\`/api/${route}\`, filtered, without an example`, 60, () =>
    timed(() => get(route, anyFilter())),
  );
}
await repeated("`/api/values`, filtered", 60, () =>
  timed(() => get("values", { column: "artist", ...anyFilter() })),
);
await repeated("`/api/status`", 20, () => timed(() => get("status")));
await repeated("Search by chosen joints", 3, () =>
  timed(() => search({ joints: "shoulders,elbows,wrists" })),
);

const adding = spawn(binary, ["-c", collection, "add", pictures], { stdio: "ignore" });
const [times, errors] = [[], []];
const client = async () => {
  while (adding.exitCode === null)
    times.push(await timed(() => search(anyFilter()).catch((error) => errors.push(error))));
};
await Promise.all(Array.from({ length: 20 }, client));
report(
  `Twenty clients while \`add\` runs: ${errors.length} errors, exit ${adding.exitCode}`,
  times,
);
errors.slice(0, 5).forEach((error) => console.error(error));
console.log(execFileSync("grep", ["VmHWM", `/proc/${server.pid}/status`], { encoding: "utf8" }));
server.kill();
await browser.close();
gestus("remove", pictures);
