// Uses the first ctest on PATH, so another version can be put there.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import t from 'tap';
import { formatDefinition, formatEntry } from '../../dist/ctest/entries.js';
import { definitionFrom } from '../../dist/ctest/jsonTest.js';

const ODD = [
  '',
  'a;b',
  '[',
  ']]',
  '${HOME}',
  '@x@',
  '"',
  '\\',
  'a\\;b',
  'PROPERTIES',
  'NAME',
  '#',
  'a\nb',
  '$<1:é>',
];

function list(folder, text) {
  writeFileSync(join(folder, 'CTestTestfile.cmake'), text);
  return JSON.parse(execaSync('ctest', ['--show-only=json-v1'], { cwd: folder }).stdout).tests;
}

t.test('every argument and item reaches the test as it was given', async (t) => {
  const cwd = t.testdir();
  const name = 'a test; [with ${odd} "text"';
  const script =
    'fs.writeFileSync(1, `got ${JSON.stringify([process.argv.slice(1), process.env.A, process.env.B])}`)';
  const properties = { ENVIRONMENT: ['A=[x;y', 'B=\\'], TIMEOUT: 90.5, WILL_FAIL: false, COST: undefined };
  const [listed] = list(
    cwd,
    formatEntry({ name, command: [process.execPath, '-e', script, '--', ...ODD], properties }),
  );
  t.equal(listed.name, name);
  const { stdout } = execaSync('ctest', ['-V'], { cwd });
  t.strictSame(JSON.parse(/^1: got (.*)$/m.exec(stdout)[1]), [ODD, '[x;y', '\\']);
  t.throws(() => formatEntry({ name: 'PROPERTIES', command: ['true'], properties }), /named PROPERTIES/);
});

t.test('a definition that is made from the listing is listed the same again', async (t) => {
  const folder = t.testdir();
  const [original] = list(
    folder,
    String.raw`add_test(t /bin/true)
set_tests_properties(t PROPERTIES LABELS "b;a" DEPENDS "x;y" FIXTURES_REQUIRED f RESOURCE_LOCK "l;m" COST 2.5
  ENVIRONMENT "A=1\;2;B=[" ENVIRONMENT_MODIFICATION "P=path_list_append:/x" REQUIRED_FILES /bin/sh WILL_FAIL ON
  PASS_REGULAR_EXPRESSION "ok\;go;\\[" FAIL_REGULAR_EXPRESSION bad SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]"
  SKIP_RETURN_CODE 0 TIMEOUT 7 TIMEOUT_AFTER_MATCH "5;ready" RUN_SERIAL ON PROCESSORS 2 PROCESSOR_AFFINITY ON
  RESOURCE_GROUPS "2,gpus:1,memory:3;gfx942:1" MEASUREMENT a=1 WORKING_DIRECTORY /usr TIMEOUT_SIGNAL_NAME SIGTERM)`,
  );
  const [again] = list(folder, formatDefinition('t', definitionFrom(original)));
  t.ok(original.properties.length >= 20);
  t.strictSame(again, original);
});
