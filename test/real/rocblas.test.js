import t from 'tap';
import { withStatus } from './support/agreement.js';
import { LANES, testDivisions } from './support/divisions.js';
import { RealSandbox } from './support/realSandbox.js';

const box = await RealSandbox.open(t, { hip: 'stand-in', gpus: LANES });
const { cases: oracle } = await box.oracle('rocblas');

t.test('on the stand-in, some cases of rocblas-test pass and some fail', async (t) => {
  for (const status of ['passed', 'failed']) t.not(withStatus(oracle, status).length, 0, status);
});

t.test('rocblas behind its driver agrees with its own XML', async (t) => {
  testDivisions(t, box, { args: ['rocblas'], oracle });
});
