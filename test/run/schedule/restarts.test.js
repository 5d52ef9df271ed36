// When a test that keeps ending early gets no further process: by the time that it loses, and by the cases that it gains.
import t from 'tap';
import { Restarts } from '../../../dist/run/schedule/restarts.js';
import { itemsOf } from '../../support/workItems.js';

const {
  tests: [test, other],
  items: [whole],
} = itemsOf(['t', 'u']);
const rest = { ...whole, portion: { test, reason: 'resume' } };

/** `amount` processes that each lose `lost` seconds outside their finished cases, and crash in one more. */
function crashes(amount, { lost = 1, caseSeconds = 0, ...fields } = {}) {
  const cases = {
    passed: 0,
    skipped: 0,
    failed: [{ name: 'b' }],
    caseSeconds,
    cutShortBy: 'SegFault',
    ...fields,
  };
  return Array(amount).fill({ test, seconds: lost + caseSeconds, cases });
}

function after(results) {
  const restarts = new Restarts();
  for (const result of results) restarts.note(rest, result);
  return restarts;
}

t.test('the bounds', async (t) => {
  const clean = (fields) => crashes(1, { failed: [], cutShortBy: undefined, ...fields });
  for (const { title, first = [], refusedAfter, ...each } of [
    { title: 'quick starts that bring nothing', refusedAfter: 10 },
    { title: 'every 20 passes earn one more', passed: 10, refusedAfter: 20 },
    { title: 'so do skips', skipped: 10, refusedAfter: 20 },
    { title: 'and other failures', failed: Array(11).fill({ name: 'b' }), refusedAfter: 20 },
    {
      title: 'and the cases of a process that got to its end',
      first: clean({ passed: 100 }),
      refusedAfter: 15,
    },
    { title: 'a death outside the cases takes none away', failed: [], refusedAfter: 10 },
    { title: 'rare crashes go on', passed: 20, lost: 0.1 },
    { title: 'slow starts get five, whatever they cost', lost: 600, passed: 1000, refusedAfter: 5 },
    { title: 'and more while they cost no more than two minutes', lost: 20, passed: 1000, refusedAfter: 7 },
    { title: 'beyond the time of the cases', lost: 42, caseSeconds: 32, passed: 1000, refusedAfter: 13 },
    { title: 'starts that cost less than the cases go on', lost: 42, caseSeconds: 42, passed: 1000 },
    { title: 'known crashes do not count', lost: 600, failed: [], cutShortBy: undefined },
  ]) {
    const amounts = Array.from({ length: 200 }, (_, amount) => amount);
    const isRefused = (amount) => after([...first, ...crashes(amount, each)]).refusal(rest) !== undefined;
    t.equal(amounts.find(isRefused), refusedAfter, title);
  }
});

t.test('after giving up, a retry gets two processes, also if each holds one case', async (t) => {
  const retry = { ...whole, attempt: 2, portion: { test, reason: 'retry' } };
  const [alone] = crashes(1, { cutShortBy: undefined });
  const isRefused = (first, amount) => {
    const restarts = after(crashes(first));
    for (let each = 0; each < amount; each++) restarts.note(retry, { ...alone, status: 'crashed' });
    return restarts.refusal(retry) !== undefined;
  };
  t.same([isRefused(10, 1), isRefused(10, 2), isRefused(9, 9)], [false, true, false]);
});

t.test('the refusal tells the cost and the last cause', async (t) => {
  const restarts = after([
    ...crashes(4, { lost: 42 }),
    ...crashes(1, { lost: 42, cutShortBy: 'a GPU hang' }),
  ]);
  t.equal(restarts.refusal(rest), '5 of its processes ended early, which cost 3m30s: a GPU hang');
});

t.test('it holds only for the portions of that test, attempt and round', async (t) => {
  const restarts = after(crashes(10));
  for (const [title, item] of Object.entries({
    'the whole test': whole,
    "a lane's part": { ...rest, portion: { test, reason: 'balance' } },
    'another test': { ...rest, portion: { test: other, reason: 'resume' } },
    'another attempt': { ...rest, attempt: 2 },
    'another round': { ...rest, round: 2 },
  }))
    t.equal(restarts.refusal(item), undefined, title);
  t.ok(restarts.refusal(rest));
  restarts.forget();
  t.equal(restarts.refusal(rest), undefined, 'and until it is forgotten');
});
