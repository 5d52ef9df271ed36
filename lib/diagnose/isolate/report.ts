// The report of `isolate`, as blocks for text or Markdown, and as JSON.
import { relative } from 'node:path';
import { ExitCode } from '../../base/errors.js';
import { isInside } from '../../base/files.js';
import { describePrefix, readRocmVersion } from '../../discover/layout.js';
import { toTestId, displayName } from '../../model/tests.js';
import type { Block } from '../../text/document.js';
import { count, listSome } from '../../text/phrases.js';
import type { Investigation, Trial } from './model.js';
import { SIDES, type Stack, type StackName, bySide, opposite } from './stack.js';
import { describeResult, libraryNames } from './wording.js';

export function investigationExitCode({ conclusion }: Investigation): number {
  return conclusion === 'libraries' || conclusion === 'test-binary' ? ExitCode.passed : ExitCode.unproven;
}

export function investigationBlocks(investigation: Investigation): Block[] {
  const { stacks, libraries, trials, message, culprits, suspects } = investigation;
  const differing = libraries.filter(({ differs }) => differs);
  const onlyIn = (side: StackName): string[] => {
    const names = libraryNames(libraries.filter((library) => !library[opposite(side)]));
    return names.length > 0 ? [`only in the ${side} prefix: ${names.join(', ')}`] : [];
  };
  return [
    {
      kind: 'list',
      title: `Test ${displayName(stacks.bad.test)}${stacks.bad.cases ? `, case ${stacks.bad.cases.join(', ')},` : ''} of ${stacks.bad.component.name}`,
      items: [
        ...SIDES.map((side) => `${side}: ${describePrefix(stacks[side].prefix)}`),
        `it loads ${count(libraries.length, 'library', 'libraries')} of the prefixes; different: ${libraryNames(differing).join(', ') || 'none'}`,
        ...SIDES.flatMap(onlyIn),
      ],
    },
    {
      kind: 'table',
      title: 'Trials',
      head: ['Trial', 'Purpose', 'Test from', 'Swapped in', 'By', 'Result', 'Loader'],
      rows: trials.map((trial, position) => [
        String(position + 1),
        trial.purpose,
        trial.base,
        describeSwap(trial, differing.length),
        trial.method ?? '-',
        describeResult(trial),
        describeProof(trial),
      ]),
    },
    ...lastFailureOutput(trials),
    {
      kind: 'table',
      title: culprits ? 'Culprits' : 'Suspects',
      head: ['Library', 'Good', 'Bad'],
      rows: (culprits ?? suspects ?? []).map((library) => [
        library.name,
        ...SIDES.map((side) => fileIn(stacks[side].prefix, library[side]?.file)),
      ]),
    },
    { kind: 'paragraph', text: message },
  ];
}

/** The fields are a public contract, so they are spelt out here and not passed through. */
export function investigationJson(investigation: Investigation): object {
  const { stacks, conclusion, message, culprits = [], suspects = [], libraries, trials } = investigation;
  const describeStack = ({ prefix }: Stack): object => ({ prefix, rocmVersion: readRocmVersion(prefix) });
  const files = (proved: Trial['loaded']): object =>
    Object.fromEntries([...proved].map(([{ name }, file]) => [name, file]));
  return {
    version: 1,
    conclusion,
    exitCode: investigationExitCode(investigation),
    message,
    culprits: libraryNames(culprits).sort(),
    suspects: libraryNames(suspects).sort(),
    test: toTestId(stacks.bad.test),
    cases: stacks.bad.cases,
    ...bySide((side) => describeStack(stacks[side])),
    libraries: libraries.map(({ name, differs, good, bad }) => ({
      name,
      differs,
      good: good?.file ?? null,
      bad: bad?.file ?? null,
    })),
    trials: trials.map(({ purpose, base, swapped, method, executions, flaw, loaded, strays }) => ({
      purpose,
      base,
      swapped: libraryNames(swapped),
      method: method ?? null,
      results: executions.map(({ status }) => status ?? 'missing'),
      counted: flaw === undefined,
      flaw,
      loaded: files(loaded),
      strays: files(strays),
    })),
  };
}

function lastFailureOutput(trials: readonly Trial[]): Block[] {
  const at = trials.findLastIndex(
    ({ executions, flaw }) => flaw === undefined && executions[0].result === 'fail',
  );
  const text = trials[at]?.executions[0].output.trim();
  return text ? [{ kind: 'output', title: `End of the output of trial ${at + 1}`, text }] : [];
}

function fileIn(prefix: string, file = ''): string {
  return isInside(file, prefix) ? relative(prefix, file) : file;
}

function describeSwap({ base, swapped }: Trial, differing: number): string {
  if (swapped.length === 0) return 'nothing';
  const isAll = swapped.length === differing && differing > 2;
  return isAll
    ? `all ${differing} ${opposite(base)}`
    : `${opposite(base)} ${libraryNames(swapped).join(', ')}`;
}

function describeProof({ base, swapped, loaded, flaw }: Trial): string {
  if (flaw !== undefined) return `not counted: ${flaw}`;
  const notLoaded = libraryNames(swapped.filter((library) => !loaded.has(library)));
  const borrowed = libraryNames([...loaded.keys()].filter((library) => !library[base]));
  return [
    'proved',
    ...(notLoaded.length > 0 ? [`never loaded ${listSome(notLoaded, 3)}`] : []),
    ...(borrowed.length > 0 ? [`with ${opposite(base)} ${listSome(borrowed, 3)}`] : []),
  ].join('; ');
}
