// The kinds of value that several keys of a profile share.
import * as z from 'zod';
import { unlessThrown } from '../../base/errors.js';
import { limits } from '../../base/limits.js';
import { parseDuration } from '../../text/duration.js';

/** `{name}` or `{env:NAME}`. Doubled braces escape it: `{{name}}` gives the literal `{name}`. */
export const PLACEHOLDER = /\{(\{\w+(?::\w+)?\})\}|\{(\w+|env:\w+)\}/g;
const PLACEHOLDERS = ['prefix', 'payload', 'checkout', 'machine'];

export const word = z.string().min(1);
export const words = z.array(word).min(1);

export function relativePath(base: string): z.ZodString {
  return word.refine((path) => !path.startsWith('/'), `give a path relative to ${base}`);
}

const regex = word.refine(
  (source) => unlessThrown(() => new RegExp(source)),
  'not a JavaScript regular expression',
);

export const matcherKeys = {
  names: words.optional().describe('Exact test names.'),
  contains: words.optional().describe('Parts of test names.'),
  matches: z.array(regex).min(1).optional().describe('JavaScript regular expressions for test names.'),
  labels: words.optional().describe('Exact labels.'),
};

function templateWith(known: readonly string[]): z.ZodString {
  return z
    .string({ error: ({ input }) => (input === undefined ? undefined : 'expected text; put it in quotes') })
    .refine(
      (text) =>
        [...text.matchAll(PLACEHOLDER)].every(
          ([, , name]) => name === undefined || name.startsWith('env:') || known.includes(name),
        ),
      `the placeholders are ${known.map((name) => `{${name}}`).join(', ')} and {env:NAME}; ` +
        'for braces that are text, double them',
    );
}

export const template = templateWith(PLACEHOLDERS);
/** Sources are prepared after the tests' Python is chosen, so they may also use `{python}`. */
export const sourceTemplate = templateWith([...PLACEHOLDERS, 'python']);

export const TEXT_HINT = 'expected text or a whole number; put it in quotes';
export const variableName = z.string().regex(/^[A-Za-z_]\w*$/, 'not a variable name');
const arch = z.string().regex(/^gfx[0-9a-f]+x?$/i, 'expected an architecture such as gfx942 or gfx94X');

const DURATION_HINT = 'expected a duration such as 90, 90s, 45m or 2h';
export const duration = z.union([z.number(DURATION_HINT), z.string()]).refine((value) => {
  const seconds = parseDuration(String(value)) ?? 0;
  return seconds > 0 && seconds <= limits.durationSeconds;
}, DURATION_HINT);

/** Each capability's bit in the `CapEff` mask of /proc/self/status. */
export const CAPABILITY_BITS = { SYS_PTRACE: 19, SYS_ADMIN: 21, PERFMON: 38 } as const;

export const condition = z
  .strictObject({
    arch: z
      .union([arch, z.array(arch).min(1)])
      .optional()
      .describe('One of these; gfx94X is a family.'),
    sanitizer: word.optional().describe('BUILD_VARIANT names this sanitizer, as asan and host-asan do.'),
    exists: template.optional().describe('This path exists. It may hold * wildcards.'),
    missing: template.optional().describe('This path does not exist. It may hold * wildcards.'),
    unset: variableName.optional().describe('This variable is not set.'),
    gpus: z.int().min(1).optional().describe('The job has at least this many GPUs.'),
    lacksCapability: z
      .enum(Object.keys(CAPABILITY_BITS) as (keyof typeof CAPABILITY_BITS)[])
      .optional()
      .describe('The run does not have this Linux capability.'),
  })
  .describe('Applies only when all of these hold.');

const command = z.array(template).min(1);

export const environmentRule = z.strictObject({
  when: condition.optional(),
  set: z
    .record(variableName, z.union([template, z.int()], TEXT_HINT))
    .optional()
    .describe('Values that replace inherited ones.'),
  setOutput: z
    .record(variableName, command)
    .optional()
    .describe('A command and its arguments. What it prints becomes the value.'),
  prepend: z
    .record(variableName, z.array(template))
    .optional()
    .describe('Folders to put first on a search path.'),
  prependExisting: z
    .record(variableName, z.array(template))
    .optional()
    .describe('Like prepend, for the folders that exist. They may hold * wildcards.'),
  prependOutput: z
    .record(variableName, z.union([command, z.array(command).min(1)]))
    .optional()
    .describe(
      'A command and its arguments. It must print the path of a file, which is prepended. In a list of commands, the first that does counts.',
    ),
});

export type Condition = z.infer<typeof condition>;
export type EnvironmentRule = z.infer<typeof environmentRule>;
