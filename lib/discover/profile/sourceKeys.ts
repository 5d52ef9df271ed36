// The keys of a profile whose tests are not installed as a CTestTestfile.cmake.
import * as z from 'zod';
import { limits } from '../../base/limits.js';
import { FRAMEWORK_KEYS } from './caseKeys.js';
import {
  TEXT_HINT,
  condition,
  duration,
  relativePath,
  sourceTemplate,
  template,
  variableName,
  word,
  words,
} from './fields.js';
import { pytestKeys } from './pytestKeys.js';

const text = z.union([sourceTemplate, z.int()], TEXT_HINT);

const cacheVariables = z.record(
  z.string().regex(/^[\w.+-]+(:[A-Z]+)?$/, 'not the name of a CMake cache variable'),
  z.union([sourceTemplate, z.int(), z.boolean()], TEXT_HINT),
);

const build = z
  .strictObject({
    source: template.describe('The folder with CMakeLists.txt, if that is not the payload folder.'),
    generator: word.describe('The CMake generator. The default is Ninja.'),
    variables: z
      .union([cacheVariables, z.array(z.strictObject({ when: condition.optional(), set: cacheVariables }))])
      .describe('Cache variables for CMake. A list holds rules, which apply in order.'),
    compile: z.boolean().describe('False only configures, for tests that build their own programs.'),
    jobs: z.int().min(1).max(limits.parallel).describe('How many compilers run at once.'),
    timeout: duration.describe('For configuring and building together. The default is 1h.'),
  })
  .partial();

const command = z.strictObject({
  name: word.describe('The name of the test.'),
  when: condition.optional(),
  program: sourceTemplate
    .min(1)
    .describe('A path, absolute or relative to the payload folder, or a bare name on the tests’ PATH.'),
  // Numbers are refused, since YAML would change 010, 0x10 and 1.0 from what was written.
  arguments: z
    .array(sourceTemplate)
    .optional()
    .describe('Each reaches the program as it is, through no shell.'),
  workingDirectory: sourceTemplate.optional().describe('The default is the payload folder.'),
  environment: z.record(variableName, text).optional().describe('Variables for this program alone.'),
  tiers: words.optional().describe('The tiers that hold it. The default is all of them.'),
  labels: words.optional(),
  framework: z.enum(FRAMEWORK_KEYS).optional().describe('The framework of its cases.'),
  gpus: z
    .int()
    .min(0)
    .optional()
    .describe(
      'How many GPUs it needs; the default is 1. Above 1 it runs alone with all of the job’s, and is skipped in a job that has fewer.',
    ),
  passPattern: word
    .optional()
    .describe('A CMake regular expression. As in ctest, it decides in place of the exit code.'),
  timeout: duration.optional().describe('The default is the profile’s.'),
});

export const sourceKeys = {
  // This key comes first, so that the other sources know whether an installed payload exists.
  installedPayload: relativePath('the payload folder').describe(
    'Where some builds install a CTestTestfile.cmake, below the payload folder. Its tests join the others.',
  ),
  build: build.describe('The payload folder is a CMake project, to be built and tested outside the prefix.'),
  commands: z.array(command).min(1).describe('Programs that are one test each.'),
  pytest: pytestKeys.describe('pytest collects the tests, by the tiers of a file in the payload folder.'),
};

export type BuildKeys = z.infer<typeof build>;
export type CommandKeys = z.infer<typeof command>;
export type SourceKey = keyof typeof sourceKeys;
export type SourceKeys = Partial<z.infer<z.ZodObject<typeof sourceKeys>>>;

/** The sources that a profile has. With none, its payload is installed. */
export function listSourceKeys(profile: SourceKeys): SourceKey[] {
  return (Object.keys(sourceKeys) as SourceKey[]).filter((key) => profile[key] !== undefined);
}

export function hasSource(profile: SourceKeys): boolean {
  return listSourceKeys(profile).length > 0;
}

/** The profile without its source keys, for a payload that ctest can load as it is. */
export function withoutSources<T extends SourceKeys>(profile: T): T {
  return { ...profile, ...Object.fromEntries(listSourceKeys(profile).map((key) => [key, undefined])) };
}
