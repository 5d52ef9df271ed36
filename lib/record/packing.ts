// One fault can fail 500,000 cases with the same message and names that differ only at their end. Packed, each takes
// a tenth of the bytes. Only the file is packed: the writer packs `cases-finished`, and the reader unpacks it again.
import * as z from 'zod';
import { commonPrefixLength } from '../text/order.js';
import { type EventOf, casesFinished, parseWith } from './events.js';

export const PACKED_TYPE = 'cases-packed';

const result = casesFinished.shape.cases.element;
const { name, seconds, position, parameter } = result.shape;
const kind = result.omit({ name: true, seconds: true, position: true, parameter: true });
const index = z.int().min(0);
/** Starts with an index into `kinds`, the length of the prefix shared with the previous name, and the name's rest. */
const row = z.tuple([index, index, name, seconds, position.nullable(), parameter]);
const packed = casesFinished.extend({
  type: z.literal(PACKED_TYPE),
  kinds: z.array(kind),
  cases: z.array(row),
});

type Kind = z.infer<typeof kind>;

export function packCases(event: EventOf<'cases-finished'>): z.infer<typeof packed> {
  const kinds: Kind[] = [];
  const indexes = new Map<string, number>();
  let previous = '';
  let at = -1;
  const cases = event.cases.map((own): z.infer<typeof row> => {
    const { name, seconds, position, parameter, status, message, diagnosis, first, flaky } = own;
    const ownKind = { status, message, diagnosis, first, flaky };
    if (!isSameKind(ownKind, kinds[at])) {
      const key = JSON.stringify(ownKind);
      at = indexes.get(key) ?? kinds.push(ownKind) - 1;
      indexes.set(key, at);
    }
    let shared = commonPrefixLength(previous, name);
    // Never split a surrogate pair: other JSON readers may reject half of one.
    if (shared > 0 && (name.codePointAt(shared - 1) ?? 0) > 0xffff) shared--;
    previous = name;
    const rest = name.slice(shared);
    if (parameter !== undefined) return [at, shared, rest, seconds, position ?? null, parameter];
    return position === undefined ? [at, shared, rest, seconds] : [at, shared, rest, seconds, position];
  });
  return { ...event, type: PACKED_TYPE, kinds, cases };
}

function isSameKind(one: Kind, other: Kind | undefined): boolean {
  return (
    one.status === other?.status &&
    one.message === other.message &&
    one.diagnosis === other.diagnosis &&
    one.first === other.first &&
    one.flaky === other.flaky
  );
}

/** Throws a `RangeError` if the event is damaged. */
export function unpackCases(value: unknown): EventOf<'cases-finished'> {
  const { kinds, cases: rows, ...event } = parseWith(packed, value);
  let name = '';
  const cases = rows.map(([at, shared, rest, seconds, position, parameter]) => {
    const own = kinds[at];
    if (!own || shared > name.length) throw new RangeError('a packed case refers to what is not there');
    // `join` copies, whereas `+` would keep the previous name alive in memory.
    name = [name.slice(0, shared), rest].join('');
    const { status, message, diagnosis, first, flaky } = own;
    return {
      name,
      position: position ?? undefined,
      status,
      seconds,
      message,
      diagnosis,
      parameter,
      first,
      flaky,
    };
  });
  return { ...event, type: 'cases-finished', cases };
}
