import t from 'tap';
import { withStatus } from './support/agreement.js';
import { LANES, testDivisions } from './support/divisions.js';
import { RealSandbox } from './support/realSandbox.js';

const box = await RealSandbox.open(t, { hip: 'real', gpus: LANES });
const { cases: oracle } = await box.oracle('rocalution');

t.test('rocalution-test passes the 976 cases that the guide promises, with no stand-in', async (t) => {
  t.equal(oracle.length, 976);
  t.equal(withStatus(oracle, 'passed').length, oracle.length);
});

t.test('rocalution agrees with its own XML, kept whole as its profile says', async (t) => {
  testDivisions(t, box, { args: ['rocalution'], oracle, sliced: false });
});

// No other program here is green, so only this shows that a divided suite can pass.
t.test('rocalution agrees with its own XML, under a profile that slices it', async (t) => {
  box.write('profiles/rocalution.yaml', 'payload: bin/rocalution\nsplit: slices\n');
  testDivisions(t, box, { args: ['rocalution', '--profiles', box.path('profiles')], oracle });
});
