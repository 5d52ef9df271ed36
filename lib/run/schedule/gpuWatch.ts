// Tells a sick GPU from a broken suite.
//
// A lane on which several tests go wrong in a row is paused. Its GPU is retired only if controls, which passed
// elsewhere, fail on it, and what went wrong on it passes elsewhere. The controls come first: on a healthy GPU the
// first of them passes, so a false alarm costs one run and keeps no other lane busy.
import { sum } from '../../base/collections.js';
import type { CaseId } from '../../model/cases.js';
import { isFailure } from '../../model/status.js';
import { isFixture, keyOf } from '../../model/tests.js';
import { count } from '../../text/phrases.js';
import type { NewFocus } from './followUps.js';
import { type Job, type Result, selectionOf } from './job.js';
import { focusOn, repeatOf, selectCases } from './repeat.js';

/** How many tests or cases must go wrong in a row. After each false alarm, a lane is given this many times more. */
const PATIENCE = 3;
/** Where tests also fail on other GPUs, a few controls could fail by chance. */
const CONTROLS = { clean: 2, noisy: 8 };
const MOST_PROBES = 5;
/** A control has passed before, so a GPU that hangs need not be given the test's whole time limit. */
const CONTROL_LIMIT = { times: 10, leastSeconds: 30 };
const QUICK_SECONDS = 60;

/** A test, or one case of it, that can be run again as a check. */
interface Sample {
  job: Job;
  result: Result;
  case?: CaseId;
  seconds: number;
}

interface Trial {
  failedControls: number;
  /** What went wrong on the lane, and has not been tried elsewhere yet. */
  probes: Sample[];
  probesToPass: number;
  passedProbes: number;
  /** One of its checks is under way. */
  waiting: boolean;
}

interface Health {
  /** What has gone wrong since the last pass. */
  streak: Map<string, Sample>;
  patience: number;
  /** The latest passes. */
  passes: Sample[];
  counts: { passed: number; failed: number; skipped: number };
  trial?: Trial;
  retired?: boolean;
}

export class GpuWatch {
  private readonly lanes: Map<number, Health>;

  constructor(
    lanes: readonly number[],
    private readonly newFocus: NewFocus,
  ) {
    const healthy = (): Health => ({
      streak: new Map(),
      patience: PATIENCE,
      passes: [],
      counts: { passed: 0, failed: 0, skipped: 0 },
    });
    this.lanes = new Map(lanes.map((lane) => [lane, healthy()]));
  }

  /** Whether there is another GPU to hold this lane's against. */
  watches(lane: number): boolean {
    return this.lanes.has(lane) && this.othersOf(lane).length > 0;
  }

  isRetired(lane: number): boolean {
    return this.lanes.get(lane)?.retired === true;
  }

  isPaused(lane: number): boolean {
    return this.lanes.get(lane)?.trial !== undefined;
  }

  /** The last thing that it ran went wrong. */
  isInDoubt(lane: number): boolean {
    return (this.lanes.get(lane)?.streak.size ?? 0) > 0;
  }

  /** The last thing that it ran passed. */
  isTrusted(lane: number): boolean {
    return !this.isInDoubt(lane) && (this.lanes.get(lane)?.counts.passed ?? 0) > 0;
  }

  /** Takes the results of one batch, and pauses the lane if they end in a long enough streak. */
  note(lane: number, results: readonly (readonly [Job, Result])[]): void {
    const health = this.lanes.get(lane);
    if (!health || !this.watches(lane)) return;
    for (const [job, result] of results) addResult(health, job, result);
    if (health.streak.size < health.patience) return;
    const probes = [...health.streak.values()].slice(-MOST_PROBES);
    const probesToPass = Math.floor(probes.length / 2) + 1;
    health.trial = { failedControls: 0, probes, probesToPass, passedProbes: 0, waiting: false };
  }

  /** A check that this lane can run now: a control if it is paused, or else a probe for a lane that is. */
  nextCheck(lane: number, isFree: (job: Job) => boolean): Job | undefined {
    for (const [suspect, health] of this.lanes) {
      const { trial } = health;
      if (!trial || trial.waiting) continue;
      if (this.skipsLikeOthers(suspect, health)) {
        this.resume(suspect);
        continue;
      }
      const needsControl = trial.failedControls < this.controlsFor(suspect);
      if (needsControl ? lane !== suspect : !this.lanes.has(lane) || this.isInDoubt(lane)) continue;
      const sample = needsControl ? this.controlFor(suspect, trial) : trial.probes[0];
      const job = sample && this.checkOf(sample, suspect, needsControl);
      if (!job || !isFree(job)) continue;
      trial.waiting = true;
      return job;
    }
    return undefined;
  }

  /** Returns the evidence if the check, which ran on `lane`, has completed it. The suspect is then retired. */
  settleCheck(suspect: number, lane: number, result: Result | undefined): string | undefined {
    const health = this.lanes.get(suspect);
    const trial = health?.trial;
    if (!trial) return undefined;
    trial.waiting = false;
    const passed = result !== undefined && isPass(result);
    if (lane === suspect) {
      if (passed || !result) this.resume(suspect);
      else trial.failedControls++;
      return undefined;
    }
    trial.probes.shift();
    if (passed) trial.passedProbes++;
    if (trial.passedProbes + trial.probes.length < trial.probesToPass) this.resume(suspect);
    if (trial.passedProbes < trial.probesToPass) return undefined;
    health.trial = undefined;
    health.retired = true;
    return (
      `${health.streak.size} tests or cases in a row did not pass on it, the ${trial.passedProbes} that were tried again passed on other GPUs, ` +
      `and ${count(trial.failedControls, 'control')} that had passed elsewhere did not pass on it`
    );
  }

  /** For when no lane is left that could give evidence. Returns whether any lane was paused. */
  resumeAll(): boolean {
    const paused = [...this.lanes.keys()].filter((lane) => this.isPaused(lane));
    for (const lane of paused) this.resume(lane);
    return paused.length > 0;
  }

  private resume(lane: number): void {
    const health = this.lanes.get(lane);
    if (!health) return;
    health.trial = undefined;
    health.streak.clear();
    health.patience *= PATIENCE;
  }

  private othersOf(lane: number): Health[] {
    return [...this.lanes].flatMap(([other, health]) => (other === lane || health.retired ? [] : health));
  }

  private skipsLikeOthers(lane: number, { streak }: Health): boolean {
    const others = this.othersOf(lane).filter(({ trial }) => !trial);
    return (
      [...streak.values()].every(({ result }) => !isFailure(result.status)) &&
      sum(others, ({ counts }) => counts.skipped) > sum(others, ({ counts }) => counts.passed)
    );
  }

  private controlsFor(lane: number): number {
    const isNoisy = this.othersOf(lane).some(({ counts }) => counts.failed + counts.skipped > 0);
    return isNoisy ? CONTROLS.noisy : CONTROLS.clean;
  }

  /** One of the same component is the likeliest to use the GPU as the failed tests did. */
  private controlFor(lane: number, { probes, failedControls }: Trial): Sample | undefined {
    const rank = ({ job, seconds }: Sample): number =>
      (job.component === probes[0]?.job.component ? 0 : 1) + (seconds > QUICK_SECONDS ? 2 + seconds : 0);
    const all = this.othersOf(lane)
      .flatMap(({ passes }) => passes)
      .sort((a, b) => rank(a) - rank(b));
    const best = all.filter((sample) => rank(sample) === rank(all[0] ?? sample));
    return best[failedControls % best.length];
  }

  private checkOf(sample: Sample, lane: number, isControl: boolean): Job {
    const { test } = sample.result;
    const [selection] = sample.case ? selectCases([sample.case]) : [];
    const job = selection
      ? focusOn(sample.job, this.newFocus(test, 'retry', { selection, count: 1 }))
      : repeatOf(sample.job, [test]);
    const limit = Math.max(CONTROL_LIMIT.leastSeconds, CONTROL_LIMIT.times * sample.seconds);
    return { ...job, check: { lane, test, timeoutSeconds: isControl ? limit : undefined } };
  }
}

function isPass({ status, cases }: Result): boolean {
  return status === 'passed' && (!cases || cases.passed > 0);
}

function addResult(health: Health, job: Job, result: Result): void {
  const { test, status, cases, seconds, expected } = result;
  // These say nothing about the GPU.
  if (expected || status === 'not-run' || status === 'disabled' || status === 'interrupted') return;
  if (status === 'passed' && (isFixture(test) || (cases && cases.passed + cases.skipped === 0))) return;

  if (isPass(result) || cases?.passed) {
    health.streak.clear();
    const { control } = cases ?? {};
    if (control)
      health.passes.push({
        job,
        result,
        case: control,
        seconds: control.seconds + (cases?.startupSeconds ?? 0),
      });
    else if (isPass(result)) health.passes.push({ job, result, seconds });
    if (health.passes.length > CONTROLS.noisy) health.passes.shift();
  }
  health.counts[isPass(result) ? 'passed' : isFailure(status) ? 'failed' : 'skipped']++;
  if (isPass(result)) return;

  const key = keyOf(test);
  if (cases?.blamed) {
    const last = cases.failed.slice(cases.failed.length - Math.min(cases.badAtEnd, cases.failed.length));
    for (const id of last.slice(-health.patience))
      health.streak.set(`${key}\0${id.name}`, { job, result, case: id, seconds });
  } else {
    // A slice in which no case passed stands for many.
    const weight = job.sliced.has(test) && selectionOf(job, test) && !cases?.passed && cases ? PATIENCE : 1;
    for (let n = 0; n < weight; n++) health.streak.set(`${key}\0${n}`, { job, result, seconds });
  }
}
