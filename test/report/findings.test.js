// Which failures are one cause, and what is claimed about them.
import { rmSync } from 'node:fs';
import fc from 'fast-check';
import t from 'tap';
import { buildFindings } from '../../dist/report/findings.js';
import { shortCommand } from '../../dist/report/reproduce.js';
import { mergeRecords } from '../../dist/verdict/verdict.js';
import { casesOf, writeShards } from '../support/htmlRecords.js';
import { because, reportOf } from '../support/reports.js';
import { Sandbox } from '../support/sandbox.js';

const NO_KERNEL = because('no-kernel', 'no code');
const at = (place) => because('assertion', `an assertion failed at ${place}`);

/** 144 cases. `failure` gives the fields of those that fail. */
function grid(failure, routines = ['gemm', 'trsm', 'syrk']) {
  return routines.flatMap((routine) =>
    ['f8', 'f16', 'f32', 'f64'].flatMap((type) =>
      ['NN', 'NT', 'TN'].flatMap((op) =>
        [16, 32, 64, 128].map((size) => {
          const fields = failure({ routine, type, op, size });
          const name = `quick/${routine}.blas3/${type}_${op}_${size}`;
          return { name, status: fields ? 'failed' : 'passed', seconds: 0.01, ...fields };
        }),
      ),
    ),
  );
}

const causesOf = (t, tests) => buildFindings(reportOf(t, tests).report).causes;
const told = (causes) => causes.map(({ amount, traits }) => [amount, ...traits].join(' | '));

for (const [title, failure, expected] of [
  [
    'a word that others pass with',
    ({ type, op, size }) => type === 'f8' && op + size !== 'NN16' && op + size !== 'TN64' && NO_KERNEL,
    ['30 cases | all 30 have f8; 6 others with f8 pass'],
  ],
  [
    'a word that never passes beside one of two others',
    ({ routine, type }) => type === 'f8' && routine !== 'trsm' && NO_KERNEL,
    ['24 cases | f8 with gemm: 12 of 12; f8 with syrk: 12 of 12'],
  ],
  [
    'two words that never pass together',
    ({ routine, op }) => routine === 'trsm' && op === 'TN' && at('unit.hpp:9'),
    ['16 cases of trsm | trsm with TN: 16 of 16'],
  ],
  [
    'one of several values',
    ({ type }) => ['f8', 'f16'].includes(type) && NO_KERNEL,
    ['72 cases | f8: 36 of 36; f16: 36 of 36'],
  ],
  [
    "a routine's failures at several lines of a shared header are one cause",
    ({ routine, type }) => routine === 'gemm' && at(`unit.hpp:${type.slice(1)}`),
    ['48 cases of gemm | gemm: 48 of 48'],
  ],
  [
    'a routine is named once',
    ({ routine, type, op, size }) =>
      routine === 'gemm' && (type.length + size / 16 + op.lastIndexOf('N')) % 3 === 0 && at('unit.hpp:9'),
    ['14 cases of gemm | 34 other cases of gemm pass'],
  ],
  [
    'two routines at one line are two causes',
    ({ routine, op }) => (routine === 'gemm' || (routine === 'syrk' && op === 'NT')) && at('unit.hpp:9'),
    ['48 cases of gemm | gemm: 48 of 48', '16 cases of syrk | syrk with NT: 16 of 16'],
  ],
  [
    'unless one value explains them both',
    ({ type }) => type === 'f16' && at('unit.hpp:9'),
    ['36 cases | f16: 36 of 36'],
  ],
  [
    'a stray failure is named, and does not hide what the others share',
    ({ routine, type, op, size }) =>
      (type === 'f8' || routine + type + op + size === 'gemmf64NN16') && NO_KERNEL,
    ['37 cases | f8: 36 of 36 | and 1 other: quick/gemm.blas3/f64_NN_16'],
  ],
  [
    'two problems with one message are both named',
    ({ routine, type, op }) => (type === 'f8' || (routine === 'trsm' && op === 'TN')) && NO_KERNEL,
    ['48 cases | f8: 36 of 36; trsm with TN: 16 of 16'],
  ],
  [
    'routines are not told apart where hardly anything passes',
    ({ type, op, size }) => type + op + size !== 'f8NN16' && at('unit.hpp:9'),
    ['141 cases | gemm: 47 of 48, trsm: 47 of 48, syrk: 47 of 48'],
  ],
  [
    'a word that a few failures have by luck is not named',
    ({ routine, type, op, size }) =>
      ['gemmf8NN16', 'trsmf8NT32', 'syrkf8TN64'].includes(routine + type + op + size) &&
      because('oom', 'no memory'),
    ['3 cases | gemm: 1 of 48, trsm: 1 of 48, syrk: 1 of 48'],
  ],
  ['everything fails', () => NO_KERNEL, ['144 cases | no case of blas passes']],
  [
    'two cases share nothing worth saying',
    ({ routine, type, op, size }) => routine + type + op === 'gemmf8NN' && size < 64 && NO_KERNEL,
    ['2 cases of gemm'],
  ],
]) {
  t.test(title, async (t) =>
    t.same(told(causesOf(t, [{ name: 'blas', everyCase: grid(failure) }])), expected),
  );
}

t.test('a header that fails for many routines is one cause, which lists the largest', async (t) => {
  const everyCase = grid(({ size }) => size % 3 === 1 && at('unit.hpp:9'), [...'abcdefg']);
  t.match(told(causesOf(t, [{ name: 'blas', everyCase }])), [/^168 cases \| /]);
});

t.test('only the routines that one value explains are joined', async (t) => {
  const failure = ({ routine, type, op }) =>
    (routine === 'trsm' ? op + type === 'TNf64' : type === 'f16') && at('unit.hpp:9');
  const everyCase = grid(failure, ['gemm', 'syrk', 'symm', 'hemm', 'trsm']);
  t.same(told(causesOf(t, [{ name: 'blas', everyCase }])), [
    '48 cases | all 48 have f16; 12 others with f16 pass',
    '4 cases of trsm | trsm with f64 and TN: 4 of 4',
  ]);
});

t.test('the example is one of those that the claim is about', async (t) => {
  const everyCase = grid(
    ({ routine, type, op, size }) =>
      (type === 'f64' || routine + type + op + size === 'gemmf8NN16') && NO_KERNEL,
  );
  t.match(causesOf(t, [{ name: 'blas', everyCase }])[0].example.result.name, '/f64_');
});

t.test('the passes of other tests of the component count too', async (t) => {
  const failure = ({ routine, type }) => routine === 'gemm' && type === 'f8' && NO_KERNEL;
  const oneEach = grid(failure).map((own) => ({ name: own.name, everyCase: [own] }));
  t.same(told(causesOf(t, oneEach)), ['12 cases of gemm in 12 tests | gemm with f8: 12 of 12']);
  const whole = [
    { name: 'a', everyCase: casesOf('A', 20, 'failed', NO_KERNEL) },
    { name: 'b', everyCase: casesOf('B', 20) },
  ];
  t.same(told(causesOf(t, whole)), ['20 cases | A: 20 of 20']);
});

t.test('cases that are only numbered are told by their parameter', async (t) => {
  const failed = [3, 5, 8].map((n) => ({
    ...{ name: `lapack/GETRF.float/${n}`, status: 'failed', seconds: 0, ...at('getrf.hpp:9') },
    parameter: `({ ${n}, 70 }, 'U')`,
  }));
  const [{ traits }] = causesOf(t, [{ name: 'solver', everyCase: [...failed, ...casesOf('Other', 9)] }]);
  t.equal(traits.at(-1), "all 3 have the parameter ({ *, 70 }, 'U')");
});

t.test('a GPU is named only where chance would not put all failures there', async (t) => {
  const overShards = (failing) => {
    const box = new Sandbox(t);
    const shards = [failing, 0].map((amount, index) => {
      const everyCase = casesOf('S', 40).map((own, n) => ({
        ...{ ...own, name: `S.c${2 * n + index}` },
        ...(n < amount && { status: 'failed', ...NO_KERNEL }),
      }));
      return [{ name: 'blas', slice: { index, total: 2 }, everyCase }];
    });
    writeShards(box.path('shards'), shards);
    return buildFindings(mergeRecords([box.path('shards')])).causes[0];
  };
  const [many, few] = [12, 4].map(overShards);
  t.same(many.traits, ['all 12 failed on GPU 0 of node-1; elsewhere 40 like them pass']);
  t.match(shortCommand(many), /^env .* ROCR_VISIBLE_DEVICES=0 /);
  t.same(few.traits, []);
  t.notMatch(shortCommand(few), 'ROCR_VISIBLE_DEVICES');
});

t.test('without the list of passing cases, nothing is claimed about them', async (t) => {
  const { box } = reportOf(t, [{ name: 'blas', everyCase: grid(({ type }) => type === 'f8' && NO_KERNEL) }]);
  rmSync(box.path('shards/1/cases-0.jsonl'));
  t.same(buildFindings(mergeRecords([box.path('shards')])).causes[0].traits, []);
});

t.test('every count in a claim is that of the names', async (t) => {
  const values = fc.subarray(['gemm', 'trsm', 'f8', 'f16', 'f32', 'NN', 'TN', 16, 64], { maxLength: 2 });
  const rule = fc.record({ having: values, oneIn: fc.integer({ min: 1, max: 2 }), line: fc.nat(2) });
  let claims = 0;
  const check = (rules) => {
    let position = 0;
    const everyCase = grid((parameters) => {
      const own = Object.values(parameters);
      const turn = position++;
      const { line } =
        rules.find(({ having, oneIn }) => having.every((v) => own.includes(v)) && turn % oneIn === 0) ?? {};
      return line !== undefined && (line === 0 ? NO_KERNEL : at(`unit.hpp:${line}`));
    });
    const having = (results, list) =>
      results.filter(({ name }) =>
        list.split(/ with |, | and /).every((w) => name.split(/[/._]/).includes(w)),
      );
    const causes = causesOf(t, [{ name: 'blas', everyCase }]);
    const members = causes.map(({ cases }) => [...cases.values()].flat());
    const expect = (found, wanted, claim) => {
      if (found !== Number(wanted)) throw new Error(`${claim}: counted ${found}`);
    };
    expect(members.flat().length, everyCase.filter(({ status }) => status === 'failed').length, 'all');
    for (const [index, { traits, shared }] of causes.entries()) {
      const own = members[index];
      for (const word of shared) expect(having(own, word).length, own.length, `shared ${word}`);
      for (const trait of traits) {
        const [, size, words, passes] = /^all (\d+) have (.*); (\d+) other/.exec(trait) ?? [];
        if (words) {
          expect(having(own, words).length, size, trait);
          expect(having(everyCase, words).filter(({ status }) => status === 'passed').length, passes, trait);
          claims++;
        }
        for (const [, list, part, whole] of trait.matchAll(/(\w[\w, ]*): (\d+) of (\d+)/g)) {
          expect(having(own, list).length, part, trait);
          expect(having(everyCase, list).length, whole, trait);
          claims++;
        }
      }
    }
  };
  fc.assert(fc.property(fc.array(rule, { minLength: 1, maxLength: 3 }), check), { seed: 23, numRuns: 80 });
  t.ok(claims > 80, `${claims} claims`);
});
