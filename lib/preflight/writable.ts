import { isReadOnly } from '../base/files.js';
import { MAKE_WRITABLE } from '../discover/payloads.js';
import type { Component } from '../suite/setup.js';
import { type Problem, errorFinding } from './finding.js';

export function checkPayloadIsWritable({ payload, rules }: Component): Problem | undefined {
  return rules.writesToPayload && isReadOnly(payload)
    ? errorFinding('read-only', `${payload} is read-only, and its tests write into it`, MAKE_WRITABLE)
    : undefined;
}
