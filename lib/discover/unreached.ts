// A prefix that is made of links may lack some. The payloads behind those must not vanish in silence.
import { join, relative } from 'node:path';
import { unique } from '../base/collections.js';
import { isInside, realPathIfAny } from '../base/files.js';
import { count, listSome } from '../text/phrases.js';
import { installsInside, linkedInstalls } from './layout.js';
import { SEARCH_FOLDERS, findTestFolders } from './payloads.js';

/** A sentence for each install that has payloads to which the prefix does not lead. `found` are those that it does. */
export function describeUnreached(
  prefix: string | undefined,
  found: readonly { payload: string }[],
): string[] {
  if (prefix === undefined) return [];
  // The links may also be one for each file, in folders of the prefix's own.
  const inside = installsInside(prefix).filter(
    (install) => found.length === 0 || found.some(({ payload }) => isInside(payload, install)),
  );
  return unique([...linkedInstalls(prefix), ...inside]).flatMap((install) => {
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

/** What to do if a folder that the prefix lacks is in an install that its other links lead into, or that it holds. */
export function adviseOtherPrefix(
  missing: string,
  prefix: string,
  isThere: (folder: string) => boolean,
): string | undefined {
  const install = [...linkedInstalls(prefix), ...installsInside(prefix)].find((folder) =>
    isThere(join(folder, relative(prefix, missing))),
  );
  return install && `The prefix lacks a link to it. Pass --rocm-path ${install}.`;
}
