// The source `installedPayload`: a payload that only some builds install beside the profile's other sources.
import { realpathSync } from 'node:fs';
import { findInstalledPayload } from '../discover/pool.js';
import type { Source } from './source.js';

export const installedSource: Source = {
  isPresent: () => true,

  amend: (profile, { payload }) =>
    findInstalledPayload(profile, payload) === undefined
      ? { ...profile, installedPayload: undefined }
      : profile,

  prepare({ rules, payload }) {
    const folder = findInstalledPayload(rules, payload);
    return Promise.resolve({ folder: folder && realpathSync(folder) });
  },
};
