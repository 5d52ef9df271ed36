// Cuts the output of one case from the log of its process.
import { stripVTControlCharacters } from 'node:util';
import { caseMarksIn, printsCaseMarks } from './caseMarks.js';
import { DURATION } from './catch2/follower.js';
import { squash } from './catch2/report.js';

/** If a program prints only its failures, a case's output is the lines since the previous mark, up to this many. */
const MOST_UNMARKED_LINES = 1000;
const PYTEST_HEADING = /^_+ (?:ERROR at (?:setup|teardown) of )?(.*\S) _+$/;
const CATCH2_RULE = /-{79}$/;

/** `all` gives the cases of the same process. Empty if the log attributes nothing to the case, as for a pytest pass. */
export function cutCaseOutput(
  lines: Iterable<string>,
  framework: string | undefined,
  name: string,
  all: () => string[],
): Iterable<string> {
  if (printsCaseMarks(framework)) return betweenMarks(lines, name);
  return framework === 'pytest' ? pytestSections(lines, name, all()) : upToDuration(lines, name, all());
}

function* betweenMarks(lines: Iterable<string>, name: string): Generator<string> {
  let isInside = false;
  let sinceMark: string[] = [];
  let kind;
  for (const line of lines) {
    const [mark] = caseMarksIn(line, kind);
    if (!mark) {
      if (isInside) yield line;
      else if (sinceMark.push(line) > 2 * MOST_UNMARKED_LINES)
        sinceMark = sinceMark.slice(-MOST_UNMARKED_LINES);
      continue;
    }
    kind = mark.kind;
    const [, named] = /^.{12} ([^\s,]+)/.exec(stripVTControlCharacters(line.slice(mark.from))) ?? [];
    if (named === name && kind !== 'list' && (isInside || kind !== 'pass')) {
      if (!isInside && kind === 'failure') yield* sinceMark.slice(-MOST_UNMARKED_LINES);
      yield kind === 'start' ? line.slice(mark.from) : line;
      isInside = kind === 'start';
    } else if (isInside) yield line;
    sinceMark = [];
  }
}

/** pytest's headings omit the file, so cases with the same heading are told apart by the paths in their tracebacks. */
function* pytestSections(lines: Iterable<string>, name: string, all: readonly string[]): Generator<string> {
  const toHeading = (id: string): string =>
    id.replace(/^[^[]*/, (path) => path.split('::').slice(1).join('.'));
  const title = toHeading(name);
  const isAmbiguous = all.some((other) => other !== name && toHeading(other) === title);
  const [file = ''] = name.split('::');
  let section: string[] | undefined;
  const close = (): string[] => {
    const tracebackFiles = section?.flatMap(
      (line) => /^(\S+\.py):\d+/.exec(stripVTControlCharacters(line))?.[1] ?? [],
    );
    const isOwn = tracebackFiles?.some(
      (path) => `/${path}`.endsWith(`/${file}`) || file.endsWith(`/${path}`),
    );
    return isOwn === true || !isAmbiguous ? (section ?? []) : [];
  };
  for (const line of lines) {
    const plain = stripVTControlCharacters(line);
    const heading = /^(_ )+_? *$/.test(plain) ? undefined : PYTEST_HEADING.exec(plain)?.[1];
    if (heading !== undefined || /^={3,} .* ={3,}$/.test(plain)) {
      yield* close();
      section = heading === title ? [] : undefined;
    }
    section?.push(line);
  }
  yield* close();
}

/** Under --durations, Catch2 prints a line after each case. Without those lines, only failures can be attributed. */
function* upToDuration(lines: Iterable<string>, name: string, all: readonly string[]): Generator<string> {
  const known = new Set(all);
  let pending: string[] = [];
  let lastEnded: string | undefined;
  for (const line of lines) {
    pending.push(line);
    const ended = DURATION.exec(stripVTControlCharacters(line))?.[1];
    if (ended === undefined || !known.has(ended)) continue;
    if (ended === name) yield* pending;
    [pending, lastEnded] = [[], ended];
  }
  if (lastEnded === undefined) yield* known.size === 1 ? pending : catch2Sections(pending, name);
  else if (name === all.at(-1) && lastEnded !== name) yield* pending;
}

/** A Catch2 heading is a line of dashes, the case's wrapped name, any sections, and another line of dashes. */
function* catch2Sections(lines: Iterable<string>, name: string): Generator<string> {
  const squeeze = (text: string): string => squash(stripVTControlCharacters(text));
  let isInside = false;
  let heading: string[] | undefined;
  for (const line of lines) {
    const isRule = CATCH2_RULE.test(stripVTControlCharacters(line));
    if (heading && isRule) {
      const sections = heading.findIndex((own, position) => position > 1 && /^ {2}\S/.test(own));
      isInside = squeeze(heading.slice(1, sections < 0 ? undefined : sections).join('')) === squeeze(name);
      if (isInside) yield* [...heading, line];
      heading = undefined;
    } else if (heading) heading.push(line);
    else if (isRule) heading = [line];
    else if (/={79}/.test(line)) isInside = false;
    else if (isInside) yield line;
  }
}
