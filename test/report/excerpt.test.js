// Which lines of a failure are quoted, and where a name is cut.
import t from 'tap';
import { cutExcerpt, excerptOfCase, excerptOfOutput } from '../../dist/report/excerpt.js';
import { shortenName } from '../../dist/text/printable.js';

const passed = (name, words) => `[ RUN      ] ${name}\n${words}\n[       OK ] ${name} (1 ms)\n`;

t.test('an assertion that a loop repeats is quoted once', async (t) => {
  const message = `${'a.cpp:3: Failure\nwrong\n'.repeat(50)}a.cpp:9: Failure\nalso wrong`;
  t.same(excerptOfCase({ message, outcome: 'failed' }).lines, [
    ...['a.cpp:3: Failure', 'wrong'],
    ...['a.cpp:9: Failure', 'also wrong'],
  ]);
});

t.test('a quote starts at the assertion that shows the cause, and has none that was cut off', async (t) => {
  const message =
    'a.cpp:3: Failure\nwrong\na.cpp:7: Expected\n  hipMemcpy()\n    Which is: 700\na.cpp:9: Exp…';
  const { lines, focus } = excerptOfCase({ message, outcome: 'failed' }, { line: 'Which is: 700' });
  t.same(lines.slice(focus), ['a.cpp:7: Expected', '  hipMemcpy()', '    Which is: 700']);
  const cut = excerptOfCase(
    { message: 'a.cpp:3: Failure\nno kernel im…', outcome: 'failed' },
    { line: 'no kernel image' },
  );
  t.same(cut.lines, ['no kernel image', 'a.cpp:3: Failure']);
});

t.test('a crash is quoted from the start of its own case', async (t) => {
  const output = `${passed('S.a', 'fine')}[ RUN      ] S.b\nlast words\n`;
  t.same(excerptOfCase({ outcome: 'crashed', execution: { output } }).lines, ['last words']);
});

t.test("a process's excerpt leaves out what its passing cases printed", async (t) => {
  const output = `version 1\n${passed('S.a', 'fine')}${passed('S.b', 'fine')}64 bytes were not freed\n`;
  t.same(excerptOfOutput(output).lines, ['version 1', '64 bytes were not freed']);
});

t.test('a short excerpt keeps the line that shows the cause, and else the end', async (t) => {
  const output = Array.from({ length: 30 }, (_, n) => `line ${n}.`).join('\n');
  const cut = (line) => cutExcerpt(excerptOfOutput(output, { line }), 2);
  t.same(cut('line 7.'), ['line 7.', 'line 8.']);
  t.same(cut(undefined), ['line 28.', 'line 29.']);
  t.same(cut('from the middle of the log'), ['from the middle of the log', 'line 0.']);
});

t.test('a long name is cut where it equals its neighbour', async (t) => {
  const name = (size) => `quick/gemm.blas3/f32_alpha_1_beta_0_lda_128_ldb_128_ldc_128_size_${size}`;
  const short = shortenName(name(512), name(64), 40);
  t.match(short, /^quick\/gemm.blas3\/.*…512$/);
  t.equal(short.length, 40);
  t.match(shortenName(name(512), undefined, 40), /^quick\/gemm.{9}….{17}512$/, 'alone, it keeps both ends');
  t.equal(shortenName(name(512), name(64), 100), name(512));
});
