// The lines that a run prints as it goes.
import { Writable } from 'node:stream';
import t from 'tap';
import { ConsoleListener } from '../../dist/report/console.js';
import { Terminal } from '../../dist/report/terminal.js';
import { casesOf } from '../support/htmlRecords.js';

/** Returns a function that gives the listener an event about an execution, and returns what it printed. */
function listen(env = {}) {
  let text = '';
  const stream = new Writable({ write: (chunk, _, done) => done(void (text += chunk)) });
  const listener = new ConsoleListener(new Terminal(stream, stream, env), false);
  const record = { header: { host: 'node-1', components: [{}] } };
  const execution = { component: 'c', name: 'blas', record, lane: 2, gpus: [1], attempt: 1, seconds: 1 };
  return (event, fields) => {
    text = '';
    listener.event(event, { ...execution, ...fields });
    return text;
  };
}

const finished = { type: 'test-finished' };
const failed = { status: 'failed', end: 'failed', output: 'its output' };

t.test('a failing case is printed as it ends, once, and only the first of a flood', async (t) => {
  const tell = listen();
  const cases = casesOf('S', 5000, 'failed', { message: 'a.cpp:1\nwrong' });
  const one = { type: 'cases-finished', cases: cases.slice(0, 1) };
  t.match(tell(one), /^ +FAIL +0.01s {2}blas, case S.c0 \(GPU 1\)\n +\| a.cpp:1\n +\| wrong\n$/);
  t.equal(tell(one, { attempt: 2 }), '');
  const flood = tell({ type: 'cases-finished', cases });
  t.equal(flood.match(/ FAIL /g).length, 19);
  t.match(flood, /more cases of blas fail; the reports will list them\n$/);
  t.equal(tell({ type: 'cases-finished', cases }), '');
});

t.test("on GitHub, a case's name and message issue no command", async (t) => {
  const cases = [
    { name: 'a\n::error::x ##[error]x', status: 'failed', seconds: 0, message: '##[add-mask]x' },
  ];
  const text = listen({ GITHUB_ACTIONS: 'true' })({ type: 'cases-finished', cases });
  t.match(text, /^[^\n]*\n::stop-commands::(\w+)\n[^\n]*add-mask[^\n]*\n::\1::\n$/);
  t.notMatch(text, '##[error');
});

t.test('a check of a GPU and a retirement are shown as such', async (t) => {
  const tell = listen();
  tell({ type: 'test-started' });
  t.equal(tell({ type: 'cases-finished', cases: casesOf('S', 1, 'failed') }, { check: true }), '');
  t.match(tell(finished, { ...failed, check: true }), /^ +CHECK .* - failed; run only to check a GPU\n$/);
  t.match(tell(finished, { ...failed, voided: true }), /^ +VOID .* does not count\n$/);
  const retired = { index: 1, pci: '0000:c1:00.0', uncorrectableErrors: 2, evidence: 'why', voided: [] };
  t.match(
    tell({ type: 'gpu-retired', ...retired }),
    'RETIRED GPU 1 of node-1 (PCI 0000:c1:00.0, 2 uncorrectable errors): why',
  );
});

t.test('the output of like failures and of later rounds is not repeated', async (t) => {
  const tell = listen();
  const outputs = (fieldsOf) =>
    Array.from({ length: 10 }, (_, n) => tell(finished, { ...failed, ...fieldsOf(n) }))
      .join('')
      .match(/its output/g).length;
  const diagnosis = { kind: 'no-device', summary: 'no GPU was visible', line: 'x' };
  t.equal(
    outputs((n) => ({ name: `t${n}` })),
    10,
  );
  t.equal(
    outputs((n) => ({ name: `t${n}`, diagnosis })),
    3,
  );
  t.equal(
    outputs((n) => ({ round: n + 1 })),
    1,
  );
});

t.test('where cases are to blame, the output starts at the failing one', async (t) => {
  const output = Array.from({ length: 100 }, (_, n) => `RUN S.c${99 - n}\nsaid ${99 - n}\n`).join('');
  const blame = (status) => ({ status, output, end: 'clean', caseResults: [{ name: 'S.c1', status }] });
  const tell = listen();
  for (const status of ['failed', 'crashed'])
    t.match(
      tell(finished, blame(status)),
      /^.*\n +\| RUN S.c1\n(.*\n){3}.*the log has the output of the other cases/,
    );
  t.match(tell(finished, { ...blame('failed'), end: 'failed' }), 'RUN S.c99');
});

t.test('a known failure is shown as such, without its output', async (t) => {
  const record = { header: { components: [{}], knownFailures: [{ test: 'blas', reason: 'ticket 12' }] } };
  t.match(listen()(finished, { ...failed, record }), /^ KNOWN FAIL .*blas.*\n$/);
});
