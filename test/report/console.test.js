// The lines that a run prints as it goes.
import t from 'tap';
import { ConsoleListener } from '../../dist/report/console.js';
import { casesOf } from '../support/htmlRecords.js';
import { because, capture } from '../support/reports.js';

/** Returns a function that gives the listener an event about an execution, and returns what it printed. */
function listen({ env, verbose = false } = {}) {
  const { terminal, take } = capture({ env });
  const listener = new ConsoleListener(terminal, verbose);
  const record = { header: { host: 'node-1', components: [{}] } };
  const usual = { component: 'c', name: 'blas', record, lane: 2, gpus: [1], attempt: 1, seconds: 1 };
  return (event, fields) => {
    const execution = { ...usual, ...fields };
    if (execution.output) listener.output(execution, Buffer.from(execution.output));
    listener.event(event, execution);
    return take();
  };
}

const finished = { type: 'test-finished' };
const failed = { status: 'failed', end: 'failed', output: 'its output' };
const ended = (...cases) => ({ type: 'cases-finished', cases: cases.flat() });
const noKernel = because('no-kernel', 'the build has no code for this GPU');

t.test('the first failing case of each cause gets one line as it ends, without its message', async (t) => {
  const tell = listen();
  const flood = casesOf('S', 5000, 'failed', noKernel);
  t.match(
    tell(ended(flood[0])),
    /^ +FAIL +0.01s {2}case S.c0 \(GPU 1\) - the build has no code for this GPU\n$/,
  );
  t.equal(tell(ended(flood[0]), { attempt: 2 }), '', 'not again in a retry');
  t.equal(tell(ended(flood), { name: 'other' }), '', 'nor for its like in another test');
  const rare = casesOf('Rare', 2, 'crashed', because('signal', 'it aborted'));
  t.match(tell(ended(flood, rare)), /^ +CRASH .* case Rare.c0 .* - it aborted\n$/);
});

t.test('a flood of causes gets 20 lines', async (t) => {
  const tell = listen();
  const cases = casesOf('S', 5000, 'failed').map((own, n) => ({
    ...own,
    ...because('assertion', `line ${n}`),
  }));
  t.equal(tell(ended(cases)).match(/\n/g).length, 20);
  t.equal(tell(ended(cases)), '');
});

t.test("on GitHub, a case's name and cause issue no command", async (t) => {
  const name = 'a\n::error::x ##[error]x';
  const result = { name, status: 'failed', seconds: 0, ...because('assertion', '##[add-mask]x\n::error::x') };
  const text = listen({ env: { GITHUB_ACTIONS: 'true' } })(ended(result));
  t.match(text, /^ +FAIL .*error.*add-mask.*\n$/);
  t.notMatch(text, '##[');
});

t.test('a check of a GPU and a retirement are shown as such', async (t) => {
  const tell = listen();
  tell({ type: 'test-started' });
  t.equal(tell(ended(casesOf('S', 1, 'failed')), { check: true }), '');
  t.match(tell(finished, { ...failed, check: true }), /^ +CHECK .* - failed; run only to check a GPU\n$/);
  t.match(tell(finished, { ...failed, voided: true }), /^ +VOID .* does not count\n$/);
  const failure = ended(casesOf('S', 1, 'failed', noKernel));
  t.match(tell(failure), 'S.c0');
  const retired = { index: 1, pci: '0000:c1:00.0', uncorrectableErrors: 2, evidence: 'why', voided: [] };
  t.match(
    tell({ type: 'gpu-retired', ...retired }),
    'RETIRED GPU 1 of node-1 (PCI 0000:c1:00.0, 2 uncorrectable errors): why',
  );
  t.match(tell(failure, { gpus: [0] }), 'S.c0 (GPU 0)', 'a cause that comes back on a healthy GPU is news');
});

t.test('a test gets one line however it ends, and its output only under --verbose', async (t) => {
  for (const status of ['passed', 'failed', 'crashed', 'timeout', 'interrupted']) {
    t.match(listen()(finished, { ...failed, status }), /^ *[A-Z]+ +1s {2}blas \(GPU 1\)\n$/, status);
    t.match(
      listen({ verbose: true })(finished, { ...failed, status }),
      /^ +2 \| its output\n.*blas.*\n$/,
      status,
    );
  }
});

t.test('a known failure is shown as such, and a known case not at all', async (t) => {
  const knowing = (known) => ({
    header: { components: [{}], knownFailures: [{ ...known, reason: 'ticket 12' }] },
  });
  t.match(listen()(finished, { ...failed, record: knowing({ test: 'blas' }) }), /^ KNOWN FAIL .*blas.*\n$/);
  const cases = ended(casesOf('S', 2, 'failed', noKernel));
  t.match(listen()(cases, { record: knowing({ case: 'S.c0' }) }), /^ +FAIL .* case S.c1 .*\n$/);
});
