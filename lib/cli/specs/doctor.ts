import type { CommandSpec } from '../spec.js';

export const doctorSpecs: readonly CommandSpec[] = [];
