import type { CommandSpec } from '../spec.js';

export const clusterSpecs: readonly CommandSpec[] = [];
