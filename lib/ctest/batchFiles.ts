// Writes the folder that ctest runs a batch from: the recorded calls for its tests, and nothing of the payload's code.
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../base/inputs.js';
import { TEST_FILE } from '../discover/payloads.js';
import { type Definition, type ListedTest, type Property, propertyValues } from '../model/listedTest.js';
import { type Bytes, escapeListItem, formatCall, isText, toBytes } from './cmake.js';
import { type PropertyValues, encodeProperties, formatDefinition } from './entries.js';
import type { LoadedTarget } from './listing.js';
import { CUSTOM_FILES, SPEC_VARIABLE, type RawVariables } from './recording.js';

/** A test, and how this batch runs it. */
export interface EntryOptions {
  test: ListedTest;
  timeoutSeconds: number;
  /** Variables for this test alone. They win over the payload's, and undefined unsets one. */
  variables?: Environment;
  /** Replaces the payload's command. */
  command?: readonly string[];
  workingDirectory?: string;
  /** In a parallel batch, ctest starts the costliest tests first. */
  cost?: number;
  /** In a parallel batch, nothing runs beside it. */
  alone?: boolean;
  /** The limit also replaces that of `TIMEOUT_AFTER_MATCH`. */
  strictTimeout?: boolean;
  /**
   * We learn of a test's start only after the fact. A gate is an entry of our own that ctest runs just before the
   * test, and that waits until we have looked at the state which the test will find.
   */
  gated?: boolean;
}

export interface BatchEntry {
  /**
   * ctest sets properties by name and echoes names raw, so it gets a name of ours: unique, and one that no text of
   * the payload can imitate. It is also the value of the variable that marks the entry's processes.
   */
  name: string;
  test: ListedTest;
  /** Set for the test's gate, which ends when this file exists. */
  gateFile?: string;
}

/** In dashboard mode ctest 4 sets these even when told to be interactive, and a test may act on them. */
const DASHBOARD_VARIABLES = ['DART_TEST_FROM_DART', 'DASHBOARD_TEST_FROM_CTEST'];
/** DEPENDS is written again with our names. The others change nothing in a run, and are slow to load. */
const NOT_REPEATED = new Set(['DEPENDS', 'LABELS', '_BACKTRACE_TRIPLES']);
const WAIT_FOR_FILE = ['/bin/sh', '-c', 'until [ -e "$0" ]; do sleep 0.01; done'];

export class BatchFiles {
  /** In ctest's order, whose numbers count from 1. */
  readonly entries: BatchEntry[] = [];
  private readonly suffix = `-${randomBytes(5).toString('hex')}`;
  /** By the tests' own names. Of several with one name, DEPENDS means the first. */
  private readonly entryNames = new Map<string, string>();

  constructor(
    readonly folder: string,
    private readonly target: LoadedTarget,
    tests: readonly EntryOptions[],
    private readonly markVariable: string,
  ) {
    const planned = tests
      .toSorted((a, b) => a.test.index - b.test.index)
      .map((options) => {
        const gate = options.gated ? this.add(options.test, true) : undefined;
        return { options, gate, entry: this.add(options.test, false) };
      });
    const { customVariables, variables, hooks, digests, resourceSpecFile } = target.effects;
    this.write(TEST_FILE, [
      ...[...digests].flatMap(([file, digest]) => formatDigestCheck(toBytes(file), digest)),
      ...formatVariables(customVariables),
      ...formatVariables(variables),
      resourceSpecFile === undefined ? '' : formatCall('set', [SPEC_VARIABLE, resourceSpecFile]),
      ...planned.map(
        ({ options, gate, entry }) =>
          (gate ? this.formatGate(gate) : '') + this.formatTest(entry, options, gate),
      ),
    ]);
    if (hooks.size > 0)
      this.write(CUSTOM_FILES[0], [...formatVariables(customVariables), ...this.formatHooks()]);
  }

  /** ctest's words, with the tests' own names in place of ours. */
  restoreNames(text: string): string {
    return text.replace(
      new RegExp(`(\\d+)${this.suffix}`, 'g'),
      (name, number) => this.entries[Number(number) - 1]?.test.name ?? name,
    );
  }

  private add(test: ListedTest, isGate: boolean): BatchEntry {
    const name = `${this.entries.length + 1}${this.suffix}`;
    if (!isGate && !this.entryNames.has(test.name)) this.entryNames.set(test.name, name);
    const entry = { name, test, gateFile: isGate ? join(this.folder, name) : undefined };
    this.entries.push(entry);
    return entry;
  }

  private formatTest({ name, test }: BatchEntry, options: EntryOptions, gate?: BatchEntry): Bytes {
    const { command, workingDirectory, variables = {}, timeoutSeconds, strictTimeout, cost, alone } = options;
    const unwanted = DASHBOARD_VARIABLES.filter(
      (key) =>
        (test.loadVariables?.[key] ?? this.target.env[key]) === undefined &&
        !test.environment.some((own) => own.startsWith(`${key}=`)),
    );
    const timeout = timeoutSeconds.toFixed(3);
    const ours = this.properties(name, {
      DEPENDS: [...this.dependsOf(test), ...(gate ? [gate.name] : [])],
      // ctest's own --timeout loses to a TIMEOUT property, even to one of 0.
      TIMEOUT: timeout,
      TIMEOUT_AFTER_MATCH:
        strictTimeout && test.afterMatch
          ? `${timeout};${escapeListItem(test.afterMatch.pattern)}`
          : undefined,
      COST: cost?.toFixed(3),
      RUN_SERIAL: alone || undefined,
      ENVIRONMENT_MODIFICATION: [
        ...Object.entries(variables).map(([key, value]) =>
          value === undefined ? `${key}=unset:` : `${key}=set:${value}`,
        ),
        ...unwanted.map((key) => `${key}=unset:`),
      ],
    });
    const own = test.definition.properties.filter(([key]) => !NOT_REPEATED.has(key));
    return formatDefinition(name, {
      words: command ? replaceWords(test, command) : test.definition.words,
      properties: [
        ['WORKING_DIRECTORY', toBytes(test.workingDirectory)],
        ...(reportsSkipsAsFailures(test) ? withSkipsAsFailures(own) : own),
        ...(workingDirectory === undefined
          ? []
          : [['WORKING_DIRECTORY', toBytes(workingDirectory)] as Property]),
        ...ours,
      ],
    });
  }

  /** It waits for all that its test waits for. */
  private formatGate({ name, test, gateFile = '' }: BatchEntry): Bytes {
    const fixtures = test.definition.properties.filter(([key]) => /^FIXTURES_(REQUIRED|CLEANUP)$/.test(key));
    return formatDefinition(name, {
      words: [...WAIT_FOR_FILE, toBytes(gateFile)],
      properties: [...fixtures, ...this.properties(name, { DEPENDS: this.dependsOf(test) })],
    });
  }

  /** The mark comes last, since the output parser takes its echo for the end of the payload's text. */
  private properties(name: string, values: PropertyValues): Property[] {
    return [...encodeProperties(values), ['ENVIRONMENT_MODIFICATION', `${this.markVariable}=set:${name}`]];
  }

  private dependsOf({ depends }: ListedTest): string[] {
    return depends.flatMap((name) => this.entryNames.get(name) ?? []);
  }

  /** The commands expect to start in the payload. ctest splits them at spaces, and obeys quotes and backslashes. */
  private formatHooks(): Bytes[] {
    const inPayload = toBytes(`env -C "${this.target.payload.replaceAll('"', '\\"')}" `);
    return [...this.target.effects.hooks].flatMap(([hook, commands]) => [
      formatCall('set', [hook, commands]),
      formatCall('list', ['FILTER', hook, 'EXCLUDE', 'REGEX', '^$']),
      formatCall('list', ['TRANSFORM', hook, 'PREPEND', inPayload]),
    ]);
  }

  private write(file: string, calls: readonly Bytes[]): void {
    writeFileSync(join(this.folder, file), calls.join(''), 'latin1');
  }
}

/** ctest reads this after the first hook. If that has rewritten the file, the recorded tests are out of date. */
function formatDigestCheck(file: Bytes, digest: string): Bytes[] {
  return [
    formatCall('file', ['SHA256', file, 'digest']),
    `if(NOT digest STREQUAL ${digest})\n`,
    formatCall('message', ['FATAL_ERROR', `A hook has changed ${file} since it was loaded. Run again.`]),
    'endif()\n',
  ];
}

function formatVariables(variables: RawVariables): Bytes[] {
  return [...variables].map(([name, value]) =>
    value === undefined ? formatCall('unset', [`ENV{${name}}`]) : formatCall('set', [`ENV{${name}}`, value]),
  );
}

/** A word that the new command has from the listing gets its own bytes back. */
function replaceWords({ command: listed = [], definition }: ListedTest, command: readonly string[]): Bytes[] {
  const garbled = new Map(definition.words.flatMap((word, at) => (isText(word) ? [] : [[listed[at], word]])));
  return command.map((word) => garbled.get(word) ?? toBytes(word));
}

/**
 * ctest tells no exit code for a test that it skips by a pattern. As the first of the fail patterns, the skip patterns
 * are matched just the same, and the code is told. False where a failure would not do in the place of a skip, or
 * ctest's result line would not show the pattern as it is listed.
 */
export function reportsSkipsAsFailures(test: ListedTest): boolean {
  const { skipPatterns, willFail, fixturesSetup, definition } = test;
  if (skipPatterns.length === 0 || willFail || fixturesSetup.length > 0) return false;
  return (
    propertyValues(definition, 'SKIP_REGULAR_EXPRESSION').every(isText) &&
    !skipPatterns.some((pattern) => pattern.endsWith('\n'))
  );
}

function withSkipsAsFailures(properties: Definition['properties']): Property[] {
  const isSkip = ([name]: Property): boolean => name === 'SKIP_REGULAR_EXPRESSION';
  return [
    ...properties.filter(isSkip).map(([, value]): Property => ['FAIL_REGULAR_EXPRESSION', value]),
    ...properties.filter((property) => !isSkip(property)),
  ];
}
