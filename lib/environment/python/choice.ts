// Chooses among the interpreters that --python offers.
import { join, resolve } from 'node:path';
import { findOnPath, isDirectory, isExecutable, isFile } from '../../base/files.js';
import type { Environment } from '../../base/inputs.js';
import type { Context } from '../../process/context.js';
import { type Probe, describeProbe, meetsMinimum, probePython } from './interpreter.js';

export interface PythonChoice {
  /** The first candidate that is new enough, or failing that the first that starts. */
  file?: string;
  /** An error message if no candidate is new enough: the version needed, and what each candidate is. */
  versionProblem?: string;
}

/**
 * Makes a `--python` value an absolute path, since tests start in other folders. A virtual environment's folder means
 * its interpreter. A bare name that is not found stays as it is: the tests' PATH may still have it.
 */
export function resolveCandidate(given: string, env: Environment): string {
  const path = resolve(given);
  const onPath = given.includes('/') ? undefined : findOnPath(given, env.PATH);
  if (onPath !== undefined) return onPath;
  if (isDirectory(path) && isExecutable(join(path, 'bin/python3'))) return join(path, 'bin/python3');
  return given.includes('/') || isFile(path) ? path : given;
}

/** Components may ask for different versions, but each candidate is started only once for one environment. */
export class PythonChooser {
  private readonly probes = new Map<string, Probe>();
  private readonly logged = new Set<string>();

  constructor(
    private readonly candidates: readonly string[],
    private readonly context: Context,
  ) {}

  async choose(minimum: string | undefined, env: Environment): Promise<PythonChoice> {
    const unfit: Probe[] = [];
    for (const candidate of this.candidates) {
      const probe = await this.probe(candidate, env);
      if ('version' in probe && meetsMinimum(probe.version, minimum)) {
        for (const other of unfit) this.logOnce(`--python: passing over one: ${describeProbe(other)}`);
        this.logOnce(`--python: ${describeProbe(probe)}, and will be the tests' python3`);
        return { file: probe.file };
      }
      unfit.push(probe);
    }
    const heading = `no --python candidate is Python ${minimum ?? '3'} or newer:`;
    return {
      file: unfit.find((probe) => 'version' in probe)?.file,
      versionProblem: [heading, ...unfit.map((probe) => `  ${describeProbe(probe)}`)].join('\n'),
    };
  }

  private async probe(candidate: string, env: Environment): Promise<Probe> {
    const file = candidate.includes('/') ? candidate : findOnPath(candidate, env.PATH);
    if (file === undefined) return { file: candidate, problem: 'is not on PATH' };
    const key = JSON.stringify([file, env]);
    const probe = this.probes.get(key) ?? (await probePython({ file, env }, this.context.supervisor));
    this.probes.set(key, probe);
    return probe;
  }

  private logOnce(message: string): void {
    if (!this.logged.has(message)) this.context.log.info(message);
    this.logged.add(message);
  }
}
