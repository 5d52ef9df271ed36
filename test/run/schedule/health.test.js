import t from 'tap';
import { Health } from '../../../dist/run/schedule/health.js';
import { listed } from '../../support/model.js';

function laneWith(passed, kind) {
  const health = new Health();
  const symptoms = kind
    ? [{ kind, summary: kind, status: 'failed', count: 1, cases: [{ name: 'S.c' }] }]
    : [];
  const cases = { passed, symptoms, startupSeconds: 0, longestSeconds: 0 };
  health.add({}, { test: listed('t'), status: kind ? 'failed' : 'passed', seconds: 1, cases });
  return health;
}

t.test('a single fault among many passes is checked once there is no work left', async (t) => {
  const isChecked = (kind, others, outOfWork) =>
    laneWith(53, kind).unusualBeside(others, outOfWork).length > 0;
  const healthy = [laneWith(70), laneWith(70)];
  for (const kind of ['signal', 'gpu-memory-fault']) {
    t.ok(isChecked(kind, healthy, true), kind);
    t.notOk(isChecked(kind, healthy, false), 'not while it would delay work');
    t.notOk(isChecked(kind, [laneWith(70, kind), laneWith(70)], true), 'not if another lane had it too');
  }
  t.notOk(isChecked('assertion', healthy, true));
});
