import { isAbsolute } from 'node:path';
import { SetupError } from '../base/errors.js';
import { isFile } from '../base/files.js';
import type { EnvironmentRule } from '../discover/profile/fields.js';
import { type Captured, capture } from '../process/capture.js';
import type { Supervisor } from '../process/supervisor.js';
import { shellCommand } from '../text/shell.js';
import { type VariableChange, prependPaths } from './changes.js';
import { type ConditionContext, existingPaths, expandTemplate, conditionHolds } from './conditions.js';

const COMMAND_SECONDS = 30;

/** The changes that a profile's `environment` asks for. */
export async function profileChanges(
  rules: readonly EnvironmentRule[],
  before: ConditionContext,
  supervisor: Supervisor,
): Promise<VariableChange[]> {
  const changes: VariableChange[] = [];
  for (const rule of rules) {
    const conditionContext = { ...before, changes: [...(before.changes ?? []), ...changes] };
    if (!conditionHolds(rule.when, conditionContext)) continue;
    const usesPrinted = changes.some(
      (one) => 'printed' in one && JSON.stringify(rule).includes(`{env:${one.name}}`),
    );
    for (const change of await ruleChanges(rule, conditionContext, supervisor))
      changes.push(usesPrinted && change.action !== 'unset' ? { ...change, printed: true } : change);
  }
  return changes;
}

async function ruleChanges(
  rule: EnvironmentRule,
  conditionContext: ConditionContext,
  supervisor: Supervisor,
): Promise<VariableChange[]> {
  const changes: VariableChange[] = [];
  const fill = (template: string): string => expandTemplate(template, conditionContext);
  const run = ([file = '', ...args]: readonly string[]): Promise<Captured> =>
    capture(supervisor, { file, args, env: conditionContext.env }, { seconds: COMMAND_SECONDS });

  for (const [name, value] of Object.entries(rule.set ?? {}))
    changes.push({ action: 'set', name, value: fill(String(value)) });
  for (const [name, template] of Object.entries(rule.setOutput ?? {})) {
    const command = template.map(fill);
    const { failure, failureWithOutput, stdout } = await run(command);
    if (failure !== undefined)
      throw new SetupError(`cannot set ${name}: ${shellCommand(command)} ${failureWithOutput}`);
    changes.push({ action: 'set', name, value: stdout.trim(), printed: true });
  }
  for (const [name, paths] of Object.entries(rule.prepend ?? {}))
    changes.push(...prependPaths(name, paths.map(fill)));
  for (const [name, patterns] of Object.entries(rule.prependExisting ?? {})) {
    const paths = patterns.flatMap((pattern) => existingPaths(pattern, conditionContext));
    changes.push(...prependPaths(name, paths));
  }
  for (const [name, given] of Object.entries(rule.prependOutput ?? {})) {
    const commands = (isCommand(given) ? [given] : given).map((command) => command.map(fill));
    changes.push(...prependPaths(name, [await firstFilePrinted(commands, run, name)]));
  }
  return changes;
}

function isCommand(given: string[] | string[][]): given is string[] {
  return typeof given[0] === 'string';
}

async function firstFilePrinted(
  commands: readonly string[][],
  run: (command: readonly string[]) => Promise<Captured>,
  variable: string,
): Promise<string> {
  const problems: string[] = [];
  for (const command of commands) {
    const { failure, failureWithOutput, stdout } = await run(command);
    const path = stdout.trim();
    // clang answers --print-file-name with the bare name when it has no such file.
    if (failure === undefined && isAbsolute(path) && isFile(path)) return path;
    const problem = failure === undefined ? `printed "${path}", which is not a file` : failureWithOutput;
    problems.push(`${shellCommand(command)} ${problem}`);
  }
  throw new SetupError(`cannot set ${variable}: ${problems.join('\n')}`);
}
