// Any user can connect to a loopback port, and a socket that closed before we looked shows no owner. Events from such a
// socket are held back, and count only if they agree with the test's own output.
import { sum } from '../../base/collections.js';
import type { CaseId } from '../../model/cases.js';
import type { Output } from './output.js';
import { Stream } from './stream.js';

interface SenderEvidence {
  /** The streams of the senders that are known to belong to this user. */
  known: readonly Stream[];
  /** The latest cases that those streams started. */
  recent: ReadonlySet<string>;
  output: Output;
  /** Some GoogleTest program of the test got as far as choosing its cases. */
  hasRun: boolean;
  /** The test is one GoogleTest program, so any further sender is its child. */
  isDirect: boolean;
}

const MOST_CHARACTERS = 64 * 1024 * 1024;

export class UnownedEvents {
  /** By the sender's number. */
  readonly texts = new Map<number, string[]>();
  private characters = 0;

  add(number: number, text: string): void {
    const held = this.texts.get(number);
    if (held && (this.characters += text.length) <= MOST_CHARACTERS) held.push(text);
  }

  /** The numbers of the senders whose cases are the test's own. Undefined if that cannot be told. */
  findOwnSenders({ known, recent, output, hasRun, isDirect }: SenderEvidence): number[] | undefined {
    const numbers = [...this.texts.keys()].sort((a, b) => a - b);
    if (numbers.length === 0 || (isDirect && known.length > 0) || agree(known, output)) return [];
    // The program that ran must have connected, so a lone sender is that program.
    if (hasRun && known.length === 0 && numbers.length === 1) return numbers;

    const firstSenders = new Map([...recent].map((name) => [name, 0]));
    const streams = numbers.map((number) => {
      const started = ({ name }: CaseId): void =>
        void firstSenders.set(name, firstSenders.get(name) ?? number);
      return this.replay(number, new Stream(undefined, { started, finished: () => undefined }, output));
    });
    // A sender that only passed one case of another sender is a copy of the program, started to run that case's body.
    const own = new Set(firstSenders.values());
    const isCopy = (number: number, at: number): boolean =>
      !own.has(number) && streams[at]?.started === 1 && streams[at].cases.passed === 1;
    if (agree([...known, ...streams], output))
      return isDirect ? numbers.slice(0, 1) : numbers.filter((number, at) => !isCopy(number, at));
    // The output of a case's children is often hidden. Accept a sole match: a forged match would make it two.
    const fitting = numbers.filter((_, at) => agree(streams.slice(at, at + 1), output));
    return known.length === 0 && output.counter.runs.begun <= 1 && fitting.length === 1 ? fitting : undefined;
  }

  replay(number: number, stream: Stream): Stream {
    for (const text of this.texts.get(number) ?? []) stream.feed(text);
    return stream;
  }
}

/** Whether the streams add up to the iterations, cases and passes that the output shows. */
function agree(streams: readonly Stream[], { counter: { runs, cases } }: Output): boolean {
  const complete = streams.filter((stream) => stream.complete);
  return (
    streams.length > 0 &&
    streams.every(({ iterations }) => iterations.begun > 0) &&
    sum(streams, ({ iterations }) => iterations.begun) === Math.max(runs.begun, runs.counted) &&
    sum(complete, ({ started }) => started) === (cases?.ran ?? 0) &&
    sum(complete, (stream) => stream.cases.passed) === (cases?.passed ?? 0)
  );
}
