import { fromUtf8 } from '../../base/bytes.ts';
import type { RowDelta } from '../../base/results.ts';
import { NULL_FIELD, pickColumns, pickRows, splitLines } from '../../rows/copy-text.ts';
import { identityForm, type ColumnType, type Normalizer } from '../../rows/equality.ts';
import type { RowFilter } from '../../rows/filter.ts';
import { rowDelta } from '../diff/row-delta.ts';
import type { Snapshot } from './snapshot.ts';

function positionOf({ columns }: Snapshot, name: string): number {
  return columns.findIndex((column) => column.name === name);
}

function typeIn(snapshot: Snapshot, name: string): ColumnType {
  const { catalog, table, columns } = snapshot;
  return { catalog, scope: table, type: columns[positionOf(snapshot, name)]?.type };
}

/** Tells which rows of a series of dumps are the same row, and which of their values are equal. */
export class RowIdentity {
  /** The latest key whose columns all dumps have. One that is cut short, or holds only data, declares none. */
  readonly key: string[];
  private readonly shared: string[];
  private readonly forms = new Map<string, Normalizer | undefined>();

  constructor(snapshots: readonly Snapshot[]) {
    const latestFirst = snapshots.toReversed();
    const isShared = (name: string): boolean =>
      snapshots.every((snapshot) => positionOf(snapshot, name) >= 0);
    const keys = latestFirst.flatMap(({ table }) => table.keys);
    this.key = keys.find(({ columns }) => columns.every(isShared))?.columns ?? [];
    this.shared = latestFirst[0]!.columns.map(({ name }) => name).filter(isShared);
    for (const snapshot of latestFirst) {
      for (const { name, type } of snapshot.columns)
        if (type && !this.forms.has(name)) this.forms.set(name, identityForm(typeIn(snapshot, name)));
    }
  }

  /** Whether its rows can be found by the key. */
  fits(snapshot: Snapshot): boolean {
    return this.key.length > 0 && this.key.every((name) => positionOf(snapshot, name) >= 0);
  }

  hasKey(snapshot: Snapshot, fields: readonly string[]): boolean {
    return this.key.length > 0 && this.key.every((name) => fields[positionOf(snapshot, name)] !== NULL_FIELD);
  }

  /** By key, or else by all their values. Copies are numbered. */
  rowsOf(snapshot: Snapshot): Map<string, string[]> {
    const rows = new Map<string, string[]>();
    const copies = new Map<string, number>();
    for (const fields of snapshot.rows) {
      const names = this.hasKey(snapshot, fields) ? this.key : this.shared;
      const id = this.idOf(
        names,
        names.map((name) => fields[positionOf(snapshot, name)] ?? NULL_FIELD),
      );
      const earlier = copies.get(id) ?? 0;
      copies.set(id, earlier + 1);
      rows.set(earlier > 0 ? `${id}\n${earlier}` : id, fields);
    }
    return rows;
  }

  /** Keeps the rows that have one of these keys of `rowsOf`. */
  filter(snapshot: Snapshot, ids: ReadonlySet<string>): RowFilter {
    const key = this.key.map((name) => positionOf(snapshot, name));
    return (all) => {
      const positions = splitLines(fromUtf8(pickColumns(all, key))).flatMap((line, at) => {
        const fields = line.split('\t');
        return !fields.includes(NULL_FIELD) && ids.has(this.idOf(this.key, fields)) ? at : [];
      });
      return Promise.resolve({
        positions,
        bytes: positions.length > 0 ? pickRows(all, positions) : new Uint8Array(),
      });
    };
  }

  changes(before: Snapshot, after: Snapshot): RowDelta[] {
    const [oldRows, newRows] = [this.rowsOf(before), this.rowsOf(after)];
    const namesOf = ({ columns }: Snapshot): string[] => columns.map(({ name }) => name);
    const names = namesOf(after).filter((name) => positionOf(before, name) >= 0);
    const forms = names.map(
      (name) => identityForm(typeIn(before, name), typeIn(after, name)) ?? this.forms.get(name),
    );
    const inCommon = (snapshot: Snapshot, fields: string[]): string[] =>
      names.map((name) => fields[positionOf(snapshot, name)]!);
    return [...new Set([...oldRows.keys(), ...newRows.keys()])].flatMap((id) => {
      const [oldRow, newRow] = [oldRows.get(id), newRows.get(id)];
      if (!oldRow || !newRow)
        return rowDelta(namesOf(oldRow ? before : after), this.key, { before: oldRow, after: newRow });
      const [a, b] = [inCommon(before, oldRow), inCommon(after, newRow)];
      const differing = forms.flatMap((form = (field) => field, at) =>
        form(a[at]!) === form(b[at]!) ? [] : at,
      );
      return differing.length > 0 ? rowDelta(names, this.key, { before: a, after: b }, differing) : [];
    });
  }

  private idOf(names: readonly string[], fields: readonly string[]): string {
    return names.map((name, at) => this.forms.get(name)?.(fields[at]!) ?? fields[at]).join('\t');
  }
}
