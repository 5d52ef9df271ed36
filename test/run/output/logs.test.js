import { readFileSync, statSync } from 'node:fs';
import { parseXml } from '@rgrove/parse-xml';
import t from 'tap';
import { readJson } from '../../support/cli.js';
import { Sandbox } from '../../support/sandbox.js';

t.test('the log gets a flood whole, the reports its head and tail, and the console its tail', async (t) => {
  const box = new Sandbox(t);
  const sh =
    'echo HEAD; head -c 20000000 /dev/zero | tr "\\0" x; echo; yes 0123456789abcdefghi | head -n 500000; echo TAIL; exit 1';
  box.payload('bin/p', [{ name: 'flood', sh }]);
  const { exitCode, stdout, out } = await box.run();
  t.equal(exitCode, 1);
  t.equal(statSync(`${out}/logs/p.flood.log`).size, 5 + 20_000_001 + 10_000_000 + 5);
  t.match(readFileSync(`${out}/junit.xml`, 'utf8'), /HEAD[^]*left out[^]*TAIL/);
  t.match(stdout, /\| TAIL\n.* log: .*p.flood.log\n/);
  t.ok(stdout.length < 100_000);
  for (const file of ['events.jsonl', 'junit.xml']) t.ok(statSync(`${out}/${file}`).size < 100_000, file);
});

t.test('invalid UTF-8 and control bytes reach the log as they are, and break no report', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [
    { name: 'bytes', sh: "printf 'a\\377\\376 \\001\\033]0;title\\007 ]]> <b>&\\357\\277\\277\\n'; exit 1" },
  ]);
  const { exitCode, stdout, out } = await box.run();
  t.equal(exitCode, 1);
  t.equal(
    readFileSync(`${out}/logs/p.bytes.log`, 'latin1'),
    'a\xff\xfe \x01\x1b]0;title\x07 ]]> <b>&\xef\xbf\xbf\n',
  );
  t.notMatch(stdout, /[\x00-\x08\x1b]/);
  t.match(parseXml(readFileSync(`${out}/junit.xml`, 'utf8')).text, '\\x01\\x1b]0;title\\x07 ]]> <b>&');
  t.equal(readJson(out, 'summary.json').counts.failed, 1);
});

t.test('a name that is not UTF-8 still runs', async (t) => {
  const box = new Sandbox(t);
  box.write(
    'rocm/bin/p/CTestTestfile.cmake',
    Buffer.from('add_test(caf\xe9_test true)\nadd_test(b false)\n', 'latin1'),
  );
  t.match(await box.run(), { exitCode: 1, stdout: /2 tests: 1 passed, 1 failed/ });
});

t.test('only --verbose shows the output of a pass', async (t) => {
  const box = new Sandbox(t);
  box.payload('bin/p', [{ name: 'a', sh: 'echo "all $((1 + 1)) well"' }]);
  t.notMatch((await box.run()).stdout, 'all 2 well');
  t.match((await box.run(['--verbose'])).stdout, /START a\n +\| all 2 well\n +PASS/);
});
