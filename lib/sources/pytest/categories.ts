// Reads a component's test_categories.yaml. Its format is the component's and keeps growing, so a key that we do
// not know is refused wherever it could change which cases run.
import * as z from 'zod';
import { SetupError, UsageError } from '../../base/errors.js';
import { readUserFile } from '../../base/files.js';
import { limits } from '../../base/limits.js';
import { variableName } from '../../discover/profile/fields.js';
import { normalizeName } from '../../discover/profile/profiles.js';
import { type YamlFile, parseYamlFile } from '../../discover/yamlFile.js';
import { suggestNearest } from '../../text/phrases.js';

/** A scalar as Python's str() spells it, since the file was written for a Python script. */
const text = z
  .union([z.string(), z.number(), z.boolean()], 'expected text')
  .transform((value) => (value === true ? 'True' : value === false ? 'False' : String(value)));
const texts = z.array(text, 'expected a list').nullish();
const workers = z.int().min(0).max(limits.parallel).nullish();

const stepKeys = {
  name: text.nullish(),
  test_paths: texts,
  pytest_markers: texts,
  exclude_markers: texts,
  pytest_args: texts,
  parallel_workers: workers,
};
const categoryKeys = { ...stepKeys, runs: z.array(z.looseObject(stepKeys)).nullish() };
const settingKeys = {
  parallel_workers: workers,
  category_timeouts: z.record(z.string(), z.number().min(0).max(limits.durationSeconds).nullable()).nullish(),
  environment: z.record(variableName, text).nullish(),
};
const fileKeys = {
  test_categories: z.record(z.string(), z.unknown(), 'expected the tiers by their names'),
  execution_settings: z.looseObject(settingKeys).nullish(),
};

/** Keys that are only documentation, and are ignored without a warning. */
const PROSE = /^(x-|\.)|^(description|labels|comments?|notes?|owners?|title|version|metadata)$/;
/** An unknown key with such a name may change which cases run, and is refused. */
const SELECTS = /clude|skip|select|filter|marker|path|pattern|ignore|only|arg|opts|tests|disable|keyword/i;
const TIMING = /time|duration|minutes|seconds/;

/** One start of pytest: an entry of a tier's `runs`, or the tier itself if it has none. */
export interface PytestStep {
  name: string;
  paths: readonly string[];
  markers: readonly string[];
  excludedMarkers: readonly string[];
  args: readonly string[];
  workers: number;
}

export interface TestCategory {
  /** All the tiers of the file. */
  tiers: string[];
  runs: PytestStep[];
  caseSeconds?: number;
  environment: Readonly<Record<string, string>>;
  /** The unknown keys that are safe to ignore. */
  ignored: string[];
}

/** Validates only the tier that is asked for. Throws a UsageError if the file does not have it. */
export function readCategory(file: string, tier: string): TestCategory {
  const whole = parse(file, z.looseObject(fileKeys));
  const names = Object.keys(whole.data.test_categories);
  const tiers = names.map(normalizeName);
  const key = names[tiers.indexOf(tier)];
  if (key === undefined)
    throw new UsageError(
      `${file} has no tier "${tier}".${suggestNearest(tier, tiers)} Its tiers are ${tiers.join(', ')}.`,
    );
  const schema = z.object({ test_categories: z.object({ [key]: z.looseObject(categoryKeys) }) });
  const category = parse(file, schema).data.test_categories[key] ?? {};
  const settings = whole.data.execution_settings ?? {};

  const ignored: string[] = [];
  const refuse = (path: PropertyKey[], message: string): SetupError =>
    new SetupError(whole.errorAt(path, message).message);
  const checkKeys = (
    path: PropertyKey[],
    value: object,
    known: object,
    harmless: (name: string) => boolean,
  ): void => {
    for (const name of Object.keys(value)) {
      if (Object.hasOwn(known, name) || PROSE.test(name)) continue;
      if (!harmless(name))
        throw refuse(
          [...path, name],
          `rocm-ctest does not know this key, and it may change which cases run.${suggestNearest(name, Object.keys(known))}`,
        );
      ignored.push([...path, name].join('.'));
    }
  };
  const isTiming = (name: string): boolean => TIMING.test(name) && !SELECTS.test(name);
  const at = ['test_categories', key];
  checkKeys([], whole.data, fileKeys, isTiming);
  checkKeys(['execution_settings'], settings, settingKeys, (name) => !SELECTS.test(name));
  checkKeys(at, category, categoryKeys, isTiming);
  if (
    category.runs?.length &&
    (category.test_paths ?? category.pytest_markers ?? category.exclude_markers ?? category.pytest_args)
  )
    throw refuse(
      [...at, 'runs'],
      'beside runs, it is not clear what the paths, markers and arguments of the tier apply to',
    );

  const runs = (category.runs?.length ? category.runs : [category]).map((step, index): PytestStep => {
    const path = step === category ? at : [...at, 'runs', index];
    if (step !== category) checkKeys(path, step, stepKeys, isTiming);
    if (!step.test_paths?.length) throw refuse(path, 'it has no test_paths');
    return {
      name: step.name ?? String(index + 1),
      paths: step.test_paths,
      markers: step.pytest_markers ?? [],
      excludedMarkers: step.exclude_markers ?? [],
      args: step.pytest_args ?? [],
      workers: (step.parallel_workers ?? category.parallel_workers ?? settings.parallel_workers) || 1,
    };
  });
  if (new Set(runs.map(({ name }) => name)).size < runs.length)
    throw refuse([...at, 'runs'], 'two of them have the same name');
  const caseSeconds = new Map(Object.entries(settings.category_timeouts ?? {})).get(key) || undefined;
  return { tiers, runs, caseSeconds, environment: settings.environment ?? {}, ignored };
}

/** The test paths of each tier. An invalid tier has none. */
export function readTierPaths(file: string): Map<string, string[]> {
  const categories = Object.entries(parse(file, z.looseObject(fileKeys)).data.test_categories);
  return new Map(
    categories.map(([name, value]) => {
      const category = z.looseObject(categoryKeys).safeParse(value).data;
      const runs = [category ?? [], category?.runs ?? []].flat();
      return [normalizeName(name), runs.flatMap((step) => step.test_paths ?? [])];
    }),
  );
}

/** The file is part of the prefix, so a fault in it is a SetupError and not a UsageError. */
function parse<T>(file: string, schema: z.ZodType<T>): YamlFile<T> {
  try {
    const source = readUserFile(file, 'the file of tiers', limits.profileBytes);
    return parseYamlFile(source, file, {
      name: 'file of tiers',
      version: Infinity,
      schema,
      keysAt: () => [],
    });
  } catch (error) {
    throw error instanceof UsageError ? new SetupError(error.message) : error;
  }
}
