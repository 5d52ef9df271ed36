#!/usr/bin/env node
// yargs asks for the working directory while it loads, and a CI job's clean-up may have removed that.
try {
  process.cwd();
} catch {
  console.error('rocm-ctest: error: the working directory no longer exists. Change to another.');
  process.exit(3);
}

try {
  const { main } = await import('../dist/bundle/main.js');
  process.exitCode = await main();
} catch (error) {
  // Too few descriptors even to load the code that would explain it.
  if (error.code !== 'EMFILE') throw error;
  console.error('rocm-ctest: error: the limit on open files is too low. Raise it (ulimit -n 4096).');
  process.exitCode = 3;
}
