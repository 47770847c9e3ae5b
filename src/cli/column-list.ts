import { unquote } from '../core/features/filter/short-form.ts';

/** The names in `a,b`. One with a comma in it is in double quotes. */
export function splitColumns(list: string): string[] {
  return list.match(/(?:"[^"]*"|[^,])+/g)?.map((name) => unquote(name.trim(), '"')) ?? [];
}
