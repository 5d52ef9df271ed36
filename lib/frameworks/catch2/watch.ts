// Follows one execution of a Catch2 program, and reads its own reporter at the end.
import { translatePattern } from '../../ctest/pattern.js';
import type { Test } from '../../model/tests.js';
import type { Supervisor } from '../../process/supervisor.js';
import { EventFile } from '../eventFile.js';
import { OutputLines } from '../outputLines.js';
import type { CaseListener, FrameworkReport } from '../program.js';
import { type Catch2Command, aborts, optionValues } from './command.js';
import { Follower } from './follower.js';
import type { ListedCase } from './listing.js';
import type { Catch2Report } from './report.js';
import { type Reporter, ReporterOutput, chooseReporter } from './reporter.js';
import { IDENTITY, conclude } from './frameworkReport.js';

interface Catch2Launch {
  test: Test;
  command: Catch2Command;
  /** The command is one Catch2 program, and no script that may start several or none. */
  isDirect: boolean;
  /** This Catch2 version can write a second, unbuffered report while it runs. */
  hasAutomake: boolean;
  /** The cases that will run, if they are known. */
  names?: readonly string[];
  /** `names` are in the order in which they will run. */
  isOrdered: boolean;
  /** Resolves to undefined if the program cannot list its cases. */
  list(): Promise<ListedCase[] | undefined>;
}

export class Catch2Watch {
  /** To be added to the command. */
  readonly flags: string[] = [];
  private readonly reporter: Reporter;
  private readonly output: ReporterOutput;
  private readonly follower: Follower;
  private readonly results?: EventFile;
  private readonly durations?: OutputLines;
  private readonly skips?: OutputLines;
  private skipReason?: string;

  constructor(
    private readonly execution: Catch2Launch,
    listener: CaseListener,
    supervisor: Supervisor,
  ) {
    const { test, command, isDirect, hasAutomake, names = [], isOrdered } = execution;
    this.reporter = chooseReporter(command, test.workingDirectory);
    this.output = new ReporterOutput(this.reporter, isDirect ? 'one' : 'any');
    const hasOrder = isOrdered && names.length > 1 && this.output.isReadable;
    if (hasOrder && hasAutomake) {
      // Unlike xml and junit, this reporter does not make Catch2 hold back what the cases print.
      this.results = new EventFile(supervisor, (line) => this.follower.readResult(line));
      if (optionValues(command, '--reporter').length === 0) this.flags.push('--reporter', 'console');
      this.flags.push('--reporter', `automake::out=${this.results.path}`);
    } else if (hasOrder && this.mayPrintDurations()) {
      this.durations = new OutputLines({ marks: [' s: '], take: (line) => this.follower.readDuration(line) });
      if (optionValues(command, '--durations').length === 0) this.flags.push('--durations', 'yes');
    }
    const isFollowed = names.length === 1 || (this.results ?? this.durations) !== undefined;
    this.follower = new Follower(isFollowed ? names : [], listener, aborts(command));
    if (names.length === 1 && test.skipPatterns.length > 0) this.skips = this.findSkip(test.skipPatterns);
  }

  begin(): void {
    this.follower.begin();
  }

  feed(bytes: Buffer): void {
    this.begin();
    for (const reader of [this.output, this.durations, this.skips]) reader?.feed(bytes);
  }

  async end(): Promise<FrameworkReport> {
    this.results?.close();
    this.skips?.end();
    const { execution, follower } = this;
    follower.stop();
    const getNames = async (): Promise<readonly string[] | undefined> =>
      execution.names ?? (await execution.list())?.map(({ name }) => name);
    const report = this.amend(await this.output.end(async () => (await getNames()) ?? []));
    if (report === 'silent' && execution.isDirect)
      return { ...IDENTITY, observed: false, progress: 'before-first-case' };
    if (report === 'silent' || report === undefined) {
      const whyUnobserved = `Catch2's ${this.reporter.name} reporter gave no results that rocm-ctest can read`;
      return { ...IDENTITY, observed: false, whyUnobserved };
    }
    const mixed = report.expectedFailures > 0 && (report.totals?.failed ?? 0) > 0;
    const tagged =
      mixed || (!report.totals && execution.names?.length !== 1) ? await execution.list() : undefined;
    const names = report.totals?.ran === 0 ? [] : await getNames();
    return conclude(report, { names, tagged, follower, isExact: this.durations === undefined });
  }

  private amend(report: Catch2Report | 'silent' | undefined): Catch2Report | 'silent' | undefined {
    const { follower, skipReason: message } = this;
    const [name = ''] = follower.order;
    const totals = report === 'silent' ? undefined : report?.totals;
    // hip-tests skips by printing the test's skip pattern and returning, from the case or from main().
    if (message !== undefined && (report === 'silent' || totals?.passed === 1))
      return {
        totals: { ran: 1, passed: 0, skipped: 1, failed: 0 },
        expectedFailures: 0,
        mentions: [{ name, status: 'skipped', message }],
      };
    // Version 2 prints nothing before its first case, and junit nothing before its end.
    if (report === 'silent')
      return this.durations || follower.ended.length > 0 ? { expectedFailures: 0, mentions: [] } : report;
    // Totals that come while a case is running are those of a child that it started.
    const totalsAreFromChild =
      follower.order.length > 1 && follower.running !== undefined && totals?.ran !== follower.order.length;
    return report && totalsAreFromChild && report.fatal === undefined && !aborts(this.execution.command)
      ? { ...report, totals: undefined }
      : report;
  }

  /** --durations helps only if its lines reach the test's output, and must not change what ctest's patterns see. */
  private mayPrintDurations(): boolean {
    const { test, command } = this.execution;
    const [own] = optionValues(command, '--durations');
    const hasPatterns = [test.passPatterns, test.failPatterns, test.skipPatterns].some(
      ({ length }) => length > 0,
    );
    return (
      this.reporter.name === 'console' &&
      this.reporter.file === undefined &&
      (own === undefined ? !hasPatterns : own === 'yes')
    );
  }

  /** hip-tests gives its reason on the line before the pattern. */
  private findSkip(patterns: readonly string[]): OutputLines {
    const expressions = patterns.flatMap((pattern) => translatePattern(pattern) ?? []);
    let before = '';
    const take = (line: string): void => {
      if (expressions.some((expression) => expression.test(line)))
        this.skipReason ??= `${before}\n${line}`.trim();
      before = /^(Filters|Randomness seeded to): /.test(line) ? '' : line;
    };
    return new OutputLines({ marks: [], wantsAll: true, take });
  }
}
