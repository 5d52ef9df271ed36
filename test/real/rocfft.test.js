import t from 'tap';
import { without, withStatus } from './support/agreement.js';
import { LANES, testDivisions } from './support/divisions.js';
import { RealSandbox } from './support/realSandbox.js';

const box = await RealSandbox.open(t, { hip: 'stand-in', gpus: LANES });
const seed = ['--seed', '7'];
const { cases: oracle } = await box.oracle('rocfft', { args: seed });

t.test('on the stand-in, some cases of rocfft-test pass, some fail and some skip', async (t) => {
  for (const status of ['passed', 'failed', 'skipped']) t.not(withStatus(oracle, status).length, 0, status);
});

t.test('another seed draws other cases, so a process that lost the seed would show', async (t) => {
  const { cases } = await box.oracle('rocfft', { args: ['--seed', '8'] });
  t.not(without(cases, oracle).length, 0);
});

t.test('rocfft agrees with its own XML for the same seed', async (t) => {
  testDivisions(t, box, { args: ['rocfft', ...seed], oracle });
});
