// The lines of a failure that are worth quoting. They never hold the output of a case that passed.
import { unique } from '../base/collections.js';
import { STACKS_HEADING } from '../causes/stacks.js';
import { caseMarksIn } from '../frameworks/caseMarks.js';
import { isFrameworkFrame } from '../frameworks/caseNames.js';
import type { Diagnosis } from '../model/cause.js';
import { printableBlock } from '../text/printable.js';
import type { JudgedCase } from '../verdict/model.js';

/** How many stack frames of the test's own code to show above the framework's. */
const OWN_FRAMES = 5;
/** The start of an assertion's message: `file:line: `. */
const ASSERTION_START = /^(?=\S+:\d+: )/m;
/** How far above the line that shows the cause its assertion may start. */
const ASSERTION_LINES = 4;

export interface Excerpt {
  lines: string[];
  /** Index of the line that a shortened excerpt must keep. Lines after it are kept next, then lines before it. */
  focus: number;
}

export function excerptOfCase(
  { message = '', outcome, execution }: Pick<JudgedCase, 'message' | 'outcome' | 'execution'>,
  diagnosis?: Diagnosis,
): Excerpt {
  // An assertion in a loop or a helper fails many times with the same text, so duplicates are dropped.
  const assertions = printableBlock(message).split(ASSERTION_START);
  // A long message is truncated in the record, so its last assertion is incomplete.
  if (assertions.length > 1 && message.endsWith('…')) assertions.pop();
  const messageLines = toLines(unique(assertions.map((text) => text.trimEnd())).join('\n'));
  if (outcome !== 'crashed' && outcome !== 'timeout') return focusExcerpt(messageLines, diagnosis, 0);
  const output = execution.output ?? '';
  const mark = [...caseMarksIn(output)].at(-1);
  const printed = toLines(output.slice(mark?.to ?? 0));
  return focusExcerpt([...messageLines, ...printed], diagnosis, Infinity);
}

export function excerptOfOutput(output = '', diagnosis?: Diagnosis): Excerpt {
  let kept = '';
  let from = 0;
  for (const mark of caseMarksIn(output)) {
    if (mark.kind !== 'pass') kept += output.slice(from, mark.kind === 'failure' ? mark.to : mark.from);
    from = mark.to;
  }
  return focusExcerpt(toLines(kept + output.slice(from)), diagnosis, Infinity);
}

/** At most `most` consecutive lines, which include the focus. */
export function cutExcerpt({ lines, focus }: Excerpt, most: number): string[] {
  const start = Math.max(0, Math.min(focus, lines.length - most));
  return lines.slice(start, start + most);
}

function toLines(text: string): string[] {
  return printableBlock(text)
    .split('\n')
    .filter((line) => line.trim() !== '');
}

/** Focuses on the line that shows the cause, else on a stack trace, else on `defaultFocus`. */
function focusExcerpt(lines: string[], diagnosis: Diagnosis | undefined, defaultFocus: number): Excerpt {
  const [evidence] = toLines(diagnosis?.line?.replace(/…$/, '') ?? '');
  if (evidence === undefined) {
    const stacks = lines.findIndex((line) => line.startsWith(STACKS_HEADING));
    if (stacks < 0) return { lines, focus: defaultFocus };
    // The frames just above the framework's are the test's own code. The innermost frames only show it waiting.
    const framework = lines.findIndex((line, position) => position > stacks && isFrameworkFrame(line));
    const focus = framework < 0 ? stacks : Math.max(stacks, framework - OWN_FRAMES);
    return { lines: lines.filter((line) => !isFrameworkFrame(line)), focus };
  }
  const found = lines.findIndex((line) => line.includes(evidence));
  const isCutCopy = (line: string): boolean => line.endsWith('…') && evidence.startsWith(line.slice(0, -1));
  if (found < 0) return { lines: [evidence, ...lines.filter((line) => !isCutCopy(line))], focus: 0 };
  const start = lines.slice(0, found + 1).findLastIndex((line) => ASSERTION_START.test(line));
  return { lines, focus: start >= 0 && found - start <= ASSERTION_LINES ? start : found };
}
