import type { Ctest } from '../ctest/executable.js';
import type { Shard } from '../model/tests.js';
import type { Timings } from '../plan/timings.js';
import type { Setup } from '../suite/setup.js';
import type { ListedFailure } from '../verdict/knownFailureFile.js';
import type { Leftovers } from '../verdict/leftovers.js';

/** One shard that is about to run. Its settings are those of the set-up's request. */
export interface ShardSetup {
  setup: Setup;
  ctest: Ctest;
  /** The output folder. */
  folder: string;
  shard: Shard;
  timings?: Timings;
  /** From `--known-failures`. */
  knownFailures: ListedFailure[];
  /** With `--rerun`. */
  leftovers?: Leftovers;
  /** How to start rocm-ctest, for reproduction commands. */
  launcher: string[];
}
