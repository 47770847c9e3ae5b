import type { Archive } from '../../archive/archive.ts';
import { plural } from '../../base/format.ts';
import type { Job } from '../../base/job.ts';
import { quoteLiteral, quoteName } from '../../base/quoting.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Column } from '../../catalog/model.ts';
import { largeObjectsIn, putArguments } from '../../postgres/large-objects.ts';
import { isLargeObjectEntry } from '../../script/entry-types.ts';
import { oidColumns } from '../../script/oid-columns.ts';
import { LARGE_OBJECT, schemaObjects } from '../diff/schema-objects.ts';
import { sideOf } from '../diff/sides.ts';
import type { Stage } from './stage.ts';

/** The large objects that staged rows name. A trigger or `vacuumlo` may have removed them since. */
export class LargeObjects {
  private readonly oids = new Set<number>();
  private readonly columns = new Map<Stage, Column[]>();
  private count = 0;

  constructor(
    private readonly archive: Archive,
    stages: readonly Stage[],
  ) {
    for (const stage of stages) {
      const { table, inserts, loaded, updated } = stage;
      const columns = table.columns.filter(({ name }) => (inserts ? loaded : updated).includes(name));
      this.columns.set(
        stage,
        oidColumns(archive, { table, columns }).map((at) => columns[at]!),
      );
    }
  }

  note(stage: Stage, rows: readonly string[][]): void {
    for (const { name } of this.columns.get(stage)!) {
      const at = stage.loaded.indexOf(name);
      for (const fields of rows)
        for (const oid of fields[at]!.match(/\d+/g) ?? []) this.oids.add(Number(oid));
    }
  }

  /** Puts those that were noted into temporary tables. */
  async *load(job: Job): AsyncGenerator<string> {
    const { archive, oids } = this;
    if (oids.size === 0) return;
    yield `\n-- The large objects that these rows name.
CREATE TEMP TABLE undo_objects (id oid, settings text, "#do" text DEFAULT 'skip') ON COMMIT DROP;
CREATE TEMP TABLE undo_pieces (id oid, place bigint, bytes bytea) ON COMMIT DROP;\n`;
    const settings = this.settings();
    for await (const object of largeObjectsIn(archive, archive.entries, job, oids)) {
      this.count++;
      yield `INSERT INTO pg_temp.undo_objects VALUES ('${object.oid}', ${quoteLiteral(settings.get(String(object.oid)) ?? '')});\n`;
      for await (const piece of putArguments(object, job))
        yield `INSERT INTO pg_temp.undo_pieces VALUES (${piece});\n`;
    }
    const message = `The dump holds no large object for ${plural(oids.size - this.count, 'oid')} in these rows.`;
    if (this.count < oids.size) job.onNotice?.({ code: 'no-large-object', message });
  }

  /** The statements that give each its owner, privileges and comment. */
  private settings(): Map<string, string> {
    const settings = new Map<string, string>();
    const objects = schemaObjects(sideOf(this.archive), (entry) => isLargeObjectEntry(entry), true);
    for (const { type, needs = '', owner, sql } of objects.values()) {
      const own =
        type !== LARGE_OBJECT ? sql : owner && `ALTER LARGE OBJECT ${needs} OWNER TO ${quoteName(owner)};`;
      if (this.oids.has(Number(needs))) settings.set(needs, `${settings.get(needs) ?? ''} ${own}`.trim());
    }
    return settings;
  }

  /** Picks those that are gone, of the rows that are written. */
  decide(): string[] {
    if (this.count === 0) return [];
    const named = [...this.columns].flatMap(([stage, columns]) =>
      columns.map(({ name, type }) => {
        const isArray = catalogOf(this.archive).baseType(type, stage.table).dimensions > 0;
        const value = isArray ? `unnest(${quoteName(name)})` : quoteName(name);
        return `SELECT ${value}::oid FROM ${stage.name} WHERE "#do" IN ('insert', 'update')`;
      }),
    );
    return [
      `UPDATE pg_temp.undo_objects SET "#do" = 'insert' WHERE id IN (${named.join('\n    UNION ALL ')})
  AND NOT EXISTS (SELECT FROM pg_largeobject_metadata live WHERE live.oid = id);`,
      `INSERT INTO pg_temp.undo_report SELECT 'large objects', "#do", CASE "#do" WHEN 'insert' THEN 'created' ELSE 'there, or not needed' END, count(*)
  FROM pg_temp.undo_objects GROUP BY "#do";`,
    ];
  }

  apply(): string[] {
    if (this.count === 0) return [];
    return [
      `PERFORM lo_create(id) FROM pg_temp.undo_objects WHERE "#do" = 'insert';`,
      `PERFORM lo_put(id, place, bytes) FROM pg_temp.undo_pieces JOIN pg_temp.undo_objects USING (id) WHERE "#do" = 'insert';`,
      `FOR "#sql" IN SELECT settings FROM pg_temp.undo_objects WHERE "#do" = 'insert' AND settings <> '' LOOP
  BEGIN
    EXECUTE "#sql";
  EXCEPTION WHEN insufficient_privilege OR undefined_object THEN
    RAISE WARNING 'Left out: % (%)', "#sql", SQLERRM;
  END;
END LOOP;`,
    ];
  }
}
