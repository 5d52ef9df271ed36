// Reads what --gtest_list_tests prints: a line for each suite, and below it an indented one for each case.
import { LineBuffer } from '../../base/lines.js';

const SUITE = /^([\w/]+)\.(?: {2}# TypeParam = .*)?$/;
const COULD_BE_SUITE = /\.(?: {2}# TypeParam = .*)?$/;
const CASE = /^[\w/.]+$/;
const PARAMETER = '  # GetParam() = ';
const [NEWLINE, SPACE] = [10, 32];
const LONGEST_LINE = 64 * 1024;

/** Accepts only plain lists, because a banner can precede the list and RegisterTest() allows any text as a name. */
export class PrintedList {
  /** A line might be an unusual name, so the list cannot be told from the program's other output. */
  isDoubtful = false;
  firstSuite?: string;
  lastCase?: string;
  /** The last line that was not indented. */
  private heading = '';
  private suite?: string;
  private state: 'banner' | 'list' | 'after' = 'banner';
  private readonly buffer = new LineBuffer(LONGEST_LINE);

  constructor(private readonly take: (suite: string, name: string) => void) {}

  feed(chunk: Buffer): void {
    for (const block of this.isDoubtful ? [] : this.buffer.feed(chunk)) {
      for (let start = 0, end; (end = block.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
        if (block[start] === SPACE && block[start + 1] === SPACE) this.readCase(block, start + 2, end);
        else this.readHeading(block.toString('latin1', start, end));
      }
    }
  }

  private readHeading(line: string): void {
    this.heading = line;
    this.suite = SUITE.exec(line)?.[1];
    if (this.state === 'list' && this.suite === undefined) this.state = 'after';
    // The program has ignored the flag and is running its cases.
    this.isDoubtful ||= line.includes('[==========]');
  }

  /** The parameters make up most of a list, and are never decoded. */
  private readCase(block: Buffer, start: number, lineEnd: number): void {
    const { suite, state } = this;
    if (state === 'banner' && !COULD_BE_SUITE.test(this.heading)) return;
    const space = block.indexOf(SPACE, start);
    const end = space < 0 ? lineEnd : Math.min(space, lineEnd);
    const name = block.toString('latin1', start, end);
    const isPlain = end === lineEnd || block.toString('latin1', end, end + PARAMETER.length) === PARAMETER;
    if (suite === undefined || state === 'after' || !isPlain || !CASE.test(name)) this.isDoubtful = true;
    else this.take(suite, name);
    this.firstSuite ??= suite;
    this.lastCase = name;
    this.state = 'list';
  }
}
