// npm run bench [-- [--seed N]... NAME...]. docs/performance.md explains the figures.
import { parseArgs } from 'node:util';
import { balance, planning } from './balance.js';
import { cases, million, slowStart } from './cases.js';
import { growth } from './growth.js';
import { history } from './history.js';
import { rows, seeds } from './measure.js';
import { listing, rocblas, twoLanes } from './real.js';
import { rerun } from './rerun.js';
import { merge } from './merge.js';
import { discovery, flood, lanes, scale, shard, sickGpu, slowLoad, startup } from './overhead.js';

const benchmarks = {
  planning,
  balance,
  startup,
  shard,
  'slow-load': slowLoad,
  discovery,
  flood,
  merge,
  history,
  scale,
  lanes,
  'sick-gpu': sickGpu,
  cases,
  'slow-start': slowStart,
  million,
  rerun,
  growth,
  rocblas,
  listing,
  'two-lanes': twoLanes,
};

function refuse(message) {
  console.error(message);
  process.exit(2);
}

const { values, positionals: wanted } = parseArgs({
  options: { seed: { type: 'string', multiple: true } },
  allowPositionals: true,
});
const unknown = wanted.find((name) => !Object.hasOwn(benchmarks, name));
if (unknown) refuse(`no benchmark is named ${unknown}; there are ${Object.keys(benchmarks).join(', ')}`);
if (values.seed?.some((seed) => !/^\d+$/.test(seed))) refuse('--seed takes a whole number');
if (values.seed) seeds.splice(0, Infinity, ...values.seed.map(Number));
for (const name of wanted.length > 0 ? wanted : Object.keys(benchmarks)) await benchmarks[name]();
process.exitCode = rows.some(({ missed }) => missed) ? 1 : 0;
