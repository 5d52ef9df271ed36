import type { CommandSpec } from '../spec.js';

export const comparisonSpecs: readonly CommandSpec[] = [];
