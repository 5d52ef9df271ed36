// Reads the stdout of `ctest -V` in chunks of any size.
//
// A test's output cannot pass for ctest's own, because each of its lines is prefixed "N: ". ctest echoes arguments,
// variables and patterns raw, line breaks included, but every line that counts holds an entry's name, which is random.
import type { BatchEntry } from './batchFiles.js';
import { type Bytes, fromBytes } from './cmake.js';

export type CtestStatus = 'passed' | 'failed' | 'timeout' | 'crashed' | 'not-run' | 'skipped' | 'disabled';

export interface CtestResult {
  status: CtestStatus;
  seconds: number;
  detail?: string;
}

type CtestEvent =
  | { kind: 'start'; entry: BatchEntry }
  /** `bytes` is a view into the chunk that was fed. */
  | { kind: 'output'; entry: BatchEntry; bytes: Buffer }
  | { kind: 'result'; entry: BatchEntry; result: CtestResult };

interface RunningEntry {
  number: number;
  entry: BatchEntry;
  /** Why ctest will not start it. */
  refusal?: string;
}

const LF = 0x0a;
/** Bounds the memory for an unfinished line. ctest echoes a whole command on one line, so it is generous. */
const LONGEST_OWN_LINE = 16 * 1024 * 1024;
const START = /^ *Start +(\d+): (\S+)$/;
const RESULT = /^ *\d+\/\d+ Test +#(\d+): (\S+) \.*/;
const REFUSAL = /^(Failed test dependencies:|Could not find executable|TIMEOUT_SIGNAL_\w+) /;

export class OutputParser {
  private readonly running = new Map<number, RunningEntry>();
  private events: CtestEvent[] = [];
  /** An unfinished line that is not known to be a test's output. */
  private partial = Buffer.alloc(0);
  /** The entry whose output line is being read. */
  private outputEntry?: BatchEntry;
  /** Set between an entry's start and its output, where ctest echoes its command and variables. */
  private header?: { running: RunningEntry; lines: number; endsWithNext?: boolean };
  /** Set while reading a result line that quotes a multi-line regex. */
  private openResult?: { running: RunningEntry; resultText: Bytes };

  /** `entries` are in ctest's order. */
  constructor(private readonly entries: readonly BatchEntry[]) {}

  /** Overwrites the chunk: output lines are moved together in place, so that a flood of them costs no copies. */
  feed(input: Buffer): CtestEvent[] {
    const chunk = this.partial.length > 0 ? Buffer.concat([this.partial, input]) : input;
    this.partial = Buffer.alloc(0);
    let span: { entry: BatchEntry; start: number; end: number } | undefined;
    const flush = (): void => {
      if (span)
        this.events.push({ kind: 'output', entry: span.entry, bytes: chunk.subarray(span.start, span.end) });
      span = undefined;
    };
    for (let at = 0; at < chunk.length;) {
      if (!this.outputEntry) at = this.skipOutputPrefix(chunk, at);
      const lineEnd = chunk.indexOf(LF, at);
      const next = lineEnd < 0 ? chunk.length : lineEnd + 1;
      if (this.outputEntry) {
        if (span?.entry !== this.outputEntry) flush();
        span ??= { entry: this.outputEntry, start: at, end: at };
        if (span.end !== at) chunk.copyWithin(span.end, at, next);
        span.end += next - at;
        if (lineEnd >= 0) this.outputEntry = undefined;
      } else if (lineEnd >= 0) {
        flush();
        this.readLine(chunk.toString('latin1', at, lineEnd));
      } else {
        this.partial = Buffer.from(chunk.subarray(at, at + LONGEST_OWN_LINE));
      }
      at = next;
    }
    flush();
    const events = this.events.filter((event) => event.kind !== 'output' || event.bytes.length > 0);
    this.events = [];
    return events;
  }

  private skipOutputPrefix(chunk: Buffer, start: number): number {
    if (this.header || this.openResult) return start;
    let index = 0;
    let at = start;
    for (let byte; (byte = chunk[at] ?? 0) >= 0x30 && byte <= 0x39; at++) index = index * 10 + byte - 0x30;
    if (chunk[at] !== 0x3a || chunk[at + 1] !== 0x20) return start;
    this.outputEntry = this.running.get(index)?.entry;
    return this.outputEntry ? at + 2 : start;
  }

  private readLine(line: Bytes): void {
    if (this.openResult) {
      this.readResult(this.openResult.running, `${this.openResult.resultText}\n${line}`);
      return;
    }
    const result = RESULT.exec(line);
    const running = this.running.get(Number(result?.[1]));
    if (result && running && running.entry.name === result[2])
      this.readResult(running, line.slice(result[0].length));
    else if (this.header) this.readHeader(this.header, line);
    else this.readStart(line);
  }

  private readStart(line: Bytes): void {
    const [, digits, name] = START.exec(line) ?? [];
    const number = Number(digits);
    const entry = this.entries[number - 1];
    if (!entry || entry.name !== name) return;
    const running = { number, entry };
    this.running.set(number, running);
    this.header = { running, lines: 0 };
    this.events.push({ kind: 'start', entry });
  }

  /** The header ends with the marker variable, which holds the entry's name, and then the time-out's line. */
  private readHeader(header: NonNullable<typeof this.header>, line: Bytes): void {
    if (header.endsWithNext) this.header = undefined;
    else if (header.lines++ === 0 && REFUSAL.test(line)) header.running.refusal = fromBytes(line);
    else header.endsWithNext = line.endsWith(`=set:${header.running.entry.name}`);
  }

  private readResult(running: RunningEntry, resultText: Bytes): void {
    const time = (resultText.includes('Regex=[') ? /\] *(\d+\.\d+) sec$/ : / *(\d+\.\d+) sec$/).exec(
      resultText,
    );
    this.openResult = time ? undefined : { running, resultText };
    if (!time) return;
    const { number, entry, refusal } = running;
    const { status, detail = refusal } = classify(fromBytes(resultText.replace(/ *\d+\.\d+ sec$/, '')));
    this.running.delete(number);
    if (this.header?.running === running) this.header = undefined;
    this.events.push({ kind: 'result', entry, result: { status, seconds: Number(time[1]), detail } });
  }
}

function classify(resultText: string): { status: CtestStatus; detail?: string } {
  const after = (word: string): string | undefined =>
    resultText
      .slice(resultText.indexOf(word) + word.length)
      .replace(/\n\]$/, ']')
      .trim() || undefined;
  if (/^ *Passed/.test(resultText)) return { status: 'passed' };
  if (resultText.startsWith('***Failed')) return { status: 'failed', detail: after('Failed') };
  if (resultText.startsWith('***Timeout')) return { status: 'timeout' };
  if (resultText.startsWith('***Skipped')) return { status: 'skipped' };
  if (resultText.startsWith('***Not Run'))
    return { status: resultText.includes('(Disabled)') ? 'disabled' : 'not-run' };
  return { status: 'crashed', detail: resultText.replace('***Exception:', '').trim() };
}
