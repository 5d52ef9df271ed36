// Reads the stdout of `ctest -V` in chunks of any size.
//
// A test's output cannot pass for ctest's own, because each of its lines is prefixed "N: ". But ctest echoes
// names, arguments, variables and patterns raw, line breaks included. Two things disarm those. We know from the
// listing what will be echoed. And ctest pads each result line with dots to a width that we choose, so a real
// one has more dots in a row than any text of the payload.
import { isUtf8 } from 'node:buffer';
import type { ListedTest } from '../model/listedTest.js';
import { countLineBreaks } from './listing.js';

export type CtestStatus = 'passed' | 'failed' | 'timeout' | 'crashed' | 'not-run' | 'skipped' | 'disabled';

export type CtestEvent =
  | { kind: 'start'; test: ListedTest }
  /** The bytes lie in the chunk that was fed. */
  | { kind: 'output'; test: ListedTest; bytes: Buffer }
  | { kind: 'result'; test: ListedTest; status: CtestStatus; seconds: number; detail?: string }
  /** Another test than the listed one has this number now. */
  | { kind: 'renumbered'; test: ListedTest; found: string };

export interface Padding {
  /** For ctest's `--max-width`. */
  width: number;
  dots: number;
}

interface Running {
  test: ListedTest;
  /** Why ctest will not start it. */
  refusal?: string;
}

/** The lines between a test's start and its output, in which ctest echoes its command and environment. */
interface Header {
  index: number;
  lines: number;
  /** How many look-alikes of the header's last line are still to come. */
  decoys: number;
}

const LF = 0x0a;
const LONGEST_OWN_LINE = 16 * 1024 * 1024;
/** More than any ordinary ctest run prints, for arguments that the listing does not show. */
const FEWEST_DOTS = 100;

export function paddingFor(tests: readonly ListedTest[]): Padding {
  let dots = FEWEST_DOTS;
  let longestName = 0;
  for (const test of tests) {
    longestName = Math.max(longestName, Buffer.byteLength(test.name));
    for (const text of [test.name, ...echoedTexts(test), ...test.passPatterns]) {
      if (text.length < dots) continue;
      for (const [run] of text.matchAll(/\.+/g)) dots = Math.max(dots, run.length + 1);
    }
  }
  return { width: longestName + dots, dots };
}

export class OutputParser {
  private readonly running = new Map<number, Running>();
  private readonly finished = new Set<number>();
  private readonly leader: string;
  private events: CtestEvent[] = [];
  /** The start of a line of ctest's own whose end has not come yet. */
  private partial = Buffer.alloc(0);
  /** The test whose output line is under way. */
  private speaking?: ListedTest;
  private header?: Header;
  /** Lines that belong together because a name or a pattern spans them. */
  private held?: { lines: string[]; complete: (lines: string[]) => boolean };
  private announced?: number;

  constructor(
    private readonly testAt: (index: number) => ListedTest | undefined,
    padding: Padding,
  ) {
    this.leader = ` ${'.'.repeat(padding.dots)}`;
  }

  /** Overwrites the chunk: output lines are moved together in place, so that a flood of them costs no copies. */
  feed(input: Buffer): CtestEvent[] {
    const chunk = this.partial.length > 0 ? Buffer.concat([this.partial, input]) : input;
    this.partial = Buffer.alloc(0);
    let run: { test: ListedTest; start: number; end: number } | undefined;
    const flush = (): void => {
      if (run)
        this.events.push({ kind: 'output', test: run.test, bytes: chunk.subarray(run.start, run.end) });
      run = undefined;
    };
    for (let at = 0; at < chunk.length;) {
      if (!this.speaking) at = this.skipOutputPrefix(chunk, at);
      const lineEnd = chunk.indexOf(LF, at);
      const next = lineEnd < 0 ? chunk.length : lineEnd + 1;
      if (this.speaking) {
        if (run?.test !== this.speaking) flush();
        run ??= { test: this.speaking, start: at, end: at };
        if (run.end !== at) chunk.copyWithin(run.end, at, next);
        run.end += next - at;
        if (lineEnd >= 0) this.speaking = undefined;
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
    if (this.header || this.held) return start;
    let index = 0;
    let at = start;
    for (let byte; (byte = chunk[at] ?? 0) >= 0x30 && byte <= 0x39; at++) index = index * 10 + byte - 0x30;
    if (chunk[at] !== 0x3a || chunk[at + 1] !== 0x20) return start;
    this.speaking = this.running.get(index)?.test;
    return this.speaking ? at + 2 : start;
  }

  /** Lines come as Latin-1, one character for each byte. */
  private readLine(line: string): void {
    if (this.held) {
      const held = this.held;
      this.held = undefined;
      held.lines.push(line);
      if (!held.complete(held.lines)) this.held = held;
      return;
    }
    const announced = this.announced;
    this.announced = undefined;
    const result = /^ *\d+\/\d+ Test +#(\d+): /.exec(line);
    const running = result && this.running.get(Number(result[1]));
    if (running)
      this.holdName(running.test, line.slice(result[0].length), (lines) => this.readResult(running, lines));
    else if (this.header) this.readHeader(this.header, line);
    else if (announced !== undefined) this.readStart(announced, line);
    else if (/^test \d+$/.test(line)) this.announced = Number(line.slice('test '.length));
  }

  private holdName(test: ListedTest, first: string, read: (lines: string[]) => void): void {
    const length = countLineBreaks(test.name) + 1;
    this.hold(first, (lines) => {
      if (lines.length < length) return false;
      read(lines);
      return true;
    });
  }

  private hold(first: string, complete: (lines: string[]) => boolean): void {
    const lines = [first];
    if (!complete(lines)) this.held = { lines, complete };
  }

  private readStart(index: number, line: string): void {
    const start = /^ +Start +(\d+): /.exec(line);
    const test = this.testAt(index);
    if (!test || Number(start?.[1]) !== index || this.finished.has(index) || this.running.has(index)) return;
    this.holdName(test, line.slice(start?.[0].length), (lines) => {
      const found = Buffer.from(lines.join('\n'), 'latin1');
      // The listing garbles a name that is not UTF-8, so such a one cannot be compared.
      if (isUtf8(found) && found.toString() !== test.name) {
        this.events.push({ kind: 'renumbered', test, found: found.toString() });
        return;
      }
      const last = `\n${lastHeaderLine(index)}`;
      this.header = { index, lines: 0, decoys: echoedTexts(test).join(' ').split(last).length - 1 };
      this.running.set(index, { test });
      this.events.push({ kind: 'start', test });
    });
  }

  private readHeader(header: Header, line: string): void {
    const running = this.running.get(header.index);
    // After a refusal ctest echoes text that the listing does not show, and only the result ends it.
    if (!running || running.refusal !== undefined) return;
    if (header.lines++ === 0 && /^(Failed test dependencies:|Could not find executable) /.test(line)) {
      running.refusal = decode(line);
    } else if (line.startsWith(lastHeaderLine(header.index)) && header.decoys-- === 0) {
      this.header = undefined;
    }
  }

  private readResult(running: Running, nameLines: string[]): void {
    const last = nameLines.at(-1) ?? '';
    const leader = last.indexOf(this.leader);
    if (leader < 0) {
      for (const line of nameLines.slice(1)) this.readLine(line);
      return;
    }
    const verdict = last.slice(leader + 1).replace(/^\.+/, '');
    const ending = verdict.includes('Regex=[') ? /\] *(\d+\.\d+) sec$/ : / *(\d+\.\d+) sec$/;
    this.hold(verdict, (lines) => {
      const time = ending.exec(lines.at(-1) ?? '');
      if (!time) return false;
      const { test, refusal } = running;
      // This line may be an argument that the listing does not show, but a refused test has not run either way.
      const { status, detail } =
        refusal === undefined
          ? classify(decode(lines.join('\n').replace(/ *\d+\.\d+ sec$/, '')))
          : { status: 'not-run' as const, detail: refusal };
      this.running.delete(test.index);
      this.finished.add(test.index);
      if (this.header?.index === test.index) this.header = undefined;
      this.events.push({ kind: 'result', test, status, seconds: Number(time[1]), detail });
      return true;
    });
  }
}

function classify(verdict: string): { status: CtestStatus; detail?: string } {
  const after = (word: string): string | undefined =>
    verdict
      .slice(verdict.indexOf(word) + word.length)
      .replace(/\n\]$/, ']')
      .trim() || undefined;
  if (/^ *Passed/.test(verdict)) return { status: 'passed' };
  if (verdict.startsWith('***Failed')) return { status: 'failed', detail: after('Failed') };
  if (verdict.startsWith('***Timeout')) return { status: 'timeout' };
  if (verdict.startsWith('***Skipped')) return { status: 'skipped' };
  if (verdict.startsWith('***Not Run'))
    return { status: verdict.includes('(Disabled)') ? 'disabled' : 'not-run' };
  return { status: 'crashed', detail: verdict.replace('***Exception:', '').trim() };
}

function lastHeaderLine(index: number): string {
  return `${index}: Test timeout computed to be`;
}

function echoedTexts(test: ListedTest): string[] {
  return [
    ...(test.command ?? []),
    test.workingDirectory,
    ...test.environment,
    ...test.environmentModifications,
  ];
}

function decode(latin1: string): string {
  return Buffer.from(latin1, 'latin1').toString();
}
