// Like failures, counted together: "135 tests: no GPU was visible".
import type { Diagnosis } from '../model/cause.js';
import { isFailure } from '../model/status.js';
import { count } from '../text/phrases.js';
import type { CaseVerdict, Part, TestResult } from '../verdict/model.js';
import { type Finding, diagnosisOf, diagnosisOfCase } from './findings.js';
import { isVague } from './wording.js';

const MOST_GROUPS = 20;
/** Half a million cases may each have a cause of their own. */
const MOST_CAUSES = 10_000;
/** Of a group with more tests than this, text reports describe the first and only name the others. */
const MOST_DESCRIBED = 5;

export interface FailureGroup {
  kind: string;
  summary: string;
  advice?: string;
  tests: Set<TestResult>;
  /** How many of their cases. */
  cases: number;
  /** The findings that have no other cause than this. */
  members: Finding[];
  /** Those of them that text reports only name. */
  folded: Finding[];
}

/** The largest groups, and the findings that are not folded into one. */
export function groupFindings(findings: readonly Finding[]): {
  groups: FailureGroup[];
  described: Finding[];
} {
  const byLikeness = new Map<string, FailureGroup>();
  for (const finding of findings.filter(({ part }) => isFailure(part.outcome))) {
    const own = new Set<FailureGroup | undefined>();
    for (const { diagnosis, isCase } of failuresIn(finding.part)) {
      const summary = likenessOf(diagnosis);
      if (!diagnosis || summary === undefined) {
        own.add(undefined);
        continue;
      }
      const { kind, advice } = diagnosis;
      const key = `${kind}\0${summary}`;
      const group = byLikeness.get(key) ?? {
        kind,
        summary,
        advice,
        tests: new Set(),
        cases: 0,
        members: [],
        folded: [],
      };
      if (byLikeness.size < MOST_CAUSES) byLikeness.set(key, group);
      group.tests.add(finding.test);
      if (isCase) group.cases++;
      own.add(group);
    }
    if (own.size === 1) [...own][0]?.members.push(finding);
  }
  const sizeOf = ({ tests, cases }: FailureGroup): number => Math.max(tests.size, cases);
  const groups = [...byLikeness.values()]
    .filter((group) => sizeOf(group) > 1)
    .sort((a, b) => b.tests.size - a.tests.size || b.cases - a.cases)
    .slice(0, MOST_GROUPS);

  for (const group of groups) if (group.tests.size > MOST_DESCRIBED) group.folded = group.members.slice(1);
  const folded = new Set(groups.flatMap((group) => group.folded));
  return { groups, described: findings.filter((finding) => !folded.has(finding)) };
}

export function describeGroup({ tests, cases, summary }: FailureGroup): string {
  return `${cases > tests.size ? `${count(cases, 'case')} in ` : ''}${count(tests.size, 'test')}: ${summary}`;
}

/** The words that like failures share. Undefined if the diagnosis says too little. */
export function likenessOf(diagnosis: Diagnosis | undefined): string | undefined {
  if (!diagnosis) return undefined;
  const { kind, summary, exitCode = 1 } = diagnosis;
  if (kind === 'exit-code' && exitCode !== 1) return `exit code ${exitCode}`;
  return isVague(diagnosis) ? undefined : summary;
}

/** Up to `most` of the cases, in their order. Each cause gets a place before any cause gets a second. */
export function sampleCases(cases: readonly CaseVerdict[], most: number): readonly CaseVerdict[] {
  if (cases.length <= most) return cases;
  const causes = new Set<string | undefined>();
  const chosen = new Set<number>();
  for (const [position, result] of cases.entries()) {
    if (chosen.size >= most || (position > 0 && !isFailure(result.outcome))) break;
    const cause = likenessOf(diagnosisOfCase(result));
    if (!causes.has(cause)) chosen.add(position);
    causes.add(cause);
  }
  for (let position = 0; chosen.size < most; position++) chosen.add(position);
  return [...chosen].sort((a, b) => a - b).flatMap((position) => cases[position] ?? []);
}

/** Its failed cases, or else the part itself. */
function* failuresIn(part: Part): Generator<{ diagnosis?: Diagnosis; isCase: boolean }> {
  const [worst] = part.caseResults;
  if (!worst || !isFailure(worst.outcome)) yield { diagnosis: diagnosisOf(part), isCase: false };
  for (const result of part.caseResults)
    if (isFailure(result.outcome)) yield { diagnosis: diagnosisOfCase(result), isCase: true };
}
