export interface Sort {
  column: string;
  descending: boolean;
}

export type SortValue = string | number | undefined;

const collator = new Intl.Collator(undefined, { numeric: true });

/** A sorted copy. Rows without a value come last, whichever way it runs. */
export function sortedBy<Row>(
  rows: readonly Row[],
  valueOf: (row: Row) => SortValue,
  descending: boolean,
): Row[] {
  const sign = descending ? -1 : 1;
  const compare = (a: SortValue, b: SortValue): number => {
    if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
    return sign * (typeof a === 'string' ? collator.compare(a, b as string) : a - (b as number));
  };
  return rows
    .map((row) => ({ row, value: valueOf(row) }))
    .sort((a, b) => compare(a.value, b.value))
    .map(({ row }) => row);
}
