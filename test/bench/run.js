// npm run bench [-- NAME...]. docs/performance.md explains the figures.
import { balance, planning } from './balance.js';
import { rows } from './measure.js';
import { merge } from './merge.js';
import { discovery, flood, lanes, scale, shard, startup } from './overhead.js';

const benchmarks = { planning, balance, startup, shard, discovery, flood, merge, scale, lanes };
const wanted = process.argv.slice(2);
const unknown = wanted.find((name) => !(name in benchmarks));
if (unknown) {
  console.error(`no benchmark is named ${unknown}; there are ${Object.keys(benchmarks).join(', ')}`);
  process.exit(2);
}
for (const name of wanted.length > 0 ? wanted : Object.keys(benchmarks)) await benchmarks[name]();
process.exitCode = rows.some(({ missed }) => missed) ? 1 : 0;
