import { isReadOnly } from '../base/files.js';
import { MAKE_WRITABLE } from '../discover/payloads.js';
import type { Component } from '../suite/setup.js';
import { type SetupProblem, errorProblem } from './problem.js';

export function checkPayloadIsWritable({ payload, rules }: Component): SetupProblem | undefined {
  return rules.writesToPayload && isReadOnly(payload)
    ? errorProblem('read-only', `${payload} is read-only, and its tests write into it`, MAKE_WRITABLE)
    : undefined;
}
