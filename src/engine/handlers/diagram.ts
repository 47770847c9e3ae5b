import { toUtf8 } from '../../core/base/bytes.ts';
import { catalogOf } from '../../core/catalog/catalog.ts';
import { layOut } from '../../core/features/diagram/layout.ts';
import { toMermaid } from '../../core/features/diagram/mermaid.ts';
import { selectNeighbours, selectSchema } from '../../core/features/diagram/select.ts';
import { toSvg } from '../../core/features/diagram/svg.ts';
import type { Diagram, DiagramRequest, SchemaName } from '../../protocol/diagram.ts';
import type { DumpSession } from '../dump-session.ts';
import type { CallHandlers, OutputHandlers } from '../handler.ts';

export const diagramCalls: CallHandlers<'diagram'> = {
  'diagram.choices'(session, { entry }) {
    const catalog = catalogOf(session.archive);
    const schemas = new Map<string, { name: SchemaName; tables: number }>();
    for (const { schema, database } of catalog.tables.filter(({ kind }) => kind === 'table')) {
      const key = JSON.stringify([schema, database]);
      schemas.set(key, { name: { schema, database }, tables: (schemas.get(key)?.tables ?? 0) + 1 });
    }
    const table = entry === undefined ? undefined : session.findTable(entry);
    return {
      table:
        table?.kind === 'table'
          ? { id: table.id, name: table.name, schema: table.schema, database: table.database }
          : undefined,
      schemas: [...schemas.values()].sort((a, b) => b.tables - a.tables).map(({ name }) => name),
    };
  },

  'diagram.layout': diagramOf,
};

export const diagramOutputs: OutputHandlers<'diagram'> = {
  async *'diagram.svg'(session, request) {
    yield toUtf8(toSvg(await diagramOf(session, request)));
  },

  async *'diagram.mermaid'(session, request) {
    yield toUtf8(toMermaid(await diagramOf(session, request)));
  },
};

function diagramOf(session: DumpSession, { of, keysOnly }: DiagramRequest): Promise<Diagram> {
  if ('schema' in of) {
    const tables = catalogOf(session.archive).tables.filter(
      ({ schema, database }) => schema === of.schema && database === of.database,
    );
    return layOut(selectSchema(tables), { keysOnly, schema: of.schema });
  }
  const table = session.table(of.table);
  return layOut(selectNeighbours(table, of.depth), { keysOnly, schema: table.schema });
}
