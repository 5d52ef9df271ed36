import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

// A folder of lib/ may import only the folders before it.
const layers = [
  'text',
  'base',
  'model',
  'linux',
  'process',
  'discover',
  'environment',
  'ctest',
  'frameworks',
  'causes',
  'sources',
  'plan',
  'suite',
  'preflight',
  'record',
  'verdict',
  'timings',
  'report',
  'run',
  'diagnose',
  'cluster',
  'cli',
];

const importsRunOneWay = layers.slice(0, -1).map((layer, index) => ({
  files: [`lib/${layer}/**`],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        patterns: [
          {
            regex: `^(\\.\\./)+(${layers.slice(index + 1).join('|')})/`,
            message: `lib/${layer} may import only the layers before it (see eslint.config.js).`,
          },
        ],
      },
    ],
    'no-restricted-properties': [
      'error',
      ...['env', 'argv'].map((property) => ({
        object: 'process',
        property,
        message: 'Only lib/cli reads argv and the environment.',
      })),
    ],
  },
}));

export default defineConfig(
  { ignores: ['dist', '.tap', '.ci/tools', 'rocm-ctest-results'] },
  js.configs.recommended,
  // Handling control characters in test output is part of the job.
  { languageOptions: { globals: globals.node }, rules: { 'no-control-regex': 'off', eqeqeq: 'error' } },
  {
    files: ['lib/**/*.ts'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
    },
  },
  importsRunOneWay,
  {
    files: ['lib/report/html/browser/**'],
    languageOptions: { globals: globals.browser },
    rules: {
      'no-restricted-properties': [
        'error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({
          property,
          message: 'Names and output are untrusted: make elements with dom.ts.',
        })),
      ],
    },
  },
);
