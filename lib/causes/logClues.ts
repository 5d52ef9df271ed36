// Reads a test's log from start to end, as far as it is written, and keeps the clues apart by the case that printed them.
import { statIfAny } from '../base/files.js';
import { readPiece } from '../base/pieces.js';
import { type CaseMark, caseMarksIn } from '../frameworks/caseMarks.js';
import { type Clue, type Rulebook, isConclusive, joinClues } from './rulebook.js';

export interface LogClue extends Clue {
  /** Its place in the log, in bytes. */
  locate: () => number;
}

/** The text between two marks. It may come in several parts. */
interface LogSection {
  from: number;
  to: number;
  /** What ends it. Undefined if it goes on in the next piece. */
  end?: CaseMark;
}

const PIECE_BYTES = 512 * 1024;
const NEWLINE = 10;

export class LogClues {
  /** From all output but that of the cases which passed, and what is conclusive from theirs too. */
  anywhere: readonly LogClue[] = [];
  /** From the output since the last mark. */
  latest: readonly LogClue[] = [];
  /** After a `start`, `latest` is that case's own. */
  lastMark?: CaseMark['kind'];
  /** For each case that the log shows as failed. */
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
    // Words may straddle the cut in a line that is longer than a piece.
    this.position += bytes.length - (isFull && lines === 0 ? 1024 : 0);
    return true;
  }

  /** Passes over all but the last piece. */
  skipToEnd(): void {
    this.position = Math.max(this.position, (statIfAny(this.path)?.size ?? 0) - PIECE_BYTES);
  }

  /** Joins what is left once the log has ended. */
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
    // A program that prints only its failures does not show where the output of the cases before them ends.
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

/** Bytes that are not UTF-8 change their length as text, but the lines stay the same. */
function bytePosition(bytes: Buffer, text: string, index: number): number {
  const lines = text.slice(0, index).split('\n');
  let start = 0;
  for (let line = 1; line < lines.length; line++) start = bytes.indexOf(NEWLINE, start) + 1;
  return Math.min(bytes.length, start + Buffer.byteLength(lines.at(-1) ?? ''));
}
