// Adds up the results of one execution. It keeps only what later decisions need: there may be a million cases.
import { type CaseId, type CaseResult, countCase, noCases } from '../../model/cases.js';
import { isFailure } from '../../model/status.js';
import type { NameSample } from '../../plan/caseNames.js';
import { withoutNumbers } from '../../text/phrases.js';
import { truncate } from '../../text/printable.js';
import { MOST_CANDIDATES } from '../schedule/health.js';
import type { Symptom } from '../schedule/workItem.js';

const REASONS = { most: 20, characters: 200 };

export class CaseTally {
  readonly failed: CaseId[] = [];
  readonly counts = noCases();
  /** By their reason without its numbers. */
  readonly skips = new Map<string, { reason: string; count: number }>();
  /** By their kind. */
  readonly symptoms = new Map<string, Symptom>();
  /** The last case did not pass. */
  endsBadly = false;
  lastPass?: CaseResult;
  longestSeconds = 0;
  /** The total duration of the cases that did not time out. */
  seconds = 0;
  /** The selected names that have no result yet. */
  awaited?: Set<string>;
  sample?: NameSample;
  private lastSkip = { message: '', reason: '', key: '' };

  add(result: CaseResult, isKnownFailure: boolean): void {
    const { name, position, status, seconds, message, diagnosis } = result;
    countCase(this.counts, status);
    this.awaited?.delete(name);
    this.sample?.add(name);
    this.endsBadly = status !== 'passed';
    if (status !== 'timeout') {
      this.seconds += seconds;
      this.longestSeconds = Math.max(this.longestSeconds, seconds);
    }
    if (status === 'passed') this.lastPass = result;
    if (isFailure(status)) this.failed.push(result);
    // A skip for a fault is no result, so its reason is not counted.
    const skip =
      status === 'skipped' &&
      ['skipped', this.noteSkip(message, diagnosis ? 0 : 1)].filter(Boolean).join(': ');
    if (status === 'passed' || isKnownFailure) return;

    const { kind, summary } = diagnosis ?? { kind: skip || status, summary: skip || status };
    const symptom = this.symptoms.get(kind) ?? { kind, summary, status, count: 0, cases: [] };
    this.symptoms.set(kind, symptom);
    // Neighbouring cases share a routine that may really be broken, so sample evenly over all cases with the symptom.
    const stride = 2 ** Math.max(0, Math.ceil(Math.log2((symptom.count + 1) / MOST_CANDIDATES)));
    if (symptom.count++ % stride > 0) return;
    if (symptom.cases.push({ name, position }) > MOST_CANDIDATES)
      symptom.cases = symptom.cases.filter((_, at) => at % 2 === 0);
  }

  /** Counts skips by their reason, and returns its key: the message without its source location and numbers. */
  noteSkip(message = '', cases: number): string {
    if (message !== this.lastSkip.message) {
      const words = message.slice(0, 4 * REASONS.characters).replace(/^\S+:\d+:?(?: Skipped)?/, '');
      const reason = truncate(words.replace(/\s+/g, ' ').trim(), REASONS.characters);
      this.lastSkip = { message, reason, key: withoutNumbers(reason) };
    }
    const { reason, key } = this.lastSkip;
    if (!this.skips.has(key) && this.skips.size < REASONS.most) this.skips.set(key, { reason, count: 0 });
    const skip = this.skips.get(key);
    if (!skip) return '';
    skip.count += cases;
    return key;
  }
}
