// A prefix that is made of links may lack some. The payloads behind those must not vanish in silence.
import { join, relative } from 'node:path';
import { realPathIfAny } from '../base/files.js';
import { count, listSome } from '../text/phrases.js';
import { linkedInstalls } from './layout.js';
import { SEARCH_FOLDERS, findTestFolders } from './payloads.js';

/** A sentence for each install that has payloads to which the prefix does not lead. */
export function describeUnreached(prefix: string | undefined): string[] {
  if (prefix === undefined) return [];
  return linkedInstalls(prefix).flatMap((install) => {
    const unlinked = SEARCH_FOLDERS.filter((name) => {
      const own = realPathIfAny(join(install, name));
      return own !== undefined && own !== realPathIfAny(join(prefix, name));
    });
    if (unlinked.length === 0) return [];
    const reached = findTestFolders(prefix).folders;
    const missed = [...findTestFolders(install).folders]
      .filter(([real]) => !reached.has(real))
      .map(([, shown]) => relative(install, shown));
    return missed.length === 0
      ? []
      : `the links in ${prefix} do not lead to ${count(missed.length, 'payload')} of ${install} ` +
          `(${listSome(missed, 3)}). Pass --rocm-path ${install}.`;
  });
}

/** What to do if a folder that the prefix lacks is in an install that its other links lead into. */
export function adviseOtherPrefix(
  missing: string,
  prefix: string,
  isThere: (folder: string) => boolean,
): string | undefined {
  const install = linkedInstalls(prefix).find((folder) => isThere(join(folder, relative(prefix, missing))));
  return install && `The prefix lacks a link to it. Pass --rocm-path ${install}.`;
}
