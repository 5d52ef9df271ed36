import { mergeFolders } from '../../run/mergeFolders.js';
import type { Invocation } from '../invocation.js';
import { readTimings } from '../request.js';

export function execute(invocation: Invocation): number {
  const { flags } = invocation;
  return mergeFolders(
    {
      folders: [...flags.texts('dir'), ...flags.texts('--')],
      outputDir: flags.text('output-dir'),
      verbose: flags.switch('verbose'),
      timings: readTimings(flags),
      policy: { strict: flags.switch('strict'), allowSkipped: flags.switch('allow-skipped') },
    },
    invocation,
  );
}
