import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import t from 'tap';
import { readResults } from '../../dist/index.js';
import { readJson, root } from '../support/cli.js';
import { seeded } from '../support/model.js';
import { Sandbox } from '../support/sandbox.js';

const samples = `${root}/test/samples/record-v1`;
const box = new Sandbox(t);
const green = readFileSync(`${samples}/green/events.jsonl`);

function judge(content) {
  box.write('record/events.jsonl', content);
  return readResults([box.path('record')]);
}

t.test('version 1 records open whole, and give the summary that version 1 gave', async (t) => {
  const summary = JSON.stringify(readResults([`${samples}/mixed`])).replaceAll(`${samples}/`, '');
  t.has(JSON.parse(summary), readJson(samples, 'mixed-summary.json'));
  t.equal(judge(green).exitCode, 0);
});

t.test('version 1 records keep their doubts about a pass', async (t) => {
  const filter = /GTEST_FILTER=A.\* was inherited/;
  t.match(readResults([`${samples}/doubts/cut`]).notices, [filter, /exit code is unknown .*: by_pattern/]);
  const { notices, suites } = readResults([`${samples}/doubts`]);
  t.equal(notices.length, 1);
  t.same(
    suites[0].tests.map(({ outcome }) => outcome),
    ['passed', 'failed'],
  );
});

t.test('version 2 records open, with their portions, cases and known failures', async (t) => {
  const { exitCode, suites } = readResults([`${root}/test/samples/record-v2`]);
  const [{ cases, caseResults }] = suites[0].tests;
  t.equal(exitCode, 1);
  t.same(cases, { ran: 20, passed: 18, skipped: 0, failed: 2, missing: 0 });
  t.same(
    caseResults.map(({ name, outcome }) => `${name} ${outcome}`),
    ['S0.c9 failed', 'S0.c6 flaky', 'S0.c3 expected-failure'],
  );
});

t.test('version 3 records open, with a known crash whose earlier passes were confirmed', async (t) => {
  const { exitCode, suites } = readResults([`${root}/test/samples/record-v3`]);
  const [{ cases, caseResults, executions }] = suites[0].tests;
  t.same(
    [exitCode, executions.slice(0, 3).map(({ portion }) => portion)],
    [1, [undefined, 'resume', 'confirm']],
  );
  t.same(cases, { ran: 20, passed: 17, skipped: 1, failed: 2, missing: 0 });
  t.same(
    caseResults.map(({ name, outcome }) => `${name} ${outcome}`),
    ['S0.c9 failed', 'S0.c7 flaky', 'S0.c4 expected-failure'],
  );
});

t.test('unknown fields and events are passed over', async (t) => {
  const lines = green
    .toString()
    .trim()
    .split('\n')
    .map((line) => JSON.stringify({ ...JSON.parse(line), later: [1] }));
  t.same(judge(lines.toSpliced(2, 0, '{"type":"from-the-future","at":1}').join('\r\n')), judge(green));
});

t.test('a record cut at any byte is unproven, and keeps every result before the cut', async (t) => {
  const property = fc.property(fc.nat(green.length - 2), (length) => {
    const whole = green.toString('utf8', 0, length + 1).replace(/[^\n]*$/, '');
    const { exitCode, counts } = judge(green.subarray(0, length));
    return exitCode === 4 && counts.passed === (whole.match(/"status":"passed"/g)?.length ?? 0);
  });
  t.doesNotThrow(() => fc.assert(property, seeded(300)));
});

t.test('no damage to a line makes the reader throw, and no lost line turns red to green', async (t) => {
  const damaged = fc.property(
    fc.nat(green.length),
    fc.uint8Array({ minLength: 1, maxLength: 20 }),
    (at, bytes) =>
      [0, 1, 2, 4].includes(
        judge(Buffer.concat([green.subarray(0, at), bytes, green.subarray(at + 1)])).exitCode,
      ),
  );
  t.doesNotThrow(() => fc.assert(damaged, seeded(300)));

  const red = green.toString().replace('"status":"passed"', '"status":"failed"').split('\n');
  const thinned = fc.property(fc.subarray(red), (lines) => judge(lines.join('\n')).exitCode !== 0);
  t.doesNotThrow(() => fc.assert(thinned, seeded(300)));
  for (const position of red.keys()) t.not(judge(red.toSpliced(position, 1).join('\n')).exitCode, 0);
});
