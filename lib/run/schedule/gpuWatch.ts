// Tells a sick GPU from a broken suite.
//
// A lane on which several tests go wrong in a row is paused. Its GPU is retired only if controls, which passed
// elsewhere, fail on it, and what went wrong on it passes elsewhere. The controls come first: on a healthy GPU the
// first of them passes, so a false alarm costs one run and keeps no other lane busy. Only after skips, which are
// usual and quick to repeat, do slow controls come last.
import { count } from '../../text/phrases.js';
import { Health, type Sample, type Symptom, isPass } from './health.js';
import { type Job, type Result } from './job.js';
import { withPortion, repeatOf, retryPortions } from './repeat.js';

/** Where tests also fail on other GPUs, a few controls could fail by chance. */
const CONTROLS = { clean: 2, noisy: 8 };
const MOST_PROBES = 5;
/** A control has passed before, so a GPU that hangs need not be given the test's whole time limit. */
const CONTROL_LIMIT = { times: 10, leastSeconds: 30 };
const QUICK_SECONDS = 60;

interface Trial {
  symptom: Symptom;
  component?: Job['component'];
  failedControls: number;
  /** What went wrong on the lane, and has not been tried elsewhere yet. */
  probes: Sample[];
  probesToPass: number;
  passedProbes: number;
  failedProbes: number;
  /** One of its checks is under way. */
  waiting: boolean;
}

export class GpuWatch {
  private readonly lanes: Map<number, Health>;
  private readonly trials = new Map<number, Trial>();
  private readonly retired = new Set<number>();

  constructor(lanes: readonly number[]) {
    this.lanes = new Map(lanes.map((lane) => [lane, new Health()]));
  }

  /** Whether there is another GPU to hold this lane's against. */
  watches(lane: number): boolean {
    return this.lanes.has(lane) && this.othersOf(lane).length > 0;
  }

  isRetired(lane: number): boolean {
    return this.retired.has(lane);
  }

  isPaused(lane: number): boolean {
    return this.trials.has(lane);
  }

  /** The last thing that it ran passed. */
  isTrusted(lane: number): boolean {
    const health = this.lanes.get(lane);
    return health !== undefined && health.streak.size === 0 && health.counts.passed > 0;
  }

  /** Takes the results of one batch. */
  note(lane: number, results: readonly (readonly [Job, Result])[]): void {
    if (this.watches(lane)) for (const [job, result] of results) this.lanes.get(lane)?.add(job, result);
  }

  /** Pauses this idle lane if its GPU has to be checked. */
  review(lane: number, outOfWork: boolean): void {
    const health = this.lanes.get(lane);
    if (!health || this.isPaused(lane) || !this.watches(lane)) return;
    const { symptom } = health;
    // With little work, a sick GPU gets too few tests to raise the alarm.
    const neverPassed = outOfWork && health.streak.size > 0 && health.counts.passed === 0;
    const isCheap = symptom === 'skipped' || this.hasQuickControl(lane);
    if (!health.isAlarming && !(neverPassed && isCheap)) return;
    if (symptom === 'skipped' && !this.isTimeToCheckSkips(lane, outOfWork)) return;
    const streak = [...health.streak.values()];
    // Many of the skips may be the suite's own, so one that passes elsewhere is enough.
    const probes = symptom === 'skipped' ? streak : streak.slice(-MOST_PROBES);
    this.trials.set(lane, {
      symptom,
      component: probes[0]?.job.component,
      failedControls: 0,
      probes,
      probesToPass: symptom === 'skipped' ? 1 : Math.floor(probes.length / 2) + 1,
      passedProbes: 0,
      failedProbes: 0,
      waiting: false,
    });
  }

  /**
   * A check that this lane can run now: a control if it is paused, or else a probe for a lane that is.
   * A lane whose own last test went wrong runs a probe only as the `lastResort`.
   */
  nextCheck(lane: number, isFree: (job: Job) => boolean, lastResort: boolean): Job | undefined {
    const own = this.lanes.get(lane);
    const mayProbe = own !== undefined && (own.streak.size === 0 || (lastResort && own.counts.passed > 0));
    for (const [suspect, trial] of this.trials) {
      if (trial.waiting) continue;
      const probesFirst = trial.symptom === 'skipped' && !this.hasQuickControl(suspect) && lacksProbes(trial);
      const needsControl = this.lacksControls(suspect, trial) && !probesFirst;
      if (needsControl ? lane !== suspect : lane === suspect || !mayProbe) continue;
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
    const trial = this.trials.get(suspect);
    if (!trial) return undefined;
    trial.waiting = false;
    const passed = result !== undefined && isPass(result);
    if (lane === suspect) {
      if (passed || !result) this.resume(suspect);
      else trial.failedControls++;
    } else {
      trial.probes.shift();
      if (passed) trial.passedProbes++;
      else trial.failedProbes++;
      const isFruitless = trial.failedControls === 0 && trial.failedProbes >= MOST_PROBES;
      if (isFruitless || trial.passedProbes + trial.probes.length < trial.probesToPass) this.resume(suspect);
    }
    if (lacksProbes(trial) || this.lacksControls(suspect, trial) || !this.isPaused(suspect)) return undefined;
    if (!this.watches(suspect)) {
      this.resume(suspect);
      return undefined;
    }
    this.trials.delete(suspect);
    this.retired.add(suspect);
    const streak = this.lanes.get(suspect)?.streak.size ?? 0;
    return (
      `${streak === 1 ? 'its last test or case' : `${streak} tests or cases in a row`} did not pass on it, ` +
      `${trial.passedProbes} passed when tried again on other GPUs, ` +
      `and ${count(trial.failedControls, 'control')} that had passed elsewhere did not pass on it`
    );
  }

  /** For when no lane is left that could give evidence. Returns whether any lane was paused. */
  resumeAll(): boolean {
    const paused = [...this.trials.keys()];
    for (const lane of paused) this.resume(lane);
    return paused.length > 0;
  }

  private resume(lane: number): void {
    this.trials.delete(lane);
    this.lanes.get(lane)?.dismissAlarm();
  }

  private othersOf(lane: number): Health[] {
    return [...this.lanes].flatMap(([other, health]) =>
      other === lane || this.isRetired(other) ? [] : health,
    );
  }

  private hasQuickControl(lane: number): boolean {
    return this.othersOf(lane).some(({ passes }) => passes.some(({ seconds }) => seconds <= QUICK_SECONDS));
  }

  /** Where other lanes skip too, the check is put off until it delays nothing. It is never dropped. */
  private isTimeToCheckSkips(lane: number, outOfWork: boolean): boolean {
    const others = this.othersOf(lane);
    if (outOfWork) return others.some(({ passes }) => passes.length > 0);
    return this.hasQuickControl(lane) || others.every(({ counts }) => counts.skipped === 0);
  }

  private lacksControls(lane: number, { symptom, failedControls }: Trial): boolean {
    const isNoisy = this.othersOf(lane).some(({ counts }) => counts.failed + counts[symptom] > 0);
    return failedControls < (isNoisy ? CONTROLS.noisy : CONTROLS.clean);
  }

  /** One of the same component is the likeliest to use the GPU as the failed tests did. */
  private controlFor(lane: number, { component, failedControls }: Trial): Sample | undefined {
    const rank = ({ job, seconds }: Sample): number =>
      (job.component === component ? 0 : 1) + (seconds > QUICK_SECONDS ? 2 + seconds : 0);
    const all = this.othersOf(lane)
      .flatMap(({ passes }) => passes)
      .sort((a, b) => rank(a) - rank(b));
    const best = all.filter((sample) => rank(sample) === rank(all[0] ?? sample));
    return best[failedControls % best.length];
  }

  private checkOf(sample: Sample, lane: number, isControl: boolean): Job {
    const { test } = sample.result;
    const [portion] = sample.case ? retryPortions(test, [sample.case]) : [];
    const job = portion ? withPortion(sample.job, portion) : repeatOf(sample.job, [test]);
    const limit = Math.max(CONTROL_LIMIT.leastSeconds, CONTROL_LIMIT.times * sample.seconds);
    return { ...job, check: { lane, test, timeoutSeconds: isControl ? limit : undefined } };
  }
}

function lacksProbes({ passedProbes, probesToPass }: Trial): boolean {
  return passedProbes < probesToPass;
}
