import { execaSync } from 'execa';
import t from 'tap';
import { Stacks } from '../support/stacks.js';
import { requireTool } from '../support/tools.js';

const SOURCE = `#include <gtest/gtest.h>
extern "C" int aa(), bb();
TEST(Blas, Gemm) { EXPECT_EQ(aa(), 0); }
TEST(Blas, Trsm) { EXPECT_EQ(bb(), 0); }
TEST(Blas, Broken) { FAIL(); }`;

t.test('isolate finds the library behind one case, in a test that fails on both prefixes', async (t) => {
  const box = new Stacks(t, (prefix) => ['aa', 'bb'].forEach((name) => prefix.library(name)));
  const program = box.path('program');
  const libraries = [`-L${box.good.path('lib')}`, '-laa', '-lbb', '-lgtest', '-lgtest_main', '-pthread'];
  execaSync(requireTool('g++', 'Install g++ and libgtest-dev'), ['-xc++', '-', '-o', program, ...libraries], {
    input: SOURCE,
  });
  for (const prefix of [box.good, box.bad]) prefix.payload([{ name: 'check', command: [program] }]);

  t.equal((await box.isolate()).conclusion, 'fails-on-both');
  t.hasStrict(await box.isolate(['--case', 'Blas.Trsm']), { culprits: ['libbb.so.1'], cases: ['Blas.Trsm'] });
  t.same((await box.json([...box.args.slice(0, -2), '--case', 'Blas.Gemm'])).culprits, ['libaa.so.1']);
  t.match(await box.cli([...box.args, '--case', 'Blas.Gone']), { exitCode: 4, stderr: /Blas.Gone/ });
});
