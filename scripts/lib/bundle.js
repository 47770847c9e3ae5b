import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as esbuild from 'esbuild';
import { buildKernels } from '../kernels.js';
import { writeDeclarations } from './declarations.js';
import { thirdPartyNotices } from './notices.js';
import { DIST, ROOT } from './paths.js';
import { POSTGRES_PACKAGES, postgresFiles } from './postgres.js';

const CLI = join(DIST, 'cli.js');
const BUNDLED_FILE = /\.(c?js|css|ttf)$/;

/** The AWS SDK is a file of its own, which all bundles share and only an s3:// URL loads. */
const S3_SDK_APART = {
  name: 's3-sdk-apart',
  setup: (build) =>
    build.onResolve({ filter: /^\.\/s3-sdk\.ts$/ }, () => ({ path: './s3-sdk.cjs', external: true })),
};

const FOR_NODE = {
  outdir: DIST,
  platform: 'node',
  target: 'node20',
  external: ['@duckdb/node-api'],
  plugins: [S3_SDK_APART],
};
const AS_COMMONJS = { format: 'cjs', outExtension: { '.js': '.cjs' } };

/** Large packages that few commands need, by the name of their file. Every command would have to parse them. */
const APART_FROM_CLI = {
  age: 'age-encryption',
  'iconv-lite': 'iconv-lite',
  faker: '@faker-js/faker/locale/en',
  yaml: 'yaml',
};

const BUNDLES = [
  {
    // One file starts sooner than a graph of ES modules. With require() in place of imports, what lies behind an
    // import(), Node's own modules included, is still loaded only when it is asked for.
    ...FOR_NODE,
    entryPoints: { cli: 'src/cli/main.ts' },
    format: 'cjs',
    // Its text stays in the heap, and past 8 MB of heap V8 answers a stream of buffers with full collections.
    minifyWhitespace: true,
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'bundleUrl' },
    banner: {
      js: `#!/usr/bin/env node
const bundleUrl = import.meta.url, require = process.getBuiltinModule('node:module').createRequire(bundleUrl);`,
    },
    alias: Object.fromEntries(Object.entries(APART_FROM_CLI).map(([file, name]) => [name, `./${file}.cjs`])),
    external: [...FOR_NODE.external, ...Object.keys(APART_FROM_CLI).map((file) => `./${file}.cjs`)],
  },
  {
    ...FOR_NODE,
    ...AS_COMMONJS,
    entryPoints: APART_FROM_CLI,
  },
  {
    ...FOR_NODE,
    ...AS_COMMONJS,
    entryPoints: { 's3-sdk': 'src/node/remote/s3-sdk.ts' },
    // Its ES modules let the commands that we never send be left out.
    mainFields: ['module', 'main'],
    conditions: ['module'],
  },
  {
    ...FOR_NODE,
    entryPoints: {
      engine: 'src/engine/main.ts',
      worker: 'src/node/worker.ts',
      index: 'src/library/index.ts',
    },
    format: 'esm',
    // The chunks lie flat, so that a URL relative to any of them is right.
    splitting: true,
    // iconv-lite is CommonJS, and requires Node's own modules.
    banner: { js: 'const require = process.getBuiltinModule;' },
  },
  {
    ...FOR_NODE,
    entryPoints: { 'postgres/server': 'src/node/postgres/server-thread.ts' },
    format: 'esm',
  },
  {
    entryPoints: { extension: 'src/extension/main.ts' },
    outdir: DIST,
    platform: 'node',
    target: 'node22',
    ...AS_COMMONJS,
    external: ['vscode'],
  },
  {
    entryPoints: { main: 'src/webview/main.tsx' },
    outdir: join(DIST, 'webview'),
    platform: 'browser',
    target: 'es2023',
    format: 'esm',
    splitting: true,
    minify: true,
    jsx: 'automatic',
    jsxImportSource: 'preact',
    loader: { '.ttf': 'file' },
    assetNames: '[name]',
  },
];

/** Brings dist/ up to date. */
export async function bundle() {
  await buildKernels();
  await writeDeclarations();
  const results = await Promise.all(
    BUNDLES.map((options) =>
      esbuild.build({
        absWorkingDir: ROOT,
        bundle: true,
        metafile: true,
        write: false,
        logLevel: 'warning',
        ...options,
      }),
    ),
  );
  const files = [...results.flatMap((result) => result.outputFiles), ...(await postgresFiles())];
  files.forEach(writeIfChanged);
  removeStale(new Set(files.map((file) => file.path)));

  const sources = results.flatMap((result) => Object.keys(result.metafile.inputs));
  writeIfChanged({
    path: join(DIST, 'THIRD-PARTY-NOTICES.txt'),
    contents: Buffer.from(thirdPartyNotices([...sources, ...POSTGRES_PACKAGES])),
  });
}

/** Leaves an unchanged file alone, because a running test or editor may be reading it. */
function writeIfChanged({ path, contents }) {
  if (existsSync(path) && readFileSync(path).equals(contents)) return;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, contents, { mode: path === CLI ? 0o755 : 0o644 });
}

function removeStale(current) {
  mkdirSync(DIST, { recursive: true });
  for (const name of readdirSync(DIST, { recursive: true })) {
    const path = join(DIST, name);
    if (BUNDLED_FILE.test(name) && !current.has(path)) rmSync(path);
  }
}
