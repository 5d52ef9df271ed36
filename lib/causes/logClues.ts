// Searches a test's log for clues as it grows, and groups them by the case that printed them.
import { statIfAny } from '../base/files.js';
import { readPiece } from '../base/pieces.js';
import { type CaseMark, caseMarksIn } from '../frameworks/caseMarks.js';
import { type Clue, type Rulebook, isConclusive, joinClues } from './rulebook.js';

export interface LogClue extends Clue {
  /** Computes the clue's byte offset in the log. */
  locate: () => number;
}

/** The text between two case marks, or the part of it that lies in one piece of the log. */
interface LogSection {
  from: number;
  to: number;
  /** The mark that ends the section. Undefined if the section continues in the next piece. */
  end?: CaseMark;
}

const PIECE_BYTES = 512 * 1024;
const NEWLINE = 10;

export class LogClues {
  /** The clues up to the last mark. From cases that passed, only conclusive clues are kept. */
  anywhere: readonly LogClue[] = [];
  /** The clues since the last mark. */
  latest: readonly LogClue[] = [];
  /** If this is `start`, `latest` belongs to the running case. */
  lastMark?: CaseMark['kind'];
  /** By name, for each case that the log shows as failed. */
  readonly ofFailedCases = new Map<string, { clues: readonly LogClue[]; parameter?: string }>();
  private position = 0;

  constructor(
    private readonly path: string,
    private readonly rulebook: Rulebook,
  ) {}

  /** Reads one piece, and returns false if there was none. Until the log `isWhole`, an unfinished line waits. */
  advance(isWhole: boolean): boolean {
    const read = readPiece(this.path, this.position, PIECE_BYTES);
    const isFull = read.length === PIECE_BYTES;
    const lines = read.lastIndexOf(NEWLINE) + 1;
    const bytes = (isWhole && !isFull) || (isFull && lines === 0) ? read : read.subarray(0, lines);
    if (bytes.length === 0) return false;
    this.take(bytes, this.position);
    // A line longer than a piece is read with an overlap, since a match may straddle the cut.
    this.position += bytes.length - (isFull && lines === 0 ? 1024 : 0);
    return true;
  }

  /** Skips all but the last piece of the log. */
  skipToEnd(): void {
    this.position = Math.max(this.position, (statIfAny(this.path)?.size ?? 0) - PIECE_BYTES);
  }

  /** All clues, including those after the last mark. */
  get all(): readonly LogClue[] {
    return joinClues(this.anywhere, this.latest);
  }

  private take(bytes: Buffer, offset: number): void {
    const text = bytes.toString();
    const parts: LogSection[] = [];
    let from = 0;
    for (const mark of caseMarksIn(text, this.lastMark)) {
      parts.push({ from, to: mark.from, end: mark });
      from = mark.to;
    }
    parts.push({ from, to: text.length });
    const filled = parts.filter((part) => part.to - part.from > 1);
    const found = this.rulebook.search(filled.map((part) => text.slice(part.from, part.to)));
    let next = 0;
    for (const part of parts) {
      const clues = (part === filled[next] ? found[next++] : undefined) ?? [];
      const located = clues.map((clue) => ({
        ...clue,
        locate: () => offset + bytePosition(bytes, text, part.from + clue.match.index),
      }));
      this.latest = joinClues(this.latest, located);
      if (part.end) this.endSection(part.end);
    }
  }

  private endSection({ kind, name, parameter }: CaseMark): void {
    // If a program prints only its failures, the text before a failure may come from earlier cases that passed.
    const isOwn = this.lastMark === 'start' ? kind !== 'pass' : kind !== 'failure';
    const clues = isOwn || this.latest.length === 0 ? this.latest : this.latest.filter(isConclusive);
    // The framework's own line on an assertion only repeats the case's message.
    const adds = (clue: Clue): boolean => clue.rule.kind !== 'assertion' || isConclusive(clue);
    if (name !== undefined) this.ofFailedCases.set(name, { clues: clues.filter(adds), parameter });
    this.anywhere = joinClues(this.anywhere, kind === 'failure' ? this.latest : clues);
    this.latest = [];
    this.lastMark = kind;
  }
}

/** Converts a text index to a byte offset. Invalid UTF-8 changes length when decoded, so this counts lines. */
function bytePosition(bytes: Buffer, text: string, index: number): number {
  const lines = text.slice(0, index).split('\n');
  let start = 0;
  for (let line = 1; line < lines.length; line++) start = bytes.indexOf(NEWLINE, start) + 1;
  return Math.min(bytes.length, start + Buffer.byteLength(lines.at(-1) ?? ''));
}
