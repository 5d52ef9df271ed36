// The lines that tell the output of one case from that of the next. Only GoogleTest prints any.
import { stripVTControlCharacters } from 'node:util';
import { GOOGLETEST } from './googletest/output.js';

export interface CaseMark {
  /** `other` is a heading or a total, which no case's output spans. */
  kind: 'start' | 'pass' | 'failure' | 'other';
  /** Of a case that failed. */
  name?: string;
  /** Where the mark begins, and where its line ends. */
  from: number;
  to: number;
}

const MARK = /\[(?:( RUN {6})|( {7}OK | {2}SKIPPED )|( {2}FAILED {2})|-{10}|={10})\] (.*)/g;
/** The closing list of failed cases has no times. */
const FAILED_CASE = /^(?:\x1b\[m)?(\S+?)(?:, where .*)? \(\d+ ms\)$/;

export function* caseMarksIn(text: string): Generator<CaseMark> {
  if (!text.includes('] ')) return;
  for (const { 0: line, 1: start, 2: pass, 3: failure, 4: rest = '', index } of text.matchAll(MARK)) {
    const name = failure && FAILED_CASE.exec(rest.slice(0, 16 * 1024))?.[1];
    const kind = start ? 'start' : pass ? 'pass' : name ? 'failure' : 'other';
    yield { kind, name, from: index, to: index + line.length };
  }
}

export function printsCaseMarks(framework: string | undefined): boolean {
  return framework === GOOGLETEST;
}

/** The closing counts of GoogleTest, pytest and Catch2, and what GoogleTest prints below its own. */
const CLOSING =
  /^\[ +(?:PASSED|FAILED|SKIPPED) +\] \d+ tests?[.,]|^\d+ FAILED TESTS?$|^YOU HAVE \d+ DISABLED|^(?:=+ )?\d+ (?:x?passed|x?failed|skipped|deselected|error).* in [\d.]+s|^assertions: |^All tests passed \(/;

/** The lines after the framework's closing counts, without the numbers and flags by which healthy runs differ. */
export function linesAfterEnd(tail: string): string[] {
  const lines = stripVTControlCharacters(tail)
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
  return lines
    .slice(lines.findLastIndex((line) => CLOSING.test(line.slice(0, 300))) + 1)
    .map((line) =>
      line
        .replace(/ --gtest_\S*/g, '')
        .replace(/\d+(?:\.\d+)?/g, (number) => (Number(number) === 0 ? '0' : 'N')),
    );
}

/** pytest quotes the source of a failed case, which may name errors that never happened. */
export function withoutSource(message: string): string {
  return /^E {3}/m.test(message) ? message.replace(/^(?: {4}|> {3}).*\n/gm, '') : message;
}
