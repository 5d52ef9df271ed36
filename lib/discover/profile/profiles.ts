import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError, describeError } from '../../base/errors.js';
import { packageRoot } from '../../base/package.js';
import { suggestNearest } from '../../text/phrases.js';
import { type ProfileFile, readProfileFile } from './file.js';
import type { ProfileData } from './schema.js';

export interface Profile extends ProfileData {
  /** The component's name: the file's, in lower case. */
  name: string;
  file: string;
}

interface ProfileText {
  file: string;
  content?: ProfileFile;
  /** The profile of the same name in an earlier folder, which this one replaces. */
  replaced?: ProfileText;
}

/** Tier and component names ignore letter case and surrounding spaces. */
export function normalizeName(name: string): string {
  return name.trim().toLowerCase();
}

/** The shipped profiles and the user's. A file whose name starts with `_` is only there to be extended. */
export class Profiles {
  private readonly sources = new Map<string, ProfileText>();

  constructor(userFolders: readonly string[]) {
    this.addFolder(join(packageRoot, 'shards'));
    // Shipped profiles are read when needed; a user's are checked at once, so that no mistake goes unseen.
    for (const source of userFolders.flatMap((folder) => this.addFolder(folder))) this.resolve(source, []);
  }

  names(): string[] {
    return [...this.sources.keys()].filter((name) => !name.startsWith('_')).sort();
  }

  get(name: string): Profile | undefined {
    const source = name.startsWith('_') ? undefined : this.sources.get(name);
    return source && { ...this.resolve(source, []), name, file: source.file };
  }

  all(): Profile[] {
    return this.names().flatMap((name) => this.get(name) ?? []);
  }

  private addFolder(folder: string): ProfileText[] {
    let files: string[];
    try {
      files = readdirSync(folder).filter((file) => /^[^.].*\.ya?ml$/i.test(file));
    } catch (error) {
      throw new UsageError(`--profiles: cannot read the folder ${folder}: ${describeError(error)}`);
    }
    if (files.length === 0) throw new UsageError(`--profiles: ${folder} holds no <component>.yaml file`);
    const added = new Map<string, ProfileText>();
    for (const file of files.sort()) {
      const name = normalizeName(file.replace(/\.ya?ml$/i, ''));
      const rival = added.get(name);
      if (rival)
        throw new UsageError(`--profiles: ${rival.file} and ${file} both describe ${name}. Remove one.`);
      added.set(name, { file: join(folder, file), replaced: this.sources.get(name) });
    }
    for (const [name, source] of added) this.sources.set(name, source);
    return [...added.values()];
  }

  private resolve(source: ProfileText, descendants: readonly ProfileText[]): ProfileData {
    const content = (source.content ??= readProfileFile(source.file));
    const bases = [content.data.extends ?? []].flat().map((name) => {
      const named = this.sources.get(normalizeName(name));
      const base = named && [source, ...descendants].includes(named) ? source.replaced : named;
      if (!named) {
        throw content.errorAt(
          ['extends'],
          `no profile is named "${name}".${suggestNearest(name, this.sources.keys())}`,
        );
      }
      if (!base && named === source)
        throw content.errorAt(
          ['extends'],
          `"${name}" is this profile's own name, and there is no other profile of that name`,
        );
      if (!base) throw content.errorAt(['extends'], `"${name}" leads back to this profile`);
      return this.resolve(base, [source, ...descendants]);
    });
    return [...bases, content.data].reduce(extend, {});
  }
}

function extend(base: ProfileData, data: ProfileData): ProfileData {
  const tierKeys = <T>(entries: Record<string, T> = {}): Record<string, T> =>
    Object.fromEntries(Object.entries(entries).map(([tier, value]) => [normalizeName(tier), value]));
  return {
    ...base,
    ...data,
    payloadByTier: { ...base.payloadByTier, ...tierKeys(data.payloadByTier) },
    tiers: { ...base.tiers, ...tierKeys(data.tiers) },
    tierAliases: { ...base.tierAliases, ...tierKeys(data.tierAliases) },
    repeatedBy: [...(base.repeatedBy ?? []), ...(data.repeatedBy ?? [])],
    exclude: [...(base.exclude ?? []), ...(data.exclude ?? [])],
    environment: [...(base.environment ?? []), ...(data.environment ?? [])],
    // The first matching rule wins, so a profile's own rules go before its base's.
    causes: [...(data.causes ?? []), ...(base.causes ?? [])],
    outputs: [...(base.outputs ?? []), ...(data.outputs ?? [])],
  };
}
