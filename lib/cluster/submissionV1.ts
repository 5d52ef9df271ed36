// Version 1 of submission.json kept the values of the flags as the user typed them.
import * as z from 'zod';
import { FLAG_OF } from '../model/settings.js';
import { parseDuration } from '../text/duration.js';

const texts = z.array(z.string());
/** If a flag was given twice, the last value won. */
const text = texts.transform((values) => values.at(-1));
const word = text.transform((value) => value?.trim().toLowerCase());
const whole = text.transform(Number);
const seconds = text.transform((value) => parseDuration(value ?? '') ?? NaN);

const runFlags = z
  .object({
    component: texts,
    'rocm-path': text,
    'ctest-dir': text,
    profiles: texts,
    'build-config': text,
    python: texts,
    'list-timeout': seconds,
    'test-type': text,
    'gpu-arch': text,
    test: texts,
    occurrence: whole,
    'tests-regex': texts,
    'exclude-regex': texts,
    'label-regex': texts,
    'label-exclude': texts,
    'exclude-from': texts,
    timings: text,
    gpus: word.transform((value) => (value === 'all' ? value : Number(value))),
    parallel: whole,
    'require-gpu': z.boolean(),
    preflight: z.boolean(),
    timeout: seconds,
    deadline: seconds,
    retries: whole,
    'max-failures': whole,
    strict: z.boolean(),
    'allow-skipped': z.boolean(),
    verbose: z.boolean(),
    'log-format': word,
    'log-level': word,
  })
  .partial();

/** Converts to version 2. The caller validates the result. */
export function upgradeVersion1(document: unknown): unknown {
  const { runFlags: flags, rounds, ...rest } = z.looseObject({ runFlags }).parse(document);
  const { component, 'log-format': format, 'log-level': level, ...others } = flags;
  const settings = Object.entries(FLAG_OF).flatMap(([setting, flag]): [string, unknown][] =>
    flag in others ? [[setting, others[flag as keyof typeof others]]] : [],
  );
  return {
    ...rest,
    settings: { ...(component && { components: component }), ...Object.fromEntries(settings) },
    logging: { format, level },
    jobs: rounds,
  };
}
