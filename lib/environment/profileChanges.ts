import { isAbsolute } from 'node:path';
import { SetupError } from '../base/errors.js';
import { isFile } from '../base/files.js';
import type { EnvironmentRule } from '../discover/profile/schema.js';
import { capture } from '../process/capture.js';
import type { Supervisor } from '../process/supervisor.js';
import { shellCommand } from '../text/shell.js';
import { type Change, prependPaths } from './changes.js';
import { type Circumstances, existingPaths, expand, holds } from './conditions.js';

const COMMAND_SECONDS = 30;

/** The changes that a profile's `environment` asks for. */
export async function profileChanges(
  rules: readonly EnvironmentRule[],
  circumstances: Circumstances,
  supervisor: Supervisor,
): Promise<Change[]> {
  const changes: Change[] = [];
  const fill = (template: string): string => expand(template, circumstances);
  for (const rule of rules.filter(({ when }) => holds(when, circumstances))) {
    for (const [name, value] of Object.entries(rule.set ?? {})) {
      changes.push({ action: 'set', name, value: fill(String(value)) });
    }
    for (const [name, paths] of Object.entries(rule.prepend ?? {}))
      changes.push(...prependPaths(name, paths.map(fill)));
    for (const [name, patterns] of Object.entries(rule.prependExisting ?? {})) {
      changes.push(
        ...prependPaths(
          name,
          patterns.flatMap((pattern) => existingPaths(pattern, circumstances)),
        ),
      );
    }
    for (const [name, command] of Object.entries(rule.prependOutput ?? {})) {
      const [file = '', ...args] = command.map(fill);
      const result = await capture(
        supervisor,
        { file, args, env: circumstances.env },
        { seconds: COMMAND_SECONDS },
      );
      const path = result.stdout.trim();
      // clang answers --print-file-name with the bare name when it has no such file.
      if (result.failure !== undefined || !isAbsolute(path) || !isFile(path)) {
        const problem =
          result.failure === undefined ? `printed "${path}", which is not a file` : result.complaint;
        throw new SetupError(`cannot set ${name}: ${shellCommand([file, ...args])} ${problem}`);
      }
      changes.push(...prependPaths(name, [path]));
    }
  }
  return changes;
}
