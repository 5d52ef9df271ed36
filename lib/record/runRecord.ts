// What one record says, built up event by event. A live run and a replay use the same code.
import { join } from 'node:path';
import { addToGroup } from '../base/collections.js';
import type { Cases } from '../model/cases.js';
import type { Status } from '../model/status.js';
import { type Slice, type TestId, keyOf } from '../model/tests.js';
import type { EventOf, RecordEvent } from './events.js';

/** One time that ctest started one test. */
export interface Execution extends TestId {
  record: RunRecord;
  slice?: Slice;
  attempt: number;
  /** From 1. Lane 0 has all GPUs of the job. */
  lane: number;
  gpus: readonly number[];
  /** Milliseconds since 1970. */
  startedAt: number;
  /** The path of the whole output. */
  log: string;
  /** `interrupted` also while it has no result. */
  status: Status;
  seconds: number;
  cause?: string;
  output?: string;
  cases?: Cases;
  ignoredSlice?: boolean;
  /** Why the pass cannot be trusted. */
  suspicion?: string;
  /** It passed by a pattern, and ctest never told its exit code. */
  unchecked?: boolean;
}

export class RunRecord {
  planned?: EventOf<'planned'>;
  /** May be shared with other records of the same plan. */
  planParts: EventOf<'plan-part'>[] = [];
  readonly executions: Execution[] = [];
  readonly leaks: EventOf<'processes-ended'>[] = [];
  readonly abandoned: EventOf<'batch-abandoned'>[] = [];
  stopped?: EventOf<'run-stopped'>;
  finished?: EventOf<'run-finished'>;
  lastAt: number;
  private readonly unchecked = new Map<number, Execution[]>();
  private readonly byBatch = new Map<string, Execution>();

  constructor(
    readonly folder: string,
    readonly header: EventOf<'run-started'>,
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
        const { status, seconds, cause, suspicion, output, cases, ignoredSlice, unchecked } = event;
        const execution = this.amend(event, {
          status,
          seconds,
          cause,
          suspicion,
          output,
          cases,
          ignoredSlice,
          unchecked,
        });
        if (unchecked) addToGroup(this.unchecked, event.batch, execution);
        return execution;
      }
      case 'test-suspected':
        return this.amend(event, { suspicion: describeSuspicion(event), output: event.output });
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
    const { component, name, occurrence, slice, attempt, lane, gpus } = event;
    const execution: Execution = {
      record: this,
      component,
      name,
      occurrence,
      slice,
      attempt,
      lane,
      gpus,
      startedAt: event.at,
      log: join(this.folder, event.log),
      status: 'interrupted',
      seconds: 0,
      cause: 'the record ends before its result',
    };
    this.executions.push(execution);
    this.byBatch.set(`${event.batch}\0${keyOf(event)}`, execution);
    return execution;
  }

  private amend(event: TestId & { batch: number }, fields: Partial<Execution>): Execution {
    const execution = this.byBatch.get(`${event.batch}\0${keyOf(event)}`);
    if (!execution) throw new RangeError(`"${event.name}" has a result but no start`);
    return Object.assign(execution, fields);
  }
}

function describeSuspicion({ exitCode, pattern, line }: EventOf<'test-suspected'>): string {
  const passed = `it exited with code ${exitCode} and passed only by ${pattern === undefined ? 'a pattern' : `the pattern "${pattern}"`}`;
  return line === undefined ? passed : `${passed}, which matched: ${line}`;
}
