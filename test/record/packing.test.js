import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { packCases, unpackCases } from '../../dist/record/packing.js';
import { readRecord } from '../../dist/record/reader.js';
import { RecordWriter } from '../../dist/record/writer.js';
import { randomSource } from '../support/randomPayload.js';
import { record } from '../support/records.js';

const stored = (value) => JSON.parse(JSON.stringify(value));
const eventOf = (cases) => ({ type: 'cases-finished', at: 1, component: 'c', name: 't', batch: 1, cases });

t.test('any cases come back as they were', async (t) => {
  for (let seed = 1; seed <= 50; seed++) {
    const { pick, below } = randomSource(seed);
    const cases = Array.from({ length: below(40) }, () => ({
      name: Array.from({ length: below(5) }, () => pick(['S.', 'a', 'ab', '😀', '😁', '\n'])).join(''),
      status: pick(['failed', 'failed', 'crashed', 'passed']),
      seconds: pick([0, 0.25]),
      position: pick([undefined, 0, 7]),
      message: pick([undefined, '', 'wrong']),
      diagnosis: pick([undefined, { kind: 'k', summary: 's' }, { kind: 'k', summary: 's', line: 'l' }]),
      parameter: pick([undefined, undefined, '(1, 2)']),
      first: pick([undefined, true, false]),
      flaky: pick([undefined, undefined, true]),
    }));
    const packed = stored(packCases(eventOf(cases)));
    t.strictSame(stored(unpackCases(packed)), stored(eventOf(cases)), `seed ${seed}`);
    t.ok(packed.cases.every((row) => row[2].isWellFormed()));
  }
});

t.test('a packed case that refers to nothing is damage', async (t) => {
  const packed = packCases(eventOf([{ name: 'a', status: 'failed', seconds: 0 }]));
  for (const row of [
    [1, 0, 'a', 0],
    [0, 1, 'a', 0],
    [0, 0, 'a'],
  ])
    t.throws(() => unpackCases({ ...packed, cases: [row] }), RangeError);
});

t.test('a record packs the cases after its first 5,000, and names them all', async (t) => {
  const folder = t.testdir();
  const [header, ...events] = record().run({ cases: { a: 'passed' } }).events;
  const { component, name, batch } = events.find(({ type }) => type === 'test-started');
  const writer = new RecordWriter(folder);
  for (const event of [header, ...events]) writer.write(event);
  const names = Array.from({ length: 8000 }, (_, n) => `quick/gemm.blas3/f32_r_NN_${n}`);
  for (let from = 0; from < names.length; from += 1000) {
    const cases = names.slice(from, from + 1000).map((own) => ({ name: own, status: 'failed', seconds: 0 }));
    writer.write({ ...eventOf(cases), component, name, batch });
  }
  writer.close();
  const file = join(folder, 'events.jsonl');
  t.equal(readFileSync(file, 'utf8').match(/"cases-packed"/g).length, 3);
  t.same(
    readRecord(file).executions[0].caseResults.map((own) => own.name),
    names,
  );
});
