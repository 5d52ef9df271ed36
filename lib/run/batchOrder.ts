// What the executor asks of one batch, and how that is put to ctest.
import type { Batch } from '../ctest/batch.js';
import { applyChanges } from '../environment/changes.js';
import { sliceVariables } from '../frameworks/googletest/counts.js';
import type { Status } from '../model/status.js';
import type { Slice, Test } from '../model/tests.js';
import type { LoadedComponent } from '../suite/suite.js';
import type { Lane } from './lanes.js';
import { expectedOutputs } from './passChecks.js';
import { runsAlone } from './schedule/jobs.js';
import type { Timeout } from './timeouts.js';

export interface BatchOrder extends Pick<Batch, 'parallel' | 'resourceSpecFile'> {
  number: number;
  component: LoadedComponent;
  lane: Lane;
  attempt: number;
  tests: readonly Test[];
  sliceOf: (test: Test) => Slice | undefined;
  timeoutOf: (test: Test) => Timeout;
  costOf?: (test: Test) => number;
  onResult: (test: Test, status: Status) => void;
}

export function describeBatch(order: BatchOrder, statusFile: (test: Test) => string): Batch {
  const { component, lane, tests, sliceOf, timeoutOf, costOf, parallel, resourceSpecFile } = order;
  const writers = tests.filter((test) => expectedOutputs(test, component).length > 0);
  const lastIndex = component.tests.length + component.unavailable.length;
  return {
    ...component.target,
    env: applyChanges(component.env, lane.changes),
    // Only in a serial run does nothing come between the look at a test's files and the test.
    parallel: writers.length > 0 ? 1 : parallel,
    resourceSpecFile,
    // A fixture or a dependency may write the same file, so the look at it is repeated after those.
    announced: tests.length > 1 ? { tests: writers, lastIndex } : undefined,
    tests: tests.map((test) => {
      const slice = sliceOf(test);
      const variables = slice && sliceVariables(slice, statusFile(test));
      const alone = (parallel ?? 1) > 1 && runsAlone(test, component);
      const { seconds: timeoutSeconds, strict: strictTimeout } = timeoutOf(test);
      return { test, timeoutSeconds, strictTimeout, variables, cost: costOf?.(test), alone };
    }),
  };
}
