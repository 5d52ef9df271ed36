import { writeFileSync } from 'node:fs';
import t from 'tap';
import { knownFailuresFor, readKnownFailures } from '../../dist/verdict/knownFailureFile.js';
import { KnownFailures } from '../../dist/verdict/knownFailures.js';
import { mergeRecords } from '../../dist/verdict/verdict.js';
import { portion, record, writeAll } from '../support/records.js';

const file = `${(t.recordsFolder = t.testdir())}/known.yaml`;
const merge = (records, policy) => mergeRecords([writeAll(t, records)], policy);
const entry = (fields) => ({ reason: 'bug 7', source: 'known.yaml:3', ...fields });
const knowing = (fields, header) => record({ knownFailures: [entry(fields)], ...header });

function read(text) {
  writeFileSync(file, text);
  return readKnownFailures([file]);
}

t.test('a file gives the entries for an architecture and its components', async (t) => {
  const text = `version: 1
failures:
  - test: a
    reason: always
  - case: B.*
    arch: [gfx90a, gfx94X]
    component: BLAS
    flaky: true
    reason: sometimes
  - { test: c, arch: gfx1100, reason: elsewhere }
  - { test: d, component: fft, reason: not run }
`;
  const listed = read(text);
  t.same(knownFailuresFor(listed, ['gfx942'], ['blas']), [
    { test: 'a', reason: 'always', source: `${file}:3` },
    { case: 'B.*', component: 'blas', flaky: true, reason: 'sometimes', source: `${file}:5` },
  ]);
  t.equal(knownFailuresFor(listed, [], ['blas']).length, 1);
  t.same(read(`\ufeff${text.replaceAll('\n', '\r\n')}`), listed);
  t.same(read('version: 1\nfailures:\n# none\n'), []);
});

t.test('a malformed file is refused with its line', async (t) => {
  const start = 'version: 1\nfailures:\n  - test: a\n    reason: r\n';
  for (const [text, message] of [
    ['', /:1: version: expected "version: 1"/],
    ['version: 2\nfailures: []', /:1: version: version 2 is newer/],
    [`${start}  - test: b\n`, /:5: failures.1.reason: the key is missing/],
    [`${start}  - reason: r\n`, /:5: failures.1: an entry needs a test or a case/],
    [`${start}  - b\n`, /:5: failures.1: expected an entry/],
    [`${start}    flakey: true\n`, /:5: failures.0.flakey: unknown key. Did you mean "flaky"/],
    [`${start}    arch: MI300\n`, /:5: failures.0.arch: expected an architecture/],
    [`${start}    case: 12\n`, /:5: failures.0.case: expected text/],
    [`${start}  - case: *Foo\n    reason: r\n`, /:5: .*quotes/],
    [`${start}\treason: r\n`, /:5: /],
  ])
    t.throws(() => read(text), { exitCode: 2, message }, String(message));
});

t.test('only * is special in a name, and an entry for a test covers its cases', async (t) => {
  const expects = (fields, caseName) =>
    new KnownFailures([entry(fields)]).expecting({ component: 'blas', name: 'suite' }, caseName) !==
    undefined;
  t.same(
    [
      expects({ case: 'A.*/1' }, 'A.b/1'),
      expects({ test: 's*e' }, 'x'),
      expects({ test: 'suite', case: 'x' }, 'x'),
    ],
    [true, true, true],
  );
  t.same(
    [
      expects({ case: 'A.b' }, 'Axb'),
      expects({ case: 'ab*bc' }, 'abc'),
      expects({ case: '*' }),
      expects({ test: 'other', case: 'x' }, 'x'),
      expects({ test: 'suite', component: 'fft' }),
    ],
    [false, false, false, false, false],
  );
});

t.test('an expected failure fails nothing, and proves nothing', async (t) => {
  const both = knowing({ test: 't' }, { tests: ['t', 'u'] })
    .run({ status: 'crashed' })
    .run({ name: 'u' });
  t.match(merge(both, { strict: true }), {
    exitCode: 0,
    counts: { 'expected-failure': 1, passed: 1 },
    notices: { length: 0 },
  });
  t.match(merge(knowing({ test: 't' }).run({ status: 'failed' })), {
    exitCode: 4,
    problems: [/everything that ran failed as expected/],
  });

  const cases = { a: 'passed', b: 'failed' };
  t.match(merge(knowing({ case: 'b' }).run({ cases })).suites[0], {
    exitCode: 0,
    tests: [
      { outcome: 'expected-failure', caseResults: [{ outcome: 'expected-failure', explanation: /bug 7/ }] },
    ],
  });
});

t.test('it excuses nothing else', async (t) => {
  const cases = { a: 'passed', b: 'crashed' };
  const exitCode = (fields, execution) =>
    merge(
      knowing(fields, { tests: ['u', 't'] })
        .run({ name: 'u' })
        .run(execution),
    ).exitCode;
  t.equal(exitCode({ case: 'b' }, { cases, rest: [portion('cd')] }), 4, 'the cases after it');
  t.equal(exitCode({ test: 't' }, { cases, unreached: {} }), 4, 'also with an entry for the whole test');
  t.equal(
    exitCode({ test: 't' }, { status: 'crashed', framework: 'GoogleTest', unreached: {} }),
    4,
    'or when they were not observed',
  );
  t.equal(exitCode({ case: 'b' }, { cases, status: 'crashed' }), 1, 'a failure outside the case');
  t.equal(exitCode({ test: 't' }, { status: 'not-run' }), 1, 'a test that did not start');
});

t.test('one that passes is a notice, and fails under --strict unless it is marked flaky', async (t) => {
  for (const [fields, name] of [
    [{ test: 't' }, 't'],
    [{ case: 'b' }, 'b'],
  ]) {
    const passing = (more) => knowing({ ...fields, ...more }).run({ cases: { a: 'passed', b: 'passed' } });
    t.match(merge(passing()), {
      exitCode: 0,
      notices: [`${name} passed, but is listed as a known failure (known.yaml:3: bug 7)`],
    });
    t.equal(merge(passing(), { strict: true }).exitCode, 1);
    t.match(merge(passing({ flaky: true }), { strict: true }), { exitCode: 0, notices: { length: 0 } });
  }
});

t.test('an entry is idle only if no shard has what it names', async (t) => {
  const shard = (index, name, cases) =>
    knowing({ case: name, flaky: true }, { sliced: true, shard: { index, total: 2 } }).run({ cases });
  const both = (name) => merge([shard(1, name, { a: 'passed' }), shard(2, name, { b: 'skipped' })]).notices;
  t.same(both('b'), []);
  t.match(both('z'), [/match nothing that was selected: z \(known.yaml:3\)/]);
  t.same(merge(shard(1, 'z', { a: 'passed' })).notices, [], 'a missing shard may have it');
  t.match(merge(knowing({ test: 'gone' }).run()).notices, [/match nothing .*gone/]);
});
