import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { bin, root } from '../support/cli.js';
import { RealSandbox } from './support/realSandbox.js';

t.test('the README shows lines that a run of the real rocBLAS prints', async (t) => {
  const box = await RealSandbox.open(t, { hip: 'stand-in', gpus: 1 });
  const { stdout } = await box.run(['rocblas'], {
    env: {
      HIP_STAND_IN_FAULT: 'memory-fault',
      HIP_STAND_IN_AT: '300',
      HIP_STAND_IN_ONCE: box.path('struck'),
    },
  });
  const [, shown] = /^```text\n(.*?)\n```$/ms.exec(readFileSync(join(root, 'README.md'), 'utf8'));
  const printed = stdout.replaceAll(`node ${bin}`, 'rocm-ctest');
  // "…" stands for what the README leaves out.
  for (const part of shown.split(/[…\n]/)) if (part.trim()) t.match(printed, part.trim());
});
