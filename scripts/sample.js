// Writes the dumps in media/sample with PostgreSQL 18's pg_dump.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { ROOT } from './lib/paths.js';
import './lib/typescript.js';
import { cover } from './sample/covers.js';

const COVERS = 240;
const { Postgres } = await import('../test/support/postgres.ts');

const script = (name) => readFileSync(join(import.meta.dirname, 'sample', name), 'utf8');
const pictures = [cover(4, 480), ...Array.from({ length: COVERS }, (_, at) => cover(at, 128))];
const values = pictures.map((png, id) => `(${id}, '\\x${png.toString('hex')}'::bytea)`);

const server = new Postgres();
const database = server.createDatabase('bookshop');
const save = (name) => writeFileSync(join(ROOT, 'media/sample', name), server.dump(database, '-Fc'));

server.psql(database, script('schema.sql'));
server.psql(
  database,
  `CREATE TEMP TABLE pictures (id, png) AS VALUES ${values.join()};\n${script('rows.sql')}`,
);
save('bookshop.dump');
server.psql(database, script('next-day.sql'));
// A comparison tells old from new by the second at which each dump was made.
await setTimeout(1000);
save('bookshop-next-day.dump');
server.stop();
