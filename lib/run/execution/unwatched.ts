import { programOf } from '../../frameworks/index.js';
import type { Program } from '../../frameworks/program.js';
import type { Test } from '../../model/tests.js';
import type { LoadedComponent } from '../../suite/suite.js';

/**
 * For a test that shares both its name and its batch with another. ctest sets variables by name, so the two cannot be
 * told where to report their cases. They still get their slice, and their cases are counted from the output.
 */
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
