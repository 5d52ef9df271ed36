// TheRock's pytest jobs ask for their JUnit file in JUNIT_XML_DIR.
import { copyFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describeError } from '../../base/errors.js';
import { isFile, makeFolder } from '../../base/files.js';
import { type Environment, type Log, readVariable } from '../../base/inputs.js';
import type { ShardSetup } from '../shardSetup.js';

/** Call it once the reports are written. Shards get a file each, since they may share the folder. */
export function copyJunit({ setup, folder, shard }: ShardSetup, env: Environment, log: Log): void {
  const target = readVariable(env, 'JUNIT_XML_DIR')?.value;
  const component = setup.components.find(({ rules }) => rules.pytest);
  const report = ['junit-cases.xml', 'junit.xml'].map((name) => join(folder, name)).find(isFile);
  if (target === undefined || !component || report === undefined) return;
  const copy = resolve(target, `${component.name}${shard.total > 1 ? `-shard-${shard.index}` : ''}.xml`);
  try {
    makeFolder(resolve(target));
    copyFileSync(report, copy);
  } catch (error) {
    log.error(`JUNIT_XML_DIR: cannot write ${copy}: ${describeError(error)}`);
  }
}
