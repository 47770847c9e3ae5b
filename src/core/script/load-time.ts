import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { mentionsOf, schemaOfExtension } from '../archive/mentions.ts';
import { decodeRaw } from '../base/encoding.ts';
import type { Job } from '../base/job.ts';
import { quoteName } from '../base/quoting.ts';
import type { Table } from '../catalog/model.ts';
import { lineage } from '../catalog/relations.ts';
import { listed, withSqlAround, type Edit } from './edits.ts';
import { isRelation, isRoutine } from './entry-types.ts';

const CHECKS_ROWS = /^(?:(?:CHECK )?CONSTRAINT|INDEX)$/;
const LEADS_TO_CODE = /^(?:DOMAIN|TYPE|OPERATOR.*|CAST)$/;

/** The functions that run while a table's rows load, as for a CHECK or an index, and the relations that they name. */
export function runAtLoad(table: Table, needsOf: (entry: Entry) => Entry[]): Set<Entry> {
  const found = new Set<Entry>();
  for (const holder of table.kind === 'view' ? [] : lineage(table, ({ parents }) => parents)) {
    const { definition, attachments, columns } = holder;
    for (const entry of [definition ?? [], attachments.filter(({ type }) => CHECKS_ROWS.test(type))].flat()) {
      for (const other of needsOf(entry)) {
        if (!isRoutine(other.type) && !LEADS_TO_CODE.test(other.type)) continue;
        // Rows come with their values, so no default runs.
        const text = columns.reduce(
          (sql, column) => sql.replace(`DEFAULT ${column.default}`, ''),
          entry.text('sql'),
        );
        if (!isRoutine(other.type) || text.replaceAll('"', '').includes(`${nameOf(other)}(`))
          found.add(other);
      }
    }
  }
  for (const entry of found) {
    if (entry.type.endsWith('TABLE')) continue;
    const readsRows = isRoutine(entry.type) || isRelation(entry.type);
    for (const other of needsOf(entry))
      if (isRoutine(other.type) || LEADS_TO_CODE.test(other.type) || (readsRows && isRelation(other.type)))
        found.add(other);
  }
  return found;
}

function nameOf(routine: Entry): string {
  return decodeRaw(routine.object?.name ?? '', routine.encoding);
}

/** A script runs with an empty search path, so a body that leaves out a schema would fail on the first row. */
export function withSearchPaths(archive: Archive, routines: readonly Entry[], job: Job): Edit {
  const ids = new Set(routines.map(({ id }) => id));
  const changed: string[] = [];
  return {
    apply(entry) {
      if (!ids.has(entry.id) || entry.type !== 'FUNCTION' || /\bSET\s+search_path\b/i.test(entry.text('sql')))
        return entry;
      const schemas = new Set<string>();
      for (const { entry: other, use } of mentionsOf(archive).of(entry, true)) {
        const schema = other.type === 'EXTENSION' ? schemaOfExtension(other) : other.raw('schema');
        if (use.late && use.path.length === 1 && schema)
          schemas.add(quoteName(decodeRaw(schema, entry.encoding)));
      }
      if (schemas.size === 0) return entry;
      changed.push(entry.qualifiedName);
      const name = nameOf(entry);
      const signature = `${quoteName(entry.schema)}.${quoteName(name)}${entry.name.slice(entry.name.indexOf('(', name.length))}`;
      return withSqlAround(
        entry,
        '',
        `\nALTER FUNCTION ${signature} SET search_path = ${[...schemas].join(', ')};\n`,
      );
    },
    finish() {
      if (changed.length === 0) return;
      const message = `These functions run while rows load, and name objects without a schema, so they get a search_path: ${listed(changed)}.`;
      job.onNotice?.({ code: 'search-path', message });
    },
  };
}
