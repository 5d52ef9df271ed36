// Reads the manifest that TheRock installs. Other installs have none.
import { hash } from 'node:crypto';
import { join } from 'node:path';
import * as z from 'zod';
import { unlessThrown } from '../base/errors.js';
import { readIfAny } from '../base/files.js';
import type { Manifest } from '../model/build.js';
import { linkedInstalls } from './layout.js';

const MANIFEST_FILE = 'share/therock/therock_manifest.json';

/** Any field may be absent or null, and none is worth failing a run for. */
const field = z
  .union([z.string().trim().min(1).max(500), z.int().transform(String)])
  .optional()
  .catch(undefined);
const schema = z.object({
  rocm_package_version: field,
  the_rock_commit: field,
  github_run_id: field,
  submodules: z
    .array(z.object({ submodule_name: field, submodule_url: field, pin_sha: field }).catch({}))
    .catch([]),
});

/** `buildId` tells two builds of one version apart, and is the same on every host that has the build. */
export function readManifest(prefix: string): { buildId?: string; manifest?: Manifest } {
  const text = [prefix, ...linkedInstalls(prefix)]
    .map((folder) => readIfAny(join(folder, MANIFEST_FILE)))
    .find(Boolean);
  if (text === undefined) return {};
  const data = unlessThrown(() => schema.parse(JSON.parse(text)));
  return {
    buildId: hash('sha256', text).slice(0, 16),
    manifest: data && {
      packageVersion: data.rocm_package_version,
      commit: data.the_rock_commit,
      runId: data.github_run_id,
      projects: data.submodules.flatMap(({ submodule_name: name, submodule_url: url, pin_sha: commit }) =>
        name && commit ? { name, commit, repository: webAddress(url) } : [],
      ),
    },
  };
}

/** The web URL for a clone URL, without credentials: a token must not get into a record. */
function webAddress(clone = ''): string | undefined {
  const url = URL.parse(clone.replace(/^git@([^:]+):/, 'https://$1/'));
  return url && /^https?:$/.test(url.protocol)
    ? url.origin + url.pathname.replace(/(\.git)?\/*$/, '')
    : undefined;
}
