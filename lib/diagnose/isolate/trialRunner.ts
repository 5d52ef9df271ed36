// Runs trials. A trial counts only if the loader's trace shows that the intended libraries were loaded.
import type { Context } from '../../process/context.js';
import { listSome } from '../../text/phrases.js';
import { type TrialOptions, type TrialExecution, launch } from './launch.js';
import { LibraryIndex } from './libraries.js';
import { SearchAborted, type Purpose, type Trial } from './model.js';
import { type LibraryMix, prove } from './proof.js';
import { SIDES, type StackName, type StackPair } from './stack.js';
import { Swapper } from './swap.js';
import { describeMix, describeResult, describeRun, libraryNames } from './wording.js';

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
    const swapperFor = (side: StackName): Swapper =>
      new Swapper(stacks[side], libraryIndex, context.supervisor);
    this.swappers = { good: swapperFor('good'), bad: swapperFor('bad') };
  }

  /** Runs the test on each prefix as it is, to learn what it loads. */
  static async survey(
    stacks: StackPair,
    options: TrialRunnerOptions,
    context: Context,
  ): Promise<TrialRunner> {
    const runOn = (side: StackName): Promise<Trial['runs']> => {
      context.log.info(`running ${stacks[side].test.name} on the ${side} prefix ${stacks[side].prefix}`);
      return repeatRun(options.repeat, () => launch(stacks[side], options, context.supervisor));
    };
    const runs = { good: await runOn('good'), bad: await runOn('bad') };
    const libraryIndex = new LibraryIndex(
      { good: stacks.good.prefix, bad: stacks.bad.prefix },
      { good: runs.good.flatMap(({ loads }) => loads), bad: runs.bad.flatMap(({ loads }) => loads) },
    );
    const runner = new TrialRunner(libraryIndex, stacks, options, context);
    for (const base of SIDES) runner.note({ base, swapped: [], purpose: 'baseline', runs: runs[base] });
    return runner;
  }

  /** The side with its own libraries. A program that was linked against the other prefix needs a swap even for that. */
  async baseline(base: StackName): Promise<Trial> {
    const first = this.trials.find((trial) => trial.base === base);
    return (this.baselines[base] ??= await this.settle({ base, swapped: [] }, 'baseline', first));
  }

  /** Checks that the mirror, with nothing swapped, changes neither side's result. Call it after the baselines. */
  async control(): Promise<void> {
    for (const base of SIDES) {
      const swapper = this.swappers[base];
      // The bad side is meant to fail, so its own control cannot tell that the mirror breaks the test.
      swapper.loaderOnly = this.swappers.good.loaderOnly;
      if (this.baselines[base]?.method !== undefined && !swapper.loaderOnly) continue;
      let trial = await this.attemptControl(base);
      if (trial.flaw !== undefined && !swapper.loaderOnly) {
        // Retry first, so that a flaky test is not blamed on the mirror.
        const again = await this.attemptControl(base);
        const verdicts = new Set([...trial.runs, ...again.runs].map(({ verdict }) => verdict));
        if (verdicts.has('pass') && verdicts.has('fail')) throw flaky(trial);
        swapper.loaderOnly = true;
        trial = await this.attemptControl(base);
      }
      if (trial.strays.size > 0) await this.strengthen(trial);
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
    const trial = await this.settle(mix, purpose);
    if (earlier && earlier.runs[0].verdict !== trial.runs[0].verdict) throw flaky(mix);
    return trial;
  }

  private async settle(mix: LibraryMix, purpose: Purpose, first?: Trial): Promise<Trial> {
    let trial = first ?? (await this.attempt(mix, purpose));
    while (trial.strays.size > 0) {
      await this.strengthen(trial);
      trial = await this.attempt(mix, purpose);
    }
    const odd = trial.runs.find(({ verdict }) => verdict === undefined);
    if (odd) {
      throw new SearchAborted(
        'no-verdict',
        `The test neither passed nor failed on ${describeMix(mix)}: ${describeRun(odd)}. There is no verdict to follow.`,
      );
    }
    if (trial.runs.some(({ verdict }) => verdict !== trial.runs[0].verdict)) throw flaky(mix);
    if (trial.flaw !== undefined) {
      throw new SearchAborted(
        'unproven',
        `The loader left no trace on ${describeMix(mix)}, so nothing can be proved. The test must start a dynamically linked glibc program that is not setuid.`,
      );
    }
    return trial;
  }

  /** Escalates the swap method until a control trial counts, or by one step if the side has no baseline yet. */
  private async strengthen(failed: Trial): Promise<void> {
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
      last = await this.attemptControl(base);
      if (last.flaw === undefined) return;
    }
  }

  private attemptControl(base: StackName): Promise<Trial> {
    return this.attempt({ base, swapped: [] }, 'control');
  }

  private async attempt(mix: LibraryMix, purpose: Purpose): Promise<Trial> {
    const swapper = this.swappers[mix.base];
    let covers: TrialOptions['covers'];
    const runs = await repeatRun(this.options.repeat, () => {
      // A new mirror for each execution, since a test may write into it.
      const how = { ...this.options, ...swapper.arrange(mix) };
      covers = how.covers;
      return launch(this.stacks[mix.base], how, this.context.supervisor);
    });
    return this.note({ ...mix, purpose, method: swapper.method, runs }, covers);
  }

  private note(facts: Omit<Trial, 'loaded' | 'strays'>, covers?: TrialOptions['covers']): Trial {
    const loads = facts.runs.flatMap((run) => run.loads);
    if (facts.purpose === 'baseline' && facts.method) this.libraryIndex.learn(loads);
    const trial: Trial = { ...facts, ...prove(loads, facts, this.libraryIndex, covers) };
    trial.flaw = flawOf(trial);
    const expected = this.baselines[trial.base]?.runs[0].verdict;
    if (trial.purpose === 'control' && trial.runs[0].verdict !== expected)
      trial.flaw ??= 'the verdict changed with nothing swapped';
    this.trials.push(trial);
    const doubt = trial.flaw === undefined ? '' : `; not counted: ${trial.flaw}`;
    this.context.log.info(
      `trial ${this.trials.length}: ${describeMix(trial)}: ${describeResult(trial)}${doubt}`,
    );
    return trial;
  }
}

async function repeatRun(times: number, runOnce: () => Promise<TrialExecution>): Promise<Trial['runs']> {
  const runs: Trial['runs'] = [await runOnce()];
  while (runs.length < times && runs.every(({ verdict }) => verdict && verdict === runs[0].verdict))
    runs.push(await runOnce());
  return runs;
}

function flawOf({ runs, strays }: Trial): string | undefined {
  if (strays.size > 0) return `loaded the wrong ${listSome(libraryNames(strays.keys()), 1)}`;
  const odd = runs.find(({ verdict }) => verdict === undefined);
  if (odd) return describeRun(odd);
  if (runs.some(({ verdict }) => verdict !== runs[0].verdict)) return 'the runs disagree';
  return runs.every(({ traced }) => traced) ? undefined : 'the loader left no trace';
}

function flaky(mix: LibraryMix): SearchAborted {
  return new SearchAborted(
    'flaky',
    `The test is flaky: it both passed and failed on ${describeMix(mix)}. A search needs a test whose verdict is steady.`,
  );
}
