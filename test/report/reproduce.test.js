import t from 'tap';
import { Sandbox } from '../support/sandbox.js';

t.test('a reproduction command leaves out the fixtures that its run left out', async (t) => {
  const box = new Sandbox(t);
  box.write(
    'rocm/bin/p/CTestTestfile.cmake',
    `add_test(set.up /bin/true)
add_test(other /bin/true)
add_test(user /bin/false)
set_tests_properties(set.up PROPERTIES FIXTURES_SETUP F)
set_tests_properties(user PROPERTIES FIXTURES_REQUIRED F)
`,
  );
  const command = /--test user --exclude-regex '\^set\\\.up\$'$/m;
  const first = await box.run(['-E', 'set|other']);
  t.match(first.stdout, command);
  t.match((await box.run(['--rerun', first.out])).stdout, command);
  t.match((await box.run()).stdout, /--test user$/m);
});
