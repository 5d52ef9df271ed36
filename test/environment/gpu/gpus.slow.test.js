import { rmSync } from 'node:fs';
import fc from 'fast-check';
import t from 'tap';
import { applyChanges } from '../../../dist/environment/changes.js';
import { detectGpus, uncorrectableErrors } from '../../../dist/environment/gpu/gpus.js';
import { pinTo, resolveConflicts, visibleGpus } from '../../../dist/environment/gpu/visibility.js';
import { readEvents } from '../../support/cli.js';
import { seeded } from '../../support/model.js';
import { Sandbox } from '../../support/sandbox.js';

const [ROCR, HIP, CUDA, ORDINAL] = [
  'ROCR_VISIBLE_DEVICES',
  'HIP_VISIBLE_DEVICES',
  'CUDA_VISIBLE_DEVICES',
  'GPU_DEVICE_ORDINAL',
];
const DEVICES = ['aa00', 'ab00', 'cc00', 'cc00'].map((id) => ({ uuid: `GPU-${id.padEnd(16, '0')}` }));
const visible = (env) => visibleGpus(DEVICES, env).gpus.map(({ index }) => index);

t.test('the visibility variables nest, each with its own rules', async (t) => {
  const cases = [
    [{}, [0, 1, 2, 3]],
    [{ [ROCR]: '' }, []],
    [{ [HIP]: '', [CUDA]: '0' }, []],
    [{ [ROCR]: '3,1', [HIP]: '1' }, [1]],
    [{ [ROCR]: '2,3', [CUDA]: '2,3' }, []],
    [{ [HIP]: '2', [CUDA]: '0' }, [2]],
    [{ [ROCR]: '1,junk,2' }, [1]],
    [{ [HIP]: '1,-1,2' }, [1]],
    [{ [HIP]: '1,4,2' }, [1]],
    [{ [ROCR]: '0,0,1' }, [0]],
    [{ [HIP]: '0,0,1' }, [0, 1]],
    [{ [ROCR]: 'GPU-AB,GPU-a,0' }, [1]],
    [{ [HIP]: 'GPU-cc,GPU-AB' }, [2]],
    [{ [ORDINAL]: '1' }, [0, 1, 2, 3]],
  ];
  for (const [env, expected] of cases) t.same(visible(env), expected, JSON.stringify(env));
});

t.test('for any lists, a pinned lane sees exactly its own GPU of the allocation', async (t) => {
  const entry = fc.oneof(fc.nat(4).map(String), fc.constantFrom('GPU-a', 'GPU-ab', '-1', ''), fc.string());
  const list = fc.array(entry, { maxLength: 5 }).map((entries) => entries.join(','));
  const environments = fc.record(
    { [ROCR]: list, [HIP]: list, [CUDA]: list, [ORDINAL]: list },
    { requiredKeys: [] },
  );
  const property = fc.property(environments, (env) => {
    const { gpus } = visibleGpus(DEVICES, env);
    const outer = visible({ [ROCR]: env[ROCR] });
    return (
      new Set(gpus).size === gpus.length &&
      gpus.every(
        (gpu) => outer.includes(gpu.index) && `${visible(applyChanges(env, pinTo(gpu)))}` === `${gpu.index}`,
      ) &&
      `${visible(applyChanges(env, resolveConflicts(env)))}` === `${visible(env)}`
    );
  });
  t.doesNotThrow(() => fc.assert(property, seeded(1000)));
});

t.test('variables that contradict the one in force are dropped', async (t) => {
  const dropped = (env) => resolveConflicts(env).map(({ name }) => name);
  t.same(dropped({ [HIP]: '0', [CUDA]: '1', [ORDINAL]: '4' }), [ORDINAL, CUDA]);
  t.same(dropped({ [HIP]: '', [ORDINAL]: '4' }), []);
  t.same(dropped({ [CUDA]: '0', [ORDINAL]: '4' }), [ORDINAL]);
  const same = { [ROCR]: '2,3', [CUDA]: '2,3', [ORDINAL]: '2,3' };
  t.same(dropped(same), []);
  t.same(dropped({ ...same, SLURM_JOB_ID: '7' }), [CUDA, ORDINAL]);
});

function machine(t, versions) {
  const box = new Sandbox(t);
  box.payload('bin/p', ['a']);
  if (versions) box.gpus(versions);
  return box;
}
const gpusOf = async (box, env) => readEvents((await box.run([], { env })).out)[0].gpus;

t.test('the topology gives the GPUs in numeric order, less those that cannot be opened', async (t) => {
  const box = machine(t, [...Array(9).fill(90010), 110501, 120001]);
  rmSync(box.path('system/dev/dri/renderD128'));
  const env = { [ROCR]: '7,8,9' };
  t.same(await gpusOf(box, env), [
    { index: 7, arch: 'gfx90a' },
    { index: 8, arch: 'gfx1151' },
    { index: 9, arch: 'gfx1201' },
  ]);
  t.same(await gpusOf(box, { [ROCR]: 'GPU-abcd00000000000a', HSA_OVERRIDE_GFX_VERSION: '9.0.10' }), [
    { index: 9, arch: 'gfx90a' },
  ]);
});

t.test(
  'an override for one node beats the general one, and nodes are numbered as the runtime does',
  async (t) => {
    const box = machine(t, [110002, 110002, 100306]);
    rmSync(box.path('system/dev/dri/renderD128'));
    const archs = async (env) => (await detectGpus({ ...box.env, ...env }, {})).gpus.map(({ arch }) => arch);
    t.same(await archs({ HSA_OVERRIDE_GFX_VERSION_1: '11.0.0' }), ['gfx1100', 'gfx1036']);
    t.same(await archs({ HSA_OVERRIDE_GFX_VERSION: '11.0.0', HSA_OVERRIDE_GFX_VERSION_2: '10.3.0' }), [
      'gfx1100',
      'gfx1030',
    ]);
  },
);

t.test(
  'a GPU has its PCI address, and an error count that is unknown unless the driver gives it',
  async (t) => {
    const box = machine(t, [90402]);
    box.write(
      'system/sys/class/kfd/kfd/topology/nodes/1/properties',
      `simd_count 4\ngfx_target_version 90402\ndrm_render_minor 128\ndomain 1\nlocation_id ${0xc109}\n`,
    );
    const [gpu] = (await detectGpus(box.env, {})).gpus;
    t.equal(gpu.pci, '0001:c1:01.1');
    const after = (file, text) => {
      box.write(`system/sys/class/drm/renderD128/device/ras/${file}`, text);
      return uncorrectableErrors(box.env, gpu);
    };
    t.equal(uncorrectableErrors(box.env, gpu), undefined);
    t.equal(after('features', 'feature mask: 0x3\n'), undefined);
    t.equal(after('gfx_err_count', 'ue: 0\nce: 7\n'), 0);
    t.equal(after('umc_err_count', 'Query currently inaccessible\n'), undefined);
    t.equal(after('aca_umc', 'ue: 2\nce: 1\nde: 5\n'), 2);
    t.equal(after('umc_err_count', 'ue: 2\nce: 1\n'), 2);
    t.equal(after('gfx_err_count', 'ue: 1\nce: 7\n'), 3);
  },
);

t.test('the run starts with the machine, and warns when AMDGPU_FAMILIES disagrees', async (t) => {
  const box = machine(t, [90402, 90402]);
  const agreeing = await box.run([], { env: { AMDGPU_FAMILIES: 'gfx94X-dcgpu' } });
  t.match(agreeing.stderr, /^rocm-ctest: prefix \S+rocm, ctest \d\S+, 2 GPUs \(gfx942\)\n/);
  t.notMatch(agreeing.stderr, 'warning');
  t.match(
    (await box.run([], { env: { AMDGPU_FAMILIES: 'gfx1151' } })).stderr,
    /warning: AMDGPU_FAMILIES says gfx1151, but .*gfx942/,
  );
});

t.test('no GPU is a warning that says why, or exit 3 with --require-gpu', async (t) => {
  t.match(await machine(t).run(), { exitCode: 0, stderr: /warning: no GPU: no driver/ });
  const box = machine(t, [90402]);
  t.match(await box.run(['--require-gpu'], { env: { [HIP]: '' } }), {
    exitCode: 3,
    stderr: /masked by HIP_VISIBLE_DEVICES=""/,
  });
  rmSync(box.path('system/dev/kfd'));
  t.match(await box.run(['--require-gpu']), { exitCode: 3, stderr: /dev\/kfd is missing/ });
  t.same(box.ran(), []);
});

t.test('rocminfo answers where the topology cannot, within a time limit', async (t) => {
  const agents = ['EPYC', 'gfx1100', 'gfx1101'].map(
    (name, n) => `Agent ${n + 1}\n  Name:    ${name}\n  Uuid:  GPU-XX\n`,
  );
  for (const box of [machine(t), machine(t, [0, 0])]) {
    box.script('rocm/bin/rocminfo', `cat <<END\n${agents.join('')}END`);
    t.same(await gpusOf(box, { [ROCR]: '1' }), [{ index: 1, arch: 'gfx1101' }]);
  }
  const hung = machine(t);
  hung.script('rocm/bin/rocminfo', 'sleep 600');
  t.match(await hung.run(), { exitCode: 0, stderr: /rocminfo did not finish within 10s/ });
});
