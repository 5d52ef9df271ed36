import { dirname } from 'node:path';
import { ExitCode, ExpectedError, UsageError, describeError, unlessThrown } from '../base/errors.js';
import { limits } from '../base/limits.js';
import {
  type EventOf,
  type Header,
  RECORD_START,
  RECORD_VERSION,
  eventSchema,
  isKnownEvent,
  parseWith,
} from './events.js';
import { readLines } from './lines.js';
import { Migration } from './migrate.js';
import { PACKED_TYPE, unpackCases } from './packing.js';
import { RunRecord } from './runRecord.js';

/** The plans read so far, by fingerprint. Sharing one keeps a merge from parsing it once for every shard. */
export type PlanCache = Map<string, EventOf<'plan-part'>[]>;

const PLAN_PART_START = /^\{"type":"plan-part","at":\d+,"fingerprint":"(\w+)"/;

/** Throws an `ExpectedError` that names the file if it is empty, foreign, damaged or newer. */
export function readRecord(file: string, plans: PlanCache = new Map(), mostLines = Infinity): RunRecord {
  let record: RunRecord | undefined;
  let migration: Migration | undefined;
  let lineNumber = 1;
  try {
    for (const { bytes, complete } of readLines(file)) {
      const isKnownPlan = plans.has(PLAN_PART_START.exec(bytes.toString('latin1', 0, 100))?.[1] ?? '');
      const text = record && isKnownPlan ? '' : bytes.toString().trim();
      const value = parseJson(text);
      // A kill can truncate the last line. Any other line that does not parse is damage.
      const isTorn =
        !complete &&
        value === undefined &&
        (record !== undefined || RECORD_START.startsWith(text.slice(0, RECORD_START.length)));
      if (text !== '' && !isTorn) {
        if (!record) {
          record = new RunRecord(dirname(file), readHeader(value, file));
          if (record.header.version < RECORD_VERSION) migration = new Migration(record);
        } else if (value === undefined) throw new RangeError('not JSON');
        else if (migration) migration.apply(value);
        else if (value.type === PACKED_TYPE) record.apply(unpackCases(value));
        else if (isKnownEvent(value)) record.apply(parseWith(eventSchema, value));
      }
      if (++lineNumber > mostLines && record) break;
    }
  } catch (error) {
    if (error instanceof ExpectedError) throw error;
    if (error instanceof RangeError)
      throw new UsageError(`${file}:${lineNumber}: the record is damaged: ${error.message}`);
    throw new UsageError(`cannot read ${file}: ${describeError(error)}`);
  }
  if (!record)
    throw new ExpectedError(`${file} is empty: its run ended before it recorded anything`, ExitCode.unproven);

  if (record.planned) {
    const { fingerprint } = record.planned;
    record.planParts = plans.get(fingerprint) ?? record.planParts;
    // If a part of the plan is lost, nothing would report its tests as missing.
    if (!isWholePlan(record.planParts, record.planned)) {
      throw new UsageError(`${file}: the record is damaged: a part of its plan is missing`);
    }
    plans.set(fingerprint, record.planParts);
  }
  return record;
}

export function readRecordHeader(file: string): Header {
  return readRecord(file, new Map(), 1).header;
}

function isWholePlan(parts: readonly EventOf<'plan-part'>[], { gaps }: EventOf<'planned'>): boolean {
  // An empty plan always has a gap that explains it.
  if (parts.length === 0) return gaps.length > 0;
  return parts.every(({ part, of }, position) => part === position + 1 && of === parts.length);
}

function readHeader(value: Record<string, unknown> | undefined, file: string): Header {
  if (typeof value?.version === 'number' && value.version > RECORD_VERSION) {
    throw new UsageError(
      `${file} is a record of version ${value.version}, newer than the version ${RECORD_VERSION} that this ` +
        'rocm-ctest reads. Upgrade rocm-ctest.',
    );
  }
  if (value?.type !== 'run-started' || !('runId' in value))
    throw new UsageError(`${file} is not a rocm-ctest record`);
  const header = parseWith(eventSchema, value) as Header;
  if (header.shard.index > header.shard.total || header.shard.total > limits.shards) {
    throw new RangeError(`there is no shard ${header.shard.index}/${header.shard.total}`);
  }
  return header;
}

function parseJson(text: string): Record<string, unknown> | undefined {
  if (!text.startsWith('{')) return undefined;
  return unlessThrown(() => JSON.parse(text) as Record<string, unknown>);
}
