// Keeps a JUnit file within GitLab's limits. Once it is full it refuses testcases, so add the important ones first.
import { count } from '../../text/phrases.js';
import { type Testsuite, element, testcase } from './document.js';
import type { Testcase } from './testcases.js';

/** GitLab takes 30 MB and 500,000 testcases. The difference is for the suites' own elements and the notices. */
export const GITLAB_LIMITS = { bytes: 29_000_000, testcases: 499_990 };
/** Once this fraction of the bytes is spent, a failure keeps only its name and cause. */
const DETAILED_FRACTION = 0.5;

export class BoundedFile {
  isFull = false;
  /** How many failures found no room. */
  droppedFailures = 0;
  private bytes = 0;
  private testcases = 0;

  constructor(private readonly limits: typeof GITLAB_LIMITS) {}

  get hasRoomForDetails(): boolean {
    return this.bytes < this.limits.bytes * DETAILED_FRACTION;
  }

  add(testsuite: Testsuite, render: () => Testcase): boolean {
    if (this.isFull) return false;
    const entry = render();
    this.bytes += Buffer.byteLength(entry.xml) + 1;
    this.isFull = this.bytes > this.limits.bytes || ++this.testcases > this.limits.testcases;
    if (!this.isFull) testsuite.testcases.add(entry);
    return !this.isFull;
  }

  /** A note on what the file lacks, if it is full or `otherReason` is given. GitLab shows only testcases. */
  remarks(absent: number, noun: string, otherReason?: string): Testcase[] {
    const why = this.isFull
      ? "to stay within GitLab's limits; passes are dropped first, then skips"
      : otherReason;
    if (why === undefined) return [];
    const { droppedFailures } = this;
    const failures = droppedFailures > 0 ? `. ${count(droppedFailures, 'failure')} did not fit either` : '';
    const message = `this file leaves out ${count(absent, noun)} ${why}${failures}`;
    const kind = droppedFailures > 0 ? 'failure' : 'skipped';
    return [testcase(`${noun}s left out`, 'rocm-ctest', kind, 0, element(kind, { message }))];
  }
}
