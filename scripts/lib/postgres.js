// The files of the embedded PostgreSQL, which lie beside its thread's program in dist/postgres.
import { createHash } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { createTar, parseTar } from 'nanotar';
import { CACHE, DIST, MANIFEST, ROOT } from './paths.js';

export const POSTGRES_PACKAGES = ['pglite', 'pglite-pgvector', 'pglite-postgis', 'pglite-tools'].map(
  (name) => `node_modules/@electric-sql/${name}/dist`,
);
/** pg_surgery changes rows even in a read-only transaction. */
const SHIPPED = /^(pglite\.(wasm|data)|pg_dump\.wasm|(?!pg_surgery).*\.tar\.gz)$/;
const POSTGIS = 'postgis.tar.gz';
/** A new database needs no upgrade scripts. Raster support would take the extension's package past 60 MB. */
const POSTGIS_LEFT_OUT = /postgis_raster|\/contrib\/|--unpackaged|--.+--/;

/** glibc passes over spaces and punctuation at first, as ICU does when it shifts them. */
const SHIFTED = 'und@colAlternate=shifted;colStrength=quaternary';

/** The OIDs are those of src/node/postgres/protocol.ts. The catalogs are the same in every locale. */
const SETUP = `
  INSERT INTO pg_database
    SELECT (jsonb_populate_record(d, to_jsonb(v))).* FROM pg_database d, (VALUES
      (16384, 'c', 'c', 'C', NULL),
      (16385, 'c_utf8', 'b', 'C.UTF-8', 'C.UTF-8'),
      (16386, 'icu', 'i', 'C.UTF-8', 'und'),
      (16387, 'icu_shifted', 'i', 'C.UTF-8', '${SHIFTED}')
    ) v (oid, datname, datlocprovider, datctype, datlocale) WHERE d.datname = 'postgres';
  -- PGlite's C library orders these by code point. They are made with ICU when something names them.
  DELETE FROM pg_collation WHERE collname LIKE 'en_US%';
  -- The next OID of the counter must not be one of the databases'.
  SELECT lo_unlink(lo_create(0)) FROM generate_series(1, 4)`;

/** What dist/postgres must hold besides the program. */
export async function postgresFiles() {
  const packaged = POSTGRES_PACKAGES.flatMap((folder) =>
    readdirSync(join(ROOT, folder))
      .filter((name) => SHIPPED.test(name))
      .map((name) => [name, join(ROOT, folder, name)]),
  );
  const sources = new Map(packaged);
  sources.set('cluster.zip.gz', await cached('cluster.zip.gz', makeCluster));
  sources.set(POSTGIS, await cached(POSTGIS, () => trimPostgis(sources.get(POSTGIS))));
  return [...sources].map(([name, source]) => ({
    path: join(DIST, 'postgres', name),
    contents: readFileSync(source),
  }));
}

/** The path of a file that takes seconds to make. */
async function cached(name, make) {
  const versions = Object.entries(MANIFEST.devDependencies).filter(([key]) => key.includes('pglite'));
  const hash = createHash('sha256').update([versions, readFileSync(import.meta.filename)].join());
  const path = join(CACHE, 'cluster', `${hash.digest('hex').slice(0, 16)}-${name}`);
  if (!existsSync(path)) {
    mkdirSync(dirname(path), { recursive: true });
    // A build and a test run may be at work together, and neither should see half a file.
    writeFileSync(`${path}.${process.pid}`, await make());
    renameSync(`${path}.${process.pid}`, path);
  }
  return path;
}

function trimPostgis(path) {
  const kept = parseTar(gunzipSync(readFileSync(path))).filter(
    ({ name, type }) => type === 'file' && !POSTGIS_LEFT_OUT.test(name),
  );
  const files = kept.map(({ name, data }) => ({ name, data }));
  return gzipSync(createTar(files, { attrs: { mtime: 0 } }), { level: 9 });
}

/** A cluster that was shut down cleanly, with the files of one database. */
async function makeCluster() {
  const { PGlite } = await import('@electric-sql/pglite');
  const folder = mkdtempSync(join(tmpdir(), 'dumpscope-cluster-'));
  const { exitCode } = process;
  try {
    const initDbStartParams = [
      '--wal-segsize=1',
      '--no-data-checksums',
      '--locale=C',
      '--locale-provider=libc',
    ];
    const server = await PGlite.create({ dataDir: folder, initDbStartParams });
    await server.exec(SETUP);
    await server.exec('CHECKPOINT');
    await server.close();
    const entries = readdirSync(folder, { recursive: true })
      .map((name) => name.replaceAll('\\', '/'))
      .filter((name) => !/^base\/[14]\b|^postmaster|internal\.init/.test(name))
      .sort()
      .map((name) =>
        statSync(join(folder, name)).isDirectory()
          ? [`${name}/`, new Uint8Array()]
          : [name, readFileSync(join(folder, name))],
      );
    // Node's own gunzip is several times as fast as inflating each file in JavaScript.
    return gzipSync(zipSync(Object.fromEntries(entries), { level: 0 }));
  } finally {
    // PGlite leaves the server's status here.
    process.exitCode = exitCode;
    rmSync(folder, { recursive: true, force: true });
  }
}
