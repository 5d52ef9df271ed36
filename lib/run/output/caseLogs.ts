// Writes every case to the execution's case file, and to the record if it has trouble now or had it earlier.
import { hash } from 'node:crypto';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type CaseResult, type CaseSelection, type Portion, isTroubled } from '../../model/cases.js';
import { type Slice, type TestId, testKey } from '../../model/tests.js';
import { formatCaseLine, formatNames } from '../../record/caseFiles.js';
import { writeFailure } from '../../record/writer.js';
import type { WorkPortion } from '../schedule/workItem.js';
import type { TestLog } from './logs.js';
import { LOGS_FOLDER } from './outputFolder.js';
import type { Recorder } from './recorder.js';
import { MessageBudget } from './messageBudget.js';

/** Buffered, since a write costs more than an empty case. 200 results always fit into one line of the record. */
const FLUSH = { milliseconds: 50, characters: 256 * 1024, results: 200 };

export interface CaseLog {
  path: string;
  /** Relative to the output folder. Undefined until a case has been written. */
  readonly relative: string | undefined;
  add(result: CaseResult, forRecord: boolean): void;
  close(): void;
}

export class CaseLogs {
  /** The names of troubled cases, by test. A later pass of such a case goes into the record, to mend the failure. */
  private readonly failedBefore = new Map<string, Set<string>>();
  private readonly namesFiles = new WeakMap<CaseSelection, string>();
  private readonly words = new MessageBudget();

  /** `onFailure` is called when a file cannot be written. */
  constructor(
    private readonly folder: string,
    private readonly recorder: Recorder,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  noteFailure(test: TestId, name: string): void {
    this.getFailedNames(testKey(test)).add(name);
  }

  private getFailedNames(key: string): Set<string> {
    const names = this.failedBefore.get(key) ?? new Set<string>();
    if (names.size === 0) this.failedBefore.set(key, names);
    return names;
  }

  create(id: TestId & { slice?: Slice; batch: number }, log: TestLog): CaseLog {
    const relative = log.relative.replace(/\.log$/, '.cases.jsonl');
    const path = join(this.folder, relative);
    const key = testKey(id);
    const results: CaseResult[] = [];
    let lines = '';
    let exists = false;
    let timer: NodeJS.Timeout | undefined;
    const flush = (): void => {
      clearTimeout(timer);
      timer = undefined;
      if (results.length > 0) this.recorder.emit({ type: 'cases-finished', ...id, cases: results.splice(0) });
      if (lines === '') return;
      this.write(path, () => (exists ? appendFileSync : writeFileSync)(path, lines));
      lines = '';
      exists = true;
    };
    const add = (result: CaseResult, forRecord: boolean): void => {
      lines += formatCaseLine(result);
      const isKept =
        forRecord &&
        (isTroubled(result)
          ? this.getFailedNames(key).add(result.name)
          : this.failedBefore.get(key)?.has(result.name));
      if (isKept) results.push(this.words.shorten(result));
      if (lines.length > FLUSH.characters || results.length >= FLUSH.results) flush();
      else timer ??= setTimeout(flush, FLUSH.milliseconds);
    };
    return {
      path,
      get relative() {
        return exists ? relative : undefined;
      },
      add,
      close: flush,
    };
  }

  /** Returns the portion in the record's form. Its names are written to a file, for a rerun. */
  savePortion(own: WorkPortion): Portion {
    const { reason, selection, count } = own;
    if (selection.kind === 'slice') return { reason, slice: selection.slice, count };
    let namesFile = this.namesFiles.get(selection);
    if (namesFile === undefined) {
      const text = formatNames(selection.names);
      namesFile = `${LOGS_FOLDER}/${own.fileName ?? `portion-${hash('sha256', text).slice(0, 24)}.jsonl`}`;
      const path = join(this.folder, namesFile);
      this.write(path, () => writeFileSync(path, text));
      this.namesFiles.set(selection, namesFile);
    }
    return { reason, namesFile, count };
  }

  private write(path: string, write: () => void): void {
    try {
      write();
    } catch (error) {
      this.onFailure(writeFailure(path, error));
    }
  }
}
