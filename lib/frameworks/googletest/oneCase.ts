// Follows a program that runs one known case by its output alone: a payload may hold thousands of such tests.
import { rmSync } from 'node:fs';
import { isFile, realPathIfAny } from '../../base/files.js';
import { sendSignal } from '../../linux/processes.js';
import { processesWith, readExecutablePath } from '../../linux/sockets.js';
import type { CaseId, CaseResult } from '../../model/cases.js';
import { truncate } from '../../text/printable.js';
import type { CaseListener, FrameworkReport } from '../program.js';
import { type Observer, countOnly } from './observer.js';
import { GOOGLETEST, Output, summarizeOutput } from './output.js';
import { LONGEST_MESSAGE } from './stream.js';

const MOST_KEPT_BYTES = 256 * 1024;
const REPORT = /^(.{1,1000}): (?:Failure|Skipped)\r?\n/m;
const TAG = /^(?:\x1b\[0;3\dm)?\[[ A-Z=-]{10}\] /m;

export class OneCaseObserver implements Observer {
  readonly variables: Record<string, string>;
  readonly output = new Output();
  private readonly kept: Buffer[] = [];
  private keptBytes = 0;
  private hasStarted = false;

  /** GoogleTest creates `openFile` before its cases and removes it after them. */
  constructor(
    private readonly id: CaseId,
    private readonly program: string,
    private readonly openFile: string,
    private readonly listener: CaseListener,
  ) {
    this.variables = { TEST_PREMATURE_EXIT_FILE: openFile };
  }

  feed(bytes: Buffer): void {
    this.output.feed(bytes);
    this.kept.push(Buffer.from(bytes));
    this.keptBytes += bytes.length;
    // Over the limit, keep the first chunk and the newest, since a failure is usually last.
    while (this.keptBytes > MOST_KEPT_BYTES && this.kept.length > 2)
      this.keptBytes -= this.kept.splice(1, 1)[0]?.length ?? 0;
    if (!this.hasStarted && this.output.counter.hasBegunSuite) this.start();
  }

  kill(): boolean {
    const parents = processesWith(`TEST_PREMATURE_EXIT_FILE=${this.openFile}`);
    const file = realPathIfAny(this.program);
    const running = [...parents.keys()].filter((pid) => readExecutablePath(pid) === file);
    const pid = running.find((one) => !running.includes(parents.get(one) ?? 0));
    return pid !== undefined && sendSignal(pid, 'SIGKILL');
  }

  end(hasRun: boolean): Promise<FrameworkReport> {
    const leftOpen = isFile(this.openFile);
    if (leftOpen) rmSync(this.openFile);
    return Promise.resolve(this.describe(hasRun, leftOpen));
  }

  private start(): void {
    this.hasStarted = true;
    this.listener.started(this.id);
  }

  private describe(hasRun: boolean, leftOpen: boolean): FrameworkReport {
    const { output } = this;
    const whole = Buffer.concat(this.kept).toString();
    const hasChildren = output.end()?.severalRuns;
    // The children that a case starts print inside its output, so only the last closing counts are the program's own.
    const text = hasChildren ? whole.slice(whole.lastIndexOf('[==========] ')) : whole;
    const counted = hasChildren ? readClosingCounts(text) : output.end();
    if (!counted || (counted.announced ?? counted.cases?.ran ?? 0) > 1) {
      const unseen = countOnly(output, 'it did not print what GoogleTest prints for one case');
      return hasRun && leftOpen ? { ...unseen, framework: GOOGLETEST, progress: 'in-case' } : unseen;
    }
    const message = messageIn(whole);
    const ending =
      /\[( {7}OK| {2}SKIPPED| {2}FAILED ) \] (?:\x1b\[m)?(?!\d+ test).*?(?: \((\d+) ms\))?\r?$/m.exec(text);
    const status = findCaseStatus(counted, ending?.[1]?.trim());
    const frameworkReport = { ...counted, observed: true, cases: counted.cases ?? countOneCase(status) };
    if (status === undefined) {
      if (counted.cases)
        return { ...frameworkReport, failureOutsideCases: output.failedAt.size > 0 ? message : undefined };
      if (!this.hasStarted) return { ...frameworkReport, progress: 'before-first-case' };
      return { ...frameworkReport, running: { ...this.id, message } };
    }
    if (!this.hasStarted) this.start();
    const seconds = Number(ending?.[2] ?? /ran\. \((\d+) ms total/.exec(text)?.[1] ?? 0) / 1000;
    this.listener.finished({
      ...this.id,
      status,
      seconds,
      message: status === 'passed' ? undefined : message,
      first: true,
    });
    return {
      ...frameworkReport,
      progress: counted.cases ? 'complete' : 'after-last-case',
      failureOutsideCases:
        counted.cases && status !== 'failed' && /\d FAILED TEST/.test(text) ? message : undefined,
    };
  }
}

function readClosingCounts(text: string): ReturnType<Output['end']> {
  const counted = summarizeOutput(text);
  return counted && { ...counted, announced: 1 };
}

type FinishedStatus = Extract<CaseResult['status'], 'passed' | 'failed' | 'skipped'>;

function findCaseStatus(
  { cases }: Pick<FrameworkReport, 'cases'>,
  tag: string | undefined,
): FinishedStatus | undefined {
  if (cases) return (['failed', 'skipped', 'passed'] as const).find((status) => cases[status] > 0);
  return tag === undefined ? undefined : tag === 'OK' ? 'passed' : tag === 'FAILED' ? 'failed' : 'skipped';
}

function countOneCase(status: FinishedStatus | undefined): FrameworkReport['cases'] {
  return { ran: status ? 1 : 0, passed: 0, skipped: 0, failed: 0, ...(status && { [status]: 1 }) };
}

/** The text from the first failure or skip to the printer's next tag, formatted as in the event stream. */
function messageIn(text: string): string | undefined {
  const start = text.search(REPORT);
  if (start < 0) return undefined;
  const [reports = ''] = text.slice(start).split(TAG, 1);
  return truncate(
    reports.replace(new RegExp(REPORT, 'gm'), '$1: ').trimEnd().replace(/:$/, ''),
    LONGEST_MESSAGE,
  );
}
