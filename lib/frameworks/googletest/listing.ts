// Asks a GoogleTest program for its cases.
import { createReadStream, rmSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { SetupError } from '../../base/errors.js';
import { isFile } from '../../base/files.js';
import type { Environment } from '../../base/inputs.js';
import { buildTestEnvironment } from '../../ctest/testVariables.js';
import { findInElf } from '../../linux/elf.js';
import { inSlice } from '../../model/tests.js';
import { capture } from '../../process/capture.js';
import { quoteOutput } from '../../text/printable.js';
import { type TestCommand, cutShort } from '../framework.js';
import type { LaunchContext } from '../program.js';
import { scratchFile, unsliced } from './launch.js';
import { PrintedList } from './printedList.js';
import type { GoogleTestSettings } from './settings.js';

const DISABLED = /(^|\/)DISABLED_/;

/** Part of a mangled type name in every program that uses TEST_P. */
const HAS_PARAMETERS = 'ParameterizedTestFactoryI';

/**
 * Reads the JSON report, or for a program with TEST_P first tries the printed list: GoogleTest builds the report in
 * memory, and the parameters can triple its memory use. A script, which might edit the list, never matches the type.
 */
export async function listCases(
  subject: TestCommand,
  settings: GoogleTestSettings,
  context: LaunchContext,
  seconds: number,
): Promise<string[]> {
  const listing = new CaseLister(subject, settings, context, seconds);
  const isLarge = findInElf(subject.file ?? '', [HAS_PARAMETERS]) !== undefined;
  const printed = isLarge ? await listing.fromOutput() : undefined;
  const names = printed ?? (await listing.fromReport());
  return settings.slice ? inSlice(names, settings.slice) : names;
}

class CaseLister {
  constructor(
    private readonly subject: TestCommand,
    private readonly settings: GoogleTestSettings,
    private readonly context: LaunchContext,
    private readonly seconds: number,
  ) {}

  /** Parses the printed list. Undefined if it is ambiguous or incomplete. */
  async fromOutput(): Promise<string[] | undefined> {
    const names: string[] = [];
    const list = new PrintedList((suite, name) => this.add(names, suite, name));
    // GoogleTest removes this file once it has printed the whole list.
    const unfinished = scratchFile(this.context.supervisor);
    writeFileSync(unfinished, '');
    await this.run('none', { TEST_PREMATURE_EXIT_FILE: unfinished }, (chunk) => list.feed(chunk));
    return list.isDoubtful || isFile(unfinished) || !this.hasRealFirstAndLast(list) ? undefined : names;
  }

  /** Other output can run into the first or last name, so check that both are string constants in the binary. */
  private hasRealFirstAndLast({ firstSuite, lastCase }: PrintedList): boolean {
    return [firstSuite, lastCase].every((name) => {
      const [word] = /^\w+/.exec(name ?? '') ?? [];
      return word && findInElf(this.subject.file ?? '', [new RegExp(`(?<! )${word}\0`)]);
    });
  }

  async fromReport(): Promise<string[]> {
    const report = `${scratchFile(this.context.supervisor)}.json`;
    const stdout = await this.run(`json:${report}`);
    if (!isFile(report)) throw this.refusal(`did not answer --gtest_list_tests:\n${quoteOutput(stdout)}`);

    const names: string[] = [];
    let suite = '';
    let isWhole = false;
    // With each case's parameters the report can be too large to parse whole. Suites and cases differ in indentation.
    for await (const line of createInterface({
      input: createReadStream(report, 'latin1'),
      crlfDelay: Infinity,
    })) {
      isWhole = line === '}';
      const [, indent, quoted] = /^( {6}| {10})"name": ("(?:[^"\\]|\\.)*"),?$/s.exec(line) ?? [];
      if (quoted === undefined) continue;
      // GoogleTest escapes each byte by itself.
      const name = Buffer.from(JSON.parse(quoted) as string, 'latin1').toString();
      if (indent?.length === 6) suite = name;
      else this.add(names, suite, name);
    }
    rmSync(report);
    // GoogleTest does not check its writes, and a script may hide that it was killed.
    if (!isWhole) throw cutShort(this.subject.test.name);
    return names;
  }

  /** Unlike a template, `join` makes one flat string, which takes a third less memory. */
  private add(names: string[], suite: string, name: string): void {
    if (this.settings.runsDisabled || !(DISABLED.test(suite) || DISABLED.test(name)))
      names.push([suite, name].join('.'));
  }

  /** Returns the tail of stdout. Passing any `output` keeps the test's own report file from being overwritten. */
  private async run(output: string, own?: Environment, onOutput?: (chunk: Buffer) => void): Promise<string> {
    const { test, command } = this.subject;
    const { env, supervisor } = this.context;
    const [file = '', ...args] = command;
    // Sharding is turned off: the report, unlike the printed list, would hold only the test's slice.
    const { flags, variables } = unsliced(this.settings);
    const start = {
      file,
      args: [...args, ...flags, '--gtest_list_tests', `--gtest_output=${output}`],
      env: { ...buildTestEnvironment(test, env), ...variables, ...own },
      cwd: test.workingDirectory,
    };
    const limits = { seconds: this.seconds, keepsOnlyEnd: true, onOutput };
    const { failure, failureWithOutput, stdout, timedOut } = await capture(supervisor, start, limits);
    if (failure === undefined) return stdout;
    const remedy = timedOut ? '\nIf it needs longer, raise --list-timeout.' : '';
    throw this.refusal(`${failureWithOutput}${remedy}`);
  }

  private refusal(what: string): SetupError {
    return new SetupError(`cannot list the cases of ${this.subject.test.name}: it ${what}`);
  }
}
