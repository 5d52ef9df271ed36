// npm run real:prefix -- [--stand-in] [COMPONENT...]: prints the path of a prefix with ROCm's real test programs.
import { parseArgs } from 'node:util';
import { realPrefix } from './prefix/index.js';

try {
  const options = { 'stand-in': { type: 'boolean' } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const prefix = await realPrefix({
    hip: values['stand-in'] ? 'stand-in' : 'real',
    names: positionals.length > 0 ? positionals : undefined,
    log: console.error,
  });
  console.log(prefix);
} catch (error) {
  console.error(`real:prefix: error: ${error.message}`);
  process.exitCode = 1;
}
