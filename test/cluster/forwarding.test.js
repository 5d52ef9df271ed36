import { resolve } from 'node:path';
import t from 'tap';
import { Flags } from '../../dist/cli/flags.js';
import { readRunFlags, toWords } from '../../dist/cli/forwarding.js';
import { clusterSpecs } from '../../dist/cli/specs/cluster.js';
import { runSpec } from '../../dist/cli/specs/core.js';

const optionsOf = ({ flags }) => Object.assign({}, ...Object.values(flags));
const forwarded = (values) => toWords(readRunFlags(new Flags(values)));

t.test('submit takes every flag of run, and passes on all that a task does not set itself', async (t) => {
  const accepted = optionsOf(clusterSpecs[0]);
  for (const [name, option] of Object.entries(optionsOf(runSpec))) {
    t.ok(name in accepted, name);
    if (option.type === 'boolean') {
      t.same(forwarded({ [name]: !option.default }), [option.default ? `--no-${name}` : `--${name}`]);
    } else if (['shard', 'shards', 'output-dir'].includes(name)) {
      t.same(forwarded({ [name]: '1' }), []);
    } else {
      t.same(forwarded({ [name]: ['/a', '/b'] }), [`--${name}`, '/a', `--${name}`, '/b']);
    }
  }
});

t.test('components come first, and paths become absolute', async (t) => {
  const words = forwarded({ 'ctest-dir': 'build', test: '-x', component: ['rocblas'], '--': ['--gpus=1'] });
  t.same(words, ['rocblas', '--ctest-dir', resolve('build'), '--test=-x']);
});
