// The events of a record, one JSON object a line. docs/reference/record.md describes them for users.
// migrate.ts turns the events of earlier versions into these.
import * as z from 'zod';
import { manifestSchema } from '../model/build.js';
import { CASE_STATUSES, PORTION_REASONS, PROCESS_ENDS } from '../model/cases.js';
import { settingsSchema } from '../model/settings.js';
import { STATUSES } from '../model/status.js';

export const RECORD_FILE = 'events.jsonl';
/** The start of `attempt-N`, the subfolder to which a run moves the earlier run in its output folder. */
export const ATTEMPT_FOLDER = 'attempt-';
export const RECORD_VERSION = 3;
export const RECORD_START = '{"type":"run-started"';

const whole = z.int().min(0);
const testId = { component: z.string(), name: z.string(), occurrence: whole.optional() };
const slice = z.object({ index: whole, total: z.int().min(1) });

/** `at` is in milliseconds since 1970, up to the last that a `Date` holds. */
function event<T extends string, S extends z.ZodRawShape>(
  type: T,
  shape: S,
): z.ZodObject<{ type: z.ZodLiteral<T>; at: z.ZodNumber } & S> {
  return z.object({ type: z.literal(type), at: z.number().min(0).max(8.64e15), ...shape });
}

const change = z.discriminatedUnion('action', [
  z.object({ action: z.enum(['set', 'prepend']), name: z.string(), value: z.string() }),
  z.object({ action: z.literal('unset'), name: z.string(), reason: z.string() }),
]);

const variableName = z.string().regex(/^[A-Za-z_]\w*$/);
/** A variable's value, or its digest if it may be a secret. Version 2 stored every value in plain text. */
const storedValue = z.union([z.string(), z.object({ digest: z.string() })]);

/** An entry of `--known-failures`. */
const knownFailure = z.object({
  test: z.string().optional(),
  case: z.string().optional(),
  component: z.string().optional(),
  reason: z.string(),
  issue: z.string().optional(),
  flaky: z.boolean().optional(),
  /** Its file and line, for messages. */
  source: z.string(),
});
export type KnownFailure = z.infer<typeof knownFailure>;

const runStarted = event('run-started', {
  version: z.literal([1, 2, RECORD_VERSION]),
  runId: z.string(),
  runner: z.string(),
  host: z.string(),
  shard: z.object({ index: z.int().min(1), total: z.int().min(1) }),
  tier: z.string(),
  arch: z.string().optional(),
  prefix: z.string().optional(),
  rocmVersion: z.string().optional(),
  ctestVersion: z.string(),
  gpus: z.array(z.object({ index: whole, arch: z.string().optional() })),
  components: z.array(
    z.object({
      name: z.string(),
      payload: z.string(),
      /** The user named the payload's folder. */
      named: z.boolean().optional(),
      changes: z.array(change),
    }),
  ),
  /** It was started with `--rerun`. */
  rerun: z.boolean().optional(),
  /** The inherited variable that limits GoogleTest to some cases, as `NAME=value`. */
  caseFilter: z
    .string()
    .regex(/^(GTEST_FILTER|TESTBRIDGE_TEST_ONLY)=/)
    .optional(),
  strict: z.boolean(),
  allowSkipped: z.boolean(),
  /** The command that starts rocm-ctest, for reproduction commands. */
  launcher: z.array(z.string()),
  /** No longer written. Version 1 kept some of its settings here, as the words of a command line. */
  flags: z.array(z.string()).optional(),
  /** Absent in version 1. Read it with `recordedSettings`. */
  settings: settingsSchema.optional(),
  /** Tells two builds of one ROCm version apart. */
  buildId: z.string().optional(),
  manifest: manifestSchema.optional(),
  /** The other inherited variables that decide what the tests do, with null for one that was not set. */
  variables: z.record(variableName, storedValue.nullable()).optional(),
  /** Every variable of ROCm's families that was set. Shards may differ in these, but a rerun must not. */
  inherited: z.record(variableName, storedValue).optional(),
  /** The entries that apply to this run's architecture and components. */
  knownFailures: z.array(knownFailure).optional(),
});

const planned = event('planned', {
  fingerprint: z.string(),
  selectionDigest: z.string(),
  timingsDigest: z.string().optional(),
  /** For `--rerun`: the fingerprints of the plans whose failures this one repeats. */
  rerunOf: z.array(z.string()).optional(),
  /** For `--rerun`: the `runId`s of the runs that it was given. A fingerprint alone is the same every night. */
  rerunOfRuns: z.array(z.string()).optional(),
  /** For `--rerun`: how its conditions differ from those runs'. If they do, it mends nothing. */
  unlike: z.string().optional(),
  lanes: whole,
  /** No longer written. The sliced tests that this shard divided further, each into `lanes` slices. */
  split: z.array(z.object(testId)).optional(),
  /** Sliced tests whose cases go to the shards by name. `cases-placed` says which cases "slice K of N" means. */
  placed: z.array(z.object(testId)).optional(),
  /** Tests that run only some cases. `digest` identifies those cases, and `cases` has the matching `--case` values. */
  narrowed: z
    .array(z.object({ ...testId, digest: whole.optional(), cases: z.array(z.string()).optional() }))
    .optional(),
  /** Why the selection proves nothing, whatever passes. */
  gaps: z.array(z.string()),
  /** What was left out for a reason that the user did not choose. */
  omissions: z.array(z.string()).optional(),
  components: z.array(
    z.object({
      name: z.string(),
      selected: whole,
      leftOut: whole,
      /** A digest of the tests that were left out for another reason than their tier. Empty if there are none. */
      unselected: z.string().optional(),
      untiered: whole,
      /** No tier was given, and tests of other tiers than the default were selected. */
      beyondTier: z.boolean().optional(),
      emptyTier: z.string().optional(),
      /** The fixtures that did not run although a test requires them. */
      excludedFixtures: z.array(z.string()).optional(),
    }),
  ),
});

/** A piece of the plan. Every shard records the whole plan, so that a merge can name a lost shard's tests. */
const planPart = event('plan-part', {
  fingerprint: z.string(),
  /** From 1. */
  part: whole,
  of: whole,
  /** `every` shard runs these, each with its own slice unless the test is `repeated`. */
  shard: z.union([z.int().min(1), z.literal('every')]),
  component: z.string(),
  tests: z.array(
    z.object({
      name: z.string(),
      occurrence: whole.optional(),
      slice: slice.optional(),
      /** It runs in every shard that needs it. */
      repeated: z.boolean().optional(),
      /** It sets up or cleans up, so its passing proves nothing. */
      fixture: z.boolean().optional(),
      /** The planned tests that it, or a set-up that it requires, `DEPENDS` on. */
      depends: z.array(z.string()).optional(),
    }),
  ),
});

const batchStarted = event('batch-started', {
  batch: whole,
  component: z.string(),
  lane: whole,
  command: z.array(z.string()),
});

const execution = { ...testId, slice: slice.optional(), batch: whole };

export const portionSchema = z.object({
  reason: z.enum(PORTION_REASONS),
  slice: slice.optional(),
  namesFile: z.string().optional(),
  count: whole.optional(),
});

const diagnosis = z.object({
  kind: z.string(),
  summary: z.string(),
  line: z.string().optional(),
  exitCode: z.int().optional(),
  signal: z.string().optional(),
  advice: z.string().optional(),
});

export const executionSchema = z.object(execution);

const testStarted = event('test-started', {
  ...execution,
  attempt: z.int().min(1),
  /** From 1. Lane 0 has all GPUs of the job. */
  lane: whole,
  /** As `ROCR_VISIBLE_DEVICES` counts them. */
  gpus: z.array(whole),
  /** Relative to the record's folder. */
  log: z.string(),
  /** Set if the execution runs only some of the cases that the shard owes for the test. */
  portion: portionSchema.optional(),
  /** From 1, with `--repeat` or `--until-failure`. */
  round: z.int().min(1).optional(),
  /**
   * It is part of a GPU check. It counts for the test only if it fails, the failure is not a known one, and the run
   * does not retire its GPU: see `isResult`.
   */
  check: z.boolean().optional(),
  /** A hash of the test's command, variables and deciding properties, equal on every host. Since version 3. */
  digest: whole.optional(),
  /** The time-outs in effect, whether from a flag, the payload or a profile. Absent in version 1. */
  timeoutSeconds: z.number().min(0).optional(),
  caseTimeoutSeconds: z.number().min(0).optional(),
});

const testFinished = event('test-finished', {
  ...execution,
  status: z.enum(STATUSES),
  seconds: z.number().min(0),
  cause: z.string().optional(),
  /** Left out where it follows from the status: see `usualEnd`. */
  end: z.enum(PROCESS_ENDS).optional(),
  /** ctest passed or skipped the test, but our own checks failed it. */
  overruled: z.boolean().optional(),
  /** The head and tail of the log. Absent after a clean pass. */
  output: z.string().optional(),
  cases: z.object({ ran: whole, passed: whole, skipped: whole, failed: whole }).optional(),
  /** It was given a slice and ran whole. */
  ignoredSlice: z.boolean().optional(),
  /** It passed by a pattern, and its exit code is unknown until `batch-checked`. */
  unchecked: z.boolean().optional(),
  diagnosis: diagnosis.optional(),
  /** The program and its arguments. Absent after a clean pass, as is `workingDirectory`. */
  command: z.array(z.string()).optional(),
  workingDirectory: z.string().optional(),
  /** The framework that was detected while the test ran. */
  framework: z.string().optional(),
  /** Lists every case that ran, relative to the record's folder. Absent if cases were not observed. */
  caseFile: z.string().optional(),
  /** Why the cases of a known framework could not be observed. */
  whyUnobserved: z.string().optional(),
  /** Its program cannot be told by name which cases to run. */
  takesNoNames: z.boolean().optional(),
  /** The GPU fault that a skip message shows, for a skip outside any case. */
  skipFault: z.string().optional(),
  /** A driver started the framework, and may have more programs to start. */
  driver: z.boolean().optional(),
  /** Hashes of the lines after the framework's closing counts. Only for a portion, or if cases failed. */
  lastLines: z.array(whole).optional(),
  /** For a slice: a deterministic sample of its case names' hashes, to detect overlap with other slices. */
  nameSample: z.array(whole).optional(),
  /** Each distinct skip reason, truncated, with its number of cases. */
  skips: z.array(z.object({ reason: z.string(), count: whole })).optional(),
  /** A notice for the reports, to follow the test's name. */
  notice: z.string().optional(),
  /** Set if some of its cases got no result. `count` says how many, if that is known. */
  unreached: z.object({ count: whole.optional() }).optional(),
  /** The cases came from several processes or rounds. */
  severalRuns: z.boolean().optional(),
  /** From the start of the process to that of its first case. */
  startupSeconds: z.number().min(0).optional(),
});

/**
 * Cases that failed, were flaky or skipped for a GPU fault, written as they end so that a kill loses none. Later
 * results of such a case are written here too, whatever their status. All other cases are only in the case file.
 */
export const casesFinished = event('cases-finished', {
  ...execution,
  cases: z.array(
    z.object({
      name: z.string(),
      position: whole.optional(),
      status: z.enum(CASE_STATUSES),
      seconds: z.number().min(0),
      message: z.string().optional(),
      diagnosis: diagnosis.optional(),
      /** The value that a GoogleTest name only numbers. */
      parameter: z.string().optional(),
      first: z.boolean().optional(),
      flaky: z.boolean().optional(),
    }),
  ),
});

/** Says that some cases of a test consist of `portions`. That stays true whatever runs afterwards. */
const casesOwed = event('cases-owed', {
  ...testId,
  slice: slice.optional(),
  /** The portions are the cases that this execution did not reach. */
  after: z.object({ runId: z.string(), batch: whole }).optional(),
  /** Without `after`, the portions divide this portion. Without either, they divide all that the shard owes. */
  of: portionSchema.optional(),
  portions: z.array(portionSchema),
  /** The portions are only what a rerun took on. Such an event counts only when the rerun is judged alone. */
  partial: z.boolean().optional(),
});

const names = z.object({ count: whole, digest: whole });

/** This shard's placed cases of a test. Without `own` the shard runs all cases, and `reason` says why. */
const casesPlaced = event('cases-placed', {
  ...testId,
  slice,
  /** All cases of the test as this shard saw them. Absent in a rerun. */
  listed: names.optional(),
  /** `namesFile` is relative to the record's folder. */
  own: names.extend({ namesFile: z.string() }).optional(),
  reason: z.string().optional(),
});

/** Follows a failure, once the batch has ended and ctest has reported the exit code. It may correct `end`. */
const testExited = event('test-exited', {
  ...execution,
  exitCode: z.int(),
  cause: z.string().optional(),
  end: z.enum(PROCESS_ENDS).optional(),
});

const gpuRetired = event('gpu-retired', {
  index: whole,
  pci: z.string().optional(),
  uncorrectableErrors: whole.optional(),
  /** The evidence that the GPU is at fault, as a sentence. */
  evidence: z.string(),
  /** The executions on it whose failures and skips do not count. */
  voided: z.array(executionSchema),
});

/** Every suspicious pass of the batch has been reported. */
const batchChecked = event('batch-checked', { batch: whole });

/** Follows a pass or skip whose pattern hid a bad exit code, which ctest reports only at the end of the batch. */
const testSuspected = event('test-suspected', {
  ...execution,
  exitCode: z.int(),
  pattern: z.string().optional(),
  line: z.string().optional(),
  output: z.string().optional(),
});

const processesEnded = event('processes-ended', {
  processes: z.array(z.object({ pid: whole, command: z.string() })),
  component: z.string(),
  name: z.string().optional(),
});

/** Some tests or cases were given up on, or the payload's post-test hook failed. */
const batchAbandoned = event('batch-abandoned', {
  batch: whole,
  component: z.string(),
  message: z.string(),
  /** The hook, `CTEST_CUSTOM_POST_TEST`, failed. */
  failedHook: z.boolean().optional(),
});

const runStopped = event('run-stopped', {
  reason: z.enum(['signal', 'deadline', 'max-failures', 'error']),
  message: z.string(),
  exitCode: whole,
});

const runFinished = event('run-finished', { exitCode: whole });

export const eventSchema = z.discriminatedUnion('type', [
  runStarted,
  planned,
  planPart,
  batchStarted,
  testStarted,
  testFinished,
  casesFinished,
  casesOwed,
  casesPlaced,
  testExited,
  gpuRetired,
  testSuspected,
  batchChecked,
  processesEnded,
  batchAbandoned,
  runStopped,
  runFinished,
]);

const KNOWN_TYPES = new Set<unknown>(eventSchema.options.map((option) => option.shape.type.value));

/** Readers skip event types that later releases add. */
export function isKnownEvent({ type }: Record<string, unknown>): boolean {
  return KNOWN_TYPES.has(type);
}

/** Throws a `RangeError` that names the field. */
export function parseWith<T>(schema: z.ZodType<T>, value: unknown): T {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  throw new RangeError(`${error.issues[0]?.path.join('.') ?? ''}: ${error.issues[0]?.message ?? 'invalid'}`);
}

export type RecordEvent = z.infer<typeof eventSchema>;
export type EventOf<T extends RecordEvent['type']> = Extract<RecordEvent, { type: T }>;
export type Header = EventOf<'run-started'>;
/** An event before it is given its time. */
export type NewEvent = { [T in RecordEvent['type']]: Omit<EventOf<T>, 'at'> }[RecordEvent['type']];
