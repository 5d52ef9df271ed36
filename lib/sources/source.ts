// What a source of tests must do. A payload that is installed as a CTestTestfile.cmake needs none.
import type { Entry } from '../ctest/entries.js';
import type { Ctest } from '../ctest/executable.js';
import type { ProfileData } from '../discover/profile/schema.js';
import type { SourceKeys } from '../discover/profile/sourceKeys.js';
import type { ConditionContext } from '../environment/conditions.js';
import type { Allocation } from '../environment/gpu/gpus.js';
import type { Context } from '../process/context.js';

export type SourceProfile = ProfileData & SourceKeys;

/** A component whose tests come from a source. Its `payload` is the source's folder, which is only to be read. */
export interface SourceComponent extends ConditionContext {
  name: string;
  tier: string;
  /** The job's GPUs. Each has an exact architecture, where `arch` may be a family. */
  gpus: Allocation['gpus'];
  /** What `--gpus` asks for. Without it there is one lane, however many GPUs the job has. */
  lanes?: number | 'all';
}

/** A component after set-up: `env` is what its tests will get. */
export interface Preparation extends SourceComponent {
  rules: Omit<SourceProfile, 'timeout'>;
  /** The absolute path of the interpreter that `--python` chose. */
  python?: string;
  ctest: Ctest;
  /** The time-out for listing a program's tests. */
  listSeconds: number;
  seed: number;
  buildDir?: string;
  buildConfig?: string;
  /** Where logs are kept, for a command that has an output folder. */
  logFolder?: string;
}

export interface SourceTests {
  /** A folder that ctest can load as it is. */
  folder?: string;
  /** Their names must be the same on every host. The default working directory is the source's folder. */
  entries?: readonly Entry[];
  /** The names of the entries' cases, where the source has collected them. They too must be the same on every host. */
  cases?: readonly string[];
  /** What was left out for a reason that the user did not choose, a sentence each. */
  omissions?: readonly string[];
  /** By entry name, the omission to report if an entry that will only skip is selected. */
  skipped?: ReadonlyMap<string, string>;
}

export interface Source {
  /** Whether the source is there to be run. It only looks at files. */
  isPresent(profile: SourceProfile, conditionContext: ConditionContext): boolean;
  /**
   * The profile, with what the source adds to it: tiers of any name, environment, time-outs. It starts no program,
   * and `origin.env` does not hold the profile's own variables yet.
   */
  amend?(profile: SourceProfile, origin: SourceComponent, context: Context): SourceProfile;
  /** For a source with different tests for each tier: the tiers that may hold this test. It only looks at files. */
  tiersHolding?(name: string, profile: SourceProfile, payload: string): string[];
  /** Throws a SetupError if the tests cannot be built or collected. */
  prepare(preparation: Preparation, context: Context): Promise<SourceTests>;
}
