import js from '@eslint/js';
import globals from 'globals';
import tseslint from 'typescript-eslint';
import { noImportCycle } from './scripts/lib/no-import-cycle.js';

/** Inside core, a folder imports only from those before it. */
const CORE = ['base', 'sql', 'io', 'codec', 'archive', 'catalog', 'rows', 'script', 'postgres', 'features'];
const OUTER = ['core', 'node', 'protocol', 'engine', 'library', 'cli', 'extension', 'webview'];
const MAY_IMPORT = {
  core: [],
  node: ['core', 'protocol'],
  protocol: [],
  engine: ['core', 'node', 'protocol'],
  library: ['core', 'node'],
  cli: ['core', 'node', 'library'],
  extension: ['protocol'],
  webview: ['protocol'],
};
const PORTABLE = ['core', 'protocol', 'webview'];

function importRule(folder, layer, barredFolders = []) {
  const barred = OUTER.filter((other) => other !== layer && !MAY_IMPORT[layer].includes(other));
  // Every layer may use core/base: errors, progress and formatting.
  const folders = [...barred, ...barredFolders].map((name) => (name === 'core' ? 'core(?!/base/)' : name));
  const patterns = [
    {
      regex: `^(\\.\\./)+(${folders.join('|')})/`,
      // A message may carry a model of core's, and a type brings no code with it.
      allowTypeImports: layer === 'protocol',
      message: 'See the import directions in docs/architecture.md.',
    },
  ];
  if (PORTABLE.includes(layer)) patterns.push({ regex: '^node:', message: `${layer} runs without Node.` });
  if (layer !== 'extension') patterns.push({ regex: '^vscode$', message: 'Only extension knows VS Code.' });
  return { files: [`src/${folder}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

export default tseslint.config(
  { ignores: ['dist', '.cache', 'test/corpus', 'src/kernels/compiled.js'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['**/*.cjs'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  {
    files: ['src/**/*.{ts,tsx}'],
    ignores: ['src/kernels/**'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    plugins: { local: { rules: { 'no-import-cycle': noImportCycle } } },
    rules: {
      'local/no-import-cycle': 'error',
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      eqeqeq: 'error',
    },
  },
  {
    files: PORTABLE.map((layer) => `src/${layer}/**`),
    ignores: ['src/core/base/bytes.ts'],
    rules: { 'no-restricted-globals': ['error', 'Buffer', 'process'] },
  },
  ...OUTER.map((layer) => importRule(layer, layer)),
  ...CORE.map((folder, at) => importRule(`core/${folder}`, 'core', CORE.slice(at + 1))),
);
