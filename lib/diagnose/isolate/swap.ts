// Makes the test of one side load the libraries that a trial asks for.
import { dirname } from 'node:path';
import { toPreloadPath } from '../../linux/loaderPreload.js';
import type { Supervisor } from '../../process/supervisor.js';
import type { TrialOptions } from './launch.js';
import type { LibraryIndex, Library } from './libraries.js';
import { Mirror } from './mirror.js';
import { type LibraryMix, intendedFile } from './proof.js';
import { SIDES, type Stack, opposite } from './stack.js';
import { redirectVariables } from './variables.js';

/**
 * Least intrusive first. LD_LIBRARY_PATH loses to an RPATH. LD_PRELOAD beats an RPATH, but not a dlopen of a full
 * path. A bind mount beats both, but containers often forbid it.
 */
export type Method = 'library-path' | 'preload' | 'mount';

export class Swapper {
  method: Method = 'library-path';
  /** Redirect only the loader's variables. A prefix of symlinks breaks some tests, as with `find "$ROCM_PATH"`. */
  loaderOnly = false;
  /** The libraries that need a preload or a mount, because the wrong copy was loaded. */
  private readonly forced = new Set<Library>();

  constructor(
    private readonly stack: Stack,
    private readonly libraryIndex: LibraryIndex,
    private readonly supervisor: Supervisor,
  ) {}

  /** Call after a trial loaded the wrong copies of `strays`. Returns false if nothing stronger is left to try. */
  escalate(strays: readonly Library[]): boolean {
    const hasNew = strays.some((library) => !this.forced.has(library));
    for (const library of strays) this.forced.add(library);
    if (this.method === 'library-path') this.method = 'preload';
    else if (!hasNew && this.method === 'preload') this.method = 'mount';
    else return hasNew;
    return true;
  }

  arrange(mix: LibraryMix): TrialOptions {
    const { stack, libraryIndex, method } = this;
    const companions = libraryIndex.companions(mix.base, mix.swapped);
    const files = new Map<Library, string>();
    for (const library of libraryIndex.libraries) {
      const file = companions.includes(library)
        ? library[opposite(mix.base)]?.file
        : intendedFile(library, mix);
      if (file !== undefined) files.set(library, file);
    }
    const root = this.supervisor.makeScratch('mirror');
    const mirror = new Mirror(root, stack, files);
    const forced = [...files].filter(([library]) => this.forced.has(library));
    const redirection = {
      mirror,
      loaderOnly: this.loaderOnly,
      preloads:
        method === 'preload'
          ? forced.map(([library]) => toPreloadPath(mirror.locate(library), dirname(root)))
          : [],
      libraries: [...files.keys()].map((library) => mirror.locate(library)),
    };
    const covers = forced.flatMap(([library, file]) =>
      [...SIDES.map((side) => library[side]?.file ?? file), ...library.foreign]
        .filter((hidden) => hidden !== file)
        .map((hidden) => [hidden, file] as const),
    );
    return {
      getVariables: (test) => redirectVariables(test, stack.component.env, redirection),
      covers: method === 'mount' ? new Map(covers) : undefined,
    };
  }
}
