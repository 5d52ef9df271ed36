// Prints everything about one test or case, with its output from the logs.
import { isFile } from '../../base/files.js';
import { cutCaseOutput } from '../../frameworks/caseOutput.js';
import { displayName } from '../../model/tests.js';
import { readTextLines } from '../../record/lines.js';
import type { Execution } from '../../record/runRecord.js';
import { shortPath } from '../../report/block.js';
import { excerptOfCase } from '../../report/excerpt.js';
import {
  type Failure,
  type SuiteTest,
  caseFailure,
  getFailureDetails,
  listFacts,
  executionOutcome,
  partFailure,
} from '../../report/failure.js';
import { MARGIN, labelExecution, tag } from '../../report/lines.js';
import { describeTotals } from '../../report/overview.js';
import { reproduceCase } from '../../report/reproduce.js';
import type { Terminal } from '../../report/terminal.js';
import { describeWhereRun } from '../../report/wording.js';
import { formatDuration } from '../../text/duration.js';
import { count, listSome } from '../../text/phrases.js';
import { printableBlock, printableLine } from '../../text/printable.js';
import { readCaseResults } from '../../verdict/caseLedger.js';
import type { Outcome } from '../../verdict/model.js';
import type { FoundCase } from './subjects.js';

const LINES_PER_WRITE = 1000;

export async function printTest(terminal: Terminal, subject: SuiteTest): Promise<void> {
  const { suite, test } = subject;
  printTagged(terminal, test.outcome, `${displayName(test)} of ${suite.title}`);
  if (test.cases) printNote(terminal, describeTotals([{ ...suite, tests: [test] }]));
  if (test.caseResults.length > 0) printNote(terminal, listSome(test.caseResults.map(({ name }) => name)));
  printFailure(terminal, partFailure(subject, test.worst));
  for (const execution of test.parts.flatMap(({ executions }) => executions)) {
    printHeading(terminal, executionOutcome(execution), execution.seconds, execution);
    await printOutput(terminal, execution, (lines) => lines, execution.output);
  }
}

export async function printCase(terminal: Terminal, found: FoundCase): Promise<void> {
  const { suite, test, name, judged, results } = found;
  const last = results.at(-1);
  const outcome = judged?.outcome ?? last?.result.status ?? 'missing';
  printTagged(terminal, outcome, `case ${name}, in ${displayName(test)} of ${suite.title}`);
  if (judged) printFailure(terminal, caseFailure(found, judged));
  else if (last)
    terminal.print(`${MARGIN}reproduce: ${reproduceCase(test, { name, execution: last.execution })}`);
  for (const { execution, result } of results) {
    printHeading(terminal, result.status, result.seconds, execution);
    const listCaseNames = (): string[] => Array.from(readCaseResults(execution), (own) => own.name);
    const { message } = execution.caseResults?.find((own) => own.name === name) ?? {};
    // A program that prints only its failures leaves no mark for the case that it dies in.
    const stored = excerptOfCase({ message, outcome: result.status, execution }).lines.join('\n');
    await printOutput(
      terminal,
      execution,
      (lines) => cutCaseOutput(lines, execution.framework, name, listCaseNames),
      stored,
    );
  }
}

function printFailure(terminal: Terminal, failure: Failure): void {
  const details = getFailureDetails(failure);
  if (failure.explanation !== undefined) printNote(terminal, details.sentence);
  if (failure.result?.parameter !== undefined)
    printNote(terminal, `with the parameter ${failure.result.parameter}`);
  // The place is left out here, because the heading of each execution has it.
  for (const { label, text, isCommand } of listFacts({ ...details, place: undefined }))
    terminal.print(`${MARGIN}${label}: ${isCommand ? text : printableLine(text)}`);
}

function printHeading(terminal: Terminal, outcome: Outcome, seconds: number, execution: Execution): void {
  const where = `${labelExecution(execution)}, on ${describeWhereRun(execution)}; log: ${shortPath(execution.log)}`;
  printTagged(terminal, outcome, `${formatDuration(seconds)} in ${where}`);
}

/** `stored` is the excerpt in the record: the fallback if the log is missing or has no such output. */
async function printOutput(
  terminal: Terminal,
  { log }: Execution,
  cut: (lines: Iterable<string>) => Iterable<string>,
  stored: string | undefined,
): Promise<void> {
  const print = (text: string): void =>
    terminal.printUntrusted(printableBlock(text).replace(/^/gm, `${MARGIN}| `));
  const lines: string[] = [];
  let total = 0;
  for (const line of isFile(log) ? cut(readTextLines(log)) : []) {
    total++;
    if (lines.push(line) < LINES_PER_WRITE) continue;
    print(lines.splice(0).join('\n'));
    await terminal.drained();
    if (terminal.failure) return;
  }
  if (lines.length > 0) print(lines.join('\n'));
  if (!isFile(log)) printNote(terminal, 'the log is not there');
  if (total === 0 && stored) print(stored.trimEnd());
  else if (total === 0 && isFile(log)) printNote(terminal, 'the log has no output of its own');
  terminal.resumeCommands();
}

export function printOmittedCount(terminal: Terminal, more: number): void {
  if (more > 0) printNote(terminal, `and ${count(more, 'more result')}; name fewer cases to see them`);
}

function printTagged(terminal: Terminal, outcome: Outcome, text: string): void {
  terminal.print(`${tag(terminal, outcome)} ${printableLine(text)}`);
}

function printNote(terminal: Terminal, text: string): void {
  terminal.print(MARGIN + printableLine(text));
}
