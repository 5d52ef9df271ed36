import { mergeFolders } from '../../run/mergeFolders.js';
import type { Invocation } from '../invocation.js';
import { readTimings } from '../request.js';
import { readPolicy } from '../settings.js';

export function execute(invocation: Invocation): number {
  const { flags } = invocation;
  return mergeFolders(
    {
      folders: [...flags.texts('dir'), ...flags.texts('--')],
      outputDir: flags.text('output-dir'),
      verbose: flags.switch('verbose'),
      timings: readTimings(flags),
      policy: readPolicy(flags),
    },
    invocation,
  );
}
