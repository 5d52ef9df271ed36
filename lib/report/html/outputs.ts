// Decides how much of each output the page holds, so that thousands of failures still give a page that opens.
import { isFailure } from '../../record/events.js';
import { OUTCOMES, type Part, type Report, isDoubtful } from '../../record/model.js';
import type { Execution } from '../../record/runRecord.js';
import type { ExecutionNotes } from './data.js';
import { embedJson } from './embed.js';

const WHOLE_BYTES = 4 * 1024 * 1024;
const SHORTENED_BYTES = 4 * 1024 * 1024;
const SHORTENED_LENGTH = 600;

export type Output = Pick<ExecutionNotes, 'output' | 'cut'>;

/** The first outputs stay whole, the next keep their last lines, and the rest only their link to the log. */
export function allotOutputs(report: Report): Map<Execution, Output> {
  const allotted = new Map<Execution, Output>();
  let spent = 0;
  for (const execution of mostWantedFirst(report)) {
    const { output } = execution;
    if (output === undefined || allotted.has(execution)) continue;
    if (spent >= WHOLE_BYTES + SHORTENED_BYTES) {
      allotted.set(execution, { cut: 'dropped' });
      continue;
    }
    const kept = spent < WHOLE_BYTES ? output : lastLines(output);
    // Escaping can make a text six times as long.
    spent += Buffer.byteLength(embedJson(kept));
    allotted.set(execution, { output: kept, cut: kept.length < output.length ? 'shortened' : undefined });
  }
  return allotted;
}

function mostWantedFirst({ suites }: Report): Execution[] {
  const rank = ({ outcome }: Part): number =>
    isFailure(outcome) || outcome === 'interrupted' ? 0 : isDoubtful(outcome) ? 1 : 2;
  const hasOutput = ({ executions }: Part): boolean => executions.some(({ output }) => output !== undefined);
  return suites
    .flatMap(({ tests }) => tests)
    .filter(({ parts }) => parts.some(hasOutput))
    .flatMap(({ parts, outcome }) => parts.map((part) => ({ part, order: OUTCOMES.indexOf(outcome) })))
    .sort((a, b) => rank(a.part) - rank(b.part) || a.order - b.order)
    .flatMap(({ part }) => part.executions);
}

function lastLines(output: string): string {
  if (output.length <= SHORTENED_LENGTH) return output;
  return output.slice(-SHORTENED_LENGTH).replace(/^[^\n]{0,200}\n(?=.)|^[\udc00-\udfff]/s, '');
}
