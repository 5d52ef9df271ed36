// The build that some records tested, and the commits between two builds.
import { greatest } from '../base/collections.js';
import type { Build } from '../model/build.js';
import type { Header } from './events.js';

const THEROCK = { name: 'TheRock', repository: 'https://github.com/ROCm/TheRock' };

export interface CommitRange {
  project: string;
  /** `from` or `to` is absent if only one of the builds has the project. */
  from?: string;
  to?: string;
  /** A page that lists the commits between them. */
  url?: string;
}

/** The earliest header, with a manifest from any of them: older records have only the manifest's digest. */
export function firstHeader(headers: readonly [Header, ...Header[]]): Header {
  const first = greatest(headers, ({ at }) => -at) ?? headers[0];
  return { ...first, manifest: headers.find(({ manifest }) => manifest)?.manifest };
}

export function recordedBuild({ rocmVersion, buildId, at, manifest }: Header): Build {
  return {
    rocmVersion,
    packageVersion: manifest?.packageVersion,
    id: buildId,
    startedAt: new Date(at).toISOString(),
    commit: manifest?.commit,
    runId: manifest?.runId,
    commits: manifest && Object.fromEntries(manifest.projects.map(({ name, commit }) => [name, commit])),
  };
}

/** The projects whose commit changed. Empty unless both builds have a manifest. */
export function commitsBetween(older: Header, newer: Header): CommitRange[] {
  if (!older.manifest || !newer.manifest) return [];
  const [before, after] = [older.manifest, newer.manifest].map(
    ({ commit, projects }) =>
      new Map([...projects, ...(commit ? [{ ...THEROCK, commit }] : [])].map((one) => [one.name, one])),
  );
  return [...new Map([...(after ?? []), ...(before ?? [])]).keys()].flatMap((project) => {
    const [from, to] = [before, after].map((projects) => projects?.get(project)?.commit);
    const { repository } = after?.get(project) ?? {};
    const url = from && to && repository ? `${repository}/compare/${from}...${to}` : undefined;
    return from === to ? [] : { project, from, to, url };
  });
}
