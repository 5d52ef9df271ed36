// Reads the files of `--known-failures`.
import * as z from 'zod';
import { readUserFile } from '../base/files.js';
import { limits } from '../base/limits.js';
import { normalizeName } from '../discover/profile/profiles.js';
import { type YamlFormat, parseYamlFile } from '../discover/yamlFile.js';
import { archMatches, normalizeArch } from '../environment/gpu/architecture.js';
import type { KnownFailure } from '../record/events.js';

/** An entry as the file has it, before it is filtered by architecture and component. */
export type ListedFailure = KnownFailure & { arch?: string[] };

const text = z
  .string({
    error: ({ input }) =>
      input === undefined
        ? 'the key is missing'
        : input === null
          ? 'it is blank'
          : 'expected text; put it in quotes',
  })
  .refine((value) => value.trim() !== '', 'it is blank');
const ARCH_HINT = 'expected an architecture such as gfx942 or gfx94X, or a list of them';
const arch = z.string(ARCH_HINT).refine((value) => normalizeArch(value) !== undefined, ARCH_HINT);

const entry = z.strictObject(
  {
    test: text.optional(),
    case: text.optional(),
    component: text.optional(),
    arch: z.union([arch, z.array(arch).min(1, ARCH_HINT)], ARCH_HINT).optional(),
    flaky: z.boolean('expected true or false').optional(),
    reason: text,
    issue: z.url({ protocol: /^https?$/, error: 'expected a link that starts with https://' }).optional(),
  },
  'expected an entry with a test or a case, and a reason',
);
const schema = z.strictObject({
  version: z.literal(1, 'expected "version: 1"'),
  // A list whose last entry was deleted or commented out is null to YAML.
  failures: z
    .array(entry.refine((given) => given.test ?? given.case, 'an entry needs a test or a case'))
    .nullable(),
});

const FORMAT: YamlFormat<z.infer<typeof schema>> = {
  name: 'list of known failures',
  version: 1,
  schema,
  keysAt: (path) => Object.keys(path.length === 0 ? schema.shape : entry.shape),
};

/** Throws a `UsageError` that names the file and the line. */
export function readKnownFailures(files: readonly string[] = []): ListedFailure[] {
  return files.flatMap((file) => {
    const parsed = parseYamlFile(readUserFile(file, 'the known failures', limits.profileBytes), file, FORMAT);
    return (parsed.data.failures ?? []).map((given, position) => ({
      ...given,
      arch: given.arch === undefined ? undefined : [given.arch].flat(),
      reason: given.reason.trim(),
      source: `${file}:${parsed.findLine(['failures', position])}`,
    }));
  });
}

/** The entries that apply to a run. `archs` are the run's architecture and its GPUs', which may be more exact. */
export function knownFailuresFor(
  listed: readonly ListedFailure[],
  archs: readonly string[],
  components: readonly string[],
): KnownFailure[] {
  return listed.flatMap(({ arch: wanted, ...known }) => {
    if (wanted && !wanted.some((one) => archs.some((own) => archMatches(one, own)))) return [];
    if (known.component === undefined) return known;
    const component = components.find((name) => normalizeName(name) === normalizeName(known.component ?? ''));
    return component === undefined ? [] : { ...known, component };
  });
}
