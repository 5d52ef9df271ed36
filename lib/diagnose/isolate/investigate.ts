// Decides which trials to run, and what they show.
import type { Context } from '../../process/context.js';
import { listSome } from '../../text/phrases.js';
import { TrialRunner, type TrialRunnerOptions } from './trialRunner.js';
import { minimize } from './bisect.js';
import { blameTest } from './blameTest.js';
import type { Library } from './libraries.js';
import {
  SearchAborted,
  type IsolationResult,
  type Investigation,
  type Purpose,
  type Trial,
} from './model.js';
import { SIDES, type StackName, type StackPair, opposite } from './stack.js';
import { describeForeign, describeMix, libraryNames } from './wording.js';

export async function investigate(
  stacks: StackPair,
  options: TrialRunnerOptions,
  context: Context,
): Promise<Investigation> {
  const runner = await TrialRunner.survey(stacks, options, context);
  const result = await search(runner, stacks).catch((error: unknown): IsolationResult => {
    if (error instanceof SearchAborted) return { conclusion: error.conclusion, message: error.message };
    throw error;
  });
  const { libraries } = runner.libraryIndex;
  const message = [result.message, ...describeForeign(libraries)].join(' ');
  return { ...result, message, stacks, libraries, trials: runner.trials };
}

async function search(runner: TrialRunner, stacks: StackPair): Promise<IsolationResult> {
  const baselines = [await runner.baseline('good'), await runner.baseline('bad')];
  checkBaselines(baselines.map(passes));
  await runner.control();
  const candidates = runner.libraryIndex.libraries.filter(({ differs }) => differs);
  if (candidates.length === 0) return blameTest(runner, stacks, baselines);

  const fullSwaps: Trial[] = [];
  for (const base of SIDES) fullSwaps.push(await runner.run({ base, swapped: candidates }));
  const directions = fullSwaps.filter(isFlipped).map(({ base }) => base);
  const [direction] = directions;
  if (direction === undefined) return blameTest(runner, stacks, fullSwaps);

  const flips = async (
    bases: readonly StackName[],
    swapped: readonly Library[],
    purpose?: Purpose,
  ): Promise<boolean> => {
    for (const base of bases) if (!isFlipped(await runner.run({ base, swapped }, purpose))) return false;
    return true;
  };
  // Each step must flip in every direction that the full swap did. That avoids blaming a library that is only
  // incompatible with the other prefix, and finds all culprits when several libraries each break the test.
  const found = await minimize(candidates, (subset) => flips(directions, subset));
  if (await flips(SIDES, found, 'confirm')) return blameLibraries(runner, found);
  requireLoaded(found, [await runner.run({ base: direction, swapped: found })]);
  return {
    conclusion: 'one-direction',
    suspects: found,
    message:
      `Not confirmed: the verdict flips on ${describeMix({ base: direction, swapped: found })}, but not on ` +
      `${describeMix({ base: opposite(direction), swapped: found })}. The test binary or other files of the prefix have a part in it.`,
  };
}

function passes({ executions }: Trial): boolean {
  return executions[0].result === 'pass';
}

function isFlipped(trial: Trial): boolean {
  return passes(trial) === (trial.base === 'bad');
}

function checkBaselines([onGood, onBad]: boolean[]): void {
  if (onGood && onBad)
    throw new SearchAborted(
      'passes-on-both',
      'The test passes on both prefixes. If it fails only now and then, it is flaky; --repeat shows that.',
    );
  if (!onGood && !onBad)
    throw new SearchAborted(
      'fails-on-both',
      'The test fails on both prefixes. Give --good a prefix on which it passes.',
    );
  if (!onGood)
    throw new SearchAborted(
      'reversed',
      'The test fails on the good prefix and passes on the bad one. Exchange --good and --bad.',
    );
}

/** A library is blamed only if one of the `flipped` trials was seen to load it. */
function requireLoaded(libraries: readonly Library[], flipped: readonly Trial[]): void {
  const unseen = libraries.filter((library) => !flipped.some(({ loaded }) => loaded.has(library)));
  if (unseen.length > 0) {
    throw new SearchAborted(
      'unproven',
      `The verdict flips with ${listSome(libraryNames(unseen))}, but the loader was not seen to load the swapped file. Check that the test passes LD_DEBUG on to its programs.`,
    );
  }
}

async function blameLibraries(runner: TrialRunner, culprits: readonly Library[]): Promise<IsolationResult> {
  const broken = await runner.run({ base: 'good', swapped: culprits });
  const repaired = await runner.run({ base: 'bad', swapped: culprits });
  requireLoaded(culprits, [broken, repaired]);
  const alone: Library[] = [];
  for (const library of culprits)
    if (!passes(await runner.run({ base: 'good', swapped: [library] }))) alone.push(library);

  const names = libraryNames(culprits).join(', ');
  const several = culprits.length > 1;
  const sentences = [
    `The ${several ? 'culprits are' : 'culprit is'} ${names}.`,
    `The good prefix fails with the bad ${several ? 'copies' : 'copy'}, and the bad prefix passes with the good.`,
  ];
  if (several && alone.length === 0) sentences.push('None fails alone: they only fail together.');
  else if (several) sentences.push(`Enough alone to break it: ${libraryNames(alone).join('; ')}.`);
  const companions = SIDES.flatMap((base) => runner.libraryIndex.companions(base, culprits));
  if (companions.length > 0)
    sentences.push(
      `That includes ${listSome(libraryNames(companions))}, which only one prefix has and which had to come along.`,
    );
  // A swapped library is a symlink, so realpath() leads it back to the prefix that it came from.
  sentences.push('Data that a library finds by its own real path is swapped with it, and may be the cause.');
  return { conclusion: 'libraries', culprits, message: sentences.join(' ') };
}
