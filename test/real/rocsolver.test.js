import t from 'tap';
import { withStatus } from './support/agreement.js';
import { LANES, testDivisions } from './support/divisions.js';
import { RealSandbox } from './support/realSandbox.js';

const box = await RealSandbox.open(t, { hip: 'stand-in', gpus: LANES });
const { cases: oracle } = await box.oracle('rocsolver');

t.test('on the stand-in, some cases of rocsolver-test pass and some fail', async (t) => {
  for (const status of ['passed', 'failed']) t.not(withStatus(oracle, status).length, 0, status);
});

t.test('rocsolver agrees with its own XML', async (t) => {
  testDivisions(t, box, { args: ['rocsolver'], oracle });
});
