import type { EdgeLabel, GraphLabel, NodeLabel, Point } from '@dagrejs/dagre';
import type { ForeignKey, Table } from '../../catalog/model.ts';
import { measureBox } from './boxes.ts';
import { METRICS, type Diagram, type DiagramBox, type DiagramLink } from './model.ts';
import type { Selection } from './select.ts';

export interface LayoutOptions {
  keysOnly?: boolean;
  /** Tables of this schema go without its name. */
  schema?: string;
}

const MARGIN = 48;
const GAP = 24;
const RANK_GAP = 96;
const SELF_LINK_WIDTH = 44;

/** Places tables from left to right, each before those that it refers to. */
export async function layOut(selection: Selection, options: LayoutOptions = {}): Promise<Diagram> {
  const { tables, keys, leftOut } = selection;
  const boxes = new Map(
    tables.map((table) => {
      const linked = new Set(keys.flatMap((key) => (key.target === table ? key.targetColumns : [])));
      const title = table.schema === options.schema ? table.name : table.qualifiedName;
      return [table, measureBox(table, title, linked, options.keysOnly ?? false)];
    }),
  );
  const linked = new Set(keys.flatMap((key) => [key.table, key.target!]));
  const placed = new Map([...boxes].filter(([table]) => linked.has(table)));
  const paths = await placeLinked(placed, keys);
  const loose = [...boxes].flatMap(([table, box]) => (linked.has(table) ? [] : box));
  placeLoose(loose, extent([...placed.values()], paths.bottom));
  return {
    boxes: [...boxes.values()],
    links: keys.map((key, at) => describeLink(key, paths.routes[at]!)),
    ...extent([...boxes.values()], paths.bottom),
    leftOut,
    metrics: METRICS,
  };
}

function extent(boxes: DiagramBox[], bottom: number): { width: number; height: number } {
  return {
    width: Math.max(0, ...boxes.map((box) => box.x + box.width + MARGIN)),
    height: Math.max(bottom, ...boxes.map((box) => box.y + box.height + MARGIN)),
  };
}

async function placeLinked(
  boxes: Map<Table, DiagramBox>,
  keys: ForeignKey[],
): Promise<{ routes: string[]; bottom: number }> {
  if (keys.length === 0) return { routes: [], bottom: 0 };
  const { Graph, layout } = await import('@dagrejs/dagre');
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  graph.setGraph({ rankdir: 'LR', nodesep: GAP, ranksep: RANK_GAP, marginx: MARGIN, marginy: MARGIN });
  for (const { id, width, height } of boxes.values()) graph.setNode(`${id}`, { width, height });
  // Keys between the same two tables share one route, and a key to its own table needs none.
  const ends = (key: ForeignKey): [string, string] => [`${key.table.id}`, `${key.target!.id}`];
  for (const key of keys) if (key.table !== key.target) graph.setEdge(...ends(key), {});
  layout(graph);

  // The boxes of one rank get one width, so that links bend only in the gaps and cross no box.
  const rankOf = (box: DiagramBox): number => Math.round(graph.node(`${box.id}`).x!);
  const widths = new Map<number, number>();
  for (const box of boxes.values())
    widths.set(rankOf(box), Math.max(widths.get(rankOf(box)) ?? 0, box.width));
  for (const box of boxes.values()) {
    box.width = widths.get(rankOf(box))!;
    box.x = Math.round(rankOf(box) - box.width / 2);
    box.y = Math.round(graph.node(`${box.id}`).y! - box.height / 2);
  }
  const routes = keys.map((key) => {
    const [from, to] = [boxes.get(key.table)!, boxes.get(key.target!)!];
    const [startY, endY] = [anchor(from, key.columns), anchor(to, key.targetColumns)];
    if (from === to) return loop(from.x + from.width, startY, endY);
    const via = graph.edge(...ends(key)).points!.slice(1, -1);
    return route(from, startY, to, endY, via, widths);
  });
  return { routes, bottom: Math.ceil(graph.graph().height ?? 0) };
}

function anchor(box: DiagramBox, columns: string[]): number {
  const line = box.lines.find(({ column }) => column && column.name === columns[0]);
  return box.y + (line?.y ?? METRICS.headerHeight / 2);
}

function loop(x: number, startY: number, endY: number): string {
  return `M${x} ${startY}C${x + SELF_LINK_WIDTH} ${startY} ${x + SELF_LINK_WIDTH} ${endY} ${x} ${endY}`;
}

/** Runs level through each rank on the way, and curves in the gaps between them. */
function route(
  from: DiagramBox,
  startY: number,
  to: DiagramBox,
  endY: number,
  via: Point[],
  widths: Map<number, number>,
): string {
  const direction = Math.sign(to.x - from.x);
  let x = direction > 0 ? from.x + from.width : from.x;
  let y = startY;
  let path = `M${x} ${y}`;
  const cross = (entry: number, exit: number, level: number): void => {
    const middle = (x + entry) / 2;
    path += `C${middle} ${y} ${middle} ${level} ${entry} ${level}H${exit}`;
    [x, y] = [exit, level];
  };
  for (const point of via) {
    const centre = Math.round(point.x);
    const half = (direction * (widths.get(centre) ?? 0)) / 2;
    if (half !== 0) cross(centre - half, centre + half, Math.round(point.y));
  }
  const end = direction > 0 ? to.x : to.x + to.width;
  cross(end - direction * METRICS.padding, end, endY);
  return path;
}

/** Tables without keys go underneath, in columns: the layout library would put them all in one. */
function placeLoose(boxes: DiagramBox[], above: { width: number; height: number }): void {
  const width = Math.max(0, ...boxes.map((box) => box.width));
  const area = boxes.reduce((sum, box) => sum + (width + GAP) * (box.height + GAP), 0);
  const room = Math.max(above.width - 2 * MARGIN + GAP, Math.sqrt(area * 2));
  const bottoms = Array<number>(Math.max(1, Math.floor(room / (width + GAP)))).fill(above.height || MARGIN);
  for (const box of boxes) {
    const y = Math.min(...bottoms);
    const column = bottoms.indexOf(y);
    Object.assign(box, { x: MARGIN + column * (width + GAP), y, width });
    bottoms[column] = y + box.height + GAP;
  }
}

function describeLink(key: ForeignKey, path: string): DiagramLink {
  const { table, columns, targetColumns } = key;
  const target = key.target!;
  return {
    from: table.id,
    to: target.id,
    columns,
    description: `${table.qualifiedName} (${columns.join(', ')}) refers to ${target.qualifiedName} (${targetColumns.join(', ')})`,
    optional: table.columns.some((column) => columns.includes(column.name) && !column.notNull),
    unique: table.keys.some((unique) => unique.columns.every((name) => columns.includes(name))),
    path,
  };
}
