import t from 'tap';
import { compileFilter } from '../../dist/frameworks/googletest/filter.js';
import { Output } from '../../dist/frameworks/googletest/output.js';
import { Stream } from '../../dist/frameworks/googletest/stream.js';
import { UnownedEvents } from '../../dist/frameworks/googletest/unowned.js';

function outputOf(text, step = text.length) {
  const output = new Output();
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += step) output.feed(bytes.subarray(at, at + step));
  return output;
}

/** The events of a run of one suite, in which the cases pass. */
function eventsOf(...names) {
  const cases = names.flatMap((name) => [`TestStart&name=${name}`, 'TestEnd&passed=1&elapsed_time=1500ms']);
  const opening = ['TestProgramStart', 'TestIterationStart&iteration=0', 'TestCaseStart&name=S'];
  const closing = ['TestCaseEnd&passed=1', 'TestIterationEnd&passed=1', 'TestProgramEnd&passed=1'];
  return [...opening, ...cases, ...closing].map((event) => `event=${event}\n`).join('');
}

t.test('the output reads the same however it is cut', async (t) => {
  const brief = [
    'no line break before a/b.cc:7: Failure',
    '\x1b[0;31m[  FAILED  ] \x1b[mS.é/0, where GetParam() = 4 (1 ms)',
    'b.cc:9: Skipped\r',
    '[==========] 5 tests from 1 test suite ran. (1 ms total)',
    '[  PASSED  ] 2 tests.',
    '[  SKIPPED ] 2 tests.',
    '[ PASSED   ] 2 tests.\n',
  ].join('\n');
  for (const step of [1, 7, 1000]) {
    const output = outputOf(brief, step);
    t.same(output.end().cases, { ran: 5, passed: 2, skipped: 2, failed: 1 });
    t.same([output.failedNames.size, output.failedNames.has('S.é/0')], [1, true]);
    t.same([...output.failedAt, ...output.skippedAt], ['b.cc:7', 'b.cc:9']);
  }
  t.equal(outputOf('[  FAILED  ] something else\n').end(), undefined);
});

t.test('events read the same however they are cut, and a huge one is shortened', async (t) => {
  const results = [];
  const listener = { started() {}, finished: (result) => results.push(result) };
  const stream = new Stream({ index: 2, total: 5 }, listener, new Output());
  for (const character of eventsOf('a&b', 'c')) stream.feed(character);
  t.match(results, [
    { name: 'S.a&b', position: 2, seconds: 1.5, first: true },
    { name: 'S.c', position: 7, first: undefined },
  ]);

  stream.feed('event=TestStart&name=d\nevent=TestPartResult&file=f&line=1&message=');
  for (let piece = 0; piece < 100; piece++) stream.feed('x'.repeat(100_000));
  stream.feed('\n');
  t.equal(stream.describe().running.message.length, 8000);
});

t.test('events of unknown ownership count only if the test vouches for them', async (t) => {
  const closing = (count) =>
    `[==========] Running ${count} tests from 1 test suite.\n[==========] ${count} tests from 1 test suite ran.\n[  PASSED  ] ${count} tests.\n`;
  const vouched = (senders, printed, traces) => {
    const events = new UnownedEvents();
    for (const [at, names] of senders.entries()) events.texts.set(at + 1, [eventsOf(...names)]);
    return events.findOwnSenders({
      known: [],
      recent: new Set(),
      output: outputOf(printed, 100),
      hasRun: true,
      isDirect: true,
      ...traces,
    });
  };
  t.strictSame(vouched(['ab'], ''), [1], 'alone');
  t.strictSame(vouched(['ab'], '', { hasRun: false }), undefined, 'but no program ran');
  t.strictSame(vouched(['x', 'ab'], closing(2)), [2], 'only one fits the output');
  t.strictSame(vouched(['ab', 'b'], closing(2) + closing(1), { isDirect: false }), [1], "a case's copy");
  t.strictSame(
    vouched(['ab', 'c'], closing(2) + closing(1), { isDirect: false }),
    [1, 2],
    'a further program',
  );
  t.strictSame(vouched(['xy', 'ab'], closing(2)), undefined, 'a forgery fits too');
  t.strictSame(
    vouched(['a', 'bc'], closing(1) + closing(2), { isDirect: false }),
    [1, 2],
    'both fit together',
  );
  t.strictSame(
    vouched(['a', 'x', 'bc'], closing(1) + closing(2), { isDirect: false }),
    undefined,
    'one too many',
  );
});

t.test('a filter matches as in GoogleTest', async (t) => {
  const kept = (filter) => ['A.a', 'A.ab', 'B.a-b'].filter(compileFilter(filter));
  t.same(['*', '', 'A.?', '-A.*', '*a*-*.a-b:A.a', 'B.a-b'].map(kept), [
    ['A.a', 'A.ab', 'B.a-b'],
    [],
    ['A.a'],
    ['B.a-b'],
    ['A.ab'],
    [],
  ]);
  t.notOk(compileFilter(`${'*a'.repeat(50)}b`)('a'.repeat(500)));
});

t.test('the output remembers the latest of a flood of failed names', async (t) => {
  const output = new Output();
  for (let n = 0; n < 30_000; n++) output.feed(Buffer.from(`[  FAILED  ] S.c${n} (0 ms)\n`));
  t.same(
    ['S.c0', 'S.c20000', 'S.c29999'].map((name) => output.failedNames.has(name)),
    [false, true, true],
  );
});
