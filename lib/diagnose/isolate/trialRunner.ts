// Runs trials. A trial counts only if the loader's trace shows that the intended libraries were loaded.
import type { Context } from '../../process/context.js';
import { listSome } from '../../text/phrases.js';
import { type TrialOptions, type TrialExecution, runTraced } from './launch.js';
import { LibraryIndex } from './libraries.js';
import { SearchAborted, type Purpose, type Trial } from './model.js';
import { type LibraryMix, checkLoads } from './proof.js';
import { SIDES, type StackName, type StackPair, bySide } from './stack.js';
import { Swapper } from './swap.js';
import { describeMix, describeResult, describeExecution, libraryNames } from './wording.js';

export interface TrialRunnerOptions {
  repeat: number;
  timeoutSeconds?: number;
}

export class TrialRunner {
  readonly trials: Trial[] = [];
  private readonly swappers: Record<StackName, Swapper>;
  private readonly baselines: Partial<Record<StackName, Trial>> = {};

  private constructor(
    readonly libraryIndex: LibraryIndex,
    private readonly stacks: StackPair,
    private readonly options: TrialRunnerOptions,
    private readonly context: Context,
  ) {
    this.swappers = bySide((side) => new Swapper(stacks[side], libraryIndex, context.supervisor));
  }

  /** Runs the test on each prefix as it is, to learn what it loads. */
  static async survey(
    stacks: StackPair,
    options: TrialRunnerOptions,
    context: Context,
  ): Promise<TrialRunner> {
    const runOn = (side: StackName): Promise<Trial['executions']> => {
      context.log.info(`running ${stacks[side].test.name} on the ${side} prefix ${stacks[side].prefix}`);
      return repeatExecution(options.repeat, () => runTraced(stacks[side], options, context.supervisor));
    };
    const executions = { good: await runOn('good'), bad: await runOn('bad') };
    const libraryIndex = new LibraryIndex(
      bySide((side) => stacks[side].prefix),
      bySide((side) => executions[side].flatMap(({ loads }) => loads)),
    );
    const runner = new TrialRunner(libraryIndex, stacks, options, context);
    for (const base of SIDES)
      runner.addTrial({ base, swapped: [], purpose: 'baseline', executions: executions[base] });
    return runner;
  }

  /** The side with its own libraries. A program that was linked against the other prefix needs a swap even for that. */
  async baseline(base: StackName): Promise<Trial> {
    const first = this.trials.find((trial) => trial.base === base);
    return (this.baselines[base] ??= await this.runUntilCounted({ base, swapped: [] }, 'baseline', first));
  }

  /** Checks that the mirror, with nothing swapped, changes neither side's result. Call it after the baselines. */
  async control(): Promise<void> {
    for (const base of SIDES) {
      const swapper = this.swappers[base];
      // The bad side is meant to fail, so its own control cannot tell that the mirror breaks the test.
      swapper.loaderOnly = this.swappers.good.loaderOnly;
      if (this.baselines[base]?.method !== undefined && !swapper.loaderOnly) continue;
      let trial = await this.runControl(base);
      if (trial.flaw !== undefined && !swapper.loaderOnly) {
        // Retry first, so that a flaky test is not blamed on the mirror.
        const again = await this.runControl(base);
        const results = new Set([...trial.executions, ...again.executions].map(({ result }) => result));
        if (results.has('pass') && results.has('fail')) throw flakyError(trial);
        swapper.loaderOnly = true;
        trial = await this.runControl(base);
      }
      if (trial.strays.size > 0) await this.escalateMethod(trial);
      else if (trial.flaw !== undefined) {
        throw new SearchAborted(
          'unproven',
          `No library can be swapped on ${describeMix(trial)}. With only LD_LIBRARY_PATH pointing at a mirror of links, ${trial.flaw}. Check whether the test searches that path itself, or is flaky.`,
        );
      }
    }
  }

  /** A counted trial of the mix. An earlier trial of the same mix is reused, unless the purpose is to confirm it. */
  async run(mix: LibraryMix, purpose: Purpose = 'search'): Promise<Trial> {
    const isSame = ({ base, swapped, flaw }: Trial): boolean =>
      flaw === undefined &&
      base === mix.base &&
      swapped.length === mix.swapped.length &&
      swapped.every((library) => mix.swapped.includes(library));
    const earlier = this.trials.find(isSame);
    if (earlier && purpose !== 'confirm') return earlier;
    const trial = await this.runUntilCounted(mix, purpose);
    if (earlier && earlier.executions[0].result !== trial.executions[0].result) throw flakyError(mix);
    return trial;
  }

  private async runUntilCounted(mix: LibraryMix, purpose: Purpose, first?: Trial): Promise<Trial> {
    let trial = first ?? (await this.runTrial(mix, purpose));
    while (trial.strays.size > 0) {
      await this.escalateMethod(trial);
      trial = await this.runTrial(mix, purpose);
    }
    const inconclusive = trial.executions.find(({ result }) => result === undefined);
    if (inconclusive) {
      throw new SearchAborted(
        'no-verdict',
        `The test neither passed nor failed on ${describeMix(mix)}: ${describeExecution(inconclusive)}. There is no verdict to follow.`,
      );
    }
    if (trial.executions.some(({ result }) => result !== trial.executions[0].result)) throw flakyError(mix);
    if (trial.flaw !== undefined) {
      throw new SearchAborted(
        'unproven',
        `The loader left no trace on ${describeMix(mix)}, so nothing can be proved. The test must start a dynamically linked glibc program that is not setuid.`,
      );
    }
    return trial;
  }

  /** Escalates the swap method until a control trial counts, or by one step if the side has no baseline yet. */
  private async escalateMethod(failed: Trial): Promise<void> {
    const { base } = failed;
    for (let last = failed; ;) {
      if (!this.swappers[base].escalate([...last.strays.keys()])) {
        throw new SearchAborted(
          'unproven',
          `The loader could not be made to use the intended ${listSome(libraryNames(failed.strays.keys()))} on ${describeMix(failed)}. ` +
            `Neither the library path nor a preload did it, and with a private mount: ${last.flaw ?? ''}. ` +
            'Mounts need unshare from util-linux 2.35 and the right to create user namespaces.',
        );
      }
      if (!this.baselines[base]) return;
      last = await this.runControl(base);
      if (last.flaw === undefined) return;
    }
  }

  private runControl(base: StackName): Promise<Trial> {
    return this.runTrial({ base, swapped: [] }, 'control');
  }

  private async runTrial(mix: LibraryMix, purpose: Purpose): Promise<Trial> {
    const swapper = this.swappers[mix.base];
    let covers: TrialOptions['covers'];
    const executions = await repeatExecution(this.options.repeat, () => {
      // A new mirror for each execution, since a test may write into it.
      const trialOptions = { ...this.options, ...swapper.arrange(mix) };
      covers = trialOptions.covers;
      return runTraced(this.stacks[mix.base], trialOptions, this.context.supervisor);
    });
    return this.addTrial({ ...mix, purpose, method: swapper.method, executions }, covers);
  }

  private addTrial(facts: Omit<Trial, 'loaded' | 'strays'>, covers?: TrialOptions['covers']): Trial {
    const loads = facts.executions.flatMap((execution) => execution.loads);
    if (facts.purpose === 'baseline' && facts.method) this.libraryIndex.learn(loads);
    const trial: Trial = { ...facts, ...checkLoads(loads, facts, this.libraryIndex, covers) };
    trial.flaw = findFlaw(trial);
    const expected = this.baselines[trial.base]?.executions[0].result;
    if (trial.purpose === 'control' && trial.executions[0].result !== expected)
      trial.flaw ??= 'the verdict changed with nothing swapped';
    this.trials.push(trial);
    const suffix = trial.flaw === undefined ? '' : `; not counted: ${trial.flaw}`;
    this.context.log.info(
      `trial ${this.trials.length}: ${describeMix(trial)}: ${describeResult(trial)}${suffix}`,
    );
    return trial;
  }
}

async function repeatExecution(
  times: number,
  runOnce: () => Promise<TrialExecution>,
): Promise<Trial['executions']> {
  const executions: Trial['executions'] = [await runOnce()];
  while (
    executions.length < times &&
    executions.every(({ result }) => result && result === executions[0].result)
  )
    executions.push(await runOnce());
  return executions;
}

function findFlaw({ executions, strays }: Trial): string | undefined {
  if (strays.size > 0) return `loaded the wrong ${listSome(libraryNames(strays.keys()), 1)}`;
  const inconclusive = executions.find(({ result }) => result === undefined);
  if (inconclusive) return describeExecution(inconclusive);
  if (executions.some(({ result }) => result !== executions[0].result)) return 'the runs disagree';
  return executions.every(({ traced }) => traced) ? undefined : 'the loader left no trace';
}

function flakyError(mix: LibraryMix): SearchAborted {
  return new SearchAborted(
    'flaky',
    `The test is flaky: it both passed and failed on ${describeMix(mix)}. A search needs a test whose verdict is steady.`,
  );
}
