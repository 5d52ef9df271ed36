// The format of shards/*.yaml. The descriptions here are what editors show.
import * as z from 'zod';
import { limits } from '../../base/limits.js';
import { caseKeys } from './caseKeys.js';
import { causeKeys } from './causeKeys.js';
import {
  condition,
  duration,
  environmentRule,
  matcherKeys,
  relativePath,
  variableName,
  word,
  words,
} from './fields.js';
import { sourceKeys } from './sourceKeys.js';

export const PROFILE_VERSION = 1;

const prefixPath = relativePath('the prefix');

const NO_MATCHER = 'say which tests with names, contains, matches or labels';
const namesTests = (value: Record<string, unknown>): boolean =>
  Object.keys(matcherKeys).some((key) => key in value);
const matcher = z.strictObject(matcherKeys).refine(namesTests, NO_MATCHER);

const exclusion = z
  .strictObject({
    ...matcherKeys,
    cases: words.optional().describe('Only these cases of the tests, or of all tests. * is a wildcard.'),
    except: z
      .strictObject({
        ...matcherKeys,
        cases: words.optional().describe('Only these cases. * is a wildcard.'),
      })
      .refine((value) => namesTests(value) || 'cases' in value, NO_MATCHER)
      .optional()
      .describe('Tests or cases to keep. Given alone, it excludes all others.'),
    reason: word.describe('Shown by list --why.'),
    arch: condition.shape.arch,
    when: condition.optional(),
  })
  .refine((value) => namesTests(value) || 'except' in value || 'cases' in value, NO_MATCHER);

const tierRule = z.union([
  z.literal('everything', 'expected everything, or names, contains, matches or labels'),
  matcher,
]);

const MPI_IMPLEMENTATIONS = ['openmpi', 'mpich', 'mvapich', 'intel'] as const;

const VERSION_HINT = "expected a version in quotes, such as '3.10' (without them YAML reads 3.10 as 3.1)";

const pythonNeeds = z
  .strictObject({
    minimum: z
      .string(VERSION_HINT)
      .regex(/^\d+(\.\d+){0,2}$/, "expected one to three numbers, such as '3.10' or '3.10.4'")
      .describe('The oldest version that will do, in quotes.'),
    requirementFiles: z
      .array(relativePath('the payload'))
      .min(1)
      .describe('pip requirement files in the payload. A payload with none of them has nothing to meet.'),
  })
  .partial();

const mpiNeeds = z
  .strictObject({
    wrapper: word.describe('The compiler wrapper, by name or absolute path. The default is mpicc.'),
    launcher: word.describe('The launcher, by name or absolute path. The default is mpirun.'),
    implementation: z.enum(MPI_IMPLEMENTATIONS).describe('The one that the wrapper must report.'),
  })
  .partial();

export const profileSchema = z
  .strictObject({
    version: z.literal(PROFILE_VERSION).describe('The version of this format.'),
    extends: z
      .union([word, words])
      .describe('Profiles to start from. Lists are appended, other keys replaced.'),
    payload: prefixPath.describe(
      'The folder with CTestTestfile.cmake, or with the source, below the prefix.',
    ),
    ...sourceKeys,
    payloadByTier: z.record(word, prefixPath).describe('Another payload for some tiers.'),
    payloadVariable: variableName.describe('A variable that overrides the payload folder.'),
    repeatedBy: z
      .array(prefixPath)
      .describe('Payloads that only repeat these tests; discovery passes over them.'),
    onlyWhenNamed: z
      .boolean()
      .describe('It is a second job on another component’s payload, and no part of a pool.'),
    split: z.enum(['entries', 'slices']).describe('Shards divide ctest entries, or GoogleTest cases.'),
    timeout: z
      .union([duration, z.array(z.strictObject({ when: condition.optional(), limit: duration })).min(1)])
      .describe('For each test without a TIMEOUT. In a list, the first rule that applies counts.'),
    ...caseKeys,
    ...causeKeys,
    parallel: z.int().min(1).max(limits.parallel).describe('The default for --parallel.'),
    serial: z.boolean().describe('Run one test at a time, with nothing beside it.'),
    multiGpu: z.union([z.boolean(), matcher]).describe('Tests that run alone, with all GPUs of the job.'),
    failsOnPurpose: matcher.describe('Tests whose programs fail cases, or provoke a sanitizer, by design.'),
    needsGpu: z.boolean().describe('False silences the warning that there is no GPU.'),
    requires: z
      .strictObject({
        python: pythonNeeds.describe('What the tests’ python3 must be and have.'),
        mpi: z
          .union([z.literal(true), mpiNeeds], 'expected true, or wrapper, launcher or implementation')
          .describe('A compiler wrapper and a launcher of one MPI implementation.'),
      })
      .partial()
      .describe('Preconditions. run checks them before it loads the payload.'),
    writesToPayload: z
      .boolean()
      .describe('Its load or its tests write into the payload, so a read-only one is refused.'),
    tierLabels: z
      .enum(['optional', 'expected', 'ignored'])
      .describe('Whether the payload’s tier labels are used if present, required, or never used.'),
    tiers: z.record(word, tierRule).describe('What each tier holds where tier labels do not decide.'),
    tierAliases: z
      .record(word, word)
      .describe('The tier that runs when another is asked for. It may be all.'),
    otherTiers: tierRule.describe('The rule for the tiers that are not in tiers.'),
    exclude: z.array(exclusion).describe('Tests and cases that never run.'),
    environment: z.array(environmentRule).describe('Applied in order, after the prefix’s own paths.'),
    outputs: z
      .array(z.strictObject({ ...matcherKeys, files: words }).refine(namesTests, NO_MATCHER))
      .describe(
        'Files that a test must write, relative to its working directory. They may hold * wildcards.',
      ),
  })
  .partial();

export type ProfileData = z.infer<typeof profileSchema>;
export type ExclusionRule = z.infer<typeof exclusion>;
export type Matcher = z.infer<typeof matcher>;
export type MpiNeeds = z.infer<typeof mpiNeeds>;
export type TierRule = z.infer<typeof tierRule>;

export function profileJsonSchema(): object {
  return { ...z.toJSONSchema(profileSchema, { target: 'draft-7' }), title: 'rocm-ctest component profile' };
}
