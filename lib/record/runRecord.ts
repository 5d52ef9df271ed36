// What one record says, built up event by event. A live run and a replay use the same code.
import { join } from 'node:path';
import { addToGroup } from '../base/collections.js';
import type { CaseResult, Portion, ProcessEnd } from '../model/cases.js';
import { isSameDiagnosis } from '../model/cause.js';
import { type Status, isFailure } from '../model/status.js';
import { type TestId, testKey } from '../model/tests.js';
import type { EventOf, Header, RecordEvent } from './events.js';

/** Bounds the cache of `internTexts` when every message is different. */
const MOST_INTERNED_MESSAGES = 10_000;

type Fields<T extends RecordEvent['type']> = Omit<EventOf<T>, 'type' | 'at'>;

/**
 * One start of one test: its `test-started` and `test-finished` events, as later events amend them. Paths are joined to
 * the record's folder. `status` is also `interrupted` while there is no result yet.
 */
export interface Execution extends Fields<'test-started'>, Fields<'test-finished'> {
  record: RunRecord;
  /** Milliseconds since 1970. */
  startedAt: number;
  finishedAt?: number;
  end: ProcessEnd;
  /** Says which pass or skip pattern hid a bad exit code. */
  suspicion?: string;
  /** It ran on a GPU that was then retired, so its failures and skips do not count. */
  voided?: boolean;
  /** The cases of `cases-finished`. */
  caseResults?: CaseResult[];
}

type ResultField = Exclude<keyof EventOf<'test-finished'>, keyof EventOf<'test-started'>> | 'finishedAt';

export type CasesOwed = EventOf<'cases-owed'>;

export class RunRecord {
  planned?: EventOf<'planned'>;
  /** May be shared with other records of the same plan. */
  planParts: EventOf<'plan-part'>[] = [];
  readonly executions: Execution[] = [];
  readonly leaks: EventOf<'processes-ended'>[] = [];
  readonly abandoned: EventOf<'batch-abandoned'>[] = [];
  readonly retiredGpus: EventOf<'gpu-retired'>[] = [];
  /** The paths in them are joined to the record's folder. */
  readonly owed: CasesOwed[] = [];
  readonly placements: EventOf<'cases-placed'>[] = [];
  stopped?: EventOf<'run-stopped'>;
  finished?: EventOf<'run-finished'>;
  lastAt: number;
  private readonly unchecked = new Map<number, Execution[]>();
  private readonly byMessage = new Map<string, CaseResult>();
  private readonly byBatch = new Map<string, Execution>();

  constructor(
    readonly folder: string,
    readonly header: Header,
  ) {
    this.lastAt = header.at;
  }

  /** Returns the execution that the event is about, if any. */
  apply(event: RecordEvent): Execution | undefined {
    this.lastAt = event.at;
    switch (event.type) {
      case 'test-started':
        return this.start(event);
      case 'test-finished': {
        // Spelt out, so that every execution has the same V8 hidden class. `satisfies` catches a forgotten field.
        const { status, seconds, cause, output, cases, ignoredSlice, unchecked } = event;
        const execution = this.amend(event, {
          status,
          seconds,
          cause,
          end: event.end ?? usualEnd(status),
          overruled: event.overruled,
          output,
          cases,
          ignoredSlice,
          unchecked,
          finishedAt: event.at,
          severalRuns: event.severalRuns,
          diagnosis: event.diagnosis,
          command: event.command,
          workingDirectory: event.workingDirectory,
          framework: event.framework,
          caseFile: event.caseFile && join(this.folder, event.caseFile),
          whyUnobserved: event.whyUnobserved,
          takesNoNames: event.takesNoNames,
          skipFault: event.skipFault,
          driver: event.driver,
          lastLines: event.lastLines,
          nameSample: event.nameSample,
          skips: event.skips,
          notice: event.notice,
          unreached: event.unreached,
          startupSeconds: event.startupSeconds,
        } satisfies Record<ResultField, unknown>);
        if (unchecked) addToGroup(this.unchecked, event.batch, execution);
        return execution;
      }
      case 'cases-finished': {
        const execution = this.find(event);
        for (const result of event.cases) (execution.caseResults ??= []).push(this.internTexts(result));
        return execution;
      }
      case 'cases-owed':
        this.owed.push({ ...event, portions: event.portions.map((portion) => this.resolvePortion(portion)) });
        break;
      case 'cases-placed':
        this.placements.push(event);
        break;
      case 'test-exited': {
        const { diagnosis, cause, end } = this.find(event);
        this.amend(event, {
          diagnosis: diagnosis && { ...diagnosis, exitCode: event.exitCode || undefined },
          cause: event.cause ?? cause,
          end: event.end ?? end,
        });
        break;
      }
      case 'gpu-retired':
        this.retiredGpus.push(event);
        for (const execution of event.voided) this.amend(execution, { voided: true });
        break;
      case 'test-suspected': {
        const suspicion = describeSuspicion(event, this.find(event).status);
        return this.amend(event, { suspicion, output: event.output });
      }
      case 'batch-checked':
        for (const execution of this.unchecked.get(event.batch) ?? []) execution.unchecked = undefined;
        break;
      case 'planned':
        this.planned = event;
        break;
      case 'plan-part':
        this.planParts.push(event);
        break;
      case 'processes-ended':
        this.leaks.push(event);
        break;
      case 'batch-abandoned':
        this.abandoned.push(event);
        break;
      case 'run-stopped':
        this.stopped = event;
        break;
      case 'run-finished':
        this.finished = event;
        break;
      case 'run-started':
        throw new RangeError('a second run starts here, but a record holds one run');
      case 'batch-started':
    }
    return undefined;
  }

  private start(event: EventOf<'test-started'>): Execution {
    const { component, name, occurrence, batch, slice, attempt, lane, gpus } = event;
    const execution: Execution = {
      record: this,
      component,
      name,
      occurrence,
      batch,
      slice,
      attempt,
      lane,
      gpus,
      portion: event.portion && this.resolvePortion(event.portion),
      round: event.round,
      check: event.check,
      digest: event.digest,
      timeoutSeconds: event.timeoutSeconds,
      caseTimeoutSeconds: event.caseTimeoutSeconds,
      startedAt: event.at,
      log: join(this.folder, event.log),
      status: 'interrupted',
      end: 'cut',
      seconds: 0,
      cause: 'the record ends before its result',
    };
    this.executions.push(execution);
    this.byBatch.set(`${event.batch}\0${testKey(event)}`, execution);
    return execution;
  }

  /** Keeps one copy of equal messages and diagnoses, since one fault can fail 500,000 cases in the same way. */
  private internTexts(result: CaseResult): CaseResult {
    const { message, diagnosis } = result;
    if (message === undefined) return result;
    const known = this.byMessage.get(message);
    if (known) {
      result.message = known.message;
      if (isSameDiagnosis(diagnosis, known.diagnosis)) result.diagnosis = known.diagnosis;
      else this.byMessage.set(message, result);
    } else if (this.byMessage.size < MOST_INTERNED_MESSAGES) this.byMessage.set(message, result);
    return result;
  }

  private resolvePortion(portion: Portion): Portion {
    return portion.namesFile === undefined
      ? portion
      : { ...portion, namesFile: join(this.folder, portion.namesFile) };
  }

  /** The execution that an event is about. */
  find(event: TestId & { batch: number }): Execution {
    const execution = this.byBatch.get(`${event.batch}\0${testKey(event)}`);
    if (!execution) throw new RangeError(`"${event.name}" has a result but no start`);
    return execution;
  }

  private amend(event: TestId & { batch: number }, fields: Partial<Execution>): Execution {
    return Object.assign(this.find(event), fields);
  }
}

export function usualEnd(status: Status): ProcessEnd {
  return isFailure(status) ? 'failed' : status === 'interrupted' ? 'cut' : 'clean';
}

function describeSuspicion({ exitCode, pattern, line }: EventOf<'test-suspected'>, status: Status): string {
  const passed = `it exited with code ${exitCode} and ${status === 'skipped' ? 'was skipped' : 'passed'} only by ${pattern === undefined ? 'a pattern' : `the pattern "${pattern}"`}`;
  return line === undefined ? passed : `${passed}, which matched: ${line}`;
}
