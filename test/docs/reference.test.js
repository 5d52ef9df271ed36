import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { limits } from '../../dist/base/limits.js';
import { rulesInOrder } from '../../dist/causes/rules/index.js';
import * as api from '../../dist/index.js';
import { root } from '../support/cli.js';

const read = (page) => readFileSync(join(root, 'docs/reference', page), 'utf8');

/** The first cell of each limit's row. */
const ROWS = {
  shards: 'Shards, and `--throttle`',
  retries: '`--retries`, and `--repeat` of `isolate`',
  repeats: '`--repeat` of `run`',
  parallel: "`--parallel`, and a profile's `parallel` and `jobs`",
  int32: '`--seed`',
  durationSeconds: 'Any duration',
  profileBytes: 'A profile, a file for `--config`, or a list of known failures',
  ignoreListBytes: 'An ignore list',
  timingsBytes: 'A timings file, or a file for `import-timings`',
  listingBytes: 'A listing of tests, or of the cases of pytest or Catch2',
  recordLineBytes: 'A line of a record',
};
const UNITS = { h: 3600, MiB: 1024 * 1024 };

t.test('the page of limits states each limit of the code, and no other', async (t) => {
  const stated = [...read('limits.md').matchAll(/^\| (.+?) \| ([\d,]+) ?(\w*) \|/gm)].map(
    ([, row, number, unit]) => [row, Number(number.replaceAll(',', '')) * (UNITS[unit] ?? 1)],
  );
  const enforced = Object.entries(limits).map(([name, value]) => [ROWS[name] ?? name, value]);
  t.strictSame(Object.fromEntries(stated), Object.fromEntries(enforced));
});

t.test('the page of the API has each exported value', async (t) => {
  for (const name of Object.keys(api)) t.match(read('formats.md'), `| \`${name}`);
});

t.test('the page of causes has the kind of each rule', async (t) => {
  const kinds = new Set(rulesInOrder().flatMap((rules) => rules.map(({ kind }) => kind)));
  for (const kind of kinds) t.match(read('causes.md'), `| \`${kind}\` |`);
});
