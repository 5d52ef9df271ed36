// Gives idle lanes the last cases of a process that has much left.
//
// A running process cannot be told to leave cases out. It keeps the first of its cases, and is ended at the moment
// when it starts one that it has given away.
import { greatest, sum } from '../base/collections.js';
import { describeError } from '../base/errors.js';
import type { Log } from '../base/inputs.js';
import { type Test, isJudgedByExitCode } from '../model/tests.js';
import type { Estimate } from '../plan/timings.js';
import type { LiveExecution } from './execution/execution.js';
import { namesIn } from './execution/remainders.js';
import type { NewFocus } from './schedule/followUps.js';
import { isDivisible } from './schedule/formJobs.js';
import type { Job, Ran } from './schedule/job.js';
import { levelOf } from './schedule/level.js';
import { focusOn } from './schedule/repeat.js';

/** A further process must be given at least this much to do. */
const WORTH_A_PROCESS = { seconds: 0.25, startups: 0.5 };
/** Besides the program's own start-up: ctest's, and ending the process that gives. */
const OVERHEAD_SECONDS = 0.05;

interface Outlook {
  execution: LiveExecution;
  secondsLeft: number;
  /** Set if it can give cases away: all that it was to run, and how long each of those still to come may take. */
  cases?: { names: readonly string[]; secondsOf: (name: string) => number };
}

export class Sharing {
  /** Undefined while the listing is under way, and for good if it has failed. */
  private readonly listings = new Map<Test, readonly string[] | undefined>();
  private readonly names = new WeakMap<LiveExecution, readonly string[]>();
  /** The most cases that any one slice of the test has run. Its other slices hold as many. */
  private readonly sliceSizes = new Map<Test, number>();

  constructor(
    private readonly newFocus: NewFocus,
    private readonly estimate: Estimate | undefined,
    private readonly log: Log,
  ) {}

  noteProgress({ test, tracker, selection }: LiveExecution): void {
    if (selection?.kind === 'slice' && tracker.begun > (this.sliceSizes.get(test) ?? 0))
      this.sliceSizes.set(test, tracker.begun);
  }

  /** Call it often while no job waits. Returns at most one job for each idle lane. */
  shareOut(running: readonly LiveExecution[], idleLanes: number): { from: Ran; job: Job }[] {
    const sharers = running.filter(canShare);
    for (const execution of sharers) this.noteProgress(execution);
    for (const execution of sharers) this.listIfBehind(execution, idleLanes);
    if (idleLanes === 0) return [];

    const startup = Math.max(0, ...sharers.map((execution) => execution.startupSeconds())) + OVERHEAD_SECONDS;
    const outlooks = sharers.flatMap((execution) => this.outlookOf(execution, startup) ?? []);
    const level = levelOf(
      [...outlooks.map(({ secondsLeft }) => secondsLeft), ...Array<number>(idleLanes).fill(0)],
      startup,
    );
    const least = Math.max(WORTH_A_PROCESS.seconds, WORTH_A_PROCESS.startups * startup);
    const shares = [];
    while (shares.length < idleLanes) {
      const slowest = greatest(
        outlooks.filter(({ cases }) => cases),
        ({ secondsLeft }) => secondsLeft,
      );
      if (!slowest) break;
      const share = this.takeFrom(
        slowest,
        Math.min(level - startup, slowest.secondsLeft - level),
        least,
        startup,
      );
      if (share) shares.push(share);
      else slowest.cases = undefined;
    }
    return shares;
  }

  /** A listing costs a start of the program, so it waits until the process is seen to lag. */
  private listIfBehind(execution: LiveExecution, idleLanes: number): void {
    const { test, tracker, selection, job, focus } = execution;
    if (selection?.kind === 'names' || this.listings.has(test) || tracker.firstCaseAt === undefined) return;
    const startup = execution.startupSeconds() + OVERHEAD_SECONDS;
    const lag = ((this.sliceSizes.get(test) ?? 0) - tracker.begun) * meanSeconds(execution);
    // Without other slices to go by, a process that has run for long is taken to have much left.
    const isLong = idleLanes > 0 && !focus && meanSeconds(execution) * tracker.begun > 10 * startup + 1;
    if (lag < 2 * startup + WORTH_A_PROCESS.seconds && !isLong) return;
    this.listings.set(test, undefined);
    job.component.casesOf(test).then(
      (names) => this.listings.set(test, names),
      (error: unknown) =>
        this.log.debug(`the cases of ${test.name} stay on their lanes: ${describeError(error)}`),
    );
  }

  private outlookOf(execution: LiveExecution, startup: number): Outlook | undefined {
    const { test, tracker, selection, job } = execution;
    const listing = selection?.kind === 'names' ? [] : this.listings.get(test);
    if (!listing) return undefined;
    const all = this.names.get(execution) ?? namesIn(selection, listing);
    this.names.set(execution, all);
    const current = tracker.oldest();
    if (tracker.firstCaseAt === undefined) return { execution, secondsLeft: startup + job.seconds };
    // With shuffling or workers, the cases that come last in the list need not run last.
    const isInOrder =
      tracker.running.size <= 1 &&
      all[0] === tracker.firstName &&
      all[tracker.begun - 1] === tracker.lastName;

    const names = all.slice(tracker.begun, all.length - tracker.givenAway.size);
    const mean = meanSeconds(execution);
    const known = this.estimate?.casesOf?.(test);
    const spent = known ? sum(all.slice(0, tracker.begun), known.secondsOf) : 0;
    // The timings tell the cases apart, and this process's own pace scales them.
    const pace = spent > 0 ? Math.max(1, (mean * tracker.begun) / spent) : 1;
    const secondsOf = known ? (name: string): number => known.secondsOf(name) * pace : (): number => mean;
    const elapsed = current ? (performance.now() - current.since) / 1000 : 0;
    const secondsLeft = Math.max(0, current ? secondsOf(current.name) - elapsed : 0) + sum(names, secondsOf);
    return { execution, secondsLeft, cases: isInOrder ? { names, secondsOf } : undefined };
  }

  private takeFrom(
    outlook: Outlook,
    wanted: number,
    least: number,
    startup: number,
  ): { from: Ran; job: Job } | undefined {
    const { execution, cases } = outlook;
    if (!cases) return undefined;
    const { test, job, batch, tracker } = execution;
    const { groupOf } = job.component.programOf(test);
    let cut = cases.names.length;
    let seconds = 0;
    for (let at = cut - 1, taken = 0; at >= 0; at--) {
      const name = cases.names[at] ?? '';
      const own = cases.secondsOf(name);
      if (taken + own / 2 > wanted) break;
      taken += own;
      const before = cases.names[at - 1] ?? tracker.lastName ?? '';
      if (!groupOf || groupOf(name) !== groupOf(before)) [cut, seconds] = [at, taken];
    }
    if (seconds < least || startup + seconds >= outlook.secondsLeft) return undefined;
    const names = cases.names.slice(cut);
    cases.names = cases.names.slice(0, cut);
    outlook.secondsLeft -= seconds;
    for (const name of names) tracker.givenAway.add(name);
    const focus = this.newFocus(test, 'balance', {
      selection: { kind: 'names', names },
      count: names.length,
    });
    return { from: { batch, job, test }, job: focusOn(job, focus, seconds) };
  }
}

function canShare({ test, job, focus, wasEnded }: LiveExecution): boolean {
  const program = job.component.programOf(test);
  return (
    program.takesNames &&
    program.resumes &&
    isDivisible(job) &&
    isJudgedByExitCode(test) &&
    !wasEnded &&
    !job.check &&
    job.round === undefined &&
    focus?.reason !== 'retry'
  );
}

/** Of the cases so far. One that is still running counts for what it has taken until now. */
function meanSeconds({ tracker }: LiveExecution): number {
  const now = performance.now();
  const { since = now } = tracker.oldest() ?? {};
  const first = tracker.firstCaseAt ?? now;
  const ended = tracker.begun - tracker.running.size;
  return Math.max(ended > 0 ? (since - first) / ended : 0, (now - first) / Math.max(1, tracker.begun)) / 1000;
}
