// A rerun selects cases as the first run did.
import t from 'tap';
import { buildCases } from '../support/googletest.js';
import { Sandbox } from '../support/sandbox.js';

const binary = await buildCases();

t.test('a rerun keeps --case and the filters beside it, and counts only if it does', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/rocblas', [{ name: 'suite', command: [binary] }, 'script']);
  await box.run(['--test', 'suite', '--case', 'S0.*'], { out: 'first', env: { AT: 'global-crash' } });
  box.ran();
  t.equal((await box.run(['--rerun', 'first', '--case', 'S0.c1'], { out: 'fewer' })).exitCode, 0);
  t.match(await box.run(['merge', 'first', 'fewer']), { exitCode: 1, stdout: /does not count for suite/ });
  box.ran();
  t.equal((await box.run(['--rerun', 'first'], { out: 'same' })).exitCode, 0);
  t.equal(box.ran().length, 10);
  t.equal((await box.run(['merge', 'first', 'same'])).exitCode, 0);
});
