import t from 'tap';
import { Sandbox } from '../../support/sandbox.js';

async function examine(t, script, gpus = [90402]) {
  const box = new Sandbox(t);
  box.payload('bin/suite', ['a']);
  box.script('rocm/bin/rocminfo', `echo >> "$BOX/starts"; ${script}`);
  if (gpus.length > 0) box.gpus(gpus);
  const { facts, findings } = await box.json(['doctor']);
  return {
    starts: box.read('starts').length,
    found: [...facts, ...findings].filter(({ check }) => check === 'runtime'),
  };
}

t.test('doctor starts the runtime once, and reports one that crashes or hangs', async (t) => {
  const [sound, crashing, hanging, blind] = await Promise.all([
    examine(t, ''),
    examine(t, 'echo bad queue >&2; kill -SEGV $$'),
    examine(t, 'sleep 600'),
    examine(t, 'echo ROCk module is NOT loaded; exit 1', []),
  ]);
  t.match(sound, { starts: 1, found: [{ text: 'it starts' }] });
  t.match(crashing.found, [{ severity: 'error', cause: /killed by SIGSEGV:\n.*bad queue/ }]);
  t.match(hanging.found, [{ severity: 'error', cause: 'did not finish within 10s' }]);
  t.same(blind.found, [], 'having no GPU is reported once');
});
