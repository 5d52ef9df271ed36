// Tells a sick GPU from a broken suite: what went wrong on it passes on another GPU, and goes wrong on it again.
import { count } from '../../text/phrases.js';
import { Health, QUICK_SECONDS, type CheckCandidate, isPass } from './health.js';
import type { WorkItem, Result } from './workItem.js';
import { createRepeat, retryPortions, withPortion } from './repeat.js';

/**
 * The confirmations that retire a GPU, plus one for each check that fails on another GPU. Tests that fail half the time
 * at random reach that in 1 trial of 150.
 */
const CONFIRMATIONS = 4;
/** When failures outnumber passes on other GPUs by this much, the suite is at fault and the trial ends. */
const MOST_FAILURES = 2;
/** A suite may well skip half of its tests. A skipped test is quick to repeat, whereas a case costs a start-up. */
const MOST_SKIPS = { tests: 12, cases: 3 };
/** A check's time-out, as a multiple of the test's usual time, so that a GPU that hangs does not cost the full one. */
const LIMIT = { times: 10, leastSeconds: 30 };

/** `--max-failures` opens a trial however well the lane does otherwise, so it needs this many different failures. */
export const FEWEST_TO_RETIRE = 3;

/** The checks that decide whether one suspect GPU is retired. */
interface GpuTrial {
  /** There are too few candidates to retire the GPU. The trial can only show that the suite is not at fault. */
  isPreliminary?: boolean;
  /** To be tried on another GPU. */
  untried: CheckCandidate[];
  /** To be tried on the suspect again, each with the time that it took to pass elsewhere. */
  passed: { candidate: CheckCandidate; seconds: number }[];
  /** One for each time that a candidate passed on another GPU and went wrong again on the suspect. */
  confirmations: GpuTrial['passed'];
  elsewhere: { passed: number; failed: number; skipped: number; seconds: number };
  /** The checks under way: on the suspect (`here`), and on another GPU. */
  busy: Set<'here' | 'elsewhere'>;
}

export class GpuWatch {
  private readonly lanes: Map<number, Health>;
  private readonly trials = new Map<number, GpuTrial>();
  /** The lanes that wait for a trial, which is called off if the others turn out to do no better. */
  private readonly suspects = new Map<number, CheckCandidate[]>();
  private readonly retired = new Set<number>();
  private readonly undecided = new Set<number>();

  constructor(lanes: readonly number[]) {
    this.lanes = new Map(lanes.map((lane) => [lane, new Health()]));
  }

  /** Whether there is another GPU to compare this lane's with. */
  watches(lane: number): boolean {
    return this.lanes.has(lane) && this.otherLanes(lane).length > 0;
  }

  isRetired(lane: number): boolean {
    return this.retired.has(lane);
  }

  /** The lane's first failure passed on another GPU and failed here again, but one is too few to retire it. */
  isUndecided(lane: number): boolean {
    return this.undecided.has(lane);
  }

  isPaused(lane: number): boolean {
    return this.trials.has(lane) || this.suspects.has(lane);
  }

  /** The lane's last result was a pass. */
  isTrusted(lane: number): boolean {
    return this.lanes.get(lane)?.passedLast === true;
  }

  note(lane: number, item: WorkItem, result: Result): void {
    if (this.watches(lane)) this.lanes.get(lane)?.add(item, result);
  }

  /** Pauses this idle lane while more goes wrong on it than on another. */
  review(lane: number, outOfWork: boolean): void {
    const health = this.trials.has(lane) ? undefined : this.lanes.get(lane);
    const candidates = health?.unusualBeside(this.otherLanes(lane), outOfWork) ?? [];
    if (candidates.length > 0) this.suspects.set(lane, candidates);
    else this.suspects.delete(lane);
  }

  /** Tries the lane's failures, however few they are. */
  checkFailures(lane: number): void {
    const untried = this.lanes.get(lane)?.failures ?? [];
    this.suspects.clear();
    this.undecided.delete(lane);
    if (!this.trials.has(lane) && untried.length > 0)
      this.open(lane, untried, untried.length < FEWEST_TO_RETIRE);
  }

  /** A check that this lane can run now. A lane that is itself suspect runs no checks for another. */
  nextCheck(lane: number, isFree: (item: WorkItem) => boolean): WorkItem | undefined {
    const mayJudge = !this.isPaused(lane) && this.lanes.get(lane)?.mayJudge === true;
    for (const [suspect, candidates] of mayJudge ? this.suspects : []) this.open(suspect, candidates);
    for (const [suspect, trial] of this.trials) {
      const step = lane === suspect ? 'here' : 'elsewhere';
      if (trial.busy.has(step) || (step === 'elsewhere' && !(mayJudge && lacksPasses(trial)))) continue;
      const candidate = step === 'here' ? trial.passed[0]?.candidate : trial.untried[0];
      if (!candidate) continue;
      const slowest = Math.max(...this.otherLanes(suspect).map((other) => other.slowestPassTime(candidate)));
      const usual = step === 'here' ? trial.passed[0]?.seconds : candidate.hung ? slowest : undefined;
      const item = createCheck(candidate, suspect, usual);
      if (!isFree(item)) continue;
      trial.busy.add(step);
      return item;
    }
    return undefined;
  }

  /** Returns the evidence if the check, which ran on `lane`, has completed it. The suspect is then retired. */
  settleCheck(suspect: number, lane: number, result: Result | undefined): string | undefined {
    const trial = this.trials.get(suspect);
    if (!trial) return undefined;
    const { confirmations, elsewhere, untried, passed, busy } = trial;
    busy.delete(lane === suspect ? 'here' : 'elsewhere');
    if (lane !== suspect) noteElsewhere(trial, result);
    else if (result && !isPass(result)) confirmations.push(...passed.splice(0, 1));
    else this.clearSuspicion(suspect);
    if (!this.trials.has(suspect) || busy.size > 0) return undefined;

    if (trial.isPreliminary && confirmations.length > 0) {
      this.trials.delete(suspect);
      this.undecided.add(suspect);
      return undefined;
    }
    if (confirmations.length - elsewhere.failed >= CONFIRMATIONS && this.watches(suspect))
      return this.retire(suspect, trial);
    if (elsewhere.failed - elsewhere.passed >= MOST_FAILURES) this.clearSuspicion(suspect);
    else if (passed.length === 0 && !(untried.length > 0 && lacksPasses(trial))) {
      // A GPU that got little work has few different candidates, so the confirmed ones are checked again.
      const again =
        confirmations[confirmations.length % new Set(confirmations.map(({ candidate }) => candidate)).size];
      if (!again || !this.watches(suspect)) this.clearSuspicion(suspect);
      else if (lacksPasses(trial)) untried.push(again.candidate);
      else passed.push(again);
    }
    return undefined;
  }

  /** For when no lane is left that could give evidence. Returns whether any lane was paused. */
  clearAllSuspicions(): boolean {
    const paused = [...this.trials.keys(), ...this.suspects.keys()];
    for (const lane of paused) this.clearSuspicion(lane);
    return paused.length > 0;
  }

  private open(lane: number, candidates: readonly CheckCandidate[], isPreliminary = false): void {
    const elsewhere = { passed: 0, failed: 0, skipped: 0, seconds: 0 };
    this.suspects.delete(lane);
    // Every third, so that no two neighbours are tried in a row.
    const untried = [0, 1, 2].flatMap((first) => candidates.filter((_, position) => position % 3 === first));
    this.trials.set(lane, {
      isPreliminary,
      untried,
      passed: [],
      confirmations: [],
      elsewhere,
      busy: new Set(),
    });
  }

  private clearSuspicion(lane: number): void {
    this.trials.delete(lane);
    this.suspects.delete(lane);
    this.lanes.get(lane)?.clearSuspicion();
  }

  private retire(lane: number, { confirmations }: GpuTrial): string {
    this.trials.delete(lane);
    this.retired.add(lane);
    const different = new Set(confirmations.map(({ candidate }) => candidate));
    const [{ case: isCase, summary } = {}] = different;
    const times = different.size < confirmations.length ? `, ${confirmations.length} times in all` : '';
    return `${count(different.size, isCase ? 'case' : 'test')} went wrong on it (${summary ?? ''}), passed on another GPU and went wrong on it again${times}`;
  }

  private otherLanes(lane: number): Health[] {
    return [...this.lanes].flatMap(([other, health]) =>
      other === lane || this.isRetired(other) ? [] : health,
    );
  }
}

/** Whether more passes on other GPUs are needed. If they are slow, those so far are repeated on the suspect instead. */
function lacksPasses({ elsewhere: { passed, failed, seconds } }: GpuTrial): boolean {
  return passed - failed < CONFIRMATIONS && seconds < QUICK_SECONDS;
}

function noteElsewhere({ untried, passed, elsewhere }: GpuTrial, result: Result | undefined): void {
  const candidate = untried.shift();
  if (candidate && result && isPass(result)) {
    passed.push({ candidate, seconds: result.seconds });
    elsewhere.passed++;
    elsewhere.seconds += result.seconds;
  } else if (result?.status !== 'skipped') elsewhere.failed++;
  else if (++elsewhere.skipped >= MOST_SKIPS[candidate?.case ? 'cases' : 'tests']) untried.length = 0;
}

function createCheck(
  { item, test, case: id }: CheckCandidate,
  lane: number,
  usualSeconds: number | undefined,
): WorkItem {
  const [portion] = id ? retryPortions(test, [id]) : [];
  const timeoutSeconds =
    usualSeconds === undefined ? undefined : Math.max(LIMIT.leastSeconds, LIMIT.times * usualSeconds);
  return {
    ...(portion ? withPortion(item, portion) : createRepeat(item, [test])),
    check: { lane, test, timeoutSeconds },
  };
}
