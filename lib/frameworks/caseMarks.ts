// Reads a framework's marks in output: the lines that separate cases (only GoogleTest has them) and closing counts.
import { stripVTControlCharacters } from 'node:util';
import { detachString } from '../base/pieces.js';
import { truncate } from '../text/printable.js';
import { GOOGLETEST } from './googletest/output.js';

export interface CaseMark {
  /** `list` is a line of the closing list of failures, and `other` a heading or a total. */
  kind: 'start' | 'pass' | 'failure' | 'list' | 'other';
  /** The name of the case, for a `failure`. */
  name?: string;
  /** The type or value parameter that the index in that name stands for. */
  parameter?: string;
  /** Where the mark begins, and where its line ends. */
  from: number;
  to: number;
}

const MARK = /\[(?:( RUN {6})|( {7}OK | {2}SKIPPED )|( {2}FAILED {2})|-{10}|={10})\] (.*)/g;
/** The time is on a later line if the parameter holds a line break. */
const FAILED_CASE = /^(?:\x1b\[m)?(\S+?)(?:, where |(?: \(\d+ ms\))?$)/;
const PARAMETERS = /, where (?:TypeParam = (.*?))?(?:(?: and )?GetParam\(\) = (.*?))?(?: \(\d+ ms\))?$/;
const CLOSING_LIST = /^(?:\x1b\[m)?\d+ tests?, listed below:/;
const BYTE_DUMP = /\d{1,9}-byte object <[^>]*>?/g;
const LONGEST = { line: 2000, parameter: 200 };

/** `before` is the kind of the last mark before this text. */
export function* caseMarksIn(text: string, before?: CaseMark['kind']): Generator<CaseMark> {
  if (!text.includes('] ')) return;
  let kind = before;
  for (const { 0: line, 1: start, 2: pass, 3: failure, 4: whole = '', index } of text.matchAll(MARK)) {
    const rest = whole.slice(0, LONGEST.line);
    const isListed = failure && (kind === 'list' || CLOSING_LIST.test(rest));
    const name = failure && !isListed ? FAILED_CASE.exec(rest)?.[1] : undefined;
    kind = start ? 'start' : pass ? 'pass' : name ? 'failure' : isListed ? 'list' : 'other';
    yield {
      kind,
      name,
      parameter: name && numberedParameter(name, rest),
      from: index,
      to: index + line.length,
    };
  }
}

function numberedParameter(name: string, line: string): string | undefined {
  const [numbersType, numbersValue] = [/\/\d+\./.test(name), /\/\d+$/.test(name)];
  if (!numbersType && !numbersValue) return undefined;
  const [, type = '', value = ''] = PARAMETERS.exec(line) ?? [];
  const parts = [numbersType ? type : '', numbersValue ? value : ''];
  const text = parts.filter((part) => /[^\s(){},]/.test(part.replace(BYTE_DUMP, ''))).join(', ');
  return text === '' ? undefined : detachString(truncate(text, LONGEST.parameter));
}

export function printsCaseMarks(framework: string | undefined): boolean {
  return framework === GOOGLETEST;
}

/** The closing counts of GoogleTest, pytest and Catch2, and what GoogleTest prints below its own. */
const CLOSING =
  /^\[ +(?:PASSED|FAILED|SKIPPED) +\] \d+ tests?[.,]|^\d+ FAILED TESTS?$|^YOU HAVE \d+ DISABLED|^(?:=+ )?\d+ (?:x?passed|x?failed|skipped|deselected|error).* in [\d.]+s|^assertions: |^All tests passed \(/;

/** The lines after the framework's closing counts, with the numbers and flags that vary between runs masked. */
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

/** Removes the source code that pytest quotes in a failure, since it may name errors that never happened. */
export function withoutSource(message: string): string {
  return /^E {3}/m.test(message) ? message.replace(/^(?: {4}|> {3}).*\n/gm, '') : message;
}
