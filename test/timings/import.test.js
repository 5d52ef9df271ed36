import { execa } from 'execa';
import t from 'tap';
import { readJson } from '../support/cli.js';
import { Sandbox } from '../support/sandbox.js';

const timingsOf = (seconds) => JSON.stringify({ version: 1, seconds });

t.test("import-timings reads ctest's cost data and JUnit, and ours", async (t) => {
  const box = new Sandbox(t);
  const payload = box.payload('bin/p', [
    { name: 'with 2 spaces', sh: 'sleep 0.2' },
    '007',
    { name: 'off', DISABLED: 'ON' },
  ]);
  await execa('ctest', ['--output-junit', box.path('ctest.xml')], { cwd: payload, env: box.env });
  const { out } = await box.run();
  const sources = [
    [`${payload}/Testing/Temporary/CTestCostData.txt`, '--component', 'p'],
    ['ctest.xml', '--component', 'p'],
    [`${out}/junit.xml`],
  ];
  for (const args of sources) {
    const { seconds } = JSON.parse((await box.cli(['import-timings', ...args])).stdout);
    t.same(Object.keys(seconds.p), ['007', 'with 2 spaces'], args[0]);
    t.ok(seconds.p['with 2 spaces'] >= 0.2);
  }
  box.write('cut.xml', box.read('ctest.xml').slice(0, -20));
  box.write('kept.json', timingsOf({ q: { a: 1 } }));
  const into = (...args) => box.cli(['import-timings', ...args, '--output', 'kept.json']);
  t.match(await into('cut.xml', '--component', 'p'), { exitCode: 2, stderr: /cut.xml is not well-formed/ });
  t.match(await into('ctest.xml'), { exitCode: 2, stderr: /Pass --component/ });
  await into('ctest.xml', '--component', 'p');
  t.same(Object.keys(readJson(box.dir, 'kept.json').seconds), ['p', 'q']);
});
