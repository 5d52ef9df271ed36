import { programOf } from '../../frameworks/index.js';
import type { Program } from '../../frameworks/program.js';
import type { Test } from '../../model/tests.js';
import type { LoadedComponent } from '../../suite/suite.js';

/** The test's program, with its cases selected as usual but only counted from its output. */
export function unwatched(test: Test, component: LoadedComponent): Program {
  const counting = programOf(test, { rules: { framework: 'none' }, env: component.env, seed: 0 });
  return {
    ...counting,
    watch: async (selection, listener, surroundings) => {
      const watch = await counting.watch(undefined, listener, surroundings);
      return Object.assign(watch, component.programOf(test).select(selection, surroundings));
    },
  };
}
