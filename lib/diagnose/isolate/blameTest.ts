// When no swap of libraries flips the result, decides whether that proves the test's own files to be the cause.
import { unique } from '../../base/collections.js';
import { count, listSome } from '../../text/phrases.js';
import type { TrialRunner } from './trialRunner.js';
import type { IsolationResult, Trial } from './model.js';
import { ownProgramNames, runsOwnProgram, scriptsDiffer } from './ownFiles.js';
import { SIDES, type StackPair, bySide, opposite } from './stack.js';

const UNLESS_HIDDEN = 'unless the test hides its programs from the loader’s trace by clearing LD_DEBUG';

/** `trials` have every differing library swapped, and still gave the results of their baselines. */
export async function blameTest(
  runner: TrialRunner,
  stacks: StackPair,
  trials: readonly Trial[],
): Promise<IsolationResult> {
  const { libraries } = runner.libraryIndex;
  const unswappable = trials.flatMap(({ base, loaded }) =>
    [...loaded.keys()].filter((library) => !library[opposite(base)]).map(({ name }) => `${name} (${base})`),
  );
  if (unswappable.length > 0) {
    return {
      conclusion: 'unproven',
      message: `No swap flips the verdict. It follows the test binary, or a library that only one prefix has and that cannot be swapped: ${listSome(unswappable)}.`,
    };
  }
  const hasDriver = !SIDES.every((side) => runsOwnProgram(stacks[side]));
  const untraced = hasDriver ? explainUntracedProgram(stacks, trials, libraries.length) : undefined;
  if (untraced !== undefined) {
    return {
      conclusion: 'unproven',
      message: `${untraced} The verdict follows the test’s own files and no library, ${UNLESS_HIDDEN}.`,
    };
  }
  // Confirm in reverse order, so that a test which fails every second time is seen to be flaky.
  for (const { base, swapped } of trials.toReversed()) await runner.run({ base, swapped }, 'confirm');
  const differing = libraries.filter(({ differs }) => differs).length;
  const evidence =
    differing === 0
      ? 'no library that it loads differs between the prefixes'
      : `swapping the ${count(differing, 'library that differs', 'libraries that differ')} changes nothing in either direction`;
  const caveat = hasDriver ? ` That holds ${UNLESS_HIDDEN}.` : '';
  return {
    conclusion: 'test-binary',
    message: `The verdict follows the test binary and no library: ${evidence}.${caveat} Look at the test’s program, its scripts and the data that it reads.`,
  };
}

/** A driver may load libraries itself, or run a tool that does, and yet start the real program untraced. */
function explainUntracedProgram(
  stacks: StackPair,
  trials: readonly Trial[],
  libraries: number,
): string | undefined {
  const programs = bySide((side) => ownProgramNames(stacks[side]));
  // A trace on one side is enough: on the other, the script may well fail before it starts the program.
  const isTraced = trials.some(({ base, executions }) =>
    executions[0].requesters.some((name) => programs[base].has(name)),
  );
  if (isTraced) return undefined;
  if (libraries === 0) return 'The loader saw no library of either prefix.';
  const unseen = unique([...programs.good, ...programs.bad]).sort();
  if (unseen.length > 0) return `The loader saw none of the test’s own programs (${listSome(unseen)}).`;
  return scriptsDiffer(stacks)
    ? undefined
    : 'The loader saw no program of the payload, and the test’s command and script are the same in both prefixes.';
}
