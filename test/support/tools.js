import { findOnPath } from '../../dist/base/files.js';

/** The path of a program that an integration test needs. Without it the test fails, and is never skipped. */
export function requireTool(name, remedy) {
  const path = findOnPath(name, `${process.env.PATH}:/usr/sbin:/sbin`);
  if (path === undefined) throw new Error(`${name} is not on PATH. ${remedy} (.ci/run does that)`);
  return path;
}
