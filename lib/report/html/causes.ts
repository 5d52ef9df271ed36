// The findings as the page's data.
import { unique } from '../../base/collections.js';
import type { Execution } from '../../record/runRecord.js';
import { truncate } from '../../text/printable.js';
import { OUTCOMES, type Report, type TestResult } from '../../verdict/model.js';
import { cutExcerpt } from '../excerpt.js';
import { type Failure, getFailureDetails } from '../failure.js';
import { type ReportedCause, buildFindings } from '../findings.js';
import { groupCaseCount } from '../groups.js';
import { describeSkip } from '../overview.js';
import type { ExecutionPath, PageCause, PageData, PageDetails } from './data.js';
import { toDisplayText } from './embed.js';

const MOST_CAUSES = 200;
const MOST_SKIP_REASONS = 100;
const EXCERPT_LINES = 30;
const LONGEST_LINE = 1000;

/** The causes that the page shows, then those that it leaves out. A case refers to its cause by an index into this. */
export function causesInPage(report: Report): ReportedCause[] {
  const { causes, tolerated } = buildFindings(report);
  return [...causes.slice(0, MOST_CAUSES), ...tolerated, ...causes.slice(MOST_CAUSES)];
}

export function packFindings(
  report: Report,
  positions: ReadonlyMap<TestResult, number>,
  paths: ReadonlyMap<Execution, ExecutionPath>,
): Pick<PageData, 'causes' | 'causesLeftOut' | 'skips'> {
  const { causes, skips } = buildFindings(report);
  const causesLeftOut = Math.max(0, causes.length - MOST_CAUSES);
  const packCause = (cause: ReportedCause): PageCause => {
    const { example, isRed, amount, summary, traits, processes } = cause;
    const at = isRed && example.execution && paths.get(example.execution);
    return {
      outcome: OUTCOMES.indexOf(example.outcome),
      isRed,
      amount: toDisplayText(amount),
      summary: toDisplayText(summary),
      traits: traits.map(toDisplayText),
      example: at ? { at, name: example.result?.name, details: packDetails(example) } : undefined,
      cases: groupCaseCount(cause),
      tests: unique(processes.flatMap(({ test }) => positions.get(test) ?? [])),
    };
  };
  return {
    causes: causesInPage(report)
      .slice(0, -causesLeftOut || undefined)
      .map(packCause),
    causesLeftOut,
    skips: skips.slice(0, MOST_SKIP_REASONS).map((skip) => toDisplayText(describeSkip(skip))),
  };
}

export function packDetails(failure: Failure): PageDetails {
  const { sentence, excerpt, advice, place, ...details } = getFailureDetails(failure);
  const shorten = (line: string): string => truncate(line, LONGEST_LINE);
  const evidence = excerpt.lines[excerpt.focus];
  const { parameter } = failure.result ?? {};
  const commands = [
    ['Reproduce', details.reproduce],
    [`On ${toDisplayText(place)}`, details.reproduceOnGpu],
    ['After other cases', details.reproduceAfterOthers],
    ['What ctest started', details.command],
  ];
  return {
    sentence: toDisplayText(
      parameter === undefined ? sentence : `${sentence}, with the parameter ${parameter}`,
    ),
    excerpt: cutExcerpt(excerpt, EXCERPT_LINES).map(shorten).join('\n'),
    evidence: evidence && shorten(evidence),
    advice: toDisplayText(advice),
    place: toDisplayText(place),
    commands: commands.filter((form): form is [string, string] => form[1] !== undefined),
  };
}
