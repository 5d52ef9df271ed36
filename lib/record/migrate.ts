// Converts the events of versions 1 and 2. Their messages can no longer change, so it is safe to match on them here.
import * as z from 'zod';
import type { Portion } from '../model/cases.js';
import { toTestId } from '../model/tests.js';
import {
  type EventOf,
  eventSchema,
  executionSchema,
  isKnownEvent,
  parseWith,
  portionSchema,
} from './events.js';
import type { Execution, RunRecord } from './runRecord.js';

const oldPortion = portionSchema.extend({ id: z.string(), exceptFile: z.string().optional() });
const oldFields = z.object({
  portion: oldPortion.optional(),
  suspicion: z.string().optional(),
  blamesCases: z.boolean().optional(),
});
const portionsFormed = executionSchema.partial({ batch: true }).extend({
  at: z.number(),
  portions: z.array(oldPortion),
  partial: z.boolean().optional(),
});

export class Migration {
  /** The portions that a running process handed to other lanes. It was killed when it reached them. */
  private readonly handedOver = new Map<Execution, Portion[]>();

  constructor(private readonly record: RunRecord) {}

  apply(value: Record<string, unknown>): void {
    if (value.type === 'portions-formed') this.formPortions(parseWith(portionsFormed, value));
    if (!isKnownEvent(value)) return;
    const { record } = this;
    const event = parseWith(eventSchema, value);
    if (event.type === 'test-started') {
      const { portion } = parseWith(oldFields, value);
      event.portion = portion && migratePortion(portion);
    } else if (event.type === 'test-exited') {
      const { cause, end } = record.find(event);
      event.cause = cause?.replace('it exited with a non-zero code', `it exited with code ${event.exitCode}`);
      if (end === 'clean' && event.exitCode !== 1) event.end = 'unknown';
    } else if (event.type === 'batch-abandoned') {
      event.failedHook = event.message.startsWith("the payload's CTEST_CUSTOM_POST_TEST failed");
    }
    const execution = record.apply(event);
    if (!execution) return;
    if (event.type === 'test-finished') this.judgeAgain(execution, event, parseWith(oldFields, value));
    else if (event.type === 'test-suspected' && execution.cases?.failed)
      overrule(execution, execution.suspicion, false);
  }

  private judgeAgain(
    execution: Execution,
    event: EventOf<'test-finished'>,
    { suspicion, blamesCases }: z.infer<typeof oldFields>,
  ): void {
    const { status, cause = '', unreached, cases, caseResults, framework } = execution;
    if (blamesCases)
      execution.end = status === 'failed' && !cause.includes(', in the case ') ? 'clean' : 'cut';
    // A framework that printed no closing counts ended early.
    else if (framework !== undefined && !cases && execution.end === 'failed') execution.unreached ??= {};
    // Old versions did not flag failed cases if a pass pattern matched.
    const hidesFailures = status === 'passed' && caseResults !== undefined && (cases?.failed ?? 0) > 0;
    if (suspicion !== undefined || hidesFailures)
      overrule(execution, suspicion, hidesFailures && !suspicion?.includes('sanitizer'));

    const portions = this.handedOver.get(execution);
    if (!portions) return;
    if (execution.end === 'clean') execution.end = 'cut';
    execution.unreached ??= {};
    if (!unreached && status !== 'interrupted') this.formPortions({ ...event, portions: [] });
  }

  private formPortions({ batch, portions: formed, partial, ...event }: z.infer<typeof portionsFormed>): void {
    const { record } = this;
    const fact = { type: 'cases-owed', at: event.at, ...toTestId(event), slice: event.slice } as const;
    if (batch === undefined) {
      record.apply({ ...fact, portions: formed.map(migratePortion), partial });
      return;
    }
    const execution = record.find({ ...event, batch });
    const portions = [...(this.handedOver.get(execution) ?? []), ...formed.map(migratePortion)];
    if (execution.finishedAt === undefined) this.handedOver.set(execution, portions);
    else record.apply({ ...fact, after: { runId: record.header.runId, batch }, portions });
  }
}

/** Old portions had ids. Only a lane's slice is identified by `slice`: the others also left cases out. */
function migratePortion({ id, reason, slice, namesFile, count }: z.infer<typeof oldPortion>): Portion {
  if (reason === 'balance' && slice) return { reason, slice, count };
  return { reason, slice, count, namesFile: namesFile ?? `portion-${id.replace(/[^\w-]/g, '_')}.jsonl` };
}

/** Turns a pass that old versions accepted or only flagged as suspicious into a failure. */
function overrule(execution: Execution, cause: string | undefined, blamesCases: boolean): void {
  const end = blamesCases ? 'clean' : 'failed';
  Object.assign(execution, { status: 'failed', end, overruled: true, cause, suspicion: undefined });
}
