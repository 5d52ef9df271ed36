// The keys of a profile that concern the cases inside its tests.
import * as z from 'zod';
import { parseDuration } from '../../text/duration.js';
import { TEXT_HINT, duration, matcherKeys, variableName } from './fields.js';

export const FRAMEWORK_KEYS = ['googletest', 'pytest', 'catch2', 'none'] as const;
export type FrameworkKey = (typeof FRAMEWORK_KEYS)[number];

export const SEED_PLACEHOLDER = '{seed}';

const FRAMEWORK_HINT = `expected one of ${FRAMEWORK_KEYS.join(', ')}`;
const frameworkKey = z.enum(FRAMEWORK_KEYS, FRAMEWORK_HINT);

const ruleKeys = {
  is: frameworkKey.describe('The framework of these tests.'),
  takesFlags: z
    .boolean()
    .optional()
    .describe(
      'Whether arguments added to the command reach the framework. The default is true for its own program, and false for a script or launcher.',
    ),
  startsOneProgram: z
    .boolean()
    .optional()
    .describe(
      'The command is a driver that only starts one GoogleTest program, which may therefore be started without it.',
    ),
  failureLine: z
    .string()
    .optional()
    .describe(
      'A line that a driver prints whenever its program has failed, and that is no finding of its own.',
    ),
  flagFile: z
    .boolean()
    .optional()
    .describe('False for a GoogleTest program that overrides the filter in a --gtest_flagfile.'),
  seedArguments: z
    .array(z.string('expected text; put it in quotes'))
    .refine((words) => words.some((word) => word.includes(SEED_PLACEHOLDER)), 'one of them must hold {seed}')
    .optional()
    .describe('Arguments that make the program draw the same cases at each start. {seed} is the run’s seed.'),
  variables: z
    .record(variableName, z.union([z.string(), z.int()], TEXT_HINT))
    .optional()
    .describe('Variables that the program needs for its cases to be followed as they run.'),
  splitCases: z
    .boolean()
    .optional()
    .describe('Shards and GPUs may divide the cases of one pytest entry between them.'),
};

export type FrameworkRule = z.infer<z.ZodObject<typeof ruleKeys>>;

export const caseKeys = {
  framework: z
    .union([frameworkKey, z.array(z.strictObject({ ...matcherKeys, ...ruleKeys })).min(1)])
    .describe(
      'The framework of the tests. In a list, the first rule that matches counts, and one that names no tests matches all.',
    ),
  caseTimeout: duration.describe('The default for --case-timeout.'),
  trustExitCode: z
    .boolean()
    .describe(
      'No check after the last case hides behind the framework’s failure code, so passes beside a failed case need no second run.',
    ),
};

/** In seconds. Undefined if the profile sets no limit for one case. */
export function parseCaseTimeout({ caseTimeout }: { caseTimeout?: number | string }): number | undefined {
  return caseTimeout === undefined ? undefined : parseDuration(String(caseTimeout));
}
