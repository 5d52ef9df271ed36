// What the console, JUnit and GitHub say below a failure's name, so that they cannot say different things.
import type { Diagnosis } from '../model/cause.js';
import type { Execution } from '../record/runRecord.js';
import { count } from '../text/phrases.js';
import { printableBlock, printableLine, truncate } from '../text/printable.js';
import type { CaseVerdict, Outcome, Part, Report, TestResult } from '../verdict/model.js';
import { isPlaced } from '../verdict/shares.js';
import {
  type Finding,
  diagnosisOf,
  diagnosisOfCase,
  findParts,
  sliceRunBy,
  tellingExecution,
  unexpectedCases,
} from './findings.js';
import { sampleCases } from './groups.js';
import { onSameGpus, realCommand, reproduceCase, reproduceCommand, reproduceSlices } from './reproduce.js';
import { OUTCOME_WORDS, explain, placeOf } from './wording.js';

const MESSAGE_LINES = 12;
const MOST_EXPECTED = 20;

/** A `quote` is the test's own words, and may have several lines. Only commands are safe to print as they are. */
export type Detail =
  { kind: 'fact' | 'quote' | 'command'; text: string } | { kind: 'case'; text: string; outcome: Outcome };

const fact = (text: string): Detail => ({ kind: 'fact', text });

/** A known failure is explained by its reason. */
export function explainPart(part: Part): string {
  return explain(part.explanation, part.outcome === 'expected-failure' ? undefined : diagnosisOf(part));
}

export function explainCase(result: CaseVerdict): string {
  return explain(result.explanation, result.knownFailure ? undefined : diagnosisOfCase(result));
}

/** What ran, up to `mostCases` of its failing cases, where it ran, and how to run it again. */
export function detailsOf({ suite, test, part }: Omit<Finding, 'label'>, mostCases: number): Detail[] {
  const execution = tellingExecution(part);
  const ran = execution && realCommand(execution);
  const unexpected = unexpectedCases(part);
  const cases = sampleCases(unexpected, mostCases);
  const unlisted = unexpected.length - cases.length;
  const missing = part.cases?.missing ?? 0;
  const details = ran === undefined ? [] : [fact(`command: ${ran}`)];
  if (execution) details.push(fact(`ran on ${placeOf(execution)}; log: ${execution.log}`));
  const diagnosis = diagnosisOf(part);
  if (!cases.some((result) => diagnosisOfCase(result)?.line === diagnosis?.line))
    details.push(...evidenceOf(diagnosis));

  for (const [position, result] of cases.entries()) {
    const elsewhere = execution && result.execution.log !== execution.log;
    details.push({ kind: 'case', outcome: result.outcome, text: `${result.name} - ${explainCase(result)}` });
    if (elsewhere) details.push(fact(`ran on ${placeOf(result.execution)}; log: ${result.execution.log}`));
    details.push(...detailsOfCase(test, result, position === 0));
  }
  if (unlisted > 0) details.push(fact(`${count(unlisted, 'more case')}: see report.html or summary.json`));
  if (missing > 0) details.push(fact(`${count(missing, 'case')} never ran`));

  if (cases.length === 0) return [...details, ...commandsFor(reproduceCommand(suite, test, part), execution)];
  if (part.cases?.ran === 1 && missing === 0) return details;
  const commands = reproduceSlices(suite, test, part, cases);
  return [
    ...details,
    fact(introduceSlices({ suite, test, part }, cases, commands.length)),
    ...commands.map((text): Detail => ({ kind: 'command', text })),
  ];
}

/** The words before the commands of `reproduceSlices`. */
export function introduceSlices(
  { suite, test, part }: Omit<Finding, 'label'>,
  cases: readonly CaseVerdict[],
  commands: number,
): string {
  const execution = tellingExecution(part);
  const isSliced =
    ((execution ? sliceRunBy(execution) : part.slice)?.total ?? 1) > 1 && !isPlaced(suite, test);
  const whole = commands > 1 ? 'the slices that they ran in' : `the whole ${isSliced ? 'slice' : 'test'}`;
  return cases.some(({ ranAfterOthers }) => ranAfterOthers)
    ? `${whole}, if a case fails only after others:`
    : `${whole}:`;
}

/** `withGpu` adds the command for the GPU that it ran on. */
export function detailsOfCase(test: TestResult, result: CaseVerdict, withGpu: boolean): Detail[] {
  const { message, execution } = result;
  const details = quoteMessage(message);
  details.push(...evidenceOf(diagnosisOfCase(result), details[0]?.text));
  return [...details, ...commandsFor(reproduceCase(test, result), withGpu ? execution : undefined)];
}

/** The start of a case's message. */
export function quoteMessage(message: string | undefined): Detail[] {
  if (!message?.trim()) return [];
  const lines = printableBlock(truncate(message, 2000)).trim().split('\n');
  const shown = lines.length > MESSAGE_LINES ? [...lines.slice(0, MESSAGE_LINES - 1), '…'] : lines;
  return [{ kind: 'quote', text: shown.join('\n') }];
}

/** For XML and annotations, which have neither colours nor margins. */
export function toPlainText(details: readonly Detail[]): string {
  return details
    .map((detail) => {
      if (detail.kind === 'case') return `\nCase ${printableLine(detail.text)}`;
      return detail.kind === 'command' ? `Reproduce: ${detail.text}` : detail.text;
    })
    .join('\n');
}

/** A line for each test or case that failed as `--known-failures` said it would, with its reason. */
export function describeExpectedFailures(report: Report): string[] {
  const isExpected = ({ outcome }: { outcome: Outcome }): boolean => outcome === 'expected-failure';
  const lines: string[] = [];
  let total = 0;
  for (const { label, part } of findParts(
    report,
    (part) => isExpected(part) || part.caseResults.some(isExpected),
  )) {
    const cases = part.knownFailure && isExpected(part) ? [] : part.caseResults.filter(isExpected);
    total += Math.max(1, cases.length);
    if (lines.length >= MOST_EXPECTED) continue;
    if (cases.length === 0) lines.push(`${label} - ${part.explanation ?? OUTCOME_WORDS[part.outcome]}`);
    for (const { name, explanation } of cases.slice(0, MOST_EXPECTED - lines.length))
      lines.push(`${label}, case ${name} - ${explanation}`);
  }
  return total > lines.length ? [...lines, `and ${total - lines.length} more`] : lines;
}

/** `quoted` is what the reader has seen already. */
function evidenceOf(diagnosis: Diagnosis | undefined, quoted = ''): Detail[] {
  const { line, advice } = diagnosis ?? {};
  const details = line === undefined || quoted.includes(line) ? [] : quoteMessage(line);
  return advice === undefined ? details : [...details, fact(`try: ${advice}`)];
}

function commandsFor(command: string, execution: Execution | undefined): Detail[] {
  const details: Detail[] = [{ kind: 'command', text: command }];
  const pinned = execution && onSameGpus(command, execution);
  if (pinned) details.push(fact(`on ${placeOf(execution)}:`), { kind: 'command', text: pinned });
  return details;
}
