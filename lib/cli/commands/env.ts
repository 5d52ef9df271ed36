import { quote } from 'shlex';
import { ExitCode } from '../../base/errors.js';
import { type VariableChange, applyChanges } from '../../environment/changes.js';
import { sliceVariables } from '../../frameworks/googletest/counts.js';
import { setUp } from '../../suite/setup.js';
import { listSome } from '../../text/phrases.js';
import type { Invocation } from '../invocation.js';
import { readRequest } from '../request.js';
import { readShard } from '../shard.js';

export async function execute(invocation: Invocation): Promise<number> {
  const { env, log, terminal } = invocation;
  const shard = readShard(invocation);
  const setup = await setUp(readRequest(invocation), invocation);
  const [only, another] = setup.components;
  const changes = [...(only && !another ? only : setup).changes];
  if (another) {
    const special = setup.components.filter((component) => component.changes.length > changes.length);
    if (special.length > 0)
      log.info(`name a component to see its own changes too: ${listSome(special.map(({ name }) => name))}`);
  } else if (only?.rules.split === 'slices') {
    const variables = Object.entries(sliceVariables({ index: shard.index - 1, total: shard.total }));
    changes.push(...variables.map(([name, value]): VariableChange => ({ action: 'set', name, value })));
  }

  const result = applyChanges(env, changes);
  for (const [name, change] of new Map(changes.map((entry) => [entry.name, entry]))) {
    if (change.action === 'unset') log.info(`dropping ${name}: ${change.reason}`);
    terminal.print(
      change.action === 'unset' ? `unset ${quote(name)}` : `export ${name}=${quote(result[name] ?? '')}`,
    );
  }
  return ExitCode.passed;
}
