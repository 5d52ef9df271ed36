// Parses the user's flags for sbatch, to refuse some and to pass some on to the merge job.
import { UsageError } from '../base/errors.js';
import { type Environment, type Sourced, readVariable } from '../base/inputs.js';
import type { SubmittedVariables } from './submission.js';

/** The long form of a flag, and its short form if it has one. */
type Spelling = readonly [long: string, short?: string];

/** The flags that `submit` refuses, each with its remedy. */
const RESERVED: readonly (readonly [Spelling, string])[] = [
  [['--array', '-a'], 'Use --shards, --shard and --throttle, before the --.'],
  [['--wait', '-W'], 'Put --wait before the --.'],
  [['--wrap'], 'submit writes the script.'],
  [['--test-only'], 'Use --dry-run, before the --.'],
  [['--quiet', '-Q'], 'submit has to read the job id.'],
];

const EXPORT: Spelling = ['--export'];

/** Where, for whom and how long a job may run. None of these asks for a GPU. */
const QUEUE_FLAGS: readonly Spelling[] = [
  ['--account', '-A'],
  ['--partition', '-p'],
  ['--qos', '-q'],
  ['--time', '-t'],
  ['--reservation'],
  ['--wckey'],
  ['--comment'],
  EXPORT,
  ['--mail-type'],
  ['--mail-user'],
];

const ERROR_LOG: Spelling = ['--error', '-e'];
const OUTPUT_LOG: Spelling = ['--output', '-o'];

const HOLD: Spelling = ['--hold', '-H'];
const START: readonly Spelling[] = [['--begin', '-b'], ['--dependency', '-d'], ['--deadline']];

/** sbatch's short flags that take no value, and the flag that may follow them in the same word. */
const BUNDLE = /^-([hHOQsvVW]+)(.*)$/s;
/** A short flag whose value is the next word. */
const AWAITS_VALUE = /^-[hHOQsvVW]*[^-hHkOQsvVW]$/;

export function checkSbatchFlags(words: readonly string[]): void {
  const [first] = words;
  // sbatch would take it for the script.
  if (first !== undefined && !first.startsWith('-'))
    throw new UsageError(`"${first}" after -- is not a flag for sbatch. Name components before the --.`);
  for (const [spelling, remedy] of RESERVED) {
    const word = unbundle(words).find((candidate) => matchesFlag(candidate, spelling));
    if (word !== undefined) throw new UsageError(`${word} cannot be passed to sbatch. ${remedy}`);
  }
}

/** Refuses an --export that changes a pinned variable, since the task's script would silently override it. */
export function checkExports(words: readonly string[], pinned: SubmittedVariables): void {
  for (const setting of flagValues(EXPORT, words).flatMap((list) => list.split(','))) {
    const [, name = '', value = ''] = /^(\w+)=(.*)$/s.exec(setting) ?? [];
    if (!Object.hasOwn(pinned, name) || (pinned[name] ?? '') === value) continue;
    throw new UsageError(
      `--export cannot set ${name}, which decides what the tests are. Set it in the environment of a new submit.`,
    );
  }
}

export function queueFlags(words: readonly string[]): string[] {
  return unbundle(words).filter((_, at, all) => belongsTo(QUEUE_FLAGS, all, at));
}

/** Where the user sends a task's errors, if not to our log. Our own --output overrides SBATCH_OUTPUT. */
export function userErrorLog(words: readonly string[], env: Environment): Sourced<string> | undefined {
  const given = (flag: Spelling): Sourced<string> | undefined => {
    const value = flagValues(flag, words).at(-1);
    return value === undefined ? undefined : { value, source: flag[0] };
  };
  return given(ERROR_LOG) ?? readVariable(env, 'SBATCH_ERROR') ?? given(OUTPUT_LOG);
}

/** The flags to reuse in a resubmission: all but --hold and the START flags, which applied to the first start. */
export function withoutStartFlags(words: readonly string[]): string[] {
  return unbundle(words).filter((word, at, all) => !matchesFlag(word, HOLD) && !belongsTo(START, all, at));
}

/** Gives each flag a word of its own: -HW is -H -W, and -Hpgpu is -H -pgpu. */
function unbundle(words: readonly string[]): string[] {
  return words.flatMap((word, at) => {
    const before = words[at - 1] ?? '';
    const isValue = AWAITS_VALUE.test(before) || QUEUE_FLAGS.some((flag) => isName(before, flag));
    const [, letters, rest] = BUNDLE.exec(word) ?? [];
    if (isValue || letters === undefined) return word;
    return [...letters.split(''), ...(rest ? [rest] : [])].map((flag) => `-${flag}`);
  });
}

/** Whether `words[at]` is one of `flags` or its value. All of `flags` must take a value. */
function belongsTo(flags: readonly Spelling[], words: readonly string[], at: number): boolean {
  const [before = '', word = ''] = [words[at - 1], words[at]];
  return flags.some((flag) => matchesFlag(word, flag) || isName(before, flag));
}

function flagValues(flag: Spelling, words: readonly string[]): string[] {
  return unbundle(words).flatMap((word, at, all) => {
    if (isName(word, flag)) return all[at + 1] ?? [];
    return matchesFlag(word, flag) ? word.replace(/^(--[^=]+=|-.)/, '') : [];
  });
}

/** Whether the word is the flag, with or without a value joined to it. */
function matchesFlag(word: string, flag: Spelling): boolean {
  return isName(word.startsWith('--') ? word.replace(/=.*/s, '') : word.slice(0, 2), flag);
}

/** sbatch accepts any abbreviation of a long flag, and refuses an ambiguous one itself. */
function isName(word: string, [long, short]: Spelling): boolean {
  return word === short || (word.length > 2 && long.startsWith(word));
}
