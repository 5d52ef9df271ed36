// How the libraries of one side are made to be the ones that a trial wants.
import { dirname } from 'node:path';
import { preloadable } from '../../linux/loaderPreload.js';
import type { Supervisor } from '../../process/supervisor.js';
import type { TrialOptions } from './launch.js';
import type { LibraryIndex, Library } from './libraries.js';
import { Mirror } from './mirror.js';
import { type LibraryMix, intendedFile } from './proof.js';
import { SIDES, type Stack, opposite } from './stack.js';
import { redirectVariables } from './variables.js';

/**
 * From the least intrusive. The library path loses to an RPATH. A preload beats that, but not a dlopen of a full
 * path. A mount beats both, but containers often forbid it.
 */
export type Method = 'library-path' | 'preload' | 'mount';

export class Swapper {
  method: Method = 'library-path';
  /** For a test that cannot do with links for its prefix: `find "$ROCM_PATH"`, for one, does not follow them. */
  loaderOnly = false;
  /** The libraries that the library path has failed to steer. */
  private readonly forced = new Set<Library>();

  constructor(
    private readonly stack: Stack,
    private readonly libraryIndex: LibraryIndex,
    private readonly supervisor: Supervisor,
  ) {}

  /** Takes stronger means, after a trial in which these went astray. False if there are none left. */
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
          ? forced.map(([library]) => preloadable(mirror.locate(library), dirname(root)))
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
