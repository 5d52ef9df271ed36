// Finds what the test's own reporter said, wherever the command sends it.
import { resolve } from 'node:path';
import { readChunks, readIfAny, statIfAny } from '../../base/files.js';
import { type Catch2Command, optionValues } from './command.js';
import { ConsoleReader } from './console.js';
import type { Catch2Report } from './report.js';
import { readXmlReport } from './xml.js';

const READABLE = ['console', 'xml', 'junit', 'compact'];
const LARGEST_XML = 32 * 1024 * 1024;

export interface Reporter {
  name: string;
  /** Undefined for standard output. */
  file?: string;
}

/** Picks the command's reporter that comes first in `READABLE`, or else its first one. */
export function chooseReporter(command: Catch2Command, cwd: string): Reporter {
  const given = optionValues(command, '--reporter');
  const reporters = (given.length > 0 ? given : ['console']).map((text) => {
    const [name = '', ...settings] = text.split('::');
    const out =
      settings.find((setting) => setting.startsWith('out='))?.slice(4) ?? optionValues(command, '--out')[0];
    return {
      name: name.toLowerCase(),
      file: out && !/^(-|%.*|\/dev\/std.*)$/.test(out) ? resolve(cwd, out) : undefined,
    };
  });
  return (
    READABLE.flatMap((name) => reporters.filter((each) => each.name === name))[0] ??
    reporters[0] ?? { name: '' }
  );
}

export class ReporterOutput {
  private readonly console: ConsoleReader;
  private readonly isXml: boolean;
  private readonly stateBefore?: string;
  private readonly pieces: Buffer[] = [];
  private size = 0;

  constructor(
    private readonly reporter: Reporter,
    programs: 'one' | 'any',
  ) {
    this.console = new ConsoleReader(programs);
    this.isXml = reporter.name === 'xml' || reporter.name === 'junit';
    this.stateBefore = this.fileState();
  }

  get isReadable(): boolean {
    return READABLE.includes(this.reporter.name);
  }

  feed(bytes: Buffer): void {
    if (this.reporter.file !== undefined) return;
    if (!this.isXml) this.console.feed(bytes);
    else if ((this.size += bytes.length) <= LARGEST_XML) this.pieces.push(Buffer.from(bytes));
  }

  /** Undefined if the report cannot be read, and `silent` if there is none. A stale file counts as none. */
  async end(knownNames: () => Promise<readonly string[]>): Promise<Catch2Report | 'silent' | undefined> {
    const { file } = this.reporter;
    if (!this.isReadable) return undefined;
    if (file !== undefined && [undefined, this.stateBefore].includes(this.fileState())) return 'silent';
    if (!this.isXml) {
      for (const chunk of file === undefined ? [] : readChunks(file)) this.console.feed(chunk);
      const report = this.console.end();
      if (!report) return 'silent';
      return this.console.endedEarly ? { ...report, totals: undefined } : report;
    }
    if ((file === undefined ? this.size : (statIfAny(file)?.size ?? 0)) > LARGEST_XML) return undefined;
    const text = (file === undefined ? Buffer.concat(this.pieces).toString() : readIfAny(file)) ?? '';
    if (!text.includes('<?xml')) return 'silent';
    return (
      readXmlReport(text, await knownNames()) ??
      (isCutShort(text) ? { expectedFailures: 0, mentions: [] } : undefined)
    );
  }

  private fileState(): string | undefined {
    const stats = this.reporter.file === undefined ? undefined : statIfAny(this.reporter.file);
    return stats?.isFile() ? `${stats.ino} ${stats.ctimeMs} ${stats.size}` : undefined;
  }
}

/** A report that fails to parse because other output is mixed into it still has its closing tag. */
function isCutShort(text: string): boolean {
  return !/<\/(testsuite|Catch|Catch2TestRun)>/.test(text);
}
