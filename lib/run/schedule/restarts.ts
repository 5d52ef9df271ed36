// Limits how often a test is restarted for its remaining cases, by the time lost and the cases gained.
import { type Test, testKey } from '../../model/tests.js';
import { formatDuration } from '../../text/duration.js';
import { type WorkItem, type Result, getSlice } from './workItem.js';

/** After `restarts`, give up once start-ups and hangs have cost `spareSeconds` more than the cases themselves. */
const BY_TIME = { restarts: 5, spareSeconds: 120 };
/** However quick they are, allow only `restarts`, plus one for every `casesForOneMore` cases that got a result. */
const BY_CASES = { restarts: 10, casesForOneMore: 20 };

/** A test that was given up on gets this many crashes in each later attempt. */
const AFTER_GIVING_UP = 2;

interface RestartStats {
  restarts: number;
  /** Includes processes that died in their last case, and so needed no restart. */
  crashes: number;
  cases: number;
  caseSeconds: number;
  lostSeconds: number;
  cause: string;
}

export class Restarts {
  private readonly stats = new Map<string, RestartStats>();

  note(item: WorkItem, { test, status, seconds, cases, diagnosis }: Result): void {
    if (!cases) return;
    const key = keyFor(item, test);
    const own = this.stats.get(key) ?? {
      restarts: 0,
      crashes: 0,
      cases: 0,
      caseSeconds: 0,
      lostSeconds: 0,
      cause: '',
    };
    own.cases += cases.passed + cases.skipped + cases.failed.length;
    own.caseSeconds += cases.caseSeconds;
    if (cases.cutShortBy !== undefined || status === 'crashed' || status === 'timeout') {
      own.crashes++;
      own.cause = cases.cutShortBy ?? diagnosis?.summary ?? own.cause;
    }
    if (cases.cutShortBy !== undefined) {
      own.restarts++;
      // The case that ended the process does not count as progress.
      own.cases--;
      own.lostSeconds += seconds - cases.caseSeconds;
    }
    this.stats.set(key, own);
  }

  /** Why the portion may not start in this attempt; undefined if it may. */
  refusal(item: WorkItem): string | undefined {
    const { portion, attempt } = item;
    const own = portion && portion.reason !== 'balance' && this.stats.get(keyFor(item, portion.test));
    if (!own) return undefined;
    const { restarts, crashes, cases, caseSeconds, lostSeconds, cause } = own;
    const earned = Math.max(0, cases) / BY_CASES.casesForOneMore;
    if (attempt > 1 && this.refusal({ ...item, attempt: attempt - 1 }) !== undefined)
      return crashes >= AFTER_GIVING_UP + Math.floor(earned)
        ? `its processes ended early in a retry too: ${cause}`
        : undefined;
    const isSlow = restarts >= BY_TIME.restarts && lostSeconds > BY_TIME.spareSeconds + caseSeconds;
    return isSlow || restarts >= BY_CASES.restarts + earned
      ? `${restarts} of its processes ended early, which cost ${formatDuration(lostSeconds)}: ${cause}`
      : undefined;
  }

  /** For when the fault turns out to be a GPU's. */
  forget(): void {
    this.stats.clear();
  }
}

function keyFor(item: WorkItem, test: Test): string {
  return `${testKey(test, getSlice(item, test))}\0${item.attempt}\0${item.round ?? ''}`;
}
