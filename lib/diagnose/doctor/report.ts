// The report of `doctor`, as text and as JSON.
import { groupBy } from '../../base/collections.js';
import { type SetupProblem, type Observation, isProblem } from '../../preflight/problem.js';
import type { Terminal } from '../../report/terminal.js';
import { count, listSome } from '../../text/phrases.js';
import { printableJson, printableLine, truncate } from '../../text/printable.js';
import type { DoctorReport, Section } from './examine.js';

const VERSION = 1;
/** The most observations shown for one check and severity in one component. The JSON has them all. */
const MOST_SHOWN = 10;
const COLOURS = { ok: 'green', warning: 'yellow', error: 'red' } as const;
const INDENT = ' '.repeat(11);

export function countProblems({ sections }: DoctorReport, wanted: SetupProblem['severity']): number {
  return sections.flatMap(({ observations }) => observations).filter(({ severity }) => severity === wanted)
    .length;
}

export function doctorReportToJson(report: DoctorReport): string {
  const all = report.sections.flatMap(({ component, observations }) =>
    observations.map((observation) => ({ component: component?.name, ...observation })),
  );
  return printableJson({
    version: VERSION,
    prefix: report.prefix,
    errors: countProblems(report, 'error'),
    warnings: countProblems(report, 'warning'),
    findings: all.filter(isProblem),
    facts: all.flatMap((entry) => (entry.severity === 'ok' ? [{ ...entry, severity: undefined }] : [])),
  });
}

export function doctorReportToText(report: DoctorReport, terminal: Terminal): string {
  const totals = (['error', 'warning'] as const).map((severity) =>
    count(countProblems(report, severity), severity),
  );
  const sections = report.sections.map((section) => sectionToText(section, terminal));
  return [...sections, `${totals.join(', ')}. No test was run.`].join('\n\n');
}

function sectionToText({ component, observations }: Section, terminal: Terminal): string {
  const heading = component ? `${component.name} (${component.payload})` : 'machine';
  const lines = [terminal.paint('bold', printableLine(heading))];
  for (const same of groupBy(observations, ({ check, severity }) => `${check} ${severity}`).values()) {
    for (const observation of same.slice(0, MOST_SHOWN)) {
      const { severity, check } = observation;
      const text = observationLines(observation).map(printableLine).join(`\n${INDENT}`);
      lines.push(`  ${terminal.paint(COLOURS[severity], severity.padEnd(7))}  ${check}: ${text}`);
    }
    if (same.length > MOST_SHOWN)
      lines.push(`${INDENT}and ${same.length - MOST_SHOWN} more like these; --json lists them all`);
  }
  return lines.join('\n');
}

function observationLines(observation: Observation): string[] {
  if (!isProblem(observation)) return [observation.text];
  const { cause, remedy, tests = [] } = observation;
  const names = listSome(
    tests.map((name) => truncate(name, 100)),
    3,
  );
  return [
    ...cause.split('\n'),
    ...(tests.length > 0 ? [`${count(tests.length, 'test')}: ${names}`] : []),
    `remedy: ${remedy}`,
  ];
}
