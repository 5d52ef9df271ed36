import { execa } from 'execa';
import t from 'tap';
import { Sandbox } from '../support/sandbox.js';

t.test('a library that the load preloads, and that prints, spoils no variable', async (t) => {
  const box = new Sandbox(t);
  const talkers = ['constructor', 'destructor'].map(
    (when) => `__attribute__((${when})) static void ${when}(void) { puts("loaded"); }`,
  );
  const source = box.write('talker.c', ['#include <stdio.h>', ...talkers].join('\n'));
  const library = box.path('talker.so');
  await execa('cc', ['-shared', '-fPIC', source, '-o', library]);
  const names = async (code) => {
    box.payload('bin/p', [{ name: 'a', sh: 'export -p > "$BOX/env"' }], code);
    t.equal((await box.run()).exitCode, 0);
    return box.read('env').match(/(?<=^export )(?!ROCM_CTEST_)\w+/gm);
  };
  const plain = await names('');
  t.same(await names(`set(ENV{LD_PRELOAD} ${library})`), [...plain, 'LD_PRELOAD'].sort());
});
