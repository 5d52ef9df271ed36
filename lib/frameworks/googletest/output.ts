// What GoogleTest's printer says in a test's output.
import type { SummaryReader } from '../framework.js';
import type { Sighting } from '../program.js';
import { CaseCounter } from './counts.js';

export const GOOGLETEST = 'GoogleTest';

const REMARK =
  /\[ {2}FAILED {2}\] (?:\x1b\[m)?([^\r\n]*)|: (Failure|Skipped)\r?$|(Send\(\) can be called only when there is a connection)|Note: (Randomizing tests' orders|This is test shard \d+ of \d+)/gm;
const LONGEST_LINE = 4096;

/** Where an assertion stands, in a form that the output and the event stream agree on. */
export function placeOf(fileAndLine: string): string {
  return fileAndLine.slice(fileAndLine.search(/[\w.+-]{0,200}:\d+$/));
}

export class Output implements SummaryReader {
  readonly counter = new CaseCounter();
  readonly failedNames = new Set<string>();
  /** The places of the assertions that failed, and of the skips. */
  readonly failedAt = new Set<string>();
  readonly skippedAt = new Set<string>();
  /** Its notes on slicing and shuffling. */
  readonly notes = new Set<string>();
  /** GoogleTest aborted because it could not send an event. */
  lostConnection = false;
  onFailedName?: (name: string) => void;
  private unfinishedLine = '';

  /** GoogleTest's own printer is at work, or one that passes failures on to it. */
  get hasPrinter(): boolean {
    const { begun, counted } = this.counter.runs;
    return begun + counted + this.failedNames.size + this.failedAt.size + this.skippedAt.size > 0;
  }

  feed(bytes: Buffer): void {
    const end = bytes.lastIndexOf('\n') + 1;
    if (end > 0) {
      // Every remark has one of these, and a flood of output seldom does.
      if (this.unfinishedLine !== '' || bytes.includes(':') || bytes.includes('FAILED'))
        this.read(this.unfinishedLine + bytes.toString('latin1', 0, end));
      this.unfinishedLine = '';
    }
    const rest = bytes.toString('latin1', Math.max(end, bytes.length - LONGEST_LINE));
    this.unfinishedLine = (this.unfinishedLine + rest).slice(-LONGEST_LINE);
    this.counter.feed(bytes, this.skippedAt.size > 0);
  }

  end(): Omit<Sighting, 'observed'> | undefined {
    const { cases, announced, endedEarly, leftRunOpen, runs } = this.counter;
    if (!cases && !endedEarly) return undefined;
    return {
      framework: GOOGLETEST,
      cases,
      announced: runs.begun === 1 ? announced : undefined,
      progress: endedEarly ? 'in-case' : 'complete',
      severalRuns: Math.max(runs.begun, runs.counted) > 1 || undefined,
      leftRunOpen,
    };
  }

  private read(text: string): void {
    for (const { 1: failed, 2: kind, 3: lost, 4: note, index } of text.matchAll(REMARK)) {
      if (lost !== undefined) this.lostConnection = true;
      else if (note !== undefined) this.notes.add(decode(note));
      else if (failed === undefined) {
        const place = decode(placeOf(text.slice(Math.max(0, index - 220), index)));
        (kind === 'Failure' ? this.failedAt : this.skippedAt).add(place);
      } else if (!/^\d+ tests?[.,]/.test(failed)) {
        const name = decode(failed.replace(/, where (TypeParam|GetParam\(\)) = .*| \(\d+ ms\)$/, ''));
        this.failedNames.add(name);
        this.onFailedName?.(name);
      }
    }
  }
}

/** This also makes a copy, so that a short text does not keep the long one that it was cut from in memory. */
function decode(latin1: string): string {
  return Buffer.from(latin1, 'latin1').toString();
}
