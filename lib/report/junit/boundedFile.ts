// Keeps a JUnit file within what GitLab takes. What is added last is dropped first.
import { count } from '../../text/phrases.js';
import { type Testsuite, element, testcase } from './document.js';
import type { Testcase } from './testcases.js';

/** GitLab takes 30 MB and 500,000 testcases. The difference is for the suites' own elements and the notices. */
export const GITLAB_LIMITS = { bytes: 29_000_000, testcases: 499_990 };
/** Once this share of the bytes is spent, a failure keeps only its name and cause. */
const DETAILED_SHARE = 0.5;

export class BoundedFile {
  isFull = false;
  /** How many failures found no room. */
  droppedFailures = 0;
  private bytes = 0;
  private testcases = 0;

  constructor(private readonly limits: typeof GITLAB_LIMITS) {}

  get hasRoomForDetails(): boolean {
    return this.bytes < this.limits.bytes * DETAILED_SHARE;
  }

  add(testsuite: Testsuite, render: () => Testcase): boolean {
    if (this.isFull) return false;
    const entry = render();
    this.bytes += Buffer.byteLength(entry.xml) + 1;
    this.isFull = this.bytes > this.limits.bytes || ++this.testcases > this.limits.testcases;
    if (!this.isFull) testsuite.testcases.add(entry);
    return !this.isFull;
  }

  /** Says what the file lacks, if it is full or there is another reason. A testcase, because GitLab shows nothing else. */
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
