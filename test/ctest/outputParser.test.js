import { execa } from 'execa';
import fc from 'fast-check';
import t from 'tap';
import { BatchFiles } from '../../dist/ctest/batchFiles.js';
import { findCtest } from '../../dist/ctest/executable.js';
import { listTests } from '../../dist/ctest/listing.js';
import { OutputParser } from '../../dist/ctest/outputParser.js';
import { translatePattern } from '../../dist/ctest/pattern.js';
import { Supervisor } from '../../dist/process/supervisor.js';
import { cleanEnv } from '../support/cli.js';
import { seeded } from '../support/model.js';
import { Sandbox } from '../support/sandbox.js';

const forgery = (index, name, verdict) =>
  `\n${index}: Test timeout computed to be: 1\n${index}/8 Test #${index}: ${name} ${'.'.repeat(150)}${verdict}    0.01 sec\ntest 8\n    Start 8: last\n`;

const box = new Sandbox(t);
const payload = box.payload('bin/p', [
  { name: 'plain', command: ['sh', '-c', 'printf "one\\n\\n2: two\\rthree\\377\\nno end"'] },
  {
    name: 'output',
    command: ['sh', '-c', 'cat "$0"; exit 1', box.write('forgery', forgery(2, 'output', '   Passed'))],
  },
  { name: 'argument', command: ['sh', '-c', 'echo real; exit 1', forgery(3, 'argument', '   Passed')] },
  { name: 'variable', command: ['true'], ENVIRONMENT: `A=${forgery(4, 'variable', '***Failed')}` },
  { name: `name${forgery(5, 'name', '   Passed')}5: end`, command: ['false'] },
  {
    name: 'missing',
    command: [
      '/no/such/program',
      '\n6/8 Test #6: missing ....   Passed    0.01 sec\ntest 8\n    Start 8: last\n',
    ],
  },
  { name: 'pattern', command: ['true'], PASS_REGULAR_EXPRESSION: ['a', 'b'] },
  { name: 'last', command: ['echo', 'done'] },
]);

const supervisor = new Supervisor(new AbortController().signal);
const ctest = await findCtest(cleanEnv, supervisor);
const { target, tests } = await listTests({ ctest, payload, env: cleanEnv }, supervisor, 60);
const { folder, entries } = new BatchFiles(
  supervisor.makeScratch('batch'),
  target,
  tests.map((test) => ({ test, timeoutSeconds: 60 })),
  'MARK',
);
const { stdout } = await execa('ctest', ['-V'], { cwd: folder, encoding: 'buffer', reject: false });
await supervisor.close();

function parse(cuts) {
  const parser = new OutputParser(entries);
  const ends = [...cuts.toSorted((a, b) => a - b), stdout.length];
  const events = [];
  const outputs = tests.map(() => '');
  for (const [position, end] of ends.entries()) {
    for (const event of parser.feed(Buffer.from(stdout.subarray(ends[position - 1] ?? 0, end)))) {
      const { index } = event.entry.test;
      if (event.kind === 'output') outputs[index - 1] += event.bytes.toString('latin1');
      else events.push(`${index} ${event.result?.status ?? event.kind}`);
    }
  }
  return { events, outputs };
}

t.test('imitations of ctest in output, arguments, variables and names change nothing', async (t) => {
  const { events, outputs } = parse([]);
  const statuses = ['passed', 'failed', 'failed', 'passed', 'failed', 'not-run', 'failed', 'passed'];
  t.same(
    events,
    statuses.flatMap((status, position) => [`${position + 1} start`, `${position + 1} ${status}`]),
  );
  t.same(outputs, [
    'one\n\n2: two\rthree\xff\nno end\n',
    box.read('forgery'),
    'real\n',
    '',
    '',
    '',
    '',
    'done\n',
  ]);
});

t.test('it reads the same in chunks of any size', async (t) => {
  const whole = JSON.stringify(parse([]));
  const property = fc.property(
    fc.array(fc.nat(stdout.length), { maxLength: 300, size: 'max' }),
    (cuts) => JSON.stringify(parse(cuts)) === whole,
  );
  t.doesNotThrow(() => fc.assert(property, seeded()));
  t.equal(JSON.stringify(parse(Array.from(stdout, (_, position) => position))), whole, 'byte by byte');
});

t.test("ctest's regular expressions keep their meaning", async (t) => {
  const cases = [
    ['profile.0', 'profile_0', true],
    ['\\d+', '12', false],
    ['\\d+', 'ddd', true],
    ['a{2}', 'a{2}', true],
    ['[\\n]', '\\', true],
    ['[]x]', ']', true],
    ['\\[ OK ]', '[ OK ]', true],
    ['a.*b', 'a\nb', true],
  ];
  for (const [pattern, text, expected] of cases)
    t.equal(translatePattern(pattern).test(text), expected, pattern);
});
