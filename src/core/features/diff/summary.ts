import { formatCount } from '../../base/format.ts';
import type { Counts, DataSubject } from './model.ts';

export function subjectName({ database, schema, name }: Omit<DataSubject, 'kind'>): string {
  return [database, schema, name].filter(Boolean).join('.');
}

export function countsText(counts: Counts): string {
  const kinds = (['added', 'removed', 'changed'] as const).filter((kind) => counts[kind] > 0);
  return kinds.map((kind) => `${formatCount(counts[kind])} ${kind}`).join(', ');
}
